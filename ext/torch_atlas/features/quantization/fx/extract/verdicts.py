"""Tells whether a converted model works on quantized data, from its kernels or from its reference form."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import torch
from msgspec.structs import replace

from torch_atlas.features.quantization.fx.probes import FxObservation
from torch_atlas.worker.loading import overload_name
from torch_atlas.worker.patches import DispatchMode
from torch_atlas.worker.values import leaves

_CONVERSIONS = ("aten.quantize_per_", "aten.dequantize.", "aten._to_copy.")
_TO_QUANTIZED = ("quantize_per_", "choose_qparams", "convert_element_type")
_REFERENCE_MODULES = ".reference."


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
            return FxObservation("quantized", "It takes a quantized tensor and needs no kernel.", computes_nothing=True)
        return FxObservation("float", "It takes a float tensor and needs no kernel.", computes_nothing=True)
    working = [kernel for kernel in recorder.kernels if not kernel.view] or recorder.kernels
    ran = FxObservation(
        "quantized",
        kernels=tuple(dict.fromkeys(kernel.name for kernel in working if kernel.quantized)),
        float_kernels=tuple(dict.fromkeys(kernel.name for kernel in working if not kernel.quantized)),
        computes_nothing=working[0].view,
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
    calls = [
        node
        for node in module.graph.nodes
        if node.op.startswith("call_") and not _name(node).startswith(("quantize_per_", "dequantize"))
    ]
    operands = [interpreter.env[node] for node in calls[-1].all_input_nodes] if calls else []
    return [each for each in operands if isinstance(each, torch.Tensor)]


def reference_verdict(model: Any, parts: int) -> FxObservation:
    """Judge a reference model by its first operation. Quantized work is float work after a dequantize there."""
    steps = _steps(model)
    if not steps or not _takes_quantized(model, steps[0]):
        later = any(_takes_quantized(model, each) for each in steps)
        return FxObservation("float", "Only a later part is quantized." if later else "", simulated=True)
    if parts == 1:
        return FxObservation("quantized", simulated=True)
    if any(_dequantizes(source) and _follows(source, steps) for each in steps[1:] for source in each.all_input_nodes):
        return FxObservation("quantized", "Its parts are quantized apart.", simulated=True)
    return FxObservation("fused", simulated=True)


def _steps(model: Any) -> list[Any]:
    """List the nodes that work on the inputs or on anything made from them, but for conversions."""
    inputs = [node for node in model.graph.nodes if node.op == "placeholder"]
    calls = (node for node in model.graph.nodes if node.op.startswith("call_"))
    return [node for node in calls if _follows(node, inputs) and not _converts(node)]


def _follows(node: Any, earlier: list[Any]) -> bool:
    return any(each in earlier or _follows(each, earlier) for each in node.all_input_nodes)


def _name(node: Any) -> str:
    return str(getattr(node.target, "__name__", node.target)) if node.op in ("call_function", "call_method") else ""


def _dequantizes(node: Any) -> bool:
    if _name(node).startswith("convert_element_type"):
        return bool(node.args[1] == torch.float32)
    return _name(node).startswith("dequantize")


def _converts(node: Any) -> bool:
    if _name(node) == "getitem":
        return _converts(node.args[0])
    casts = _name(node) == "to" and any(map(_dequantizes, node.users))
    return casts or _dequantizes(node) or _name(node).startswith(_TO_QUANTIZED)


def _takes_quantized(model: Any, node: Any) -> bool:
    """Say whether a node takes dequantized data, or is a reference module, which quantizes its own weight."""
    layers = model.get_submodule(node.target).modules() if node.op == "call_module" else ()
    has_weight = any(_REFERENCE_MODULES in type(each).__module__ for each in layers)
    return has_weight or any(map(_dequantizes, node.all_input_nodes))
