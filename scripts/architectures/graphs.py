"""Lists the calls in an exported program."""

import operator
from collections.abc import Collection, Iterator
from typing import Any

import torch

from architectures.real_calls import RealCall, described, results_of
from torch_atlas.calls.extract.overloads.example import named
from torch_atlas.worker.loading import is_operator, overload_name


def calls_by_node(program: Any, held_inputs: Collection[str] = ()) -> dict[Any, RealCall]:
    """Describe each node that calls an operator, also in the subgraphs of higher-order operators."""
    inputs = set(program.graph_signature.user_inputs).difference(held_inputs)
    held = {each for each in program.graph.find_nodes(op="placeholder") if each.name not in inputs}
    return dict(_calls(program.graph_module, held))


def _calls(module: Any, held: set[Any]) -> Iterator[tuple[Any, RealCall]]:
    needed, written = _needed(module.graph), set(_written_views(module.graph))
    for node in module.graph.nodes:
        sources = [each for each in node.all_input_nodes if each.op != "get_attr"]
        if sources and held.issuperset(sources):
            held.add(node)
        if isinstance(node.target, torch._ops.OpOverload):
            yield node, _call(node, held, needed)._replace(written=node in written)
        elif is_operator(node.target):
            yield node, RealCall(overload_name(node.target), needed=node in needed)
            for attribute in (each for each in node.all_input_nodes if each.op == "get_attr"):
                if isinstance(inner := getattr(module, attribute.target), torch.fx.GraphModule):
                    pairs = zip(inner.graph.find_nodes(op="placeholder")[::-1], sources[::-1], strict=False)
                    yield from _calls(inner, {own for own, outer in pairs if outer in held})


def _needed(graph: Any) -> set[Any]:
    needed: set[Any] = set()
    for node in reversed(graph.nodes):
        if node.is_impure(impure_random=False) or needed.intersection(node.users):
            needed.add(node)
    return needed


def _written_views(graph: Any) -> Iterator[Any]:
    for node in graph.nodes:
        if isinstance(node.target, torch._ops.OpOverload) and node.target._schema.is_mutable:
            while isinstance(node := node.args[0], torch.fx.Node) and getattr(node.target, "is_view", False):
                yield node


def _call(node: Any, held: set[Any], needed: set[Any]) -> RealCall:
    def value_of(source: Any) -> Any:
        return described(source.meta.get("val"), lambda _: source in held)

    def plain(value: Any) -> Any:
        if isinstance(value, list | tuple):
            return [plain(each) for each in value]
        return value_of(value) if isinstance(value, torch.fx.Node) else described(value)

    arguments = {name: plain(value) for name, value in named(node.target, node.args, node.kwargs).items()}
    read = sorted({user.args[1] for user in node.users if user.target is operator.getitem and user in needed})
    some_unread = len(read) < len(node.target._schema.returns)
    results = results_of(node.meta.get("val"))
    return RealCall(overload_name(node.target), (), arguments, None, results, tuple(read) * some_unread, node in needed)
