"""Reads a reference model, in which quantized work is float work between a dequantize and a quantize."""

from typing import Any

import torch

from torch_atlas.features.quantization.fx.probes import FxObservation

_TO_QUANTIZED = ("quantize_per_", "choose_qparams", "convert_element_type")
_REFERENCE_MODULES = ".reference."


def reference_verdict(model: Any, parts: int) -> FxObservation:
    """As for kernels, the first operation decides. ``parts`` is the number of operations in the pattern."""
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
    """The nodes that work on the inputs or on anything made from them, conversions apart."""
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
    """A reference module quantizes its own weight."""
    layers = model.get_submodule(node.target).modules() if node.op == "call_module" else ()
    has_weight = any(_REFERENCE_MODULES in type(each).__module__ for each in layers)
    return has_weight or any(map(_dequantizes, node.all_input_nodes))
