"""The facts about one torch release that are worth comparing with another, and the text files that keep them."""

import functools
import json
from collections.abc import Iterator
from pathlib import Path

import msgspec

from torch_atlas.model.build import Build
from torch_atlas.model.names import unknown_name
from torch_atlas.model.operators import Location
from torch_atlas.model.record import Record

FOLDER = Path(__file__).parent.parent / "releases"


class EntryFacts(Record, frozen=True, array_like=True):
    #: Of the function's syntax tree, so comments and formatting do not count. Empty if there is no Python source.
    digest: str = ""
    #: ``path:first-last``
    place: str = ""

    @property
    def location(self) -> Location | None:
        path, _, lines = self.place.rpartition(":")
        return Location(path, *map(int, lines.split("-"))) if path else None


class OverloadFacts(Record, frozen=True):
    schema: str = ""
    tags: tuple[str, ...] = ()
    tables: dict[str, EntryFacts] = {}
    #: For each example's inputs, the operators that default export left, joined by spaces.
    exports: dict[str, str] = {}

    @property
    def core(self) -> bool:
        return "core" in self.tags


class Release(Record, frozen=True):
    version: str
    commit: str = ""
    overloads: dict[str, OverloadFacts] = {}
    #: By backend and pattern, a line of text for each dtype config.
    backends: dict[str, dict[str, tuple[str, ...]]] = {}

    @property
    def build(self) -> Build:
        return Build(self.version, self.commit, "", "", "")

    @property
    def name(self) -> str:
        return self.build.release


def release_order(name: str) -> tuple[int, ...]:
    return tuple(int(part) for part in name.split(".") if part.isdecimal())


def stored_names() -> list[str]:
    return sorted((path.stem for path in FOLDER.glob("*.jsonl")), key=release_order)


def encode_release(release: Release, base: Release | None) -> bytes:
    """A line for each overload and pattern that is not as in ``base``, sorted. Null stands for one that has gone."""
    before = _flat(base) if base else {}
    after = _flat(release)
    lines = [
        {"version": release.version, "commit": release.commit, "base": base.name if base else ""},
        *([key, after.get(key)] for key in sorted(before.keys() | after.keys()) if before.get(key) != after.get(key)),
    ]
    return b"".join(msgspec.json.encode(line) + b"\n" for line in lines)


def _flat(release: Release) -> dict[str, object]:
    """A pattern's key is its backend, a space, and its name."""
    cells = {f"{backend} {name}": each for backend, found in release.backends.items() for name, each in found.items()}
    return {**release.overloads, **cells}


def stored_release(name: str) -> Release:
    if name not in stored_names():
        raise unknown_name("stored release", name, stored_names())
    return _decode(
        tuple((FOLDER / f"{each}.jsonl").read_bytes() for each in stored_names()[: stored_names().index(name) + 1])
    )


@functools.lru_cache(maxsize=64)
def _decode(files: tuple[bytes, ...]) -> Release:
    """The last file holds the release, as its difference from those before it."""
    first, *lines = files[-1].splitlines()
    header = json.loads(first)
    base = _decode(files[:-1]) if header["base"] else Release("")
    overloads = dict(base.overloads)
    backends = {backend: dict(patterns) for backend, patterns in base.backends.items()}
    for key, value in _pairs(lines):
        backend, _, pattern = key.rpartition(" ")
        if backend:
            cells = msgspec.json.decode(value, type=tuple[str, ...] | None)
            patterns = backends.setdefault(backend, {})
            patterns.pop(pattern, None) if cells is None else patterns.update({pattern: cells})
        elif (facts := _OVERLOAD.decode(value)) is None:
            del overloads[key]
        else:
            overloads[key] = facts
    return Release(header["version"], header["commit"], overloads, {k: v for k, v in backends.items() if v})


_OVERLOAD = msgspec.json.Decoder(OverloadFacts | None)


def _pairs(lines: list[bytes]) -> Iterator[tuple[str, msgspec.Raw]]:
    return map(msgspec.json.Decoder(tuple[str, msgspec.Raw]).decode, lines)


def stored_releases() -> list[Release]:
    """Oldest first."""
    return [stored_release(name) for name in stored_names()]
