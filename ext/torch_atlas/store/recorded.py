"""The observations that come with the package, in a folder for each release of torch.

The oldest release that has a record holds it whole, as JSON. Each later one holds the edits to the one before.
"""

import functools
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from torch_atlas.core.environment import Environment, version_of
from torch_atlas.core.errors import AtlasError
from torch_atlas.core.events import Request
from torch_atlas.core.files import PACKAGE, write_if_changed
from torch_atlas.core.part import Part
from torch_atlas.core.project import Project
from torch_atlas.core.record import decoded_or_none
from torch_atlas.document.urls import slug
from torch_atlas.store.formats import StoredPart, encoded_in_lines, envelope_format, names_in, unpacked
from torch_atlas.store.line_edits import edited, edits_between

FOLDER = PACKAGE / "recorded"
_WHOLE, _EDITS = ".json", ".edits"


def release_order(version: str) -> list[int]:
    return [int(number) for number in re.findall(r"\d+", version_of(version))[:3]]


def _stem(part: Part[Any], name: str) -> str:
    return f"{part.name}-{slug(name)}" if name else part.name


def recorded_files(part: Part[Any], name: str = "") -> dict[str, Path]:
    """Return the file of a record in each release that has one, the oldest first."""
    paths = (path for suffix in (_WHOLE, _EDITS) for path in FOLDER.glob(f"torch-*/{_stem(part, name)}{suffix}"))
    found = {path.parent.name.removeprefix("torch-"): path for path in paths}
    return {release: found[release] for release in sorted(found, key=release_order)}


def nearest_release(part: Part[Any], name: str = "", torch: str = "") -> str:
    """Choose the last recorded release of no later minor version, or else the first. With no torch, the last."""
    releases = list(recorded_files(part, name))
    if version_of(torch) in releases:
        return version_of(torch)
    earlier = [each for each in releases if not torch or release_order(each)[:2] <= release_order(torch)[:2]]
    return next(iter(earlier[-1:] or releases), "")


def _texts(part: Part[Any], name: str) -> Iterator[tuple[str, Path, list[bytes]]]:
    lines: list[bytes] = []
    for release, path in recorded_files(part, name).items():
        stored = path.read_bytes().splitlines()
        try:
            lines = edited(lines, stored) if path.suffix == _EDITS else stored
        except ValueError:
            raise _damaged(path) from None
        yield release, path, lines


def _damaged(path: Path) -> AtlasError:
    return AtlasError(f"{path} is damaged. It is part of torch-atlas, so install that again.")


def read_recorded(path: Path, part: Part[Any], name: str = "", content: bytes = b"") -> StoredPart:
    """Read a whole file, or else the ``content`` that it stands for."""
    envelope = decoded_or_none(content or path.read_bytes(), envelope_format(part).record)
    if envelope and name in names_in(envelope, part) and (held := unpacked(envelope, part, name)).provenance:
        return held
    raise _damaged(path)


def recording_of(part: Part[Any], name: str, release: str) -> StoredPart | None:
    """Return a record as it was recorded with this very release."""
    for each, path, lines in _texts(part, name) if release in recorded_files(part, name) else ():
        if each == release:
            return read_recorded(path, part, name, b"".join(lines))
    return None


def store_recording(held: StoredPart, release: str) -> None:
    """Add or replace a release's record. The edits of the next release change with it, so all are written again."""
    texts = {each: lines for each, _, lines in _texts(held.part, held.name)}
    texts[release] = encoded_in_lines(held).splitlines()
    earlier, stem = list[bytes](), _stem(held.part, held.name)
    for each in sorted(texts, key=release_order):
        suffix, other = (_EDITS, _WHOLE) if earlier else (_WHOLE, _EDITS)
        lines = edits_between(earlier, texts[each]) if earlier else texts[each]
        write_if_changed(FOLDER / f"torch-{each}" / f"{stem}{suffix}", b"\n".join(lines) + b"\n")
        (FOLDER / f"torch-{each}" / f"{stem}{other}").unlink(missing_ok=True)
        earlier = texts[each]


def find_recorded(part: Part[Any], request: Request, installed: Environment) -> StoredPart | None:
    """Return the nearest recording, if the request is about PyTorch's own registries.

    Its provenance says whether it only stands in for the installed torch. That of a runtime never does, since the
    reader may have no way to observe it.
    """
    needs_packages = part.requires(request.name)
    if not (needs_packages or (part.recorded and request == part.request(request.name, Project()))):
        return None
    held = recording_of(part, request.name, nearest_release(part, request.name, installed.torch))
    if not (held and held.provenance) or needs_packages:
        return held
    # A vendor's fork may keep the version and change the code.
    is_fork = installed.commit and held.provenance.commit not in ("", installed.commit)
    is_other = is_fork or version_of(held.provenance.torch) != version_of(installed.torch)
    return held._replace(provenance=replace(held.provenance, stands_in=bool(is_other)))


# A site asks for each target, and finding the release lists folders.
@functools.cache
def shipped_record(part: Part[Any], name: str = "", torch: str = "") -> Any:
    """Return a part's record from ``nearest_release``, or None if the package has none."""
    return _shipped(part, name, nearest_release(part, name, torch))


@functools.cache
def _shipped(part: Part[Any], name: str, release: str) -> Any:
    return held.record if (held := recording_of(part, name, release)) else None


def recordings_by_release(part: Part[Any], name: str = "") -> Iterator[tuple[str, Any]]:
    """Yield each release that has a record with that record, the oldest first. None of them is kept in memory."""
    for release, path, lines in _texts(part, name):
        yield release, read_recorded(path, part, name, b"".join(lines)).record


@functools.cache
def all_recordings(part: Part[Any]) -> list[Any]:
    """Return the part's record for each release and name that comes with the package."""
    names = part.names.builtin if part.names else ("",)
    return [record for name in names for _, record in recordings_by_release(part, name)]
