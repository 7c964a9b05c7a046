"""What the calls that were tried on a runtime say about the steps of a model."""

import re
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator
from typing import NamedTuple

from torch_atlas.observe.observation import Observation

#: The steps of a call, and its result.
Tried = Collection[tuple[Collection[str], Observation]]


class Failure(NamedTuple):
    #: As in ``aten.scatter_reduce.two(2-D, reduce='mean')``.
    step: str
    result: Observation
    #: No call like it passed.
    always: bool


def overload_of(step: str) -> str:
    return step.partition("(")[0]


def has_other_dtype(step: str) -> bool:
    return re.search(r"[( ](bool|[a-z]+\d\w*)[,)]", step) is not None


def _in_any_rank(step: str) -> str:
    return re.sub(r"\(\d+-D\)|(?<=\()\d+-D, ", "", step)


class _Blame:
    """Lays each failed call on those of its steps that pass nowhere. ``alike`` says which steps count as one."""

    def __init__(self, tried: Tried, alike: Callable[[str], str]) -> None:
        self.alike = alike
        self.passed = {
            alike(step)
            for steps, result in tried
            if not result.fails and result.plain_outcome != "not-run"
            for step in steps
        }
        #: With each failure, the other steps that it may take.
        self._failed: dict[str, list[tuple[frozenset[str], Observation]]] = defaultdict(list)
        for steps, result in sorted(tried, key=lambda pair: len(pair[0])):
            own = frozenset(map(alike, steps))
            suspects = own - self.passed
            is_explained = any(not others for step in suspects for others, _ in self._failed[step])
            for step in (suspects or own) if result.fails and not is_explained else ():
                self._failed[step].append(((suspects or own) - {step}, result))

    def failure(self, step: str, among: Collection[str]) -> Observation | None:
        present = set(map(self.alike, among))
        return next((result for others, result in self._failed.get(self.alike(step), ()) if others <= present), None)


class Evidence:
    def __init__(self, tried: Tried) -> None:
        self._levels = [_Blame(tried, alike) for alike in (str, _in_any_rank, overload_of)]
        self._tried = {
            _in_any_rank(step) for steps, result in tried if result.plain_outcome != "not-run" for step in steps
        }
        #: A delegate that left a call to others has not shown that it can do it.
        self.taken = {
            overload_of(step)
            for steps, result in tried
            if result.plain_outcome in ("matches", "runs", "converts")
            for step in steps
        }

    def failures(self, steps: Collection[str]) -> Iterator[Failure]:
        """The calls that are most like a step decide."""
        for step in steps:
            for level in self._levels:
                has_passed = level.alike(step) in level.passed
                result = level.failure(step, steps)
                # That other words fail says nothing of these, unless none works.
                if result and not (has_passed and level.alike is overload_of):
                    yield Failure(step, result, not has_passed)
                if result or has_passed:
                    break

    def was_tried(self, step: str) -> bool:
        return _in_any_rank(step) in self._tried
