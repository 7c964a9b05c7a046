"""Tells the entries that a user wrote from those that they took from one of PyTorch's tables."""

import functools
import inspect
from typing import Any

from torch_atlas.core.project import BUILTIN_TABLES
from torch_atlas.worker.live_tables import by_operator
from torch_atlas.worker.loading import untouched_tables


def torchs_table_for(op: Any, table: str, function: Any) -> str:
    """The table of PyTorch's in which this entry was observed already. Empty if it is the user's own."""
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
