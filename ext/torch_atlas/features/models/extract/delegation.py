"""Reads from ExecuTorch's edge program what a delegate took, and how much of the arithmetic that is."""

import operator
from collections import Counter
from collections.abc import Iterator
from typing import Any

import torch
from torch.utils.flop_counter import flop_registry

from torch_atlas.calls.extract.overloads.example import tensors_in
from torch_atlas.features.models.records import Delegation
from torch_atlas.worker.loading import overload_name

#: These make or move elements, and compute nothing.
_MOVING = ("copy", "clone", "cat", "full", "empty", "arange", "scalar_tensor", "embedding", "index", "gather", "pad")


def delegation_of(program: Any) -> Delegation:
    calls: dict[bool, Counter[str]] = {True: Counter(), False: Counter()}
    work, partitions = {True: 0, False: 0}, 0
    for module in _graph_modules(program.graph_module):
        for node in module.graph.nodes:
            is_partition = getattr(node.target, "__name__", "") == "executorch_call_delegate"
            partitions += is_partition
            inner = getattr(module, node.args[0].target).original_module.graph.nodes if is_partition else [node]
            for each in inner:
                if each.op == "call_function" and each.target is not operator.getitem:
                    calls[is_partition][_name(each)] += 1
                    work[is_partition] += _operations(each)
    share = round(work[True] / total, 4) if (total := sum(work.values())) else None
    return Delegation(partitions, dict(sorted(calls[True].items())), dict(sorted(calls[False].items())), share)


def _graph_modules(module: Any) -> Iterator[Any]:
    """Yield a graph and the bodies of its branches and loops, but no partition."""
    yield module
    for each in module.children():
        yield from _graph_modules(each) if isinstance(each, torch.fx.GraphModule) else ()


def _overload(node: Any) -> Any:
    """Return the overload that a node calls, which the edge dialect mostly wraps, or None."""
    found = (node.target, getattr(node.target, "_op", None))
    return next((each for each in found if isinstance(each, torch._ops.OpOverload)), None)


def _name(node: Any) -> str:
    return overload_name(op) if (op := _overload(node)) else node.target.__name__


def _operations(node: Any) -> int:
    """Count as PyTorch's FLOP counter does, and else one operation for each element of the largest tensor."""
    args, kwargs = torch.fx.node.map_arg((node.args, node.kwargs), lambda each: each.meta.get("val"))
    tensors, packet = tensors_in([*args, node.meta.get("val")]), getattr(_overload(node), "overloadpacket", None)
    is_fixed = all(type(size) is int for each in tensors for size in each.shape)
    if not (tensors and is_fixed) or any(each in node.target.__name__ for each in _MOVING):
        return 0
    if packet in flop_registry:
        return int(flop_registry[packet](*args, **kwargs, out_val=node.meta["val"]))
    if packet is torch.ops.aten.linear:
        return 2 * tensors[-1].numel() * tensors[0].shape[-1]
    return max(each.numel() for each in tensors)
