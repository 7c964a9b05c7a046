"""Plans the probes of each pattern, and runs them."""

import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace as changed
from typing import Any, NamedTuple

import torch
import torch.ao.quantization as tq
from msgspec.structs import replace

from torch_atlas.calls.extract.patterns.models import (
    CannotProbeError,
    ModelSource,
    fallback_sources,
    live_item,
    model_source,
)
from torch_atlas.calls.patterns import Pattern
from torch_atlas.features.quantization.fx.extract.attempts import SEVEN_BITS, Attempts, ScriptedObservation
from torch_atlas.features.quantization.fx.extract.qconfigs import (
    MappingDefaults,
    activation_dtype,
    has_plain_dtype,
    mode_of,
    qconfig_source,
)
from torch_atlas.features.quantization.fx.extract.routes import Route, fuses_only_in_training, route_to
from torch_atlas.features.quantization.fx.extract.scripts import (
    TO_DECOMPOSED_REFERENCE,
    TO_REFERENCE,
    Script,
    ordinary_mapping_source,
)
from torch_atlas.features.quantization.fx.extract.trial import Trial
from torch_atlas.features.quantization.fx.probes import REFERENCE, WITH_CONFIG, Observation, PatternProbes
from torch_atlas.features.quantization.patterns.records import MODES, Mode
from torch_atlas.worker.build import engine_restored
from torch_atlas.worker.isolation import Guard, LostStepError, run_isolated

_OWN_QCONFIG = "a qconfig made for its dtype config"
_AFTER_IDENTITY = "an Identity before it, whose quantized output it needs"


class ProbeJob(NamedTuple):
    pattern_config: Any
    #: The place of one of its dtype configs, or the mode of an ordinary call.
    asked: int | Mode


