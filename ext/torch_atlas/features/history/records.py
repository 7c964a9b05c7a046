"""The facts about one torch release that are worth comparing, and the differences between two releases."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import pairwise, permutations
from typing import NamedTuple, TypeVar

from torch_atlas.core.environment import Build
from torch_atlas.core.names import public_first
from torch_atlas.core.record import Record
from torch_atlas.core.sources import Location
from torch_atlas.observe.exports import Export
from torch_atlas.observe.report import Seen

T = TypeVar("T")
Value = bool | str | tuple[str, ...] | None


class OverloadFacts(Record, frozen=True):
    schema: str = ""
    tags: tuple[str, ...] = ()
    #: A digest of the code of its entry in each table; empty for an entry with no Python source.
    tables: dict[str, str] = {}
    #: By call id, the default exports that succeeded, each with the operators left and the entries applied.
    exports: dict[str, Seen[Export]] = {}

    @property
    def core(self) -> bool:
        return "core" in self.tags

    @property
    def left_by_export(self) -> list[str]:
        return [name for _, each in self.exports.values() for name in each.operators]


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


class ReleaseChange(Record, frozen=True):
    """One difference between two releases. A side is None where its release has no such entry or pattern."""

    name: str
    #: exists, schema, core, tags, export, table:NAME or backend:NAME.
    subject: str
    old: Value
    new: Value

    @property
    def kind(self) -> str:
        return self.subject.partition(":")[0]

    @property
    def owner(self) -> str:
        """Name the table or backend that it is in. It is empty for any other change."""
        return self.subject.partition(":")[2]


class SharedChange(NamedTuple):
    """A change between any release of one set and any of another. A set has a bit for each release."""

    olds: int
    news: int
    change: ReleaseChange


def changes_between(old: Release, new: Release) -> list[ReleaseChange]:
    return [change for olds, _, change in shared_changes((old, new)) if olds == 1]


def shared_changes(releases: Sequence[Release]) -> Iterator[SharedChange]:
    """Yield the changes between all pairs of these releases, in both directions, with overloads before patterns."""
    for name in public_first({name for each in releases for name in each.overloads}):
        for (olds, old), (news, new) in _differing([each.overloads.get(name) for each in releases]):
            yield from (SharedChange(olds, news, change) for change in overload_changes(name, old, new))
    patterns = {(backend, name) for each in releases for backend, names in each.backends.items() for name in names}
    for backend, name in sorted(patterns):
        configs = [each.backends.get(backend, {}).get(name) for each in releases]
        for (olds, before), (news, after) in _differing(configs):
            yield SharedChange(olds, news, ReleaseChange(name, f"backend:{backend}", before, after))


def _differing(states: list[T]) -> Iterator[tuple[tuple[int, T], tuple[int, T]]]:
    """Yield each pair of unequal states, with the set of releases that are in each."""
    sets: dict[int, int] = defaultdict(int)
    for place, state in enumerate(states):
        sets[states.index(state)] |= 1 << place
    return permutations([(bits, states[first]) for first, bits in sets.items()], 2)


def overload_changes(name: str, old: OverloadFacts | None, new: OverloadFacts | None) -> Iterator[ReleaseChange]:
    if old is None or new is None:
        yield ReleaseChange(name, "exists", old is not None, new is not None)
        return
    if old.schema != new.schema:
        yield ReleaseChange(name, "schema", old.schema, new.schema)
    if old.core != new.core:
        yield ReleaseChange(name, "core", old.core, new.core)
    old_tags, new_tags = (tuple(tag for tag in each.tags if tag != "core") for each in (old, new))
    if old_tags != new_tags:
        yield ReleaseChange(name, "tags", old_tags, new_tags)
    for table in sorted(old.tables.keys() | new.tables.keys()):
        before, after = (_entry(each, table) for each in (old, new))
        if before != after:
            yield ReleaseChange(name, f"table:{table}", before, after)
    # Other inputs may give other operators in one and the same release.
    results = (
        (call, was.operators, new.exports[key].observation.operators)
        for key, (call, was) in old.exports.items()
        if key in new.exports
    )
    if differing := [each for each in results if each[1] != each[2]]:
        _, *left = min(differing, key=lambda each: (each[0].dynamic, len(each[0].text), each[0].text))
        yield ReleaseChange(name, "export", *left)


def _entry(facts: OverloadFacts, table: str) -> str | None:
    return (facts.tables[table] or "no-python-source") if table in facts.tables else None


def alters_core(old: Release, new: Release, change: ReleaseChange) -> bool:
    """Say whether it changes the set of core overloads, as a core overload that is new or deleted does too."""
    if change.subject == "exists":
        return (new if change.new else old).overloads[change.name].core
    return change.subject == "core"


def left_by_export(release: Release) -> set[str]:
    return {each for facts in release.overloads.values() for each in facts.left_by_export}


def newly_left(before: set[str], new: Release, changes: Sequence[ReleaseChange]) -> dict[str, list[str]]:
    """Map each overload that export leaves in the new release, and did not leave ``before``, to those that lead to it.

    The evidence must be a new overload, or equal inputs that gave another result: a new example proves nothing.
    """
    found: dict[str, set[str]] = {}
    for change in changes:
        if change.subject == "export" and isinstance(change.new, tuple):
            results = change.new
        elif change.subject == "exists" and change.new:
            results = tuple(new.overloads[change.name].left_by_export)
        else:
            continue
        for each in set(results) - before:
            found.setdefault(each, set()).add(change.name)
    return {name: sorted(found[name]) for name in public_first(found)}


def history(name: str, releases: Sequence[Release]) -> list[tuple[Release, Release, ReleaseChange]]:
    """List each change to an overload, with the releases before and after it, oldest first."""
    return [
        (old, new, change)
        for old, new in pairwise(releases)
        if (before := old.overloads.get(name)) is not (after := new.overloads.get(name))
        for change in overload_changes(name, before, after)
    ]
