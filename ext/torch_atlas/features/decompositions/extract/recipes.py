"""Tries the two changes that people make to the export table: adding another table's entries, and removing one."""

from collections.abc import Mapping, Sequence
from typing import Any

import torch

from torch_atlas.features.decompositions.extract.exporting import ExportJob, default_table, export_all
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
    offered = set(map(overload_name, spare))
    return [
        OptIn(name, tuple(sorted(used)), job.example.text, found.operators)
        if not found.error and all_core(found.operators) and (used := offered.intersection(found.applied or ()))
        else None
        for job, found in zip(jobs, export_all(jobs, default_table() | dict(spare), guard), strict=True)
    ]


def kept_without_entry(jobs: Sequence[ExportJob], guard: Guard) -> list[bool]:
    """An operator that stays whole meets no other entry, so one table serves all the jobs."""
    removed = {job.op for job in jobs}
    outcomes = export_all(jobs, {op: each for op, each in default_table().items() if op not in removed}, guard)
    return [found.operators == (overload_name(job.op),) for job, found in zip(jobs, outcomes, strict=True)]
