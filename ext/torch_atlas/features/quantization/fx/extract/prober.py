"""Plans the probes of each pattern, and runs them."""

import warnings
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

import torch
import torch.ao.quantization as tq
from msgspec.structs import replace

from torch_atlas.calls.call import Call, Change
from torch_atlas.calls.extract.patterns.models import CannotProbeError, bare_call, calls_holding, live_item
from torch_atlas.calls.patterns import Pattern
from torch_atlas.features.quantization.fx.extract import qconfigs
from torch_atlas.features.quantization.fx.extract.routes import Route, fuses_only_in_training, route_to
from torch_atlas.features.quantization.fx.extract.scripts import (
    ORDINARY_MAPPINGS,
    TO_DECOMPOSED_REFERENCE,
    TO_REFERENCE,
    Script,
)
from torch_atlas.features.quantization.fx.extract.trial import SEVEN_BITS, Attempts, FxTrial
from torch_atlas.features.quantization.fx.probes import BARE, REFERENCE, FxCalls, FxObservation, Probes, dtypes_probe
from torch_atlas.features.quantization.patterns.extract.backends import dtype_config_of
from torch_atlas.features.quantization.patterns.records import MODES, Mode
from torch_atlas.observe.extract.notebook import Notebook
from torch_atlas.worker.build import engine_restored
from torch_atlas.worker.isolation import Guard, LostStepError, unprepared

_WITH_CONFIG = Change("words", value="backend_config passed")
_OWN_QCONFIG = Change("words", value="a qconfig made for its dtype config")
_AFTER_IDENTITY = Change("words", value="an Identity before it, whose quantized output it needs")
_COMPARED_MODES: tuple[Mode, ...] = ("static", "dynamic", "qat")
#: The calls that one probe ran, and the other pieces of its scripts by their names.
_Used = tuple[list[Call], dict[str, str]]


class _Job(NamedTuple):
    target: str
    #: For an ordinary call that the backend config does not declare, this is the pattern itself.
    pattern_config: Any
    probe: str
    #: One of the pattern's dtype configs, or the mode of an ordinary call.
    asked: Any


