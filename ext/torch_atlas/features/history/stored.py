"""The releases that come with the package. Each file holds what differs from the release before it."""

from collections.abc import Mapping
from typing import TypeVar

from torch_atlas.core.catalog import Catalog, per_catalog
from torch_atlas.core.files import write_if_changed
from torch_atlas.core.names import unknown_name
from torch_atlas.core.part import Part
from torch_atlas.core.provenance import Provenance
from torch_atlas.core.record import Record
from torch_atlas.features.history.records import OverloadFacts, Release
from torch_atlas.store import recorded
from torch_atlas.store.envelope import Held, encoded_in_lines

T = TypeVar("T")

FOLDER = recorded.FOLDER / "releases"


class _SinceBase(Record, frozen=True):
    """The fields of Release, in which None stands for a fact that has gone."""

    base: str = ""
    overloads: dict[str, OverloadFacts | None] = {}
    backends: dict[str, dict[str, tuple[str, ...] | None]] = {}
    places: dict[str, str | None] = {}


#: It is worked out from other parts, and so has no extractor.
_RELEASE = Part("release", _SinceBase, "")


def release_order(name: str) -> tuple[int, ...]:
    return tuple(int(part) for part in name.split(".") if part.isdecimal())


def stored_names() -> list[str]:
    return sorted((path.stem for path in FOLDER.glob("*.json")), key=release_order)


def stored_releases() -> list[Release]:
    """Oldest first."""
    releases = [Release("")]
    for name in stored_names():
        _, _, difference, provenance = recorded.read_recorded(FOLDER / f"{name}.json", _RELEASE)
        assert provenance is not None
        base = releases[-1]
        backends = base.backends | {
            backend: _applied(base.backends.get(backend, {}), patterns)
            for backend, patterns in difference.backends.items()
        }
        releases.append(
            Release(
                provenance.torch,
                provenance.commit,
                _applied(base.overloads, difference.overloads),
                {backend: patterns for backend, patterns in backends.items() if patterns},
                _applied(base.places, difference.places),
            )
        )
    return releases[1:]


@per_catalog
def known_releases(catalog: Catalog) -> list[Release]:
    return stored_releases()


def stored_release(name: str) -> Release:
    if name not in stored_names():
        raise unknown_name("stored release", name, stored_names())
    return stored_releases()[stored_names().index(name)]


def store_release(release: Release) -> None:
    """The file of the next release changes with it, so all are written again."""
    by_name = {each.name: each for each in stored_releases()} | {release.name: release}
    base = Release("")
    for name in sorted(by_name, key=release_order):
        new = by_name[name]
        backends = {
            backend: changed
            for backend in sorted(base.backends.keys() | new.backends.keys())
            if (changed := _changed(base.backends.get(backend, {}), new.backends.get(backend, {})))
        }
        difference = _SinceBase(
            base.name, _changed(base.overloads, new.overloads), backends, _changed(base.places, new.places)
        )
        held = Held(_RELEASE, "", difference, Provenance(new.version, new.commit, recorded=True))
        write_if_changed(FOLDER / f"{name}.json", encoded_in_lines(held))
        base = new


def _changed(before: Mapping[str, T], after: Mapping[str, T]) -> dict[str, T | None]:
    return {key: after.get(key) for key in sorted(before.keys() | after.keys()) if before.get(key) != after.get(key)}


def _applied(before: dict[str, T], changed: dict[str, T | None]) -> dict[str, T]:
    return {key: value for key, value in (before | changed).items() if value is not None}
