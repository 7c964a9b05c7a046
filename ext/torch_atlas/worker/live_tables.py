"""Loads decomposition tables, and tells the entries that a user wrote from those that they took from PyTorch."""

import functools
import inspect
from collections.abc import Collection, Mapping
from contextlib import suppress
from typing import Any

import torch
import torch.fx.traceback

from torch_atlas.core import limits
from torch_atlas.core.errors import AtlasError
from torch_atlas.core.names import overload_from_schema
from torch_atlas.core.project import BUILTIN_TABLES, Project
from torch_atlas.worker import compat, user_code
from torch_atlas.worker.loading import (
    dispatcher_overloads,
    find_overload,
    is_operator,
    load_operators,
    overload_name,
    overloads_of,
    table_setting,
    untouched_tables,
)
from torch_atlas.worker.public_names import public_name

_builtin: dict[str, tuple[dict[Any, Any], str]] = {}


def operator_for(key: object) -> Any | None:
    """Return the operator that a key stands for. The ``jit`` table's keys are schema strings."""
    if isinstance(key, str) and "::" in key:
        return find_overload(overload_from_schema(key))
    return key if is_operator(key) else None


def table_with_recipe(name: str, project: Project) -> tuple[dict[Any, Any], str]:
    """Return a copy of a table with its packets spelled out, and Python that gets it, or raise NotInThisTorchError."""
    load_operators(project)
    if name in project.own("tables"):
        # The user's function may change one of PyTorch's tables in place, so those are copied first.
        for builtin in BUILTIN_TABLES:
            with suppress(compat.NotInThisTorchError):
                _load_builtin(builtin)
        return _load_users(project.own("tables")[name], table_setting(name, project))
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


def live_tables(project: Project) -> dict[str, dict[Any, Any]]:
    """Return every table that this torch has, and the user's, each by operator."""
    tables = {}
    for name in (*BUILTIN_TABLES, *project.own("tables")):
        with suppress(compat.NotInThisTorchError):
            tables[name] = by_operator(table_with_recipe(name, project)[0])
    return tables


def by_operator(table: Mapping[Any, Any]) -> dict[Any, Any]:
    return {op: function for key, function in table.items() if (op := operator_for(key)) is not None}


def table_without(name: str, kept: Collection[str], project: Project) -> dict[Any, Any]:
    """Return what a backend gives export: its table, without the entries for the overloads that it keeps whole."""
    try:
        table = by_operator(table_with_recipe(name, project)[0])
    except compat.NotInThisTorchError as error:
        raise AtlasError(f"{error}, so there is no table {name}. Choose another.") from error
    return {op: function for op, function in table.items() if overload_name(op) not in kept}


def assertions_doing_nothing() -> dict[Any, Any]:
    """Return an empty entry for each overload of aten that returns nothing, changes nothing and only checks."""
    words = ("assert", "check", "constrain")
    return {
        op: lambda *args, **kwargs: None
        for name, op in dispatcher_overloads().items()
        if name.startswith("aten.") and any(word in name for word in words)
        if not op._schema.returns and not op._schema.is_mutable
    }


def torchs_table_for(op: Any, table: str, function: Any) -> str:
    """Name the table of PyTorch's in which this entry was observed already. The user's own entry is in none."""
    # Export comes first, since the recorded exports were made with its entries.
    in_order = sorted(_torchs_tables(), key=lambda name: name != "export")
    candidates = (name for name in in_order if name == table or table not in BUILTIN_TABLES)
    return next((name for name in candidates if _is_same(function, _torchs_tables()[name].get(op))), "")


@functools.cache
def _torchs_tables() -> dict[str, dict[Any, Any]]:
    return {name: by_operator(table) for name, table in untouched_tables().items()}


def _is_same(one: Any, other: Any) -> bool:
    # Export wraps each C++ kernel anew in every table that it makes.
    if type(one) is type(other) is functools.partial and not (one.args or other.args):
        same_keywords = one.keywords.keys() == other.keywords.keys() and all(
            value is other.keywords[name] for name, value in one.keywords.items()
        )
        return same_keywords and _is_same(one.func, other.func)
    if inspect.isfunction(one) and inspect.isfunction(other) and one.__code__ is other.__code__:
        holds_nothing = not any(each.__closure__ or each.__defaults__ or each.__kwdefaults__ for each in (one, other))
        return one is other or (holds_nothing and one.__globals__ is other.__globals__)
    return one is other


def default_table() -> dict[Any, Any]:
    return dict(torch.export.default_decompositions().items())
