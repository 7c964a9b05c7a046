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

BackwardsByOverload = Mapping[str, list[Seen[Backward]]]


class Backwards(Survey[Choice, Backward], frozen=True):
    """The backward of each overload's typical call, and of those that need a further operator or fail.

    The first call is the typical one as training makes it, and says how that differs.
    """

    def by_overload(self, overloads: Iterable[str] | None = None) -> BackwardsByOverload:
        """List the backward of each call. An overload that has no call gets one entry that says why."""
        return {
            name: self.seen(BACKWARD, name, Backward) or [Seen(Call(name), Backward(message=self.targets[name].reason))]
            for name in (self.targets if overloads is None else overloads)
            if name in self.targets
        }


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


class OperatorBackwards(NamedTuple):
    calls: BackwardsByOverload
    #: Of the operators that those backwards need.
    traces: Traces


@per_catalog
def _by_operator(catalog: Catalog) -> dict[str, OperatorBackwards]:
    return {}


def backwards_of(catalog: Catalog, operator: str) -> OperatorBackwards:
    """Get the backwards of all an operator's overloads at once, since each request may cost a process."""
    if catalog.whole_site:
        return OperatorBackwards(at_hand(catalog), catalog.facts.get(TRACES))
    if operator not in (known := _by_operator(catalog)):
        names = [each.name for each in all_operators(catalog).get(operator, ()) if each.schema]
        found = catalog.facts.get(BACKWARDS, only=names).by_overload(names)
        needed = {each for name in names for call in found.get(name, ())[:1] for each in call.observation.operators}
        known[operator] = OperatorBackwards(found, catalog.facts.get(TRACES, only=sorted(needed)))
    return known[operator]


@per_catalog
def at_hand(catalog: Catalog) -> BackwardsByOverload:
    """Return every backward that takes no time to get, since a command should not wait minutes for a list."""
    if catalog.whole_site:
        return catalog.facts.get(BACKWARDS).by_overload()
    return catalog.facts.get(TORCHS_BACKWARDS).by_overload() if catalog.facts.recording(BACKWARDS) else {}


@per_catalog
def needed_by(catalog: Catalog) -> dict[str, list[str]]:
    """Give, for each overload, those whose backward called it, under their functional forms."""
    found: dict[str, set[str]] = defaultdict(set)
    for name, calls in at_hand(catalog).items():
        for operator in {each for call in calls for each in call.observation.operators}:
            found[operator].add(functional_form(catalog, name))
    return {name: sorted(each, key=prominence) for name, each in found.items()}


def prominence(name: str) -> tuple[bool, bool, str]:
    """Return a key that sorts the public overloads of aten first."""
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
