"""Finds what the calls that were tried on a runtime, one at a time, say about the steps of a model."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterator
from typing import NamedTuple

from msgspec.structs import replace

from torch_atlas.observe.exports import GraphStep
from torch_atlas.observe.observation import Observation

#: The steps of a call, and its result.
Tried = Collection[tuple[Collection[GraphStep], Observation]]


class Failure(NamedTuple):
    step: GraphStep
    result: Observation
    #: No call like it passed.
    always: bool


def _in_any_rank(step: GraphStep) -> GraphStep:
    return replace(step, rank=None)


def _with_any_arguments(step: GraphStep) -> GraphStep:
    return GraphStep(step.overload)


class _Blame:
    """Lays each failed call on those of its steps that pass nowhere. ``alike`` says which steps count as one."""

    def __init__(self, tried: Tried, alike: Callable[[GraphStep], GraphStep]) -> None:
        self.alike = alike
        worked = (steps for steps, result in tried if result.plain_outcome not in ("differs", "raises", "not-run"))
        self.passed = {alike(step) for steps in worked for step in steps}
        #: With each failure, the other steps that it may take.
        self._failed: dict[GraphStep, list[tuple[frozenset[GraphStep], Observation]]] = defaultdict(list)
        for steps, result in sorted(tried, key=lambda pair: len(pair[0])):
            own = frozenset(map(alike, steps))
            suspects = own - self.passed
            is_explained = any(not others for step in suspects for others, _ in self._failed[step])
            for step in (suspects or own) if result.fails and not is_explained else ():
                self._failed[step].append(((suspects or own) - {step}, result))

    def failure(self, step: GraphStep, among: Collection[GraphStep]) -> Observation | None:
        present = set(map(self.alike, among))
        return next((result for others, result in self._failed.get(self.alike(step), ()) if others <= present), None)


class Precedents:
    def __init__(self, tried: Tried) -> None:
        self._levels = [_Blame(tried, alike) for alike in (lambda step: step, _in_any_rank, _with_any_arguments)]
        outcomes = [(step, result.plain_outcome) for steps, result in tried for step in steps]
        self._tried = {_in_any_rank(step) for step, outcome in outcomes if outcome != "not-run"}
        #: The overloads that it has shown that it can do, which a delegate that left a call to others has not.
        self.taken = {step.overload for step, outcome in outcomes if outcome in ("matches", "runs", "converts")}

    def failures(self, steps: Collection[GraphStep]) -> Iterator[Failure]:
        """Yield the steps that are likely to fail. For each, the calls that are most like it decide."""
        for step in steps:
            for level in self._levels:
                has_passed = level.alike(step) in level.passed
                result = level.failure(step, steps)
                # That other words fail says nothing of these, unless none works.
                if result and not (has_passed and level.alike is _with_any_arguments):
                    yield Failure(step, result, not has_passed)
                if result or has_passed:
                    break

    def was_tried(self, step: GraphStep) -> bool:
        return _in_any_rank(step) in self._tried
