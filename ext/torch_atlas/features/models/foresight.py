"""Foresees how a model fares on a runtime, from the recorded calls and models that are most like its own calls."""

from collections.abc import Collection, Iterator, Mapping
from functools import cached_property
from typing import Literal, NamedTuple

from msgspec.structs import replace

from torch_atlas.core.facts import Facts
from torch_atlas.core.spellings import HIGHER_ORDER
from torch_atlas.features.models.precedents import Precedents, StepFinding, Tried
from torch_atlas.features.models.records import ExaminedModel, ModelCure, ModelRun
from torch_atlas.features.runtimes.parts import CASES
from torch_atlas.features.runtimes.records import DEPLOYMENT, RUN, RUNTIMES
from torch_atlas.features.runtimes.results import calls_given, results_of
from torch_atlas.features.runtimes.runners import front_ends_of
from torch_atlas.observe.exports import GraphStep
from torch_atlas.observe.observation import Observation

ModelVerdict = Literal["works", "fails", "unknown"]
#: Export records these for an index that takes everything, and for its own checks. A trace has neither.
_NOT_TRACED = ("aten.alias.", "aten._assert_tensor_metadata.")


class ModelForecast(NamedTuple):
    verdict: ModelVerdict
    #: Those of the front end that speaks.
    judgements: tuple[StepFinding, ...] = ()
    #: An architecture that makes no other calls than these, and that failed although no single call shows why.
    twin: tuple[str, ModelRun] | None = None

    @property
    def cures(self) -> tuple[ModelCure, ...]:
        """Give what cured the architecture whose failure speaks for this model."""
        runs = [*(each.result for each in self.found("fails")), *(self.twin or ())]
        return next((each.cures for each in runs if isinstance(each, ModelRun) and each.cures), ())

    def found(self, *findings: str) -> list[StepFinding]:
        return [each for each in self.judgements if each.finding in findings]

    @property
    def left(self) -> list[str]:
        """List what a delegate or a compiler left to other kernels, of the calls that are most like these."""
        results = (each.result for each in self.found("passes") if each.result.outcome == "falls-back")
        return sorted({name for each in results for name in each.message.split(", ")})


class Foresight:
    """Holds the evidence for one runtime: its single calls but for those that are ``left_out``, and whole models."""

    def __init__(
        self,
        facts: Facts,
        runtime: str,
        models: Mapping[str, ExaminedModel],
        overloads: Collection[str] | None = None,
        left_out: Collection[str] = (),
        *,
        can_trace: bool = True,
    ) -> None:
        self._runtime, self._models = runtime, models
        self._cases, runs = calls_given(facts, runtime, CASES, overloads), results_of(facts, runtime, overloads)
        self._front_ends = {
            probe: Precedents([*self._calls(runs.observations.get(probe, {}), left_out), *self._whole_models(probe)])
            for probe in front_ends_of(runtime, can_trace=can_trace)
        }

    def _calls(self, results: Mapping[str, Observation], left_out: Collection[str]) -> Iterator[Tried]:
        real = {call.id for each in self._cases.targets.values() for call in each.calls if call.origin == "model"}
        for key, each in self._cases.observations.get(DEPLOYMENT, {}).items():
            if key in results and key not in left_out and each.steps:
                yield Tried(each.steps, results[key], key in real, each.is_sequence)

    def _whole_models(self, probe: str) -> Iterator[Tried]:
        for model in self._models.values():
            if (run := model.runs.get(self._runtime)) and (run.front_end or RUN) == probe:
                if not run.fails:
                    yield Tried(model.steps or (), run, is_real=True)
                elif run.culprit and run.is_explained:
                    yield Tried([run.culprit.step], replace(run, message=run.culprit.result.message), is_real=True)

    def is_taken(self, overload: str) -> bool:
        return any(each.is_taken(overload) for each in self._front_ends.values())

    def of(self, model: ExaminedModel) -> ModelForecast:
        """A model goes through one front end as a whole. The next is tried if that raises."""
        found = []
        for probe, precedents in self._front_ends.items():
            unseen = _NOT_TRACED if front_ends_of(self._runtime)[probe].traces else ()
            steps = [each for each in model.steps or () if not each.overload.startswith(unseen)]
            judgements = precedents.judged(steps, model.numbered)
            found.append(ModelForecast(self._verdict(judgements), tuple(judgements)))
            failures = found[-1].found("fails")
            if failures and all(each.result.outcome == "differs" for each in failures):
                break
        best = min(found, key=lambda each: ("works", "unknown", "fails").index(each.verdict))
        twins = [name for name, each in self._unexplained.items() if each.issubset(model.steps or ())]
        if best.verdict == "fails" or not twins:
            return best
        # Only a model that was built in the very same way is sure to fail too.
        same = next((name for name in twins if model.making and self._models[name].making == model.making), None)
        twin = same or twins[0], self._models[same or twins[0]].runs[self._runtime]
        return best._replace(verdict="fails" if same else "unknown", twin=twin)

    @cached_property
    def _unexplained(self) -> dict[str, frozenset[GraphStep]]:
        """Give the steps of each architecture that failed, and whose fault no single call shows."""
        runs = ((name, each, each.runs.get(self._runtime)) for name, each in self._models.items() if each.steps)
        return {
            name: frozenset(each.steps or ()) for name, each, run in runs if run and run.fails and not run.is_explained
        }

    def _verdict(self, judgements: Collection[StepFinding]) -> ModelVerdict:
        findings = {each.finding for each in judgements if not self._is_left_to_eager(each)}
        return "fails" if "fails" in findings else "works" if findings <= {"passes"} else "unknown"

    def _is_left_to_eager(self, judgement: StepFinding) -> bool:
        """A compiler calls the eager kernel of an overload that it does not know."""
        is_compiler = self._runtime in RUNTIMES and RUNTIMES[self._runtime].environment is None
        is_new = judgement.finding in ("new-overload", "new-option")
        return is_compiler and is_new and not judgement.step.overload.startswith(HIGHER_ORDER)
