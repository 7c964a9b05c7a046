"""Decomposition tables, PyTorch's and the user's alike."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any

import torch
from msgspec.structs import replace

from torch_atlas.core import limits
from torch_atlas.core.errors import AtlasError
from torch_atlas.core.names import overload_from_schema
from torch_atlas.core.request import BUILTIN_TABLES, Project, Request
from torch_atlas.features.decompositions.tables import Source, Table
from torch_atlas.features.operators.extract.sources import describe
from torch_atlas.worker import compat, user_code
from torch_atlas.worker.loading import (
    find_overload,
    is_operator,
    load_operators,
    overload_name,
    overloads_of,
    table_setting,
)
from torch_atlas.worker.public_names import public_name

_builtin: dict[str, tuple[dict[Any, Any], str]] = {}


def live_table(name: str, project: Project) -> dict[Any, Callable[..., Any]]:
    """A copy of a table, with operator packets spelled out as their overloads. Raises NotInThisTorchError."""
    return _load(name, project)[0]


def operator_for(key: object) -> Any | None:
    """The operator that a key stands for. The ``jit`` table's keys are schema strings."""
    if isinstance(key, str) and "::" in key:
        return find_overload(overload_from_schema(key))
    return key if is_operator(key) else None


def _load(name: str, project: Project) -> tuple[dict[Any, Any], str]:
    load_operators(project)
    if name in project.tables:
        # The user's function may change one of PyTorch's tables in place, so those are copied first.
        for builtin in BUILTIN_TABLES:
            with suppress(compat.NotInThisTorchError):
                _load_builtin(builtin)
        return _load_users(project.tables[name], table_setting(name, project))
    return _load_builtin(name)


def _load_builtin(name: str) -> tuple[dict[Any, Any], str]:
    if name not in _builtin:
        table, recipe = compat.builtin_table(name)
        # The export table keeps its entries outside the dict that it is; only items() sees them.
        _builtin[name] = dict(table.items()), recipe
    return _builtin[name]


def _load_users(target: str, setting: str) -> tuple[dict[Any, Any], str]:
    found = user_code.resolve(target, setting)
    if not callable(getattr(found, "items", None)):
        raise AtlasError(
            f"{setting}: {target} is of type {type(found).__name__}. "
            "Give a mapping from operators to functions, or a function that returns one."
        )
    with user_code.running(f"{setting}: reading {target}"):
        if len(found) > limits.REGISTRY_ENTRIES:
            raise AtlasError(f"{setting}: {target} is over the limit of {limits.REGISTRY_ENTRIES:,} entries. Split it.")
        pairs = list(found.items())
    table: dict[Any, Any] = {}
    for key, function in pairs:
        if not callable(function):
            raise AtlasError(
                f"{setting}: the value for {public_name(key)} is of type {type(function).__name__}. "
                "Each value of a decomposition table must be a function."
            )
        if isinstance(key, torch._ops.OpOverloadPacket):
            for op in overloads_of(key):
                table.setdefault(op, function)
        else:
            table[key] = function
    return table, user_code.recipe(target, setting, "table")


def extract(request: Request) -> Table:
    try:
        table, recipe = _load(request.name, request.project)
    except compat.NotInThisTorchError as error:
        return Table(request.name, absent=str(error))
    operators = {key: operator_for(key) for key in table}
    keys = {overload_name(op): key for key, op in operators.items() if op is not None}
    # The generated C++ lists TorchScript functions in the order in which they were registered.
    names = list(keys) if all(isinstance(key, str) for key in table) else sorted(keys)
    sources: dict[Source, int] = {}
    entries = []
    for name in names:
        key = keys[name]
        entry, source = describe(name, table[key])
        index = sources.setdefault(source, len(sources)) if source else None
        entries.append(replace(entry, source=index, key=key if isinstance(key, str) else ""))
    unrecognised = sorted(public_name(key) for key, op in operators.items() if op is None)
    return Table(request.name, recipe, tuple(entries), tuple(sources), tuple(unrecognised))
