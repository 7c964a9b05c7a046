"""The part that holds the backward of every overload, and indexes over it."""

import dataclasses
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from functools import partial
from typing import Literal, NamedTuple

from torch_atlas.calls.call import Call, Choice, labels_of
from torch_atlas.core.catalog import Catalog, per_catalog
from torch_atlas.core.part import Part
from torch_atlas.features.export.parts import TRACES, with_the_projects
from torch_atlas.features.export.traces import Traces
from torch_atlas.features.operators.index import all_operators, all_overloads, functional_form
from torch_atlas.observe.backward import BACKWARD, Backward
from torch_atlas.observe.report import Seen, Survey


class Backwards(Survey[Choice, Backward], frozen=True):
    """Each call but the typical one needs a further operator, or fails where the typical one does not."""

    def of(self, overload: str) -> list[Seen[Backward]]:
        """List the backward of each call. An overload that has no call gets one entry that says why."""
        if overload in self.targets and not self.calls_of(overload):
            return [Seen(Call(overload), Backward("not-run", self.targets[overload].reason))]
        return self.seen(BACKWARD, overload, Backward)


BACKWARDS = Part(
    "backwards",
    Backwards,
    "torch_atlas.features.training.extract:extract",
    packages=TRACES.packages,
    loader=TRACES.loader,
    recorded=True,
    assemble=partial(with_the_projects, record=Backwards),
)
#: The same without what a project adds, which would run the user's operators.
TORCHS_BACKWARDS = dataclasses.replace(BACKWARDS, assemble=None)


BackwardsByOverload = Mapping[str, list[Seen[Backward]]]


class OperatorBackwards(NamedTuple):
    calls: BackwardsByOverload
    #: Of the operators that those backwards need.
    traces: Traces


def _by_overload(backwards: Backwards, names: Iterable[str] | None = None) -> BackwardsByOverload:
    return {name: found for name in (backwards.targets if names is None else names) if (found := backwards.of(name))}


@per_catalog
def _by_operator(catalog: Catalog) -> dict[str, OperatorBackwards]:
    return {}


def backwards_of(catalog: Catalog, operator: str) -> OperatorBackwards:
    """For all its overloads at once, since what is not recorded costs a process for each request."""
    if catalog.whole_site:
        return OperatorBackwards(at_hand(catalog), catalog.facts.get(TRACES))
    if operator not in (known := _by_operator(catalog)):
        names = [each.name for each in all_operators(catalog).get(operator, ()) if each.schema]
        found = _by_overload(catalog.facts.get(BACKWARDS, only=names), names)
        needed = {each for name in names for call in found.get(name, ())[:1] for each in call.observation.operators}
        known[operator] = OperatorBackwards(found, catalog.facts.get(TRACES, only=sorted(needed)))
    return known[operator]


@per_catalog
def at_hand(catalog: Catalog) -> BackwardsByOverload:
    """Every backward that takes no time to get: a command does not wait minutes for a list."""
    if catalog.whole_site:
        return _by_overload(catalog.facts.get(BACKWARDS))
    return _by_overload(catalog.facts.get(TORCHS_BACKWARDS)) if catalog.facts.recording(BACKWARDS) else {}


@per_catalog
def needed_by(catalog: Catalog) -> dict[str, list[str]]:
    """For each overload, those whose backward called it, with variants folded."""
    found: dict[str, set[str]] = defaultdict(set)
    for name, calls in at_hand(catalog).items():
        for operator in {each for call in calls for each in call.observation.operators}:
            found[operator].add(functional_form(catalog, name))
    return {name: sorted(each, key=prominence) for name, each in found.items()}


def prominence(name: str) -> tuple[bool, bool, str]:
    """Sorts the public overloads of aten first."""
    return not name.startswith("aten."), name.startswith("aten._"), name


class Gap(NamedTuple):
    """A derivative that an overload was seen to lack."""

    overload: str
    kind: Literal["first", "input", "second"]
    message: str
    input: str = ""
    #: What sets the call apart, if the ordinary call has no such gap.
    differs: str = ""


def gaps_in(catalog: Catalog, observed: BackwardsByOverload) -> Iterator[Gap]:
    for name in sorted(observed.keys() & all_overloads(catalog).keys(), key=prominence):
        gaps = {(gap.kind, gap.input): gap for call in reversed(observed[name]) for gap in _gaps_of(name, call)}
        yield from sorted(gaps.values())


def _gaps_of(name: str, seen: Seen[Backward]) -> Iterable[Gap]:
    backward, differs = seen.observation, labels_of(seen.call.differs)
    if backward.outcome == "no-derivative":
        yield Gap(name, "first", backward.message, differs=differs)
    for each in backward.without:
        if each.outcome == "no-derivative":
            yield Gap(name, "input", each.message, each.input, differs)
    if backward.second.outcome in ("no-derivative", "untracked", "raises"):
        yield Gap(name, "second", backward.second.message, differs=differs)
