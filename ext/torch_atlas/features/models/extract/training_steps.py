"""Traces the forward and the backward of an exported program into one graph, as AOTAutograd does for a compiler."""

import functools
import warnings
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack
from typing import Any

import torch
import torch.fx.traceback
from torch._functorch.aot_autograd import aot_function
from torch.export.graph_signature import InputKind
from torch.utils._pytree import tree_leaves, tree_unflatten

from torch_atlas.calls.extract.overloads.kernels import has_own_cpu_kernel, is_composite
from torch_atlas.core.errors import AtlasError
from torch_atlas.features.models.extract.calls import mark_backward
from torch_atlas.features.models.extract.programs import SourceProgram
from torch_atlas.features.models.records import Training
from torch_atlas.observe.extract.backward import NO_AUTOGRAD_KERNEL, can_have_gradient, is_missing_derivative
from torch_atlas.worker import patches, user_code
from torch_atlas.worker.loading import dispatcher_overloads
from torch_atlas.worker.messages import error_text

_COPY = "a copy of an input or an output"


class TrainingStep:
    """This stands in for an ExportedProgram, which can hold a backward only if there is one scalar loss."""

    def __init__(self, graph_module: Any) -> None:
        self.graph_module = graph_module

    def run_decompositions(self, table: Mapping[Any, Any]) -> "TrainingStep":
        with torch.no_grad():
            return TrainingStep(_traced(_Replay(self.graph_module, {}), _inputs(self.graph_module, ()), table)[0])


def training_step(target: str, source: SourceProgram, own_entries: Mapping[Any, Any]) -> tuple[TrainingStep, Training]:
    """Trace a step in which each differentiable output gets a gradient. ``own_entries`` are the user's own."""
    program = source.program
    if program.graph_signature.backward_signature:
        raise AtlasError(f"{target} holds its backward already. Leave out --backward.")
    parameters, inputs = _trained(program)
    # Autograd opens a composite before any table sees it.
    composites = {op: entry for op, entry in own_entries.items() if is_composite(op)}
    forward = _Rerun(source) if source.has_own_backward else _Replay(program.graph_module, composites)
    with user_code.running(f"Tracing the backward of {target}"), warnings.catch_warnings(), torch.enable_grad():
        warnings.filterwarnings("error", f".*{NO_AUTOGRAD_KERNEL}")
        try:
            values = _inputs(program.graph_module, [*parameters, *inputs])
            joint, reached = _traced(lambda *given: _copied(forward(*_copied(given))), values, {})
        except Exception as error:
            raise AtlasError(_failure(target, error)) from error
    if not reached:
        raise AtlasError(
            f"{target} has nothing to train: no output depends in a differentiable way on a parameter or input that "
            "requires a gradient. Look for no_grad or detach in it, or leave out --backward."
        )
    _mark(joint)
    names = [node.name for node in program.graph.find_nodes(op="placeholder")]
    got = {names[each] for each in reached}
    # A weight that two modules share comes in twice, and only one of the two is read.
    alive = {id(program.state_dict[path]) for name, path in parameters.items() if name in got}
    unreached = tuple(path for path in parameters.values() if id(program.state_dict[path]) not in alive)
    inputs = [each for each in inputs if each in got]
    return TrainingStep(joint), Training(len(alive), unreached, tuple(inputs), source.was_in_eval, source.is_given)


def _failure(target: str, error: Exception) -> str:
    if is_missing_derivative(str(error)) or NO_AUTOGRAD_KERNEL in str(error):
        return (
            f"{target} cannot be trained, as one of its operators has no derivative. PyTorch says: "
            f"{error_text(error).rstrip('.')}. Detach that operator's inputs, or give it a derivative of your own."
        )
    return f"Tracing the backward of {target} failed. PyTorch says: {error_text(error)}"


def _trained(program: Any) -> tuple[dict[str, str], list[str]]:
    """Return the placeholders that are to get a gradient: the parameters, with their paths, and the inputs."""
    specs = program.graph_signature.input_specs
    paths = {each.arg.name: each.target for each in specs if each.kind == InputKind.PARAMETER}
    parameters = {name: path for name, path in paths.items() if program.state_dict[path].requires_grad}
    values = {node.name: node.meta.get("val") for node in program.graph.find_nodes(op="placeholder")}
    floats = [each for each in program.graph_signature.user_inputs if can_have_gradient(values.get(each))]
    asked = [each for each in floats if values[each].requires_grad]
    # With nothing to train of its own, a module is a part of some model, and passes gradients on to its inputs.
    return parameters, asked if asked or parameters else floats


def _inputs(module: Any, with_gradient: Sequence[str]) -> list[Any]:
    values = {node.name: node.meta.get("val") for node in module.graph.find_nodes(op="placeholder")}
    return [
        value.detach().requires_grad_(name in with_gradient) if isinstance(value, torch.Tensor) else value
        for name, value in values.items()
    ]


