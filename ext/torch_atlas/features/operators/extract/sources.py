"""Finds out what a table's value really is, under its wrappers, and reads its source."""

import functools
import inspect
import textwrap
from pathlib import PurePath
from typing import Any

import torch

from torch_atlas.features.decompositions.tables import Entry, Source
from torch_atlas.features.operators.records import Location
from torch_atlas.worker.public_names import closure_of, defined_name, holds, operator_name, public_name

_MOST_WRAPPERS = 50
_LONGEST_BOUND_VALUE = 200


def layers(function: Any) -> list[Any]:
    """The callable and all that it wraps, outermost first."""
    found = [function]
    while len(found) < _MOST_WRAPPERS and not operator_name(outer := found[-1]):
        if isinstance(outer, functools.partial):
            found.append(outer.func)
        elif inspect.ismethod(outer):
            found.append(outer.__func__)
        elif (inner := getattr(outer, "__wrapped__", None)) is not None:
            found.append(inner)
        elif not inspect.isroutine(outer) and callable(outer) and inspect.isfunction(type(outer).__call__):
            found.append(type(outer).__call__)
        else:
            break
    return found


@functools.cache
def read_source(function: Any) -> Source | None:
    try:
        # The code object, since inspect would follow a function's __wrapped__.
        lines, first_line = inspect.getsourcelines(function.__code__)
    except (OSError, TypeError, AttributeError):
        return None
    module = function.__globals__.get("__name__") or ""
    path = PurePath(function.__code__.co_filename)
    depth = module.count(".") + (2 if path.name == "__init__.py" else 1)
    location = Location("/".join(path.parts[1:][-depth:] or path.parts), first_line, first_line + len(lines) - 1)
    return Source(defined_name(function), textwrap.dedent("".join(lines)).rstrip(), location)


def real_name(chain: list[Any]) -> str:
    """The name under which a module holds the outermost layer that has one; else that of the innermost ``def``."""
    functions = [layer for layer in chain if inspect.isfunction(layer)]
    modules = dict.fromkeys(function.__globals__.get("__name__", "") for function in reversed(functions))
    for function in functions:
        for module in modules:
            if holds(module, function.__name__, function):
                return f"{module}.{function.__name__}"
    return defined_name(functions[-1]) if functions else public_name(chain[-1])


def describe(overload: str, function: Any) -> tuple[Entry, Source | None]:
    """The entry for one key and value of a table. Its ``source`` index is left for the caller to fill."""
    if isinstance(function, torch.jit.ScriptFunction):
        return Entry(overload, "torchscript", function.name), Source(function.name, function.code)
    chain = layers(function)
    innermost = chain[-1]
    if _runs_composite_kernel(chain):
        return Entry(overload, "composite"), None
    wrappers = tuple(dict.fromkeys(_maker(layer) for layer in chain[:-1] if inspect.isfunction(layer)))
    if target := operator_name(innermost):
        return Entry(overload, "operator", real_name(chain), target=target, wrappers=wrappers), None
    source = read_source(innermost) if inspect.isfunction(innermost) else None
    entry = Entry(overload, "python" if source else "opaque", real_name(chain), wrappers=wrappers, bound=_bound(chain))
    return entry, source


def is_composite_entry(function: Any) -> bool:
    return _runs_composite_kernel(layers(function))


def _runs_composite_kernel(chain: list[Any]) -> bool:
    """Export wraps a C++ kernel as a partial of a function that only dispatches to the composite key."""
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
