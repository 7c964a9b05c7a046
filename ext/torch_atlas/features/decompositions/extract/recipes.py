"""Tries the two changes that people make to the export table: adding another table's entries, and removing one."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

import torch
import torch.fx.traceback

from torch_atlas.features.decompositions.extract.exporting import ExportJob, export_all, owner_in
from torch_atlas.features.decompositions.traces import OptIn
from torch_atlas.features.operators.extract.examples.kernels import has_core_tag, is_composite
from torch_atlas.worker.isolation import Guard
from torch_atlas.worker.loading import find_overload, overload_name


def all_core(operators: Sequence[str]) -> bool:
    return all(has_core_tag(find_overload(name)) for name in operators)


def spare_entries(table: Mapping[Any, Any], default: Mapping[Any, Any]) -> dict[Any, Any]:
    """A table's entries for what default export leaves outside Core ATen."""
    return {
        op: function
        for op, function in table.items()
        if isinstance(op, torch._ops.OpOverload)
        and not (op in default or has_core_tag(op) or is_composite(op) or op._schema.is_mutable)
    }


def opt_in(jobs: Sequence[ExportJob], name: str, spare: Mapping[Any, Any], guard: Guard) -> list[OptIn | None]:
    """Offers export every spare entry, and notes those that each job really used."""
    used: dict[int | None, set[str]] = defaultdict(set)

    def watched(op: Any, function: Any) -> Any:
        def entry(*args: Any, **kwargs: Any) -> Any:
            used[owner_in(torch.fx.traceback.get_current_meta())].add(overload_name(op))
            return function(*args, **kwargs)

        return entry

    def table() -> Any:
        entries = torch.export.default_decompositions()
        entries.update({op: watched(op, function) for op, function in spare.items()})
        return entries

    return [
        OptIn(name, tuple(sorted(used[index])), job.example.text, left)
        if isinstance(left, tuple) and all_core(left) and used[index]
        else None
        for index, (job, left) in enumerate(zip(jobs, export_all(jobs, table, guard), strict=True))
    ]


def kept_without_entry(jobs: Sequence[ExportJob], guard: Guard) -> list[bool]:
    """An operator that stays whole meets no other entry, so one table serves all the jobs."""

    def table() -> Any:
        entries = torch.export.default_decompositions()
        for job in jobs:
            entries.pop(job.op)
        return entries

    return [left == (overload_name(job.op),) for job, left in zip(jobs, export_all(jobs, table, guard), strict=True)]
