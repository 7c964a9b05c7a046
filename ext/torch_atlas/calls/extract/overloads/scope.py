"""Decides what one request traces: PyTorch's own entries, or what the user's project adds to them."""

from dataclasses import dataclass
from typing import Any

from torch_atlas.calls.extract.overloads.user_examples import user_examples
from torch_atlas.core.project import Project
from torch_atlas.core.request import Request
from torch_atlas.core.spellings import HIGHER_ORDER
from torch_atlas.worker.live_tables import live_tables
from torch_atlas.worker.loading import dispatcher_overloads, higher_order_operators, load_operators, overload_name
from torch_atlas.worker.ownership import torchs_table_for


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
    tables = live_tables(project)
    examples = user_examples(project.examples)
    listed = {overload_name(op): op for table in tables.values() for op in table}
    ops = dict(sorted((listed | dispatcher_overloads() | higher_order_operators()).items()))
    if project == Project():
        exported = {name for name in ops if name.startswith(("aten.", HIGHER_ORDER)) or name in listed}
    else:
        exported = {*added, *examples}

    def in_scope(name: str, table: str) -> bool:
        op = ops[name]
        return op in tables[table] and (name in exported or not torchs_table_for(op, table, tables[table][op]))

    only = set(request.only)
    traced = {name: [table for table in tables if in_scope(name, table)] for name in ops if not only or name in only}
    traced = {name: found for name, found in traced.items() if found or name in exported}
    return Scope(ops, tables, traced, frozenset(exported), examples)