class _Captured(BaseException):
    """Ends AOTAutograd once it has the graph: there is nothing to compile or run."""


class _Replay(torch.fx.Interpreter):
    """Runs a graph, with ``entries`` in the place of their operators."""

    def __init__(self, module: Any, entries: Mapping[Any, Callable[..., Any]]) -> None:
        super().__init__(module)
        self._entries, self.extra_traceback = entries, False

    def __call__(self, *given: Any) -> Any:
        return self.run(*given, enable_io_processing=False)

    def call_function(self, target: Any, args: Sequence[Any], kwargs: Mapping[str, Any]) -> Any:
        result = self._entries[target](*args, **kwargs) if target in self._entries else NotImplemented
        return target(*args, **kwargs) if result is NotImplemented else result


class _Rerun:
    """Runs the module itself on the inputs of its program. Its calls know their submodule, but not their line."""

    def __init__(self, source: SourceProgram) -> None:
        self._module, self._program = source.module, source.program
        self._entered: list[str] = []

    def __call__(self, *given: Any) -> Any:
        pairs = list(zip(self._program.graph_signature.input_specs, given, strict=True))
        state = {spec.target: value for spec, value in pairs if spec.kind in (InputKind.PARAMETER, InputKind.BUFFER)}
        inputs = [value for spec, value in pairs if spec.kind == InputKind.USER_INPUT]
        args, kwargs = tree_unflatten(inputs, self._program.call_spec.in_spec)
        for path, parameter in self._module.named_parameters(remove_duplicate=False):
            for hook in patches.hooks_of(parameter) if state[path].requires_grad else ():
                state[path].register_hook(hook)
        with ExitStack() as hooks:
            for path, each in self._module.named_modules():
                hooks.enter_context(each.register_forward_pre_hook(functools.partial(self._move, path)))
                hooks.enter_context(each.register_forward_hook(functools.partial(self._move, None)))
            return tree_leaves(torch.func.functional_call(self._module, state, args, kwargs, tie_weights=False))

    def _move(self, path: str | None, *_: Any) -> None:
        """Enter a submodule, or with None leave the last."""
        self._entered = self._entered[:-1] if path is None else [*self._entered, path]
        torch.fx.traceback.get_current_meta()["nn_module_stack"] = {each: (each, "") for each in self._entered}


def _copied(values: Sequence[Any]) -> list[Any]:
    """Copy what requires a gradient, since a leaf may not be written to and AOTAutograd leaves out a view."""
    meta = torch.fx.traceback.get_current_meta()
    meta["stack_trace"] = _COPY
    try:
        return [each.clone() if isinstance(each, torch.Tensor) and each.requires_grad else each for each in values]
    finally:
        del meta["stack_trace"]


def _traced(run: Callable[..., Any], values: Sequence[Any], table: Mapping[Any, Any]) -> tuple[Any, list[int]]:
    """Return the graph, and the positions of the inputs that get a gradient."""

    def capture_joint(joint: Any, inputs: Any, *, num_fwd_outputs: int, **options: Any) -> None:
        gradients = joint.graph.output_node().args[0][num_fwd_outputs:]
        raise _Captured(joint, [index for index, each in enumerate(gradients) if each is not None])

    def capture(graph: Any, inputs: Any) -> None:
        raise _Captured(graph, [])

    patches.apply(patches.FOR_TRAINING_STEPS)
    try:
        with patches.traced_as_by_export(_backward_composites()), torch.fx.traceback.preserve_node_meta():
            aot_function(lambda *given: run(*given), capture, partition_fn=capture_joint, decompositions=dict(table))(
                *values
            )
    except _Captured as captured:
        return captured.args
    raise RuntimeError("AOTAutograd gave no graph")


@functools.cache
def _backward_composites() -> list[Any]:
    """List the backward composites that also have a kernel, as ``silu_backward`` has. A backend may implement them."""
    named = (op for name, op in dispatcher_overloads().items() if "_backward" in name and not op._schema.is_mutable)
    return [op for op in named if is_composite(op) and has_own_cpu_kernel(op)]


def _mark(joint: Any) -> None:
    """Mark the nodes of the backward, and remove our copies."""
    for node in list(joint.graph.nodes):
        is_copy = node.target is torch.ops.aten.clone.default and node.meta.get("stack_trace") == _COPY
        # Autograd saves and unpacks an output through detach, which does nothing in a graph.
        if node.target is torch.ops.aten.detach.default or is_copy:
            node.replace_all_uses_with(node.args[0])
            joint.graph.erase_node(node)
        elif "backward" in node.meta.get("partitioner_tag", ""):
            mark_backward(node)
            node.meta["nn_module_stack"] = node.meta.get("fwd_nn_module_stack") or {}
    joint.recompile()
