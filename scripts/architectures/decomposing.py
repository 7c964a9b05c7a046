"""Finds what the default table makes of real calls. One call of each kind is decomposed, many to an export."""

from collections.abc import Hashable, Iterator, Sequence
from typing import Any

import torch

from architectures.graphs import calls_by_node
from architectures.grouping import form_of
from architectures.real_calls import Described, RealCall, mapped, tensors_of
from torch_atlas.calls.extract.overloads.example import call_form
from torch_atlas.observe.extract.exporting import nodes_by_call
from torch_atlas.worker.loading import find_overload

_BATCH = 120
_RESHAPES = ("aten.reshape", "aten.flatten", "aten.reshape_as", "aten.linear", "aten.matmul", "aten.einsum")


def kind_of(call: RealCall) -> Hashable:
    """Beside its form, a call's decomposition turns on its layouts, and on whether it changes the shape at all."""
    tensors = tensors_of(call.kwargs)
    is_same = bool(tensors and call.results) and tensors[0].shape == call.results[0].shape
    if call.target.rpartition(".")[0] not in _RESHAPES:
        is_ranked = call.target.startswith(("aten.transpose", "aten.slice", "aten.select"))
        return form_of(call), is_same, call.written, is_ranked and len(tensors[0].shape)
    layouts = tuple((len(each.shape), bool(each.strides)) for each in tensors)
    return form_of(call), is_same, call.written, layouts, call.kwargs.get("equation"), _can_be_viewed(call)


def _can_be_viewed(call: RealCall) -> bool:
    tensor = tensors_of(call.kwargs)[0]
    if not tensor.strides or not find_overload(call.target).is_view:  # type: ignore[union-attr]
        return True
    return bool(
        torch.empty_strided(tensor.shape, tensor.strides, device="meta").reshape(call.results[0].shape)._is_view()
    )


def decomposed(calls: Sequence[RealCall]) -> Iterator[tuple[RealCall, ...] | None]:
    """Yield the calls that each becomes, or None for one that cannot be exported alone."""
    for start in range(0, len(calls), _BATCH):
        yield from _halving(calls[start : start + _BATCH])


def _halving(calls: Sequence[RealCall]) -> list[tuple[RealCall, ...] | None]:
    try:
        return list(_together(calls))
    except Exception:
        half = len(calls) // 2
        return [*_halving(calls[:half]), *_halving(calls[half:])] if half else [None]


class _OneCall(torch.nn.Module):
    def __init__(self, call: RealCall) -> None:
        super().__init__()
        self.call = call

    def forward(self, tensors: list[Any]) -> Any:
        left = iter(tensors)
        arguments = mapped(self.call.kwargs, lambda each: next(left) if isinstance(each, Described) else each)
        op: Any = find_overload(self.call.target)
        # Export's own modes look for some arguments by position.
        args, kwargs = call_form(op, arguments)
        result = op(*args, **kwargs)
        if self.call.written:
            return result.copy_(result.new_empty(result.shape))
        return [result[place] for place in self.call.read] if self.call.read else result


class _AllCalls(torch.nn.Module):
    def __init__(self, calls: Sequence[RealCall]) -> None:
        super().__init__()
        for place, call in enumerate(calls):
            self.add_module(f"call_{place}", _OneCall(call))

    def forward(self, inputs: list[list[Any]]) -> list[Any]:
        return [call(tensors) for call, tensors in zip(self.children(), inputs, strict=True)]


def _untouched(tensor: Described) -> Any:
    """Make a tensor of full size. It is never read, and so takes no memory."""
    if tensor.strides:
        return torch.empty_strided(tensor.shape, tensor.strides, dtype=tensor.dtype)
    return torch.empty(tensor.shape, dtype=tensor.dtype)


def _together(calls: Sequence[RealCall]) -> Iterator[tuple[RealCall, ...]]:
    tensors = [tensors_of(each.kwargs) for each in calls]
    inputs = [[*map(_untouched, each)] for each in tensors]
    program = torch.export.export(_AllCalls(calls), (inputs,), strict=False).run_decompositions()
    given = zip(program.graph_signature.user_inputs, tensors_of(tensors), strict=True)
    described = calls_by_node(program, {name for name, each in given if each.held})
    for place, nodes in nodes_by_call(program, range(len(calls))).items():
        ours = ("aten.copy.default", "aten.empty.memory_format") * calls[place].written
        found = (described[each]._replace(written=False) for each in nodes)
        yield tuple({repr(each): each for each in found if each.target not in ours}.values())