class Prober:
    def __init__(self, notebook: Notebook[Probes], config: Any, recipe: str, engine: str, *, is_builtin: bool) -> None:
        self._notebook, self._config, self._recipe, self._engine = notebook, config, recipe, engine
        #: People choose one of PyTorch's backends by its engine and its mapping alone. Their own they have to pass.
        self._ordinary_recipe = "" if is_builtin else recipe
        with warnings.catch_warnings(action="ignore"):
            # Of the engines' mappings, qnnpack's has the full range of eight bits.
            self._defaults = tq.get_default_qconfig_mapping("qnnpack" if engine == REFERENCE else engine)
            self._default_activation = self._defaults.global_qconfig.activation()
        self._attempts = Attempts(config)

    def probe_all(
        self, pattern_configs: Mapping[str, Any], compared: Sequence[Pattern], what: str
    ) -> tuple[dict[str, FxCalls], dict[str, str]]:
        """Note what each probe of these patterns observes, and return the targets and the code of the survey.

        The ``compared`` patterns are run as people write them, whether or not the backend config declares that.
        """
        jobs = [
            _Job(name, each, *probe) for name, each in pattern_configs.items() for probe in self._plan(each).items()
        ]
        planned = {(job.target, job.probe) for job in jobs}
        for each in compared:
            jobs += (_Job(each.name, each, mode, mode) for mode in _COMPARED_MODES if (each.name, mode) not in planned)
            jobs += [_Job(each.name, each, BARE, "static")] if bare_call(each) else []
        calls: dict[str, dict[str, Call]] = {
            name: {} for name in sorted({*pattern_configs, *(job.target for job in jobs)})
        }
        code: dict[str, str] = {}
        for job, answer in zip(jobs, self._notebook.run(self._probe, jobs, what), strict=True):
            used, pieces = self._not_run(job, unprepared(answer)) if isinstance(answer, LostStepError) else answer
            calls[job.target] |= {each.id: each for each in used}
            code |= pieces
        peers = {name: self._peer(each) for name, each in pattern_configs.items()}
        targets = {
            name: FxCalls(tuple(sorted(used.values(), key=lambda call: not call.expression)), "", peers.get(name, ""))
            for name, used in calls.items()
        }
        return targets, dict(sorted(code.items()))

    def _plan(self, pattern_config: Any) -> dict[str, Any]:
        """Return what each probe asks about. Other hardware gets no ordinary call, as it has no default qconfig."""
        cells = {dtypes_probe(dtype_config_of(each)): each for each in pattern_config.dtype_configs}
        declared = {dtype_config_of(each).mode for each in pattern_config.dtype_configs}
        trains = "static" in declared or route_to(pattern_config, self._config).qat
        wanted = {"static", *declared, "qat" if trains else None}
        return cells | {mode: mode for mode in MODES if mode in wanted and self._engine != REFERENCE}

    def _peer(self, pattern_config: Any) -> str:
        """Name the first probe that has the dtypes of the default qconfig mapping."""
        defaults = self._mapping_defaults(None)
        static = (each for each in pattern_config.dtype_configs if not each.is_dynamic)
        peers = (each for each in static if qconfigs.activation_dtype(each, defaults) == defaults.activation)
        return next((dtypes_probe(dtype_config_of(each)) for each in peers), "")

    def _probe(self, job: _Job, guard: Guard) -> _Used:
        try:
            # A script changes the engine and the grad mode for the whole process.
            with engine_restored(), torch.no_grad(), warnings.catch_warnings(action="ignore"):
                if isinstance(pattern := job.pattern_config, Pattern):
                    scripts = self._ordinary_scripts(job.target, pattern, job.asked, bare=job.probe == BARE)
                    return self._observe(job.probe, scripts, len(pattern.items), guard)
                route = self._route(job)
                if job.probe not in MODES:
                    scripts = self._cell_scripts(job.target, route, job.asked)
                elif route.qat and job.probe != "qat":
                    return [], {}
                else:
                    scripts = self._ordinary_scripts(job.target, route.written, job.asked)
                    scripts += [*self._with_config(scripts), *self._last_resorts(job, route)]
                return self._observe(job.probe, scripts, len(route.written.items), guard)
        except CannotProbeError as reason:
            return self._not_run(job, str(reason))

    def _observe(self, probe: str, scripts: list[Script], parts: int, guard: Guard) -> _Used:
        calls, pieces = {each.call.id: each.call for each in scripts}, dict[str, str]()
        for each in scripts:
            pieces |= each.pieces() | each.pieces(returns_tensor=False)
        seen = self._notebook.earlier.find(probe, scripts[0].call, FxObservation)
        # An earlier result holds only if we would still write its scripts.
        if not (seen and all(name in pieces for form in seen.forms for name in form.script)):
            seen = self._attempts.until_one_works(scripts, parts, guard)
        used = [name for form in self._notebook.note(probe, scripts[0].call, seen).forms for name in form.script]
        return [calls[name] for name in used if name in calls], {
            name: pieces[name] for name in used if name not in calls
        }

    def _not_run(self, job: _Job, reason: str) -> _Used:
        self._notebook.note(job.probe, call := Call(job.target), FxObservation("not-run", reason))
        return [call], {}

    def _route(self, job: _Job) -> Route:
        route = route_to(job.pattern_config, self._config)
        if not route.fused or route.qat:
            return route
        script = Script(self._engine, "", route.written, calls_holding(route.written, job.target)[0], "", qat=False)
        model = FxTrial(script, self._config).variables["model"]
        return route._replace(qat=fuses_only_in_training(model, route.fused, self._config))

    def _cell_scripts(self, target: str, route: Route, dtypes: Any) -> list[Script]:
        defaults = self._mapping_defaults(self._default_qconfig(route.written))
        mapping = qconfigs.qconfig_source(dtypes, defaults, qat=route.qat)
        calls = calls_holding(route.written, target)
        scripts = [Script(self._engine, self._recipe, route.written, each, mapping, route.qat) for each in calls]
        if self._engine == REFERENCE:
            converter = TO_DECOMPOSED_REFERENCE if qconfigs.has_plain_dtype(dtypes) else TO_REFERENCE
            return [each._replace(converter=converter) for each in scripts]
        narrow = qconfigs.qconfig_source(dtypes, defaults._replace(reduce_range=True), qat=route.qat)
        return scripts + [each._replace(mapping=narrow, differs=(SEVEN_BITS,)) for each in scripts if narrow != mapping]

    def _ordinary_scripts(self, target: str, written: Pattern, mode: Mode, *, bare: bool = False) -> list[Script]:
        remarks = []
        if not written.inputs and isinstance(self._default_qconfig(written).activation(), tq.ReuseInputObserver):
            # It is quantized only if the operation before it is, as in any real model.
            written, remarks = Pattern(written.item, (Pattern("torch.nn.Identity"),)), [_AFTER_IDENTITY]
        mapping = f"mapping = {ORDINARY_MAPPINGS[mode].format(engine=self._engine)}"
        calls = calls_holding(written, target, bare=bare)
        calls = [replace(each, differs=(*each.differs, *remarks)) for each in calls]
        return [Script(self._engine, self._ordinary_recipe, written, each, mapping, mode == "qat") for each in calls]

    def _with_config(self, scripts: list[Script]) -> list[Script]:
        passed = [each._replace(recipe=self._recipe, differs=(_WITH_CONFIG,)) for each in scripts]
        return [] if self._ordinary_recipe else passed

    def _last_resorts(self, job: _Job, route: Route) -> Iterator[Script]:
        """Yield the scripts of the dtype configs that are for the mode of an ordinary call."""
        modes = ("static", "weight-only") if job.probe == "qat" else (job.probe,)
        for dtypes in (each for each in job.pattern_config.dtype_configs if dtype_config_of(each).mode in modes):
            with suppress(CannotProbeError):
                for each in self._cell_scripts(job.target, route._replace(qat=job.probe == "qat"), dtypes):
                    yield each._replace(differs=(*each.differs, _OWN_QCONFIG, _WITH_CONFIG))

    def _default_qconfig(self, pattern: Pattern) -> Any:
        first = live_item(pattern.items[0]) if pattern.items else None
        return self._defaults.object_type_qconfigs.get(first, self._defaults.global_qconfig)

    def _mapping_defaults(self, qconfig: Any) -> qconfigs.MappingDefaults:
        weight = (qconfig or self._defaults.global_qconfig).weight().dtype
        return qconfigs.MappingDefaults(self._default_activation.dtype, weight, self._default_activation.reduce_range)
