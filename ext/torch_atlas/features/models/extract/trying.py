"""Really gives a model to a runtime. If that fails, it finds the call that is to blame and looks for a cure."""

import functools
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import torch
from msgspec.structs import replace

from torch_atlas.calls.scripts import python_for
from torch_atlas.features.models.extract.attempts import Attempt, FrontEndRunner, Switch, apart, switched
from torch_atlas.features.models.extract.calls import steps_in
from torch_atlas.features.models.extract.excerpts import Replay
from torch_atlas.features.models.extract.narrowing import Narrowing
from torch_atlas.features.models.extract.obstacles import Obstacles
from torch_atlas.features.models.extract.switches import Search, library_route, switches_for
from torch_atlas.features.models.extract.targets import LoadedModel
from torch_atlas.features.models.records import Culprit, ModelRun, is_named
from torch_atlas.features.runtimes.cures.evidence import decomposing, passes, proven_remedies
from torch_atlas.features.runtimes.cures.library import substitutes_for
from torch_atlas.features.runtimes.cures.parts import DEFAULT_TABLE_FIRST
from torch_atlas.features.runtimes.front_ends import deciding_probe
from torch_atlas.features.runtimes.records import CAPTURE, CONTROL, EXPORTED, RUNTIMES
from torch_atlas.features.runtimes.runners import FRONT_ENDS, front_ends_of
from torch_atlas.worker import patches
from torch_atlas.worker.build import can_trace
from torch_atlas.worker.interpreter import kept_for_good
from torch_atlas.worker.isolation import LostStepError
from torch_atlas.worker.messages import error_text


def _plainest_model() -> LoadedModel:
    return LoadedModel(torch.nn.Linear(2, 2).eval(), (torch.ones(1, 2),))


@functools.cache
def _runner(runtime: str, probe: str, seconds: float) -> FrontEndRunner:
    patches.apply((*patches.FOR_TABLES, *patches.FOR_CPU_EXPORT, *(patches.FOR_ONNX * (runtime == "onnx"))))
    return FrontEndRunner(FRONT_ENDS[runtime][probe].source, seconds)


@functools.cache
def load_runtime(runtime: str, seconds: float) -> None:
    """Do here what each fork would otherwise do again. Nothing is run, since a runtime's threads follow no fork."""
    for probe in front_ends_of(runtime, can_trace=can_trace()):
        _runner(runtime, probe, seconds)
    module, args, *_ = _plainest_model()
    with kept_for_good():
        if runtime == "onnx":
            torch.onnx.export(module, args, dynamo=True, verbose=False)
        else:
            torch.export.export(module, args).run_decompositions()


