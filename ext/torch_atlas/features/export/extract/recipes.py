"""Tries the two changes that people make to the export table: adding another table's entries, and removing one."""

from collections.abc import Mapping, Sequence
from typing import Any

import torch

from torch_atlas.calls.call import Call
from torch_atlas.calls.extract.overloads.example import Example
from torch_atlas.calls.extract.overloads.kernels import has_core_tag, is_composite
from torch_atlas.observe.exports import Export
from torch_atlas.observe.extract.lowerings import default_table
from torch_atlas.observe.extract.tables import export_with
from torch_atlas.worker.isolation import Guard
from torch_atlas.worker.loading import find_overload, overload_name

_NOT_REACHED = Export("falls-back")


def all_core(operators: Sequence[str]) -> bool:
    return all(has_core_tag(find_overload(name)) for name in operators)


def spare_entries(table: Mapping[Any, Any], default: Mapping[Any, Any]) -> dict[Any, Any]:
    """Return a table's entries for what default export leaves outside Core ATen."""
    return {
        op: function
        for op, function in table.items()
        if isinstance(op, torch._ops.OpOverload)
        and not (op in default or has_core_tag(op) or is_composite(op) or op._schema.is_mutable)
    }


def opt_in(spare: Mapping[Any, Any], examples: Mapping[str, Example], calls: list[Call], guard: Guard) -> list[Export]:
    """Offer export every spare entry. Where that reaches Core ATen, note the ones that the call really used."""
    offered = set(map(overload_name, spare))
    return [
        Export("runs", operators=found.operators, applied=tuple(sorted(used)))
        if not found.error and all_core(found.operators) and (used := offered.intersection(found.applied))
        else _NOT_REACHED
        for found in export_with(default_table() | dict(spare), calls, guard, examples)
    ]


def without_entry(examples: Mapping[str, Example], calls: list[Call], guard: Guard) -> list[Export]:
    """Export each call without its own entry. An operator that stays whole meets no other, so one table serves all."""
    removed = {call.target for call in calls}
    table = {op: each for op, each in default_table().items() if overload_name(op) not in removed}
    return [
        Export("runs", operators=found.operators) if found.operators == (call.target,) else _NOT_REACHED
        for call, found in zip(calls, export_with(table, calls, guard, examples), strict=True)
    ]
