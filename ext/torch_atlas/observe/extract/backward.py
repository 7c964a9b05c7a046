"""Runs a call and its backward in eager mode, and notes the operators that the backward dispatches."""

import dataclasses
import re
import warnings
from collections.abc import Callable, Iterable, Sequence
from typing import Any, Literal

import torch
from msgspec.structs import replace
from torch.utils._pytree import tree_leaves

from torch_atlas.observe.backward import Backward, NoGradient
from torch_atlas.observe.observation import Observation, Outcome
from torch_atlas.worker.messages import error_text
from torch_atlas.worker.patches import OperatorLog

_PARAMETERS = "parameters"
# Autograd unpacks a saved output with detach, and asks a tensor for its device or layout through prim.
_BOOKKEEPING = ("aten.detach.", "prim.")
_NO_DERIVATIVE = re.compile(r"derivative .*not implemented|no autograd formula", re.IGNORECASE)
NO_AUTOGRAD_KERNEL = "an autograd kernel was not registered"
#: Where no input gets a gradient, the first of these that one of them met speaks for the call.
_FAILURES: tuple[Outcome, ...] = ("no-derivative", "raises", "refused", "not-run", "not-differentiable")


def observe_backward(
    function: Callable[..., Any], tensors: Sequence[Any], parameters: Iterable[Any] = (), names: Sequence[str] = ()
) -> Backward:
    """Differentiate ``function(*tensors)`` for every input that can have a gradient.

    It is given copies of ``tensors``. ``parameters`` are leaves that it holds itself. ``names`` has a name for each
    tensor, and tensors of one name count as one input. A crash in PyTorch is for the caller to isolate.
    """
    names = names or [f"tensor {number}" for number in range(1, len(tensors) + 1)]
    call = _Call(function, tensors, names, [each for each in parameters if each.requires_grad])
    state = torch.default_generator.get_state()
    try:
        with torch.enable_grad():
            return _observe(call)
    finally:
        torch.default_generator.set_state(state)


def can_have_gradient(value: Any) -> bool:
    return isinstance(value, torch.Tensor) and (value.is_floating_point() or value.is_complex())


def is_missing_derivative(message: str) -> bool:
    return bool(_NO_DERIVATIVE.search(message))


@dataclasses.dataclass
class _Call:
    function: Callable[..., Any]
    tensors: Sequence[Any]
    names: Sequence[str]
    parameters: Sequence[Any]
    #: How many of its outputs are given a gradient. None for all.
    outputs: int | None = None

    def inputs(self) -> list[str]:
        own = (name for name, tensor in zip(self.names, self.tensors, strict=True) if can_have_gradient(tensor))
        return [*dict.fromkeys(own), *([_PARAMETERS] if self.parameters else [])]

    def forward(self, inputs: Sequence[str]) -> tuple[list[Any], list[Any]]:
        """Run the call, and return the leaves of these inputs and the results that require a gradient."""
        torch.default_generator.manual_seed(0)
        pairs = zip(self.names, self.tensors, strict=True)
        leaves = [each.detach().requires_grad_(name in inputs and can_have_gradient(each)) for name, each in pairs]
        # A leaf may not be written to, and the backward of a clone calls no operator.
        copies = [each.clone() for each in leaves]
        nodes = [each.grad_fn for each in copies]
        returned = [each for each in tree_leaves(self.function(*copies)) if isinstance(each, torch.Tensor)]
        written = [each for each, node in zip(copies, nodes, strict=True) if each.grad_fn is not node]
        outputs = {id(each): each for each in returned + written if each.requires_grad}
        # An empty output beside others stands for a result that was not asked for.
        wanted = [each for each in outputs.values() if each.numel()] or list(outputs.values())
        leaves += self.parameters if _PARAMETERS in inputs else ()
        return [each for each in leaves if each.requires_grad], wanted[: self.outputs]


