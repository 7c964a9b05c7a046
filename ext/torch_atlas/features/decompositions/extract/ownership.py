"""Tells the entries that a user wrote from those that they took from one of PyTorch's tables."""

import functools
import inspect
from collections.abc import Mapping
from typing import Any

import torch

from torch_atlas.core.project import BUILTIN_TABLES
from torch_atlas.features.operators.extract.sources import layers


def torchs_table_for(op: Any, table: str, tables: Mapping[str, Mapping[Any, Any]]) -> str:
    """The table of PyTorch's in which this entry was observed already. Empty if it is the user's own."""
    function = tables[table][op]
    candidates = [table] if table in BUILTIN_TABLES else [name for name in BUILTIN_TABLES if name in tables]
    found = next((name for name in candidates if _is_same(function, tables[name].get(op))), "")
    return found if found and _is_torchs(function) else ""


def _is_same(one: Any, other: Any) -> bool:
    # Export wraps each C++ kernel anew in every table that it makes.
    if type(one) is type(other) is functools.partial and not (one.args or other.args):
        same_keywords = one.keywords.keys() == other.keywords.keys() and all(
            value is other.keywords[name] for name, value in one.keywords.items()
        )
        return same_keywords and _is_same(one.func, other.func)
    if inspect.isfunction(one) and inspect.isfunction(other) and one.__code__ is other.__code__:
        holds_nothing = not any(each.__closure__ or each.__defaults__ or each.__kwdefaults__ for each in (one, other))
        return one is other or holds_nothing
    return one is other


def _is_torchs(function: Any) -> bool:
    """False for an entry that the user's imports put into one of PyTorch's tables."""
    if isinstance(function, torch.jit.ScriptFunction):
        return True
    modules = (layer.__globals__.get("__name__", "") for layer in layers(function) if inspect.isfunction(layer))
    return all(module.partition(".")[0] in ("torch", "contextlib") for module in modules)
