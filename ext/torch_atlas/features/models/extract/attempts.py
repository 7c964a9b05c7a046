"""Gives a model to one front end of a runtime, in a process of its own, and compares its results with eager mode's."""

import os
import tempfile
import traceback
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any, NamedTuple, TypeVar

import torch
from msgspec.structs import replace
from torch.utils import _pytree as pytree

from torch_atlas.calls.extract.overloads.example import tensors_in
from torch_atlas.core import limits
from torch_atlas.features.models.extract.delegation import delegation_of
from torch_atlas.features.models.extract.targets import LoadedModel
from torch_atlas.features.models.records import ModelRun
from torch_atlas.features.models.standalone import FLATTENING
from torch_atlas.features.runtimes.records import Deployment, TensorKind
from torch_atlas.features.runtimes.scripts import tolerances
from torch_atlas.observe.extract.causes import submodule_in, users_line_in
from torch_atlas.observe.extract.comparing import Mismatch, first_mismatch
from torch_atlas.observe.extract.notebook import failure
from torch_atlas.observe.extract.runtime_errors import runtime_error_text
from torch_atlas.observe.extract.trial import Trial
from torch_atlas.worker.interpreter import kept_for_good
from torch_atlas.worker.isolation import Guard, LostStepError, run_isolated
from torch_atlas.worker.messages import error_text

T = TypeVar("T")

#: The stage of a failure that comes before the runtime has seen the model.
EAGER = "eager"
_LOWERING = "to_edge_transform_and_lower"
_UNSTEADY = "eager mode's own results are random, or change as much when the weights are rounded another way"
#: Larger numbers stand for minus infinity in a mask, and say nothing of a result's scale.
_HUGE = 1e30
#: The noise, as a share of each number, that stands for adding up float32 in another order.
_ROUNDING = 1e-6
#: A result may be off by this share of its mean size. Approximations of single kernels add up over a model's layers.
_OF_THE_SCALE = 0.005


def apart(work: Callable[[Guard], T], what: str, seconds: float = limits.TRIAL_SECONDS) -> T | LostStepError:
    """Do some work in a fork, so that what it changes or breaks stays there. ``what`` is shown as progress."""

    def guarded(_: None, guard: Guard) -> T | LostStepError:
        try:
            with guard.step("the work", seconds):
                return work(guard)
        except LostStepError as lost:
            return lost

    return run_isolated(guarded, [None], what, memory="large")[0]


class Switch(NamedTuple):
    """This is one change that may make a model pass."""

    text: str
    script: str
    #: The Python to run, if ``script`` is a function to write and no step to take.
    steps: str = ""
    #: The script takes the place of the front end, and leaves ``results``.
    is_route: bool = False
    #: It may cure a call that is still made afterwards, with other arguments.
    adjusts: bool = False
    #: It claims to change no result, so the model without it says what is right. Such a switch comes last.
    is_equivalent: bool = False


class Attempt(NamedTuple):
    run: ModelRun
    #: The line, the submodule and the operator of the node that the runtime was working on when it raised.
    node: tuple[str, str, str] | None = None


def _copied(values: Any) -> Any:
    return pytree.tree_map_only(torch.Tensor, lambda each: each.detach().contiguous().clone(), values)


def switched(model: LoadedModel, switches: Sequence[Switch]) -> LoadedModel:
    """Apply the switches. They change the module itself, so this is for a fork."""
    trial = Trial(torch=torch, __name__=__name__, model=model.module, inputs=model.args, keywords=model.kwargs)
    for each in switches:
        if not each.is_route:
            trial.execute(each.steps or each.script)
    changed = trial.variables
    return model._replace(module=changed["model"], args=changed["inputs"], kwargs=changed["keywords"])


class _Eager:
    """Runs a model in eager mode, each time from the same buffers and inputs."""

    def __init__(self, model: LoadedModel) -> None:
        self.model = model
        self._buffers = [(each, each.clone()) for each in model.module.buffers()]

    @torch.no_grad()
    def result(self, change: Callable[[Any], Any] = lambda tensor: tensor) -> Any:
        args, kwargs = pytree.tree_map_only(torch.Tensor, change, _copied((self.model.args, self.model.kwargs)))
        result = _copied(self.model.module(*args, **kwargs))
        for buffer, value in self._buffers:
            buffer.copy_(value)
        return result

    @torch.no_grad()
    def with_other_rounding(self) -> list[Any]:
        def jittered(tensor: Any) -> Any:
            if not tensor.is_floating_point() or tensor.itemsize < 2:
                return tensor
            noise = max(_ROUNDING, torch.finfo(tensor.dtype).eps / 2)
            return tensor.where(tensor.abs() > _HUGE, tensor * (1 + noise * torch.randn_like(tensor)))

        for each in self.model.module.parameters():
            each.copy_(jittered(each))
        return _tensors(self.result(jittered))


def _tensors(result: Any) -> list[Any]:
    return tensors_in(pytree.tree_leaves(result))


