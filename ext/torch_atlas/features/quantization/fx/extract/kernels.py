"""Records the kernels that a model runs, and tells the quantized ones from the float ones by their arguments."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import torch

from torch_atlas.worker.loading import overload_name
from torch_atlas.worker.patches import DispatchMode
from torch_atlas.worker.values import leaves

_CONVERSIONS = ("aten.quantize_per_", "aten.dequantize.", "aten._to_copy.")


@dataclass(frozen=True)
class Kernel:
    name: str
    quantized: bool
    #: It only gives the same memory another shape.
    view: bool


def kernels_run_by(call: Callable[..., Any], inputs: Sequence[Any]) -> list[Kernel]:
    """The kernels that worked on the inputs or on anything made from them, conversions apart."""
    with _KernelRecorder(inputs) as recorder:
        call(*inputs)
    return recorder.kernels


class _KernelRecorder(DispatchMode):
    def __init__(self, inputs: Sequence[Any]) -> None:
        super().__init__()
        self.kernels: list[Kernel] = []
        # Holding the tensors keeps their ids from being reused.
        self._data = {id(tensor): tensor for tensor in inputs}

    def __torch_dispatch__(self, op: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        result = op(*args, **(kwargs or {}))
        arguments = list(leaves([args, list((kwargs or {}).values())]))
        outputs = {id(each): each for each in leaves(result) if isinstance(each, torch.Tensor)}
        if outputs and any(id(each) in self._data for each in arguments):
            self._data |= outputs
            name = overload_name(op)
            if not name.startswith(_CONVERSIONS):
                quantized = op.namespace == "quantized" or any(map(_holds_quantized_data, arguments))
                self.kernels.append(Kernel(name, quantized, op.is_view))
        return result


def _holds_quantized_data(value: Any) -> bool:
    """A quantized tensor, or weights that an engine has packed."""
    return isinstance(value, torch.ScriptObject) or (isinstance(value, torch.Tensor) and value.is_quantized)


def operands_of_last_step(module: Any, inputs: Sequence[Any]) -> list[Any]:
    """The tensors that reached the last operation of a converted model. One such as Identity runs no kernel."""
    interpreter = torch.fx.Interpreter(module, garbage_collect_values=False)
    interpreter.run(*inputs)
    calls = [node for node in module.graph.nodes if node.op.startswith("call_") and not _converts(node)]
    operands = [interpreter.env[node] for node in calls[-1].all_input_nodes] if calls else []
    return [each for each in operands if isinstance(each, torch.Tensor)]


def _converts(node: Any) -> bool:
    name = getattr(node.target, "__name__", node.target)
    return node.op != "call_module" and name.startswith(("quantize_per_", "dequantize"))