class RuntimeTrial:
    """Tries one model on one runtime."""

    def __init__(self, target: str, model: LoadedModel, runtime: str, seconds: float) -> None:
        self._target, self._model, self._runtime, self._seconds = target, model, runtime, seconds
        self._title, self._front_ends = RUNTIMES[runtime].title, front_ends_of(runtime, can_trace=can_trace())
        self._where = f"{target} on {self._title}"

    def result(self) -> ModelRun:
        try:
            runners = [self._runner(probe) for probe in self._front_ends]
        except Exception as error:
            return ModelRun("not-run", f"{self._title} cannot be imported: {error_text(error)}", CONTROL)
        attempts = self._attempts(f"trying {self._where}")
        run = _deciding(attempts)
        if not (run.fails or (run.outcome == "runs" and self._model.module.training)):
            return run
        with suppress(Exception):
            load_runtime(self._runtime, self._seconds)
        control = runners[-1].attempt(_plainest_model, f"checking that {self._title} works here").run
        if not passes(control):
            return ModelRun("not-run", f"Here even one linear layer fails on {self._title}: {control.message}", CONTROL)
        return self._diagnosed(run, attempts)

    def _runner(self, probe: str) -> FrontEndRunner:
        return _runner(self._runtime, probe, self._seconds)

    def _attempts(self, what: str, switches: Sequence[Switch] = ()) -> dict[str, Attempt]:
        """Go through the front ends until one does not raise."""
        found = {}
        for probe in self._front_ends:
            attempt = self._runner(probe).attempt(lambda: self._model, what, switches)
            found[probe] = attempt._replace(run=replace(attempt.run, front_end=probe * (EXPORTED in self._front_ends)))
            if attempt.run.plain_outcome != "raises" or any(each.is_route for each in switches):
                break
        return found

    def _diagnosed(self, run: ModelRun, attempts: dict[str, Attempt]) -> ModelRun:
        switches, blamed = list(switches_for(self._model, self._runtime)), run
        overloads: list[str] = []
        try:
            program = _exported(self._model)
        except Exception as error:
            switches[:0] = Obstacles(self._target, self._model, error, self._seconds).switches()
            blamed = run if len(self._front_ends) > 1 else replace(run, stage=CAPTURE)
        else:
            blamed = self._with_culprit(program, attempts) or run
            overloads = [step.overload for step in steps_in(program)]
        search = Search(run, functools.partial(self._with, run, blamed.culprit))
        search.add(switches)
        if run.fails and overloads and not search.cures:
            self._try_remedies(search, overloads, blamed.culprit.step.overload if blamed.culprit else "")
        search.add(library_route(self._model, self._runtime))
        return replace(blamed, cures=search.cures, in_vain=search.in_vain)

    def _try_remedies(self, search: Search, overloads: Sequence[str], culprit: str) -> None:
        """Try what cured single calls here: a change of argument to the culprit, decomposing, and the substitutes."""
        proven = proven_remedies(self._runtime)
        substitutes = [each.substitute for each in proven if each.substitute]
        if any(each.adjusts and each in substitutes for each in substitutes_for([culprit])):
            search.substitute([culprit], culprit, ())
        key = f"{python_for(culprit)},"
        tables = [each for each in proven if culprit and not each.substitute and key in each.script]
        tables = tables[:1] or [decomposing(DEFAULT_TABLE_FIRST)] * (EXPORTED in self._front_ends)
        search.add((Switch(each.text, each.script) for each in tables), stays=False)
        search.substitute(overloads, culprit, substitutes)

    def _with_culprit(self, program: Any, attempts: dict[str, Attempt]) -> ModelRun | None:
        """Return the run of the first front end whose fault can be laid on a call."""
        try:
            replay = Replay(program, self._model)
        except Exception:
            return None
        own_module = self._target.partition(":")[0] * (not is_named(self._target))
        for probe, attempt in attempts.items():
            narrowing = Narrowing(self._runner(probe), replay, attempt, f"narrowing the fault of {self._where}")
            runners = {self._runtime: self._front_ends[probe].source}
            if attempt.run.fails and (culprit := narrowing.culprit(runners, own_module)):
                return replace(attempt.run, culprit=culprit)
        return None

    def _with(self, failed: ModelRun, culprit: Culprit | None, switches: Sequence[Switch]) -> ModelRun:
        what = f"trying {self._where} again: {switches[-1].text}"
        # An export takes a fraction of an attempt, and shows whether the call that fails is still there.
        if culprit and culprit.shown == "alone" and not (switches[-1].is_route or switches[-1].adjusts):
            is_left = apart(lambda _: self._still_makes(culprit, switches), what, self._seconds)
            if is_left and not isinstance(is_left, LostStepError):
                return failed
        return _deciding(self._attempts(what, switches))

    def _still_makes(self, culprit: Culprit, switches: Sequence[Switch]) -> bool:
        patches.apply(patches.FOR_EXPORT)
        with suppress(Exception):
            return culprit.step in steps_in(_exported(switched(self._model, switches)))
        return False


def _exported(model: LoadedModel) -> Any:
    return torch.export.export(model.module, model.args, model.kwargs, strict=False)


def _deciding(attempts: dict[str, Attempt]) -> ModelRun:
    runs = {probe: each.run for probe, each in attempts.items()}
    return runs[deciding_probe(runs)]