class FrontEndRunner:
    """Holds one front end, with its packages imported. ``source`` defines ``run(model, inputs)``."""

    def __init__(self, source: str, seconds: float) -> None:
        self._seconds = seconds
        self._printed: dict[str, Any] = {}
        self._lowered: list[Any] = []
        self._trial = Trial(torch=torch, __name__=__name__, print=self._printed.__setitem__)
        with kept_for_good():
            self._trial.execute(source, FLATTENING)
        if lower := self._trial.variables.get(_LOWERING):

            def noting(*args: Any, **kwargs: Any) -> Any:
                edge = lower(*args, **kwargs)
                # Making the final program changes the edge program's graph.
                self._lowered += [delegation_of(edge.exported_program())] if kwargs.get("partitioner") else []
                return edge

            self._trial.variables[_LOWERING] = noting

    def attempt(self, make: Callable[[], LoadedModel], what: str, switches: Sequence[Switch] = ()) -> Attempt:
        found = apart(lambda guard: self._attempt(make, switches, guard), what)
        return Attempt(failure(ModelRun, found)) if isinstance(found, LostStepError) else found

    def _attempt(self, make: Callable[[], LoadedModel], switches: Sequence[Switch], guard: Guard) -> Attempt:
        try:
            with guard.step(EAGER, self._seconds):
                eager = _Eager(switched(make(), [each for each in switches if not each.is_equivalent]))
                expected = eager.result() if eager.model.has_weights else None
                model = switched(eager.model, [each for each in switches if each.is_equivalent])
        except Exception as error:
            return Attempt(ModelRun("not-run", f"Eager mode fails on it: {error_text(error)}", EAGER))
        # What C++ writes to standard error would otherwise be lost in a worker.
        with tempfile.TemporaryFile("w+", errors="replace") as log:
            os.dup2(log.fileno(), 2)
            try:
                results = self._results(model, expected, [each.script for each in switches if each.is_route])
            except Exception as error:
                run = ModelRun("raises", runtime_error_text(error, log), delegation=next(iter(self._lowered), None))
                return Attempt(run, _node_in(error))
        run = ModelRun("converts") if results is None else _compared(_tensors(results), _tensors(expected), eager)
        delegation, kernels = next(iter(self._lowered), None), self._printed.get("Eager kernels:")
        if run.outcome == "matches" and (kernels or (delegation and delegation.portable)):
            run = replace(run, outcome="falls-back")
        return Attempt(replace(run, delegation=delegation, eager=tuple(kernels.split(", ")) if kernels else ()))

    def _results(self, model: LoadedModel, expected: Any, routes: Sequence[str]) -> Any:
        module, (args, kwargs) = model.module, _copied((model.args, model.kwargs))
        if routes:
            (trial := Trial(torch=torch, model=module, inputs=args, keywords=kwargs)).execute(*routes)
            return trial.variables.get("results")
        return self._trial.variables["run"](*self._trial.variables["flattened"](module, args, kwargs, expected))


def _node_in(error: BaseException | None) -> tuple[str, str, str] | None:
    found = None
    while error:
        for frame, _ in traceback.walk_tb(error.__traceback__):
            node = frame.f_locals.get("node", frame.f_locals.get("n"))
            if isinstance(node, torch.fx.Node) and node.op == "call_function":
                found = users_line_in(node.meta), submodule_in(node.meta), getattr(node.target, "__name__", "")
        error = error.__cause__
    return found


def _compared(results: list[Any], expected: list[Any], eager: _Eager) -> ModelRun:
    if not expected:
        return ModelRun("runs", "it returns no tensor")
    if len(results) < len(expected):
        return ModelRun("differs", Mismatch("count", str(len(results)), str(len(expected))).words)
    share = _allowed_share(eager.model, expected)
    # A runtime may put the buffers that it changed before the results.
    pairs = enumerate(zip(results[-len(expected) :], expected, strict=True))
    mismatches = {place: found for place, pair in pairs if (found := _mismatch(*pair, share))}
    if not mismatches:
        return ModelRun("matches")
    with suppress(Exception):
        again = eager.with_other_rounding()
        mismatches = {
            place: each for place, each in mismatches.items() if not _mismatch(again[place], expected[place], share)
        }
    return ModelRun("differs", next(iter(mismatches.values())).words) if mismatches else ModelRun("runs", _UNSTEADY)


def _allowed_share(model: LoadedModel, expected: list[Any]) -> float:
    """Return the tolerance of the coarsest dtype. One step of int8 is about as coarse as bfloat16."""
    tensors = (*expected, *_tensors((model.args, model.kwargs)), *model.module.parameters())
    dtypes = {str(each.dtype).removeprefix("torch.") for each in tensors}
    graphs = (each.graph for each in model.module.modules() if isinstance(each, torch.fx.GraphModule))
    is_quantized = any("quantize_per_" in str(node.target) for graph in graphs for node in graph.nodes)
    return tolerances(Deployment(boundary=tuple(map(TensorKind, [*dtypes, *["bfloat16"] * is_quantized]))))["rtol"]


def _mismatch(actual: Any, expected: Any, share: float) -> Mismatch | None:
    """Compare with a tolerance that follows the result's own scale, which random weights make tiny or huge."""
    if expected.is_complex() and not actual.is_complex():
        expected = torch.view_as_real(expected.resolve_conj())
    if not (expected.is_floating_point() or expected.is_complex()):
        share, scale = 0.0, 0.0
    else:
        sizes = expected.abs().double()
        scale = float(sizes[sizes < _HUGE].mean().nan_to_num())
    allowed = max(max(share, _OF_THE_SCALE) * scale, share**2)
    return first_mismatch([actual], [expected], rtol=share, atol=allowed, check_dtype=False)