class Prober:
    def __init__(self, config: Any, recipe: str, engine: str, *, is_builtin: bool) -> None:
        self._config = config
        self._recipe = recipe
        self._engine = engine
        #: People choose one of PyTorch's backends by its engine and its mapping alone. Their own they have to pass.
        self._ordinary_recipe = "" if is_builtin else recipe
        with warnings.catch_warnings(action="ignore"):
            # Of the engines' mappings, qnnpack's has the full range of eight bits.
            self._defaults = tq.get_default_qconfig_mapping("qnnpack" if engine == REFERENCE else engine)
            self._default_activation = self._defaults.global_qconfig.activation()
        self._attempts = Attempts(config)
        #: What the observations' scripts point into.
        self.snippets: list[str] = []

    def probe_all(self, pattern_configs: Sequence[Any], what: str) -> Iterator[PatternProbes]:
        plans = [[*range(len(each.dtype_configs)), *self._modes(each)] for each in pattern_configs]
        jobs = [ProbeJob(each, asked) for each, plan in zip(pattern_configs, plans, strict=True) for asked in plan]
        answers = iter(run_isolated(self._probe, jobs, what))
        for pattern_config, plan in zip(pattern_configs, plans, strict=True):
            found = {asked: self._keep(next(answers)) for asked in plan}
            cells = tuple(seen for asked, seen in found.items() if isinstance(asked, int) and seen)
            ordinary = {mode: seen for mode in MODES if (seen := found.get(mode))}
            mode: Mode = "qat" if "qat" in ordinary and "static" not in ordinary else "static"
            usual = ordinary.pop(mode, None)
            yield PatternProbes(cells, usual, self._peer_of_default(pattern_config) if usual else None, mode, ordinary)

    def _modes(self, pattern_config: Any) -> list[Mode]:
        """PyTorch has no default qconfig for other hardware."""
        declared = set(map(mode_of, pattern_config.dtype_configs))
        wanted = {"static", *declared, "qat" if "static" in declared or self._route(pattern_config).qat else None}
        return [] if self._engine == REFERENCE else [mode for mode in MODES if mode in wanted]

    def _route(self, pattern_config: Any) -> Route:
        return route_to(pattern_config, self._config)

    def _keep(self, answer: list[ScriptedObservation] | LostStepError) -> Observation | None:
        if isinstance(answer, LostStepError):
            return Observation("not-run", f"Our own part of the probe {answer.outcome}: {answer}.")
        kept = []
        for observation, snippets in answer:
            places = range(len(self.snippets), len(self.snippets) + len(snippets))
            kept.append(replace(observation, script=tuple(places)))
            self.snippets += snippets
        return replace(kept[0], retries=tuple(kept[1:])) if kept else None

    def _peer_of_default(self, pattern_config: Any) -> int | None:
        defaults = self._mapping_defaults(None)
        for index, dtypes in enumerate(pattern_config.dtype_configs):
            if not dtypes.is_dynamic and activation_dtype(dtypes, defaults) == defaults.activation:
                return index
        return None

    def _probe(self, job: ProbeJob, guard: Guard) -> list[ScriptedObservation]:
        """The call as people write it, and then its retries. Nothing for a mode that cannot make the pattern."""
        try:
            with _globals_restored():
                route = self._settled(self._route(job.pattern_config))
                if isinstance(job.asked, int):
                    scripts = self._cell_scripts(route, job.pattern_config.dtype_configs[job.asked])
                elif route.qat and job.asked != "qat":
                    return []
                else:
                    scripts = self._ordinary_scripts(route, job.asked)
                    scripts += self._with_own_qconfig(route, job.pattern_config, job.asked)
                return self._attempts.until_one_works(scripts, len(route.written.items), guard)
        except CannotProbeError as reason:
            return [ScriptedObservation(Observation("not-run", str(reason)))]

    def _settled(self, route: Route) -> Route:
        if not route.fused or route.qat:
            return route
        model = Trial(Script(self._engine, "", model_source(route.written), "", qat=False), self._config).model
        return changed(route, qat=fuses_only_in_training(model, route.fused, self._config))

    def _cell_scripts(self, route: Route, dtypes: Any) -> list[Script]:
        defaults = self._mapping_defaults(self._default_qconfig(route.written))
        mapping = qconfig_source(dtypes, defaults, qat=route.qat)
        script = Script(self._engine, self._recipe, model_source(route.written), mapping, route.qat)
        if self._engine == REFERENCE:
            script = changed(script, converter=TO_DECOMPOSED_REFERENCE if has_plain_dtype(dtypes) else TO_REFERENCE)
        scripts = [script, *(changed(script, model=each) for each in fallback_sources(route.written))]
        narrow = qconfig_source(dtypes, changed(defaults, reduce_range=True), qat=route.qat)
        if narrow == mapping or self._engine == REFERENCE:
            return scripts
        return [*scripts, *(changed(each, mapping=narrow, model=_noting(each.model, SEVEN_BITS)) for each in scripts)]

    def _ordinary_scripts(self, route: Route, mode: Mode) -> list[Script]:
        written, remarks = route.written, []
        if not written.inputs and isinstance(self._default_qconfig(written).activation(), tq.ReuseInputObserver):
            # It is quantized only if the operation before it is, as in any real model.
            written, remarks = Pattern(written.item, (Pattern("torch.nn.Identity"),)), [_AFTER_IDENTITY]
        mapping = ordinary_mapping_source(self._engine, mode)
        models = [_noting(each, *remarks) for each in (model_source(written), *fallback_sources(written))]
        scripts = [Script(self._engine, self._ordinary_recipe, each, mapping, mode == "qat") for each in models]
        if self._ordinary_recipe:
            return scripts
        passed = (changed(each, recipe=self._recipe, model=_noting(each.model, WITH_CONFIG)) for each in scripts)
        return [*scripts, *passed]

    def _with_own_qconfig(self, route: Route, pattern_config: Any, mode: Mode) -> Iterator[Script]:
        """The last resort of an ordinary call: the scripts of the dtype configs that are for its mode."""
        modes = ("static", "weight-only") if mode == "qat" else (mode,)
        for dtypes in (each for each in pattern_config.dtype_configs if mode_of(each) in modes):
            with suppress(CannotProbeError):
                for each in self._cell_scripts(changed(route, qat=mode == "qat"), dtypes):
                    yield changed(each, model=_noting(each.model, _OWN_QCONFIG, WITH_CONFIG))

    def _default_qconfig(self, pattern: Pattern) -> Any:
        first = live_item(pattern.items[0]) if pattern.items else None
        return self._defaults.object_type_qconfigs.get(first, self._defaults.global_qconfig)

    def _mapping_defaults(self, qconfig: Any) -> MappingDefaults:
        weight = (qconfig or self._defaults.global_qconfig).weight().dtype
        return MappingDefaults(self._default_activation.dtype, weight, self._default_activation.reduce_range)


def _noting(model: ModelSource, *departures: str) -> ModelSource:
    return changed(model, departures=(*model.departures, *departures))


@contextmanager
def _globals_restored() -> Iterator[None]:
    """Undo what a script changes for the whole process."""
    with engine_restored(), torch.no_grad(), warnings.catch_warnings(action="ignore"):
        yield
