"""Describes each entry of a decomposition table."""

import functools
import inspect
import textwrap
from typing import Any

import torch
from msgspec.structs import replace

from torch_atlas.core.events import Request
from torch_atlas.core.project import Project
from torch_atlas.core.sources import Source
from torch_atlas.features.export.tables import DecompositionTable, TableEntry
from torch_atlas.worker import compat
from torch_atlas.worker.live_tables import operator_for, table_with_recipe, torchs_table_for
from torch_atlas.worker.loading import overload_name
from torch_atlas.worker.public_names import closure_of, defined_name, operator_name, public_name
from torch_atlas.worker.sources import layers, read_source, real_name

_LONGEST_BOUND_VALUE = 200


def _describe(overload: str, function: Any) -> tuple[TableEntry, Source | None]:
    """Describe one key and value of a table. The entry's ``source`` index is left for the caller to fill."""
    if isinstance(function, torch.jit.ScriptFunction):
        return TableEntry(overload, "torchscript", function.name), Source(function.name, function.code)
    chain = layers(function)
    innermost = chain[-1]
    if is_composite_entry(function):
        return TableEntry(overload, "composite"), None
    wrappers = tuple(dict.fromkeys(_maker(layer) for layer in chain[:-1] if inspect.isfunction(layer)))
    if target := operator_name(innermost):
        return TableEntry(overload, "operator", real_name(chain), target=target, wrappers=wrappers), None
    source = read_source(innermost) if inspect.isfunction(innermost) else None
    entry = TableEntry(
        overload, "python" if source else "opaque", real_name(chain), wrappers=wrappers, bound=_bound(chain)
    )
    return entry, source


def is_composite_entry(function: Any) -> bool:
    """Say whether it runs a C++ kernel, which export wraps as a partial that dispatches to the composite key."""
    chain = layers(function)
    code = getattr(chain[-1], "__code__", None)
    return (
        code is not None
        and "CompositeImplicitAutograd" in code.co_names
        and any(isinstance(layer, functools.partial) and "kernel" in layer.keywords for layer in chain)
    )


def _maker(wrapper: Any) -> str:
    return defined_name(wrapper).partition(".<locals>")[0]


def _bound(chain: list[Any]) -> dict[str, str]:
    values: dict[str, object] = closure_of(chain[-1]) if inspect.isfunction(chain[-1]) else {}
    for layer in reversed(chain):
        if isinstance(layer, functools.partial):
            values |= {f"argument {index + 1}": value for index, value in enumerate(layer.args)} | layer.keywords
    return {name: textwrap.shorten(public_name(value), _LONGEST_BOUND_VALUE) for name, value in values.items()}


def extract(request: Request) -> DecompositionTable:
    try:
        table, recipe = table_with_recipe(request.name, request.project)
    except compat.NotInThisTorchError as error:
        return DecompositionTable(request.name, absent=str(error))
    operators = {key: operator_for(key) for key in table}
    keys = {overload_name(op): key for key, op in operators.items() if op is not None}
    # The generated C++ lists TorchScript functions in the order in which they were registered.
    names = list(keys) if all(isinstance(key, str) for key in table) else sorted(keys)
    sources: dict[Source, int] = {}
    entries = []
    for name in names:
        key = keys[name]
        entry, source = _describe(name, table[key])
        index = sources.setdefault(source, len(sources)) if source else None
        entries.append(replace(entry, source=index, key=key if isinstance(key, str) else ""))
    unrecognised = sorted(public_name(key) for key, op in operators.items() if op is None)
    described = DecompositionTable(request.name, recipe, tuple(entries), tuple(sources), tuple(unrecognised))
    if request.project == Project():
        return described
    origins = {name: torchs_table_for(operators[key], request.name, table[key]) for name, key in keys.items()}
    return replace(
        described,
        own=tuple(name for name in names if not origins[name]),
        taken_from={name: origins[name] for name in names if origins[name] not in ("", request.name)},
    )
