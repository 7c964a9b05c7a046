"""Records the kernels that a model runs, and tells the quantized ones from the float ones by their arguments."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import torch
from msgspec.structs import replace

from torch_atlas.features.quantization.fx.probes import FxObservation
from torch_atlas.worker.loading import overload_name
from torch_atlas.worker.patches import DispatchMode
from torch_atlas.worker.values import leaves

_CONVERSIONS = ("aten.quantize_per_", "aten.dequantize.", "aten._to_copy.")


class _Kernel(NamedTuple):
    name: str
    quantized: bool
    #: It only gives the same memory another shape.
    view: bool


def kernel_verdict(model: Any, inputs: Callable[[], list[Any]], parts: int) -> FxObservation:
    """Judge a converted model by the first kernel that it runs, since the dtype config describes that one."""
    # A run of its own: recording can change the path that a composite operator takes, and must cause no "raises".
    with _KernelRecorder(given := inputs()) as recorder:
        model(*given)
    if not recorder.kernels:
        if any(each.is_quantized for each in _operands_of_last_step(model, inputs())):
            return FxObservation("quantized", "It takes a quantized tensor and needs no kernel.")
        return FxObservation("float", "It takes a float tensor and needs no kernel.")
    working = [kernel for kernel in recorder.kernels if not kernel.view] or recorder.kernels
    ran = FxObservation(
        "quantized",
        kernels=tuple(dict.fromkeys(kernel.name for kernel in working if kernel.quantized)),
        float_kernels=tuple(dict.fromkeys(kernel.name for kernel in working if not kernel.quantized)),
    )
    if not working[0].quantized:
        return replace(ran, outcome="float", message="Only a later part runs quantized." if ran.kernels else "")
    if ran.float_kernels:
        return replace(ran, message="A later part runs in float.")
    if parts > 1:
        return replace(ran, outcome="fused") if len(working) == 1 else replace(ran, message="Its parts run apart.")
    return ran


class _KernelRecorder(DispatchMode):
    """Notes the kernels that work on the inputs or on anything made from them, but for conversions."""

    def __init__(self, inputs: Sequence[Any]) -> None:
        super().__init__()
        self.kernels: list[_Kernel] = []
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
                self.kernels.append(_Kernel(name, quantized, op.is_view))
        return result


def _holds_quantized_data(value: Any) -> bool:
    """Say whether it is a quantized tensor, or weights that an engine has packed."""
    return isinstance(value, torch.ScriptObject) or (isinstance(value, torch.Tensor) and value.is_quantized)


def _operands_of_last_step(module: Any, inputs: Sequence[Any]) -> list[Any]:
    """Return the tensors that reach the last operation of a converted model. Identity, for one, runs no kernel."""
    interpreter = torch.fx.Interpreter(module, garbage_collect_values=False)
    interpreter.run(*inputs)
    calls = [node for node in module.graph.nodes if node.op.startswith("call_") and not _converts(node)]
    operands = [interpreter.env[node] for node in calls[-1].all_input_nodes] if calls else []
    return [each for each in operands if isinstance(each, torch.Tensor)]


def _converts(node: Any) -> bool:
    name = getattr(node.target, "__name__", node.target)
    return node.op != "call_module" and name.startswith(("quantize_per_", "dequantize"))
