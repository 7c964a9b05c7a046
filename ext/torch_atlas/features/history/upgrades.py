"""The changes between two releases that matter to one backend, for the terminal and as JSON."""

from collections.abc import Collection, Iterator, Mapping
from typing import Any, NamedTuple

from torch_atlas.document.elements import Block, Code, Ref, Section, Table, column, counted, paragraph, row
from torch_atlas.document.phrases import refs
from torch_atlas.features.coverage.analysis import UNSETTLED, Coverage
from torch_atlas.features.history.pages import change_row
from torch_atlas.features.history.records import OverloadFacts, Release, ReleaseChange, changes_between
from torch_atlas.features.runtimes.standings import Status

#: By call id, what export leaves that the op set lacks; None if only that release could tell. The deciding
#: example comes first.
Lacks = dict[str, tuple[str, ...] | None]

_ABOUT_A_KERNEL = ("exists", "schema", "core", "export", "table:export")


class UpgradeSide(NamedTuple):
    release: Release
    #: Real export with the op set kept whole, where this release is the installed one or a snapshot.
    coverage: Coverage | None = None


def overloads_to_judge(old: Release, new: Release, native: Collection[str]) -> list[str]:
    """List those that may fare otherwise with this op set. Export that takes the same steps gives the same result."""

    def steps(facts: OverloadFacts, key: str) -> tuple[object, ...]:
        export = facts.exports[key].observation
        return export.operators, {each for each in export.applied if each in native}

    def differs(before: OverloadFacts | None, after: OverloadFacts) -> bool:
        if before is None or after.core > before.core:
            return after.core
        return any(steps(before, key) != steps(after, key) for key in before.exports.keys() & after.exports.keys())

    return [
        name for name, after in new.overloads.items() if name not in native and differs(old.overloads.get(name), after)
    ]


class Upgrade:
    """What a backend needs in order to move between two releases. ``used`` narrows it to some models' overloads."""

    def __init__(
        self, old: UpgradeSide, new: UpgradeSide, native: Collection[str], used: Collection[str] | None = None
    ) -> None:
        self.old, self.new, self._native = old.release, new.release, frozenset(native)
        #: The overloads that the backend lacks and now needs, each with those that lead to it.
        self.to_add: dict[str, list[str]] = {}
        #: The same, where the ordinary call still runs and only other arguments need them.
        self.to_add_for_some_inputs: dict[str, list[str]] = {}
        #: For each overload that fares otherwise, or may, its status before and after.
        self.verdicts: dict[str, tuple[Status | None, Status]] = {}
        for name in sorted(overloads_to_judge(self.old, self.new, native)):
            if used is None or name in used:
                self._judge(name, self._lacks(old, name), self._lacks(new, name))
        sources = {name for names in (*self.to_add.values(), *self.to_add_for_some_inputs.values()) for name in names}
        self.changes = [
            change
            for change in changes_between(self.old, self.new)
            if (used is None or change.name in used) and self._matters(change, sources)
        ]

    @property
    def unjudged(self) -> list[str]:
        """List the overloads that may have stopped running."""
        doubtful = {("unknown", "missing"), ("unknown", "unknown"), ("reachable", "unknown"), (None, "unknown")}
        return [name for name, pair in self.verdicts.items() if pair in doubtful]

    def _lacks(self, side: UpgradeSide, name: str) -> Lacks:
        standing = side.coverage.standings.get(name) if side.coverage else None
        if side.coverage and standing and standing is not UNSETTLED:
            verdicts = side.coverage.verdicts(name)
            return {each.call.id: None if each.export.error else each.lacking for each in verdicts}
        facts = side.release.overloads.get(name, OverloadFacts())
        found: Lacks = {}
        for key, (_, export) in sorted(facts.exports.items(), key=lambda pair: not pair[1].call.dynamic):
            lacking = tuple(each for each in export.operators if each not in self._native)
            # What is lacking may have come from an overload that this op set would have kept whole.
            found[key] = lacking if not lacking or self._native.isdisjoint(export.applied) else None
        return found

    def _judge(self, name: str, before: Lacks, after: Lacks) -> None:
        earlier = self.old.overloads.get(name)
        # An earlier release may have been given other calls.
        main = min(after, key=lambda key: key not in before, default="")
        old, new = _status(before, main) if earlier else None, _status(after, main)
        # Core ATen is what a backend is expected to take, whether or not it could before.
        joins_core = self.new.overloads[name].core and not (earlier and earlier.core)
        if old != new or joins_core or new == "unknown":
            self.verdicts[name] = old, new
        if new == "missing" and (old == "reachable" or joins_core):
            needed, into = after[main] or (), self.to_add
        else:
            needed = tuple(each for key, lacking in after.items() if before.get(key) == () for each in lacking or ())
            into = self.to_add_for_some_inputs
        for each in dict.fromkeys(needed):
            into.setdefault(each, []).append(name)

    def _matters(self, change: ReleaseChange, sources: Collection[str]) -> bool:
        is_rewrite = change.subject == "table:export" and change.old and change.new
        return (
            change.subject in _ABOUT_A_KERNEL
            and not is_rewrite
            and (change.name in self._native or change.name in sources)
        )


def _status(lacks: Mapping[str, tuple[str, ...] | None], key: str) -> Status:
    lacking = lacks.get(key)
    return "unknown" if lacking is None else "missing" if lacking else "reachable"


def blocks(upgrade: Upgrade) -> Iterator[Block]:
    old, new = upgrade.old, upgrade.new
    yield paragraph(
        f"From torch {old.version} to {new.version}, {counted(len(upgrade.changes), 'change')} matter to this op set."
    )
    yield Section("Add before you upgrade", (_needed(upgrade.to_add) if upgrade.to_add else paragraph("Nothing."),))
    if upgrade.to_add_for_some_inputs:
        yield Section("Needed only for other arguments", (_needed(upgrade.to_add_for_some_inputs),))
    if upgrade.unjudged:
        note = paragraph(
            "Export of these changed, and the stored results do not tell how they fare with this op set. Run ",
            Code("coverage"),
            " with each release installed: ",
            refs("op", upgrade.unjudged),
        )
        yield Section("Unknown", (note,))
    if rows := tuple(change_row(old, new, change) for change in upgrade.changes):
        yield Section("The changes", (Table((column("name"), column("change")), rows),))


def _needed(sources: Mapping[str, list[str]]) -> Table:
    rows = tuple(row(Ref("op", name), refs("op", sources[name])) for name in sorted(sources))
    return Table((column("name"), column("for", "Needed for")), rows)


def record(upgrade: Upgrade) -> dict[str, Any]:
    return {
        "changes": upgrade.changes,
        "add": upgrade.to_add,
        "add_for_some_inputs": upgrade.to_add_for_some_inputs,
        "verdicts": {name: {"old": old, "new": new} for name, (old, new) in upgrade.verdicts.items()},
        "unknown": upgrade.unjudged,
    }
