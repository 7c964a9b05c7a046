"""Describes the nodes of an exported graph by what a runtime's support for them may turn on."""

import operator
import re
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import torch

from torch_atlas.calls.call import Change
from torch_atlas.calls.extract.overloads.example import Parameter, named, parameters, tensors_in
from torch_atlas.observe.exports import GraphStep
from torch_atlas.worker.loading import overload_name

#: Numbers that stand for words.
_ENUMERATION = re.compile(r"reduction|(\w+_)?mode")
#: Arguments that no result depends on.
_IDLE = re.compile(r"cudnn_enabled?|pin_memory|non_blocking|assert_msg")
#: The value with which each of these arguments changes nothing.
_PLAIN_VALUES = {"stride": 1, "dilation": 1, "padding": 0, "output_padding": 0, "step": 1, "groups": 1, "alpha": 1}
_USUAL_RANKS = range(1, 6)


def steps_of(nodes: Iterable[Any]) -> tuple[GraphStep, ...]:
    """Return the distinct steps that these nodes of a graph take."""
    return distinct_steps(map(step_of, nodes))


def distinct_steps(steps: Iterable[GraphStep]) -> tuple[GraphStep, ...]:
    return tuple(sorted(set(steps), key=lambda each: (each.text, each.traits)))


def step_of(node: Any) -> GraphStep:
    op, name = node.target, overload_name(node.target)
    if not isinstance(op, torch._ops.OpOverload) or "assert" in name:
        return GraphStep(name)
    given = named(op, *torch.fx.node.map_arg((node.args, node.kwargs), lambda each: each.meta.get("val")))
    options = tuple(
        Change("value", each.name, repr(value))
        for each in parameters(op)
        if isinstance(value := given.get(each.name), int | str) and not each.is_default(value)
        if (isinstance(value, bool | str) or _ENUMERATION.fullmatch(each.name)) and not _IDLE.fullmatch(each.name)
    )
    tensors = [tensor for each in given.values() for tensor in tensors_in(each)]
    results = tensors_in(node.meta.get("val"))
    widest = _widest(tensors or results)
    # A view computes nothing, though a runtime may hold complex numbers in another shape.
    is_typed = widest != "float32" and (not op.is_view or widest.startswith("complex"))
    rank = tensors[0].dim() if tensors and torch.Tag.pointwise not in op.tags else None
    traits = dict(_traits(node, given, widest))
    if results and _widest(results[:1]) != widest:
        traits["result"] = _widest(results[:1])
    return GraphStep(name, rank, widest * is_typed, options, tuple(sorted(traits.items())))


def results_read(node: Any) -> list[int]:
    """List the places of the results that the graph goes on to use, for a node that has several."""
    return sorted({user.args[1] for user in node.users if user.target is operator.getitem and user.users})


def _widest(tensors: Iterable[torch.Tensor]) -> str:
    dtypes = {each.dtype for each in tensors} or {torch.float32}
    widest = max(dtypes, key=lambda each: (each.is_complex, each.is_floating_point, each.itemsize, str(each)))
    return str(widest).removeprefix("torch.")


def _traits(node: Any, given: Mapping[str, Any], widest: str) -> Iterator[tuple[str, str]]:
    op = node.target
    first = next((tensor for each in given.values() for tensor in tensors_in(each)), None)
    results = tensors_in(node.meta.get("val"))
    for each in parameters(op):
        if (value := given.get(each.name)) is None or each.is_default(value):
            continue
        if tensors := tensors_in(value):
            yield from _of_tensors(each, value, tensors, first, widest, torch.Tag.pointwise in op.tags)
        elif kind := _kind_of_numbers(op, each, value, first, results):
            yield each.name, kind
    if any(type(size) is not int for each in results for size in each.shape):
        yield "sizes", "not fixed"
    elif any(not each.numel() for each in results[:1]):
        yield "sizes", "empty"
    if 0 < len(read := results_read(node)) < len(op._schema.returns):
        yield "read", str(read)


def _of_tensors(
    parameter: Parameter, value: Any, tensors: list[torch.Tensor], first: Any, widest: str, is_pointwise: bool
) -> Iterator[tuple[str, str]]:
    name = parameter.name
    if others := sorted({_widest([each]) for each in tensors} - {widest}):
        yield f"{name} dtype", " ".join(others)
    if any(type(size) is int and not size for each in tensors for size in each.shape):
        yield f"{name} sizes", "empty"
    if parameter.type == "List[Optional[Tensor]]":
        yield name, "".join("-" if each is None else "x" for each in value)
    elif tensors[0].dim() not in _USUAL_RANKS if is_pointwise else tensors[0] is not first:
        yield f"{name} rank", str(tensors[0].dim())


def _kind_of_numbers(op: Any, parameter: Parameter, value: Any, first: Any, results: list[torch.Tensor]) -> str:
    """Sum up an argument that is no tensor, no word and no flag. The text is empty if it is of no account."""
    name = parameter.name
    numbers = [each for each in (value if isinstance(value, list | tuple) else [value]) if type(each) in (int, float)]
    if isinstance(value, torch.memory_format):
        return str(value).removeprefix("torch.")
    if not numbers:
        return ""
    if name == "exponent":
        return "2" if numbers == [2] else "whole" if float(numbers[0]).is_integer() else "fraction"
    if name == "groups" and value != 1 and first is not None:
        return "depthwise" if first.dim() > 1 and str(first.shape[1]) == str(value) else "grouped"
    if name in _PLAIN_VALUES and not op.__name__.startswith(("as_strided", "arange", "empty_strided")):
        # Without a stride, a pool's is its kernel's size.
        is_plain = set(numbers) == {_PLAIN_VALUES[name]} and not (name == "stride" and "pool" in op.__name__)
        return "" if is_plain else "given"
    if name == "pad":
        return f"{len(numbers)}{' negative' * (min(numbers) < 0)}"
    if name in ("dim", "dims") and not op.is_view and first is not None and first.dim():
        return str(sorted(int(each) % first.dim() - first.dim() for each in numbers))
    if name == "output_size" and "adaptive" in op.__name__ and first is not None and results:
        sizes = [(a, b) for a, b in zip(first.shape, results[0].shape, strict=True) if type(a) is type(b) is int]
        return "one" if set(numbers) == {1} else "" if all(b and not a % b for a, b in sizes) else "uneven"
    # A float beside whole numbers promotes them, and some runtimes take no number in the place of a tensor.
    if parameter.plain_type in ("Tensor", "number"):
        is_promoting = isinstance(value, float) and first is not None and not first.is_floating_point()
        return "float" if is_promoting else "number" * (parameter.plain_type == "Tensor")
    return ""