def _observe(call: _Call) -> Backward:
    try:
        call.forward(())
    except Exception as error:
        return Backward(message=f"The call itself raises {error_text(error)}")
    # One input without a derivative would hide those of the others.
    alone = {name: _first_derivative(call, [name]) for name in call.inputs()}
    if not alone:
        return Backward("no-input")
    inputs = [name for name, each in alone.items() if each.outcome == "runs"]
    # A few formulas work only if another input has a gradient too.
    more = [name for name, each in alone.items() if each.outcome in ("runs", "raises")]
    if inputs and more != inputs and _first_derivative(call, more).outcome == "runs":
        inputs += [name for name in more if name not in inputs]
    if not inputs:
        return min(alone.values(), key=lambda each: _FAILURES.index(each.outcome))
    if call.outputs is None and _has_by_products(call, inputs):
        return _observe(dataclasses.replace(call, outputs=1))
    first = alone[inputs[0]]
    found = _first_derivative(call, inputs) if inputs[1:] else first
    if found.outcome != "runs":
        return found
    further = [each for each in found.operators if each not in first.operators]
    only_for = {name: tuple(each for each in further if each in alone[name].operators) for name in inputs}
    without = (NoGradient(each.outcome, each.message, input=name) for name, each in alone.items() if name not in inputs)
    found = replace(found, only_for={name: each for name, each in only_for.items() if each}, without=tuple(without))
    return replace(found, second=_second_derivative(call, inputs))


def _has_by_products(call: _Call, inputs: Sequence[str]) -> bool:
    """Say whether a backward operator serves its first output alone, as for a norm that also returns statistics."""
    if len(call.forward(inputs[:1])[1]) < 2:
        return False
    first = _first_derivative(dataclasses.replace(call, outputs=1), inputs)
    return any("_backward" in each for each in {*first.operators} - {*_first_derivative(call, inputs).operators})


def _first_derivative(call: _Call, inputs: Sequence[str]) -> Backward:
    with warnings.catch_warnings(record=True) as heard:
        warnings.simplefilter("always")
        try:
            leaves, outputs = call.forward(inputs)
        except Exception as error:
            return Backward(_failure(error, "refused"), message=error_text(error))
        try:
            seeds = [_seed(each) for each in outputs]
        except Exception as error:
            return Backward(message=f"We could not make a gradient for its output: {error_text(error)}")
        try:
            with OperatorLog() as log:
                gradients = _gradients(outputs, leaves, seeds)
        except Exception as error:
            return Backward(_failure(error, "raises"), message=error_text(error))
    # For an operator with no autograd kernel PyTorch only warns, and may drop the gradient.
    said = (each.message for each in heard if isinstance(each.message, Warning))
    warning = next((error_text(each) for each in said if NO_AUTOGRAD_KERNEL in str(each)), "")
    if gradients:
        operators = (each for each in dict.fromkeys(map(str, log.called)) if not each.startswith(_BOOKKEEPING))
        return Backward("runs", warning, operators=tuple(operators))
    return Backward("no-derivative" if warning else "not-differentiable", message=warning)


def _second_derivative(call: _Call, inputs: Sequence[str]) -> Observation:
    try:
        with warnings.catch_warnings(action="ignore"):
            leaves, outputs = call.forward(inputs)
            # Inside a network the incoming gradient depends on the weights, so even a linear call's is differentiated.
            seeds = [_seed(each).requires_grad_() for each in outputs]
            # Under a mode autograd skips its checks of a gradient's values, which ours would not always pass.
            with OperatorLog():
                gradients = _gradients(outputs, leaves, seeds, create_graph=True)
                tracked = [each for each in gradients if each.requires_grad]
                if _gradients(tracked, leaves + seeds, [_seed(each) for each in tracked]):
                    return Observation("runs")
            return Observation("untracked" if any(each.to_dense().any() for each in gradients) else "zero")
    except Exception as error:
        return Observation(_failure(error, "raises"), error_text(error))


def _gradients(outputs: Sequence[Any], leaves: Sequence[Any], seeds: Sequence[Any], **options: bool) -> list[Any]:
    found = torch.autograd.grad(outputs, leaves, seeds, allow_unused=True, **options) if outputs else ()
    return [each for each in found if each is not None]


def _seed(output: Any) -> Any:
    """Make a gradient for an output. Its values differ, since equal ones cancel in the backward of a softmax."""
    if output.layout != torch.strided or output.is_nested:
        return output.detach().clone()
    return torch.linspace(0.5, 1.5, output.numel()).to(output.device, output.dtype).reshape(output.shape)


def _failure(error: Exception, otherwise: Literal["refused", "raises"]) -> Outcome:
    return "no-derivative" if is_missing_derivative(str(error)) else otherwise
