"""Reads the calls of an exported program, at every depth."""

import operator
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

import torch
from torch.utils._pytree import tree_leaves

from torch_atlas.calls.extract.overloads.example import tensors_in
from torch_atlas.calls.extract.overloads.kernels import asks_about_shape
from torch_atlas.core.spellings import HIGHER_ORDER
from torch_atlas.features.models.records import ExaminedModel, Use
from torch_atlas.observe.exports import GraphStep
from torch_atlas.observe.extract.causes import submodule_in, users_line_in
from torch_atlas.observe.extract.steps import distinct_steps, step_of, steps_of
from torch_atlas.worker.loading import is_operator, overload_name

_ORIGIN = "torch_atlas_origin"
_BACKWARD = "torch_atlas_backward"


class GraphCall(NamedTuple):
    op: Any
    node: Any
    #: The node, and then the calls of higher-order operators that it is inside.
    context: tuple[Any, ...]

    @property
    def name(self) -> str:
        return overload_name(self.op)

    @property
    def is_higher_order(self) -> bool:
        return not isinstance(self.op, torch._ops.OpOverload)

    @property
    def dtypes(self) -> list[str]:
        """Give the dtypes that it computes in. Beside a float, other tensors are indices or masks, or else operands."""
        given = [tensor.dtype for each in self.node.all_input_nodes for tensor in tensors_in(each.meta.get("val"))]
        made = [tensor.dtype for tensor in tensors_in(self.node.meta.get("val"))[:1]]
        floats = dict.fromkeys(each for each in (*given, *made) if each.is_floating_point or each.is_complex)
        found = floats or sorted(given or made, key=lambda each: each == torch.bool)[:1]
        return [str(each).removeprefix("torch.") for each in dict.fromkeys([*found, *self._operand_dtypes()])]

    def _operand_dtypes(self) -> Iterator[Any]:
        """Yield the dtypes that a pointwise operator or ``cat`` promotes, and those on both sides of a cast."""
        if self.is_higher_order or self.op is not self.node.target:
            return
        if is_cast := self.op is torch.ops.aten._to_copy.default:
            yield from (tensor.dtype for tensor in tensors_in(self.node.meta.get("val")))
        if is_cast or torch.Tag.pointwise in self.op.tags or self.op is torch.ops.aten.cat.default:
            names = (each.name for each in self.op._schema.arguments)
            for name, value in (dict(zip(names, self.node.args, strict=False)) | self.node.kwargs).items():
                if name not in ("condition", "mask"):
                    values = torch.fx.node.map_arg([value], lambda node: node.meta.get("val"))
                    yield from (tensor.dtype for tensor in tensors_in(tree_leaves(values)))


def calls_in(module: Any, around: tuple[Any, ...] = ()) -> Iterator[GraphCall]:
    """Yield each call. A higher-order operator counts, and so do the graphs and the overloads that it is given."""
    for node in module.graph.nodes:
        if node.op == "call_function" and is_operator(node.target):
            context = (node, *around)
            yield GraphCall(node.target, node, context)
            yield from (GraphCall(each, node, context) for each in node.args if is_operator(each))
            for given in node.all_input_nodes:
                body = getattr(module, given.target, None) if given.op == "get_attr" else None
                if isinstance(body, torch.fx.GraphModule):
                    yield from calls_in(body, context)


def names_in(program: Any) -> set[str]:
    return {call.name for call in calls_in(program.graph_module)}


def arithmetic_in(module: Any) -> tuple[str, ...]:
    """List Python's own functions that a graph applies to symbolic numbers."""
    graphs = (each.graph for each in module.modules() if isinstance(each, torch.fx.GraphModule))
    called = {node.target for graph in graphs for node in graph.nodes if node.op == "call_function"}
    return tuple(sorted(each.__name__ for each in called if not is_operator(each) and each is not operator.getitem))


def mark_origins(program: Any) -> None:
    """Note each node's overload in a field that export copies to all that the node becomes."""
    for call in calls_in(program.graph_module):
        call.node.meta["custom"] = {**call.node.meta.get("custom", {}), _ORIGIN: call.name}


def mark_backward(node: Any) -> None:
    node.meta["custom"] = {**node.meta.get("custom", {}), _BACKWARD: True}


def origin_in(meta: Mapping[str, Any]) -> str | None:
    return meta.get("custom", {}).get(_ORIGIN)


def uses_in(program: Any) -> dict[str, Use]:
    calls: dict[str, Counter[str]] = defaultdict(Counter)
    lines: dict[str, dict[str, None]] = defaultdict(dict)
    sources: dict[str, set[str]] = defaultdict(set)
    dtypes: dict[str, dict[str, str]] = defaultdict(dict)
    backward: dict[str, Counter[str]] = defaultdict(Counter)
    questions = set()
    for call in calls_in(program.graph_module):
        # A body's own record starts at the body, so the outermost call knows its place in the model.
        submodule = next(filter(None, (submodule_in(each.meta) for each in reversed(call.context))), "")
        calls[call.name][submodule] += 1
        if _BACKWARD in call.context[-1].meta.get("custom", {}):
            backward[call.name][submodule] += 1
        if line := next(filter(None, (users_line_in(each.meta) for each in call.context)), ""):
            lines[call.name][line] = None
        if (origin := origin_in(call.node.meta) or call.name) != call.name and not origin.startswith(HIGHER_ORDER):
            sources[call.name].add(origin)
        if not call.is_higher_order and asks_about_shape(call.op):
            questions.add(call.name)
        for dtype in call.dtypes:
            dtypes[call.name].setdefault(dtype, line or submodule)
    return {
        name: Use(
            dict(calls[name]),
            tuple(lines[name]),
            tuple(sorted(sources[name])),
            name in questions,
            dtypes[name],
            dict(backward[name]),
        )
        for name in sorted(calls)
    }


def _needed_calls(program: Any) -> Iterator[GraphCall]:
    """Leave out the calls on which no output depends, and the wrappers of ``no_grad`` and ``autocast`` blocks."""
    needed: set[Any] = set()
    for module in (each for each in program.graph_module.modules() if isinstance(each, torch.fx.GraphModule)):
        for node in reversed(module.graph.nodes):
            if node.is_impure() or not needed.isdisjoint(node.users):
                needed.add(node)
    return (each for each in calls_in(program.graph_module) if each.node in needed and ".wrap_with_" not in each.name)


def steps_in(program: Any) -> tuple[GraphStep, ...]:
    return steps_of(each.node for each in _needed_calls(program))


def examined_calls(program: Any) -> ExaminedModel:
    """Return what foresight needs of a program: its steps, their first lines, and the overloads of numbered layers."""
    calls = [(each, step_of(each.node)) for each in _needed_calls(program)]
    lines = {step.text: line for each, step in reversed(calls) if (line := users_line_in(each.node.meta))}
    numbered = {each.name for each, _ in calls if submodule_in(each.node.meta)[:1].isdigit()}
    return ExaminedModel(steps=distinct_steps(step for _, step in calls), lines=lines, numbered=tuple(sorted(numbered)))
