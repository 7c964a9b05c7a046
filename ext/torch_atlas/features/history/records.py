"""The facts about one torch release that are worth comparing, and the differences between two releases."""

from collections.abc import Iterator, Sequence
from itertools import pairwise

from torch_atlas.core.environment import Build
from torch_atlas.core.names import public_first
from torch_atlas.core.record import Record
from torch_atlas.core.sources import Location
from torch_atlas.observe.exports import Export
from torch_atlas.observe.report import Seen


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


Value = bool | str | tuple[str, ...] | None


class ReleaseChange(Record, frozen=True):
    """``old`` and ``new`` are None where a release has no such table entry or pattern."""

    name: str
    #: exists, schema, core, tags, export, table:NAME or backend:NAME.
    subject: str
    old: Value
    new: Value


def changes_between(old: Release, new: Release) -> list[ReleaseChange]:
    found = [
        change
        for name in public_first(old.overloads.keys() | new.overloads.keys())
        for change in overload_changes(name, old.overloads.get(name), new.overloads.get(name))
    ]
    for backend in sorted(old.backends.keys() | new.backends.keys()):
        before, after = old.backends.get(backend, {}), new.backends.get(backend, {})
        for name in sorted(before.keys() | after.keys()):
            found += pattern_changes(backend, name, before.get(name), after.get(name))
    return found


def pattern_changes(backend: str, name: str, old: Value, new: Value) -> list[ReleaseChange]:
    return [ReleaseChange(name, f"backend:{backend}", old, new)] if old != new else []


def overload_changes(name: str, old: OverloadFacts | None, new: OverloadFacts | None) -> Iterator[ReleaseChange]:
    if old is None or new is None:
        if old is not new:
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
    pairs = ((seen, new.exports[key]) for key, seen in old.exports.items() if key in new.exports)
    differing = [(was.call, was.observation.operators, now.observation.operators) for was, now in pairs]
    if differing := [each for each in differing if each[1] != each[2]]:
        _, *left = min(differing, key=lambda each: (each[0].dynamic, len(each[0].text), each[0].text))
        yield ReleaseChange(name, "export", *left)


def _entry(facts: OverloadFacts, table: str) -> str | None:
    return (facts.tables[table] or "no-python-source") if table in facts.tables else None


def alters_core(old: Release, new: Release, change: ReleaseChange) -> bool:
    """Whether the set of core overloads is another after it. A core overload may also be new, or be deleted."""
    if change.subject == "exists":
        return (new if change.new else old).overloads[change.name].core
    return change.subject == "core"


def left_by_export(release: Release) -> set[str]:
    return {each for facts in release.overloads.values() for each in facts.left_by_export}


def newly_left(before: set[str], new: Release, changes: Sequence[ReleaseChange]) -> dict[str, list[str]]:
    """Overloads that export leaves in the new release and did not leave ``before``, with what leads to each.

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
    """Each change to an overload, with the releases before and after it, oldest first."""
    return [
        (old, new, change)
        for old, new in pairwise(releases)
        if (before := old.overloads.get(name)) is not (after := new.overloads.get(name))
        for change in overload_changes(name, before, after)
    ]


def spans(present: Sequence[bool]) -> list[tuple[int, int]]:
    """The first and last index of each run of True."""
    starts = [index for index, here in enumerate(present) if here and not (index and present[index - 1])]
    ends = [index for index, here in enumerate(present) if here and not any(present[index + 1 : index + 2])]
    return list(zip(starts, ends, strict=True))
