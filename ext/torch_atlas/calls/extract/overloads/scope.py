"""Decides what one request is about: PyTorch's own overloads, or those that the user adds or gives examples of."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import torch

from torch_atlas.calls.extract.overloads.example import named, parameters
from torch_atlas.core.errors import AtlasError
from torch_atlas.core.events import Request
from torch_atlas.core.names import overload_from_schema
from torch_atlas.core.project import Project
from torch_atlas.core.spellings import HIGHER_ORDER, rewritten
from torch_atlas.worker import user_code
from torch_atlas.worker.live_tables import live_tables, torchs_table_for
from torch_atlas.worker.loading import (
    dispatcher_overloads,
    find_overload,
    higher_order_operators,
    load_operators,
    overload_name,
    overloads_of,
)
from torch_atlas.worker.public_names import public_name

_SETTING = "atlas_examples"
_FORM = "Give each operator a list of examples: tuples of arguments, or dicts of arguments by name."


def user_examples(target: str) -> dict[str, list[dict[str, Any]]]:
    """Load the examples that an import string names, as each overload's arguments by name."""
    if not target:
        return {}
    # The user's tensors may be random, and pages must not change between builds.
    torch.manual_seed(0)
    found = user_code.resolve(target, _SETTING)
    if not isinstance(found, Mapping):
        raise AtlasError(f"{_SETTING}: {target} is of type {type(found).__name__}, not a mapping. {_FORM}")
    examples = defaultdict(list)
    for key, given in found.items():
        op = _overload(key)
        for example in given if isinstance(given, list) else [given]:
            examples[overload_name(op)].append(_arguments(op, example))
    return dict(examples)


def _overload(key: Any) -> Any:
    op = find_overload(overload_from_schema(rewritten(key))) if isinstance(key, str) else key
    if isinstance(op, torch._ops.OpOverloadPacket):
        choices = overloads_of(op)
        op = choices[0] if len(choices) == 1 else getattr(op, "default", None)
    if not isinstance(op, torch._ops.OpOverload):
        raise AtlasError(
            f"{_SETTING}: {public_name(key)} is not one overload. Write it as torch.ops.namespace.name.overload, "
            "and list the module that registers it in atlas_imports."
        )
    return op


def _arguments(op: Any, example: Any) -> dict[str, Any]:
    if not isinstance(example, tuple | Mapping):
        raise AtlasError(f"{_SETTING}: an example of {overload_name(op)} is of type {type(example).__name__}. {_FORM}")
    names = [parameter.name for parameter in parameters(op)]
    if len(example) > len(names) or (isinstance(example, Mapping) and set(example) - set(names)):
        raise AtlasError(f"{_SETTING}: an example of {overload_name(op)} does not fit its schema, {op._schema}.")
    return named(op, example, {}) if isinstance(example, tuple) else dict(example)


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
