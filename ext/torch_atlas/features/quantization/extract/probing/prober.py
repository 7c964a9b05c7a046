"""Plans the probes of each pattern, and runs them."""

import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace as changed
from typing import Any

import torch
import torch.ao.quantization as tq
from msgspec.structs import replace

from torch_atlas.features.quantization.extract.engines import engine_restored
from torch_atlas.features.quantization.extract.probing.models import CannotProbeError, live_item, model_source
from torch_atlas.features.quantization.extract.probing.qconfigs import MappingDefaults, activation_dtype, qconfig_source
from torch_atlas.features.quantization.extract.probing.routes import Route, fuses_only_in_training, route_to
from torch_atlas.features.quantization.extract.probing.scripts import Script, default_mapping_source
from torch_atlas.features.quantization.extract.probing.trial import Trial
from torch_atlas.features.quantization.probes import Observation, PatternProbes
from torch_atlas.features.quantization.records import Pattern
from torch_atlas.worker.isolation import Guard, LostStepError, run_isolated
from torch_atlas.worker.patches import histogram_search_restored

#: A BackendPatternConfig, and one of its dtype configs or None for the default mapping.
ProbeJob = tuple[Any, Any]
#: An observation, and the parts of its script.
ScriptedObservation = tuple[Observation, tuple[str, ...]]


class Prober:
    def __init__(self, config: Any, recipe: str, engine: str) -> None:
        self._config = config
        self._recipe = recipe
        self._engine = engine
        with warnings.catch_warnings(action="ignore"):
            self._defaults = tq.get_default_qconfig_mapping(engine)
            self._default_activation = self._defaults.global_qconfig.activation()
        # A fused module and the pattern that makes it have one script.
        self._answers: dict[Script, ScriptedObservation] = {}
        #: What the observations' scripts point into.
        self.snippets: list[str] = []

    def probe_all(self, pattern_configs: Sequence[Any], what: str) -> Iterator[PatternProbes]:
        jobs = [(each, dtypes) for each in pattern_configs for dtypes in (*each.dtype_configs, None)]
        cells: list[Observation] = []
        for (pattern_config, dtypes), answer in zip(jobs, run_isolated(self._probe, jobs, what), strict=True):
            observation = self._keep(answer)
            if dtypes is not None:
                cells.append(observation)
            else:
                yield PatternProbes(tuple(cells), observation, self._peer_of_default(pattern_config))
                cells = []

    def _keep(self, answer: ScriptedObservation | LostStepError) -> Observation:
        if isinstance(answer, LostStepError):
            return Observation("not-run", f"Our own part of the probe {answer.outcome}: {answer}.")
        observation, snippets = answer
        self.snippets += snippets
        return replace(observation, script=tuple(range(len(self.snippets) - len(snippets), len(self.snippets))))

    def _peer_of_default(self, pattern_config: Any) -> int | None:
        defaults = self._mapping_defaults(None)
        for index, dtypes in enumerate(pattern_config.dtype_configs):
            if not dtypes.is_dynamic and activation_dtype(dtypes, defaults) == defaults.activation:
                return index
        return None

    def _probe(self, job: ProbeJob, guard: Guard) -> ScriptedObservation:
        pattern_config, dtypes = job
        route = route_to(pattern_config, self._config)
        try:
            with _globals_restored():
                script = self._script(route, dtypes)
                if route.fused and not route.qat:
                    in_training = fuses_only_in_training(Trial(script, self._config).model, route.fused, self._config)
                    script = self._script(changed(route, qat=in_training), dtypes)
                if script not in self._answers:
                    trial = Trial(script, self._config)
                    snippets = script.snippets(returns_tensor=trial.returns_tensor)
                    self._answers[script] = trial.observe(len(route.written.items), guard), snippets
                return self._answers[script]
        except CannotProbeError as reason:
            return Observation("not-run", str(reason)), ()

    def _script(self, route: Route, dtypes: Any) -> Script:
        qconfig = self._default_qconfig(route.written)
        if dtypes is not None:
            mapping = qconfig_source(dtypes, self._mapping_defaults(qconfig), qat=route.qat)
            return Script(self._engine, self._recipe, model_source(route.written), mapping, route.qat)
        written = route.written
        if isinstance(qconfig.activation(), tq.ReuseInputObserver) and not written.inputs:
            # It is quantized only if the operation before it is, as in any real model.
            written = Pattern(written.item, (Pattern("torch.nn.Identity"),))
        mapping = default_mapping_source(self._engine, qat=route.qat)
        return Script(self._engine, "", model_source(written), mapping, route.qat)

    def _default_qconfig(self, pattern: Pattern) -> Any:
        first = live_item(pattern.items[0]) if pattern.items else None
        return self._defaults.object_type_qconfigs.get(first, self._defaults.global_qconfig)

    def _mapping_defaults(self, qconfig: Any) -> MappingDefaults:
        weight = (qconfig or self._defaults.global_qconfig).weight().dtype
        return MappingDefaults(self._default_activation.dtype, weight, self._default_activation.reduce_range)


@contextmanager
def _globals_restored() -> Iterator[None]:
    """Undo what a script changes for the whole process."""
    with engine_restored(), histogram_search_restored(), torch.no_grad(), warnings.catch_warnings(action="ignore"):
        yield
