"""The releases that come with the package. Each file holds what differs from the release before it."""

from collections.abc import Mapping
from typing import TypeVar

from msgspec.structs import replace

from torch_atlas.calls.call import Choice
from torch_atlas.core.catalog import Catalog, per_catalog
from torch_atlas.core.environment import Environment
from torch_atlas.core.files import write_if_changed
from torch_atlas.core.names import unknown_name
from torch_atlas.core.part import Part
from torch_atlas.features.history.records import OverloadFacts, Release
from torch_atlas.observe.exports import EXPORT, Export
from torch_atlas.observe.report import Report, Survey, merged
from torch_atlas.store import recorded
from torch_atlas.store.formats import StoredPart, encoded_in_lines

T = TypeVar("T")

FOLDER = recorded.FOLDER / "releases"


class _SinceBase(Survey[Choice, Export], frozen=True):
    """The fields of Release, in which None stands for a fact that has gone.

    The overloads have no exports here. Each one whose exports have changed is a target, and the report holds them.
    """

    base: str = ""
    overloads: dict[str, OverloadFacts | None] = {}
    backends: dict[str, dict[str, tuple[str, ...] | None]] = {}
    places: dict[str, str | None] = {}


#: It is worked out from other parts, and so has no extractor.
_RELEASE = Part("release", _SinceBase, "")


def stored_names() -> list[str]:
    return sorted((path.stem for path in FOLDER.glob("*.json")), key=recorded.release_order)


def stored_releases() -> list[Release]:
    """Read the releases, oldest first."""
    releases = [Release("")]
    for name in stored_names():
        _, _, difference, provenance = recorded.read_recorded(FOLDER / f"{name}.json", _RELEASE)
        assert provenance is not None
        base = releases[-1]
        backends = base.backends | {
            backend: _applied(base.backends.get(backend, {}), patterns)
            for backend, patterns in difference.backends.items()
        }
        backends = {backend: patterns for backend, patterns in backends.items() if patterns}
        overloads, places = _with_exports(base, difference), _applied(base.places, difference.places)
        releases.append(Release(provenance.torch, provenance.commit, overloads, backends, places))
    return releases[1:]


@per_catalog
def known_releases(catalog: Catalog) -> list[Release]:
    return stored_releases()


def stored_release(name: str) -> Release:
    if name not in stored_names():
        raise unknown_name("stored release", name, stored_names())
    return stored_releases()[stored_names().index(name)]


def store_release(release: Release) -> None:
    """Add or replace a release. The file of the next one changes with it, so all are written again."""
    by_name = {each.name: each for each in stored_releases()} | {release.name: release}
    base = Release("")
    for name in sorted(by_name, key=recorded.release_order):
        new = by_name[name]
        environment = Environment(new.version, new.commit, recorded=True)
        held = StoredPart(_RELEASE, "", _difference(base, new, environment), environment)
        write_if_changed(FOLDER / f"{name}.json", encoded_in_lines(held))
        base = new


def _difference(base: Release, new: Release, environment: Environment) -> _SinceBase:
    backends = {
        backend: changed
        for backend in sorted(base.backends.keys() | new.backends.keys())
        if (changed := _changed(base.backends.get(backend, {}), new.backends.get(backend, {})))
    }
    exports = {
        name: each.exports
        for name, each in new.overloads.items()
        if each.exports != base.overloads.get(name, OverloadFacts()).exports
    }
    observations = {key: export for each in exports.values() for key, (_, export) in each.items()}
    return _SinceBase(
        targets={name: Choice(tuple(call for call, _ in each.values())) for name, each in exports.items()},
        reports=merged([Report(environment, {EXPORT: observations})]),
        base=base.name,
        overloads=_changed(_declared(base), _declared(new)),
        backends=backends,
        places=_changed(base.places, new.places),
    )


def _declared(release: Release) -> dict[str, OverloadFacts]:
    return {name: replace(each, exports={}) for name, each in release.overloads.items()}


def _with_exports(base: Release, difference: _SinceBase) -> dict[str, OverloadFacts]:
    overloads = _applied(base.overloads, difference.overloads)
    for name in overloads.keys() & {*difference.overloads, *difference.targets}:
        seen = {each.call.id: each for each in difference.seen(EXPORT, name, Export)}
        exports = seen if name in difference.targets or name not in base.overloads else base.overloads[name].exports
        overloads[name] = replace(overloads[name], exports=exports)
    return overloads


def _changed(before: Mapping[str, T], after: Mapping[str, T]) -> dict[str, T | None]:
    return {key: after.get(key) for key in sorted(before.keys() | after.keys()) if before.get(key) != after.get(key)}


def _applied(before: dict[str, T], changed: dict[str, T | None]) -> dict[str, T]:
    return {key: value for key, value in (before | changed).items() if value is not None}
