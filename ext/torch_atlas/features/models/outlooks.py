"""Gives the verdict on a model for one runtime: from really running it there, or else from foresight."""

from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property

from msgspec.structs import replace

from torch_atlas.core.catalog import Catalog, per_catalog
from torch_atlas.core.names import operator_of
from torch_atlas.features.models.foresight import Foresight, ModelForecast, ModelVerdict
from torch_atlas.features.models.precedents import StepFinding
from torch_atlas.features.models.records import ExaminedModel, ModelCure, ModelRun
from torch_atlas.features.models.shipped import known_architectures
from torch_atlas.features.runtimes.cures.evidence import proven_remedies
from torch_atlas.features.runtimes.cures.library import applying, substitutes_for, text_for
from torch_atlas.features.runtimes.parts import RUNS
from torch_atlas.features.runtimes.records import PORTABLE, RUNTIMES, runtime_of
from torch_atlas.features.runtimes.results import tried_runtimes
from torch_atlas.features.runtimes.runners import front_ends_of
from torch_atlas.features.runtimes.standings import Standings

UNTRIED = ("new-overload", "new-dtype", "new-option")


def verdict_of(run: ModelRun) -> ModelVerdict:
    return "fails" if run.fails else "works" if run.outcome in ("matches", "falls-back", "converts") else "unknown"


@per_catalog
def _foresight(catalog: Catalog, runtime: str, only: frozenset[str] | None) -> Foresight:
    facts = catalog.facts
    return Foresight(facts, runtime, known_architectures(catalog), only, can_trace=facts.build.can_trace)


@dataclass(frozen=True)
class Outlook:
    """This is how one model fares on one runtime. Nothing is foreseen or read from a registry until it is asked for."""

    catalog: Catalog
    runtime: str
    model: ExaminedModel

    @property
    def run(self) -> ModelRun | None:
        """Give the run, if the runtime really got the model."""
        found = self.model.runs.get(self.runtime)
        return found if found and found.plain_outcome != "not-run" else None

    @property
    def can_trace(self) -> bool:
        return self.catalog.facts.build.can_trace

    @property
    def is_delegate(self) -> bool:
        return runtime_of(self.runtime).is_delegate

    @property
    def verdict(self) -> ModelVerdict:
        if self.run:
            return verdict_of(self.run)
        foreseen = "fails" if self.is_refused else self.forecast.verdict
        # Most runtimes decompose a model too, so it bodes ill if a table raised.
        return "unknown" if foreseen == "works" and self.model.error else foreseen

    @property
    def is_refused(self) -> bool:
        """Say whether export fails, and the runtime has no other way to get the model."""
        refusal, runtime = self.model.refusal, runtime_of(self.runtime)
        traces = any(each.traces for each in front_ends_of(self.runtime, can_trace=self.can_trace).values())
        # The exporter to ONNX tries strict=True by itself.
        is_rescued = bool(refusal and refusal.passes_if_strict and self.runtime == "onnx")
        return bool(refusal and runtime.environment and not traces and not is_rescued)

    @property
    def cures(self) -> tuple[ModelCure, ...]:
        if self.run:
            return self.run.cures
        if self.model.refusal:
            return self.model.refusal.cures if self.is_refused else ()
        # What cured another model, or a single call, was not run on this one.
        return tuple(replace(each, checked=False) for each in self.forecast.cures or self._substituting())

    def _substituting(self) -> tuple[ModelCure, ...]:
        failing = [each.step.overload for each in self.forecast.found("fails")]
        proven = [each.substitute for each in proven_remedies(self.runtime)] if failing else []
        chosen = [each for each in substitutes_for(failing) if each in proven]
        return (ModelCure(text_for(chosen, failing), applying(chosen)),) if chosen else ()

    @cached_property
    def _overloads(self) -> frozenset[str]:
        return frozenset(step.overload for step in self.model.steps or ())

    @cached_property
    def foresight(self) -> Foresight | None:
        facts = self.catalog.facts
        if self.runtime not in tried_runtimes(facts) or self.model.steps is None:
            return None
        # Where the calls are observed afresh, only those of this model are.
        is_ready = self.runtime not in RUNTIMES or facts.is_ready(RUNS, self.runtime)
        return _foresight(self.catalog, self.runtime, None if is_ready else self._overloads)

    @cached_property
    def forecast(self) -> ModelForecast:
        return self.foresight.of(self.model) if self.foresight else ModelForecast("unknown")

    @cached_property
    def missing(self) -> list[str]:
        """List what the runtime's table leaves of the model, and that it neither lists nor was seen to take."""
        if self.run and self.verdict == "works":
            return sorted(self.run.delegation.portable) if self.run.delegation else []
        return self._unlisted(self.runtime, self._overloads)

    @cached_property
    def lacking(self) -> list[str]:
        """List the overloads of untried calls for which neither it nor its fallback has a kernel."""
        if self.run:
            return []
        new = (
            {each.step.overload for each in self.forecast.found("new-overload", "new-dtype")}
            if self.foresight
            else self._overloads
        )
        own = [name for name in sorted(new) if self._unlisted(self.runtime, [name], new)]
        return self._unlisted(PORTABLE if self.is_delegate else self.runtime, own, new)

    def _unlisted(self, runtime: str, overloads: Collection[str], beside: Collection[str] = ()) -> list[str]:
        def is_taken(name: str) -> bool:
            return bool(runtime == self.runtime and self.foresight and self.foresight.is_taken(name))

        # A runner has no list.
        if runtime not in RUNTIMES or not (names := {name for name in overloads if not is_taken(name)}):
            return []
        standings, asked = Standings(self.catalog, runtime), {*names, *beside}

        def left_of(name: str) -> Collection[str]:
            if RUNTIMES[runtime].skips_table or not name.startswith("aten."):
                return [name]
            return standings.left(name, asked).operators

        left = {each for name in names for each in left_of(name)} - standings.resolved.overloads
        return sorted(each for each in left if not (is_taken(each) or standings.takes_unlisted(each, asked)))

    @property
    def further_failures(self) -> list[StepFinding]:
        """List the calls that are foreseen to fail too, once the one at which a run stopped is mended."""
        first = self.run.culprit.step.overload if self.run and self.run.culprit else None
        others = (each for each in self.forecast.found("fails") if each.step.overload != first) if first else ()
        return list({each.step.overload: each for each in others}.values())

    @property
    def portable(self) -> list[str]:
        """List the overloads that a delegate leaves to ExecuTorch's portable kernels, and that those can run."""
        if not self.run:
            return self.forecast.left if self.foresight else [each for each in self.missing if each not in self.lacking]
        failing = [self.run.culprit.step, *(each.step for each in self.further_failures)] if self.run.culprit else []
        operators = {operator_of(each.overload) for each in failing if self.run.outcome != "differs"}
        left = self.run.delegation.portable if self.run.delegation else {}
        return sorted(name for name in left if operator_of(name) not in operators)
