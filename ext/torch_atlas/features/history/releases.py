"""The facts about one torch release that are worth comparing with another, and the text files that keep them."""

import functools
from collections import defaultdict
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import msgspec

from torch_atlas.core.build import Build
from torch_atlas.core.names import unknown_name
from torch_atlas.core.record import Record
from torch_atlas.features.operators.records import Location

FOLDER = Path(__file__).parent.parent.parent / "releases"


class OverloadFacts(Record, frozen=True):
    schema: str = ""
    tags: tuple[str, ...] = ()
    #: A digest of the code of its entry in each table; empty for an entry with no Python source.
    tables: dict[str, str] = {}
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
    #: ``path:first-last`` by digest. Lines move in every release, so they are kept apart from the overloads.
    places: dict[str, str] = {}

    def location(self, overload: str, table: str) -> Location | None:
        path, _, lines = self.places.get(self.overloads[overload].tables.get(table, ""), "").rpartition(":")
        return Location(path, *map(int, lines.split("-"))) if path else None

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
    """A sorted line for each fact that is not as in ``base``. Null stands for one that has gone."""
    before, after = _flat(base) if base else {}, _flat(release)
    header = {"version": release.version, "commit": release.commit, "base": base.name if base else ""}
    keys = sorted(key for key in before.keys() | after.keys() if before.get(key) != after.get(key))
    return b"".join(msgspec.json.encode(line) + b"\n" for line in (header, *([*key, after.get(key)] for key in keys)))


def _flat(release: Release) -> dict[tuple[str, str], object]:
    groups: dict[str, Mapping[str, object]] = {"op": release.overloads, "source": release.places}
    groups |= {f"backend:{name}": patterns for name, patterns in release.backends.items()}
    return {(group, name): value for group, values in groups.items() for name, value in values.items()}


def stored_release(name: str) -> Release:
    if name not in stored_names():
        raise unknown_name("stored release", name, stored_names())
    return stored_releases()[stored_names().index(name)]


@functools.lru_cache(maxsize=1)
def _decode(files: tuple[bytes, ...]) -> list[Release]:
    groups: dict[str, dict[str, Any]] = defaultdict(dict)
    releases = []
    for content in files:
        first, _, rest = content.partition(b"\n")
        for group, name, raw in _LINES.decode_lines(rest):
            groups[group][name] = value = _VALUES[group.partition(":")[0]].decode(raw)
            if value is None:
                del groups[group][name]
        header = msgspec.json.decode(first)
        backends = {key.partition(":")[2]: dict(found) for key, found in groups.items() if ":" in key and found}
        releases.append(
            Release(header["version"], header["commit"], dict(groups["op"]), backends, dict(groups["source"]))
        )
    return releases


_LINES = msgspec.json.Decoder(tuple[str, str, msgspec.Raw])
_VALUES: dict[str, msgspec.json.Decoder[Any]] = {
    "op": msgspec.json.Decoder(OverloadFacts | None),
    "source": msgspec.json.Decoder(str | None),
    "backend": msgspec.json.Decoder(tuple[str, ...] | None),
}


def stored_releases() -> list[Release]:
    """Oldest first."""
    return _decode(tuple((FOLDER / f"{name}.jsonl").read_bytes() for name in stored_names()))
