"""A digest of all that one of the user's functions runs, so that an edit elsewhere in its file does not change it."""

import dis
import enum
import functools
import logging
import re
import sys
from collections.abc import Iterator
from contextlib import suppress
from pathlib import PurePath
from types import BuiltinFunctionType, CodeType, EllipsisType, FunctionType, ModuleType, NoneType
from typing import Any

import torch

from torch_atlas.core.digests import digest
from torch_atlas.core.errors import AtlasError
from torch_atlas.worker import user_code
from torch_atlas.worker.public_names import closure_of, defined_name, operator_name

_TOLD_BY_REPR = (
    *(NoneType, EllipsisType, int, float, complex, str, bytes, range, slice, enum.Enum, PurePath, re.Pattern),
    *(logging.Logger, torch.dtype, torch.layout, torch.memory_format, torch.device),
)
_LARGEST_TENSOR = 10_000
#: With these a function reaches what its code does not name.
_BY_ANY_NAME = {"getattr", "globals", "vars", "eval", "exec"}


def fingerprint(function: Any) -> tuple[str, bool]:
    """The digest, and whether it is complete. It is not if the function reaches an object that we cannot look into."""
    walk = _Walk()
    tokens = list(walk.tokens(function, frozenset()))
    return digest(repr(tokens).encode()), walk.is_complete


def _is_fixed(module: object) -> bool:
    """Whether a module changes only with torch or with Python, which every key of the cache holds."""
    return str(module).partition(".")[0] in {"torch", *sys.stdlib_module_names}


def _with_nested(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _with_nested(constant)


class _Walk:
    def __init__(self) -> None:
        self.is_complete = True
        # Holding the objects keeps their ids from being reused.
        self._seen: dict[tuple[int, frozenset[str]], tuple[int, Any]] = {}

    def tokens(self, value: Any, names: frozenset[str]) -> Iterator[object]:
        """``names`` are those that the function which reached it spells out, and so the attributes that it may read."""
        if isinstance(value, _TOLD_BY_REPR) or operator_name(value):
            yield repr(value)
        elif (key := (id(value), names if isinstance(value, ModuleType) else frozenset())) in self._seen:
            yield self._seen[key][0]
        else:
            self._seen[key] = len(self._seen), value
            parts, names = self._parts(value, names)
            yield type(value).__name__, len(parts)
            for part in parts:
                yield from self.tokens(part, names)

    def _parts(self, value: Any, names: frozenset[str]) -> tuple[list[Any], frozenset[str]]:
        match value:
            case FunctionType() if _is_fixed(value.__globals__.get("__name__")):
                return [defined_name(value), closure_of(value)], names
            case FunctionType():
                names = frozenset(name for code in _with_nested(value.__code__) for name in code.co_names)
                self.is_complete &= names.isdisjoint(_BY_ANY_NAME)
                used = {name: value.__globals__[name] for name in sorted(names) if name in value.__globals__}
                held = [value.__defaults__, value.__kwdefaults__, closure_of(value), vars(value)]
                return [value.__code__, used, *held, *_imported_by(value)], names
            case CodeType():
                counts = value.co_argcount, value.co_posonlyargcount, value.co_kwonlyargcount, value.co_flags
                spelled = value.co_names, value.co_varnames, value.co_freevars
                return [value.co_code, value.co_exceptiontable, repr(counts), repr(spelled), *value.co_consts], names
            case ModuleType() if _is_fixed(value.__name__):
                return [value.__name__], names
            case ModuleType():
                return [{name: vars(value)[name] for name in sorted(names) if name in vars(value)}], names
            case BuiltinFunctionType() | type() if _is_fixed(value.__module__):
                return [value.__module__, value.__qualname__], names
            case functools.partial():
                return [value.func, value.args, value.keywords], names
            case dict():
                return [part for pair in value.items() for part in pair], names
            case list() | tuple():
                return list(value), names
            case set() | frozenset():
                return sorted(value, key=repr), names
            case torch.Tensor() if value.numel() <= _LARGEST_TENSOR:
                with suppress(RuntimeError, NotImplementedError):
                    return [value.dtype, repr(value.tolist())], names
        self.is_complete = False
        return list(filter(None, [getattr(value, "__func__", None), getattr(value, "__wrapped__", None)])), names


def _imported_by(function: FunctionType) -> list[ModuleType]:
    """The modules that it imports as it runs. One that fails to import is left to fail where the function is run."""
    modules = []
    for code in _with_nested(function.__code__):
        steps = [each for each in dis.get_instructions(code) if each.opname != "EXTENDED_ARG"]
        for level, members, step in zip(steps, steps[1:], steps[2:], strict=False):
            if step.opname == "IMPORT_NAME" and (level.argval or not _is_fixed(step.argval)):
                with suppress(AtlasError), user_code.running(f"{defined_name(function)}: importing {step.argval}"):
                    modules.append(__import__(step.argval, function.__globals__, None, members.argval, level.argval))
    return modules
