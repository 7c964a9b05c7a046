"""The calls of an exported program, with those arguments on which support most often turns."""

import re
from collections.abc import Iterable
from typing import Any

import torch

from torch_atlas.calls.extract.overloads.example import named, parameters
from torch_atlas.worker.loading import overload_name

#: Numbers that stand for words.
_ENUMERATION = re.compile(r"reduction|(\w+_)?mode")
#: Flags that no result depends on.
_IDLE = re.compile(r"cudnn_enabled?|pin_memory|non_blocking")


def steps_of(nodes: Iterable[Any]) -> tuple[str, ...]:
    """Each as in ``aten.scatter_reduce.two(2-D, reduce='mean')``: its rank, unless it is pointwise; the widest dtype
    of its tensors, unless that is float32; and its options."""
    return tuple(sorted(set(map(_step, nodes))))


def _step(node: Any) -> str:
    if not isinstance(node.target, torch._ops.OpOverload):
        return overload_name(node.target)
    given = named(node.target, node.args, node.kwargs)
    options = [
        f"{each.name}={value!r}"
        for each in parameters(node.target)
        if isinstance(value := given.get(each.name), int | str) and not each.is_default(value)
        if (isinstance(value, bool | str) or _ENUMERATION.fullmatch(each.name)) and not _IDLE.fullmatch(each.name)
    ]
    values: list[Any] = [each.meta.get("val") for each in node.all_input_nodes]
    dtypes = {each.dtype for each in values if isinstance(each, torch.Tensor)}
    # A view computes nothing, and an assertion is dropped.
    if dtypes and not node.target.is_view and node.meta.get("val") is not None:
        options[:0] = [name for name in [_widest(dtypes)] if name != "float32"]
    if values and isinstance(values[0], torch.Tensor) and torch.Tag.pointwise not in node.target.tags:
        options.insert(0, f"{values[0].dim()}-D")
    return overload_name(node.target) + (f"({', '.join(options)})" if options else "")


def _widest(dtypes: set[Any]) -> str:
    widest = max(dtypes, key=lambda each: (each.is_complex, each.is_floating_point, each.itemsize, str(each)))
    return str(widest).removeprefix("torch.")
