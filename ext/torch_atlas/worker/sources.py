"""Takes the wrappers off a function, and reads its source."""

import functools
import inspect
import linecache
import re
import textwrap
from contextlib import suppress
from operator import itemgetter
from pathlib import PurePath
from types import CodeType
from typing import Any

from torch_atlas.core.sources import Location, Source
from torch_atlas.worker import compat
from torch_atlas.worker.public_names import defined_name, holds, operator_name, public_name

_MOST_WRAPPERS = 50
_NEXT_STATEMENT = re.compile(r"\s*[\w@]")


def layers(function: Any) -> list[Any]:
    """List a callable and all that it wraps, outermost first."""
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
        lines, first_line = _plain_definition(function.__code__) or inspect.getsourcelines(function.__code__)
    except (OSError, TypeError, AttributeError):
        return None
    module = function.__globals__.get("__name__") or ""
    path = PurePath(function.__code__.co_filename)
    depth = module.count(".") + (2 if path.name == "__init__.py" else 1)
    location = Location("/".join(path.parts[1:][-depth:] or path.parts), first_line, first_line + len(lines) - 1)
    return Source(defined_name(function), textwrap.dedent("".join(lines)).rstrip(), location)


def _plain_definition(code: CodeType) -> tuple[list[str], int] | None:
    """Return what ``inspect`` would, if a function plainly ends where its bytecode does. Tokenizing takes seconds."""
    file, first = linecache.getlines(code.co_filename), code.co_firstlineno
    last = max(filter(None, map(itemgetter(1), code.co_positions())), default=0)
    following = next((line for line in file[last : last + 3] if line.strip()), "")
    if code.co_name == "<lambda>" or last <= first or not _NEXT_STATEMENT.match(following):
        return None
    return (file[first - 1 : last], first) if _indent(following) <= _indent(file[first - 1]) else None


def _indent(line: str) -> int:
    return len(line) - len(line.lstrip())


def real_name(chain: list[Any]) -> str:
    """Return the name under which a module holds the outermost layer that has one, or else that of the innermost."""
    functions = [layer for layer in chain if inspect.isfunction(layer)]
    modules = dict.fromkeys(function.__globals__.get("__name__", "") for function in reversed(functions))
    for function in functions:
        for module in modules:
            if holds(module, function.__name__, function):
                return f"{module}.{function.__name__}"
    return defined_name(functions[-1]) if functions else public_name(chain[-1])


def is_fallback(lowering: Any) -> bool:
    return any(getattr(layer, "_is_fallback_handler", False) for layer in layers(lowering))


def custom_op_doc(op: Any) -> str:
    """Return the docstring of the function under ``torch.library.custom_op``."""
    with suppress(compat.NotInThisTorchError):
        if definition := compat.private("torch._library.custom_ops", "OPDEFS").get(op.name()):
            return own_doc(getattr(definition, "_init_fn", None))
    return ""


def own_doc(value: object) -> str:
    """Return the docstring of a function or class itself. ``inspect.getdoc`` would inherit one."""
    doc = value.__doc__ if inspect.isfunction(value) or inspect.isclass(value) else None
    return inspect.cleandoc(doc).strip() if isinstance(doc, str) else ""
