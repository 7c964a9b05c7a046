"""Finds what the calls that were tried on one front end say about a step of a model."""

import functools
from collections import defaultdict
from collections.abc import Collection
from typing import Literal, NamedTuple

from msgspec.structs import replace

from torch_atlas.observe.exports import GraphStep
from torch_atlas.observe.observation import Observation

#: What is known of a step's arguments, by name. A name that is left out has its usual value.
Traits = dict[str, str]
_DTYPE = "dtype"


class Tried(NamedTuple):
    """This is one call, or one whole model, and what became of it."""

    steps: Collection[GraphStep]
    result: Observation
    #: Real models make it as it is.
    is_real: bool = False
    #: Its layers are named by number.
    is_numbered: bool = False


class StepFinding(NamedTuple):
    step: GraphStep
    #: A call like it ``fails``, or it ``may-fail`` as one did that is partly like it. Its overload, its dtype or one
    #: of its words and flags may be untried.
    finding: Literal["passes", "fails", "may-fail", "new-overload", "new-dtype", "new-option"]
    #: What became of the call that decided.
    result: Observation = Observation()


@functools.cache
def _traits(step: GraphStep) -> Traits:
    found = {_DTYPE: step.dtype, "rank": "" if step.rank is None else str(step.rank)}
    found |= {f"={each.name}": each.value for each in step.options} | dict(step.traits)
    return {name: value for name, value in found.items() if value}


def _differing(one: GraphStep, other: GraphStep) -> set[str]:
    return {name for name, _ in _traits(one).items() ^ _traits(other).items()}


def _functional(step: GraphStep) -> GraphStep:
    """Return the step of the overload that export puts in the place of an in-place one."""
    name, _, variant = step.overload.rpartition(".")
    return replace(step, overload=f"{name[:-1]}.{variant}") if name.endswith("_") and name[-2] != "_" else step


def _passed(result: Observation) -> bool:
    return not result.fails and result.plain_outcome != "not-run"


class Precedents:
    def __init__(self, tried: Collection[Tried]) -> None:
        #: By overload, each step that passed, and whether it did so in a real call.
        self._passed: dict[str, dict[GraphStep, bool]] = defaultdict(dict)
        #: By overload, the result of each step that passed in a call of its own.
        self._alone: dict[str, dict[GraphStep, Observation]] = defaultdict(dict)
        self._failed: dict[str, list[tuple[GraphStep, Tried]]] = defaultdict(list)
        #: The failures that cannot be laid on one step.
        self._together: list[Tried] = []
        #: For a failed step, the traits that set it apart, and whether no step that passed has any of them.
        self._causes: dict[GraphStep, tuple[set[str], bool]] = {}
        self._judged: dict[GraphStep, StepFinding] = {}
        for each in (each for each in tried if _passed(each.result)):
            for step in each.steps:
                self._passed[step.overload][step] = each.is_real or self._passed[step.overload].get(step, False)
                if len(each.steps) == 1 and (each.is_real or step not in self._alone[step.overload]):
                    self._alone[step.overload][step] = each.result
        for each in sorted((each for each in tried if each.result.fails), key=lambda each: len(each.steps)):
            self._blame(each)

    def _blame(self, failed: Tried) -> None:
        """Lay a failure on the one of its steps that has passed nowhere, unless a smaller call explains it."""
        suspects = [step for step in failed.steps if step not in self._passed[step.overload]]
        if len(failed.steps) > 1 and any(
            step == known for step in suspects for known, _ in self._failed[step.overload]
        ):
            return
        if failed.is_numbered:
            self._together.append(failed)
        elif len(failed.steps) == 1 or len(suspects) == 1:
            step = next(iter(suspects or failed.steps))
            self._failed[step.overload].append((step, failed))
        elif suspects:
            self._together.append(failed._replace(steps=suspects))

    def has_passed(self, overload: str) -> bool:
        return bool(self._passed[overload])

    def is_taken(self, overload: str) -> bool:
        """Say whether the runtime has done such a call itself, which a delegate that left it to others has not."""
        return any(each.outcome != "falls-back" for each in self._alone[overload].values())

    def judged(self, steps: Collection[GraphStep], numbered: Collection[str] = ()) -> list[StepFinding]:
        """Judge each step of a model. ``numbered`` are the overloads in its layers that are named by number."""
        found = {step: self._judgement(step) for step in steps}
        for each in self._together:
            if not each.is_numbered and found.keys() >= set(each.steps):
                found |= {step: StepFinding(step, "fails", each.result) for step in each.steps}
        # The blocks that fail when their layers are numbered need only what they all have.
        if blocks := [each for each in self._together if each.is_numbered]:
            shared = set.intersection(*({step.overload for step in each.steps} for each in blocks))
            if shared and shared <= set(numbered):
                first = next(step for step in steps if step.overload in shared)
                found[first] = StepFinding(first, "fails", blocks[0].result)
        return list(found.values())

    def _judgement(self, step: GraphStep) -> StepFinding:
        if step not in self._judged:
            own = self._by_own_overload(step)
            if own.finding.startswith("new") and (twin := _functional(step)) != step:
                own = min(
                    own, self._judgement(twin)._replace(step=step), key=lambda each: each.finding.startswith("new")
                )
            self._judged[step] = own
        return self._judged[step]

    def _by_own_overload(self, step: GraphStep) -> StepFinding:
        passed, failed = self._passed[step.overload], self._failed[step.overload]
        if step in passed:
            # Calls that look alike may differ in their values. Then a real one counts for more than one of ours.
            twins = (each for known, each in failed if known == step)
            serious = (
                each for each in twins if not passed[step] or (each.is_real and each.result.outcome != "differs")
            )
            return next((StepFinding(step, "may-fail", each.result) for each in serious), self._pass(step))
        doubt = None
        for known, each in sorted(failed, key=lambda pair: len(_differing(step, pair[0]))):
            if (finding := self._beside_failure(step, known)) == "fails":
                return StepFinding(step, finding, each.result)
            doubt = doubt or (StepFinding(step, finding, each.result) if finding else None)
        if all(each.dtype != step.dtype for each in passed):
            return StepFinding(step, "new-dtype" if passed or failed else "new-overload")
        if not {option for each in passed for option in each.options}.issuperset(step.options):
            return StepFinding(step, "new-option")
        return doubt or self._pass(step)

    def _beside_failure(self, step: GraphStep, failed: GraphStep) -> Literal["fails", "may-fail"] | None:
        """Say whether a step has all, some or none of the traits that set a failed one apart from those that passed."""
        if not (passed := self._passed[failed.overload]):
            # It may be the overload that fails, or only that dtype.
            return "fails" if failed.dtype == step.dtype else None
        if failed not in self._causes:
            differences = [_differing(failed, each) for each in passed]
            unseen = set.intersection(*differences)
            self._causes[failed] = {_DTYPE} if _DTYPE in unseen else unseen or min(differences, key=len), bool(unseen)
        (causes, are_unseen), own = self._causes[failed], _differing(step, failed)
        if not causes - own:
            return None
        # If each of the traits has passed in some call, then it takes their combination.
        is_sure = are_unseen or len(own) < min(len(_differing(step, each)) for each in passed)
        return "fails" if is_sure and not causes & own else "may-fail"

    def _pass(self, step: GraphStep) -> StepFinding:
        alone = self._alone[step.overload]
        nearest = min(alone, key=lambda each: (each.dtype != step.dtype, len(_differing(step, each))), default=None)
        return StepFinding(step, "passes", alone[nearest] if nearest else Observation())
