"""Decides what one request traces: PyTorch's own entries, or what the user's project adds to them."""

import inspect
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import torch

from torch_atlas.core.request import BUILTIN_TABLES, Request
from torch_atlas.features.decompositions.extract.tables import live_table, operator_for
from torch_atlas.features.operators.extract.examples.user_examples import user_examples
from torch_atlas.features.operators.extract.sources import layers
from torch_atlas.worker import compat
from torch_atlas.worker.loading import all_overloads, load_operators, overload_name


@dataclass(frozen=True)
class Scope:
    ops: dict[str, Any]
    #: Each table by operator.
    tables: dict[str, dict[Any, Any]]
    #: The tables whose entry is traced, for each overload that is in scope.
    traced: dict[str, list[str]]
    exported: frozenset[str]
    examples: dict[str, list[dict[str, Any]]]


def scope_of(request: Request) -> Scope:
    project = request.project
    added = load_operators(project)
    tables = {}
    for table in (*BUILTIN_TABLES, *project.tables):
        with suppress(compat.NotInThisTorchError):
            pairs = ((operator_for(key), function) for key, function in live_table(table, project).items())
            tables[table] = {op: function for op, function in pairs if op is not None}
    examples = user_examples(project.examples)
    listed = {overload_name(op): op for table in tables.values() for op in table}
    ops = dict(sorted((listed | all_overloads()).items()))
    if request.name == "project":
        exported = {*added, *examples}
    else:
        exported = {name for name in ops if name.startswith("aten.") or name in listed}

    def in_scope(name: str, table: str) -> bool:
        function = tables[table].get(ops[name])
        return function is not None and (name in exported or table in project.tables or not _is_torchs(function))

    names = [name for name in ops if not request.only or name in request.only]
    traced = {name: [table for table in tables if in_scope(name, table)] for name in names}
    traced = {name: found for name, found in traced.items() if found or name in exported}
    return Scope(ops, tables, traced, frozenset(exported), examples)


def _is_torchs(function: Any) -> bool:
    """False for an entry that the user's imports put into one of PyTorch's tables."""
    if isinstance(function, torch.jit.ScriptFunction):
        return True
    modules = (layer.__globals__.get("__name__", "") for layer in layers(function) if inspect.isfunction(layer))
    return all(module.partition(".")[0] in ("torch", "contextlib") for module in modules)
