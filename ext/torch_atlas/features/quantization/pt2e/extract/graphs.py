"""Reads a converted graph: what the quantizer did to the pattern, and the graph in one line."""

import operator
import re
from textwrap import shorten
from typing import Any

import torch

from torch_atlas.features.quantization.patterns.records import Mode
from torch_atlas.features.quantization.pt2e.records import Converted

_QUANTIZE, _DEQUANTIZE = re.compile(r"quantize_(per|affine)"), re.compile(r"dequantize_(per|affine)")
_NEIGHBOURS = re.compile(r"(^|\.)(before\.\d+|after)$")
#: In characters. An unrolled LSTM would fill a page.
_LONGEST_GRAPH = 400
_FENCED = "The quantizer passes it over: the quantize and dequantize around it are its neighbours'."


def _name(node: Any) -> str:
    return getattr(node.target, "__name__", str(node.target)).partition(".")[0]


def _dequantizes(node: Any) -> bool:
    return node.op == "call_function" and bool(_DEQUANTIZE.match(_name(node)))


def _quantizes(node: Any) -> bool:
    return node.op == "call_function" and bool(_QUANTIZE.match(_name(node)))


def _quantizes_dynamically(node: Any) -> bool:
    return _quantizes(node) and any(each.target is operator.getitem for each in node.all_input_nodes[1:])


def mode_shown(module: Any) -> Mode:
    """Tell the mode from what is done to the input of a quantized layer."""
    if any(map(_quantizes_dynamically, module.graph.nodes)):
        return "dynamic"
    users = (user for node in module.graph.find_nodes(op="placeholder") for user in node.users)
    return "static" if any(map(_quantizes, users)) else "weight-only"


def _is_step(node: Any) -> bool:
    is_conversion = _quantizes(node) or _dequantizes(node) or _name(node).startswith("choose_qparams")
    return isinstance(node.target, torch._ops.OpOverload) and not is_conversion and "assert" not in _name(node)


def _is_neighbour(node: Any) -> bool:
    return any(_NEIGHBOURS.search(path) for path, _ in node.meta.get("nn_module_stack", {}).values())


def own_steps(module: Any) -> list[Any]:
    """List the pattern's operators that work on the inputs, or on anything made from them."""
    reached: set[Any] = set()
    for node in module.graph.nodes:
        if node.op == "placeholder" or not reached.isdisjoint(node.all_input_nodes):
            reached.add(node)
    return [node for node in module.graph.nodes if node in reached and _is_step(node) and not _is_neighbour(node)]


def _is_annotated(node: Any) -> bool:
    note = node.meta.get("quantization_annotation")
    return bool(note and (note._annotated or note.input_qspec_map or note.output_qspec))


def _quantized_steps(module: Any) -> set[Any]:
    """Find the annotated operators that take quantized data. A dequantize alone may be that of the layer before."""
    found: set[Any] = set()
    for node in filter(_is_step, module.graph.nodes):
        if _is_annotated(node) and any(_dequantizes(each) or each in found for each in node.all_input_nodes):
            found.add(node)
    return found


def is_fenced(module: Any) -> bool:
    """Say whether the pattern stands between a dequantize and a quantize, so that a compiler may yet make it int8."""
    steps = own_steps(module)
    return bool(steps) and _dequantizes(steps[0].all_input_nodes[0]) and all(map(_quantizes, steps[-1].users))


def may_be_fused(module: Any) -> bool:
    """Say whether the pattern is like an activation before a quantize, which a compiler may fuse with a layer."""
    match own_steps(module):
        case [step] if len(step.all_input_nodes) == 1 and not step.target.is_view:
            shapes = {getattr(each.meta.get("val"), "shape", None) for each in (step, *step.all_input_nodes)}
            return len(shapes) == 1 and all(map(_quantizes, step.users))
    return False


def verdict(module: Any, parts: int, *, had_steps: bool, between: bool) -> Converted:
    """Judge a converted model. It is float if none of its operators is quantized. Views count only by themselves."""
    steps, quantized = own_steps(module), _quantized_steps(module)
    if not steps:
        if had_steps and between:
            return Converted("fused" if quantized else "float", "It is folded into the layer before it.")
        return Converted("quantized" if between and quantized else "float", "It leaves no operator in the graph.")
    working = [each for each in steps if not (each.target.is_view or _name(each) == "clone")] or steps
    in_float = tuple(dict.fromkeys(_name(each) for each in working if each not in quantized))
    if quantized.isdisjoint(working):
        return Converted("float", _FENCED if between and is_fenced(module) else "")
    if in_float:
        return Converted("quantized", float_steps=in_float)
    if not any(map(_dequantizes, working[0].all_input_nodes)):
        return Converted("fused", "It is fused with the layer before it.")
    if parts == 1:
        return Converted("quantized")
    is_one = all(not quantized.isdisjoint(each.all_input_nodes) for each in working[1:])
    return Converted("fused") if is_one else Converted("quantized", "Its parts are quantized apart.")


def graph_text(module: Any) -> str:
    """Write it as in ``relu(linear(uint8(x), int8(weight), bias))``. A step with several users gets a name first."""
    named: dict[Any, str] = {}
    definitions = []

    def written(node: Any) -> str:
        if node in named:
            return named[node]
        if node.op != "call_function":
            return "x" if node.op == "placeholder" else _constant_name(node)
        if _dequantizes(node):
            source = node.args[0]
            dtypes = [each for each in (*node.args, *node.kwargs.values()) if isinstance(each, torch.dtype)]
            dtype = str(dtypes[0]).removeprefix("torch.") if dtypes else "dequantize"
            inner = written(source.args[0] if _quantizes(source) else source)
            return f"{'dynamic_' * _quantizes_dynamically(source)}{dtype}({inner})"
        if node.target is operator.getitem:
            return f"{written(node.args[0])}[{node.args[1]}]"
        call = f"{_name(node)}({', '.join(map(written, node.all_input_nodes))})"
        if len(node.users) < 2 or any(_name(each).startswith("choose_qparams") for each in node.users):
            return call
        named[node] = f"t{len(named) + 1}"
        definitions.append(f"{named[node]} = {call}")
        return named[node]

    result = ", ".join(map(written, module.graph.output_node().all_input_nodes))
    return shorten("; ".join([*definitions, result]), _LONGEST_GRAPH, placeholder=" …")


def _constant_name(node: Any) -> str:
    # Folding the quantize of a parameter loses its name.
    name = str(node.target).rpartition(".")[2]
    return "w" if name.startswith("_frozen_param") else "bias" if name.endswith("_bias") else name


def shape_of(module: Any) -> str:
    """Return a text that is equal for graphs that differ only in names, scales and weights."""
    places = {node: place for place, node in enumerate(module.graph.nodes)}

    def described(node: Any) -> object:
        value = node.meta.get("val")
        form = (tuple(value.shape), value.dtype) if isinstance(value, torch.Tensor) else None
        if node.op != "call_function":
            return node.op, form if node.op == "placeholder" else None
        is_conversion = _quantizes(node) or _dequantizes(node)
        arguments = (node.args[0], node.args[3:]) if is_conversion else (node.args, node.kwargs)
        return str(node.target), torch.fx.node.map_arg(arguments, places.__getitem__)

    return repr(list(map(described, module.graph.nodes)))
