"""The name that a user would type for a Python object. An object's own name often misleads, or holds an address."""

import enum
import functools
import inspect
import operator
import re
import sys
from collections.abc import Iterable, Mapping
from typing import Any

import torch

from torch_atlas.worker.loading import is_operator, overload_name

_DEEPEST = 4


@functools.cache
def _exported() -> dict[int, str]:
    """Name the functions whose own module and name say nothing, as ``torch._C._nn.linear``. Later namespaces win."""
    names: dict[int, str] = {}
    for prefix, namespace in (
        ("operator", operator),
        ("torch.Tensor", torch._C.TensorBase),
        ("torch.Tensor", torch.Tensor),
        ("torch.fft", torch.fft),
        ("torch.linalg", torch.linalg),
        ("torch.special", torch.special),
        ("torch", torch),
        ("torch.nn.functional", torch.nn.functional),
    ):
        found = [
            (name, value)
            for name, value in vars(namespace).items()
            if inspect.isroutine(value) and not name.startswith("_") and _belongs_to(value, prefix)
        ]
        # Of two aliases, the one that the function itself carries wins.
        for name, value in sorted(found, key=lambda pair: pair[0] == getattr(pair[1], "__name__", "")):
            names[id(value)] = f"{prefix}.{name}"
    return names


def _belongs_to(function: Any, prefix: str) -> bool:
    """Say whether a function is a namespace's own, and no helper that it merely imports, such as ``typing.cast``."""
    return prefix == "operator" or (getattr(function, "__module__", None) or "torch").startswith("torch")


def operator_name(value: object) -> str:
    """Return the canonical name of an overload or an operator packet, and an empty one for anything else."""
    if isinstance(value, torch._ops.OpOverloadPacket):
        return value._qualified_op_name.replace("::", ".")
    return overload_name(value) if is_operator(value) else ""


def importable_name(value: Any) -> str:
    """Return the shortest dotted name that leads to this very object, or an empty one if there is none."""
    if id(value) in _exported():
        return _exported()[id(value)]
    module = getattr(value, "__module__", None)
    parts = module.split(".") if isinstance(module, str) else []
    for length in range(1, len(parts) + 1):
        prefix = ".".join(parts[:length])
        for name in (getattr(value, "__qualname__", ""), getattr(value, "__name__", "")):
            if name and holds(prefix, name, value):
                return name if prefix == "builtins" else f"{prefix}.{name}"
    return ""


def holds(module: str, attribute: str, value: object) -> bool:
    found: object = sys.modules.get(module)
    for part in attribute.split("."):
        found = inspect.getattr_static(found, part, None)
    return found is value


def defined_name(function: Any) -> str:
    """Say where a Python function's ``def`` stands, whatever ``functools.wraps`` has copied over it."""
    return f"{function.__globals__.get('__name__')}.{function.__code__.co_qualname}"


def closure_of(function: Any) -> dict[str, object]:
    values = {}
    for name, cell in zip(function.__code__.co_freevars, function.__closure__ or (), strict=True):
        try:
            values[name] = cell.cell_contents
        except ValueError:
            continue
    return values


def public_name(value: Any, depth: int = 0) -> str:
    """Return a name or a short expression that is the same on every run."""
    if value is None or isinstance(value, bool | int | float | torch.dtype | torch.qscheme | torch.memory_format):
        return str(value)
    if isinstance(value, enum.Enum):
        return value.name
    if isinstance(value, str):
        return repr(value)
    if name := operator_name(value):
        return f"torch.ops.{name}"
    if name := importable_name(value):
        return name
    return "..." if depth > _DEEPEST else _expression(value, functools.partial(public_name, depth=depth + 1))


def _expression(value: Any, name_of: "functools.partial[str]") -> str:
    if isinstance(value, Mapping):
        return "{" + ", ".join(f"{name_of(key)}: {name_of(item)}" for key, item in value.items()) + "}"
    if isinstance(value, set | frozenset):
        return "{" + ", ".join(sorted(map(name_of, value))) + "}"
    if isinstance(value, list | tuple):
        return "[" + ", ".join(map(name_of, value)) + "]"
    if isinstance(partial := getattr(value, "p", None), functools.partial):
        # What an observer's with_args returns.
        return f"{name_of(partial.func)}.with_args({_arguments(partial, name_of)})"
    if isinstance(value, functools.partial):
        return f"functools.partial({', '.join(filter(None, [name_of(value.func), _arguments(value, name_of)]))})"
    if inspect.isfunction(value):
        factory, made, _ = defined_name(value).rpartition(".<locals>.")
        closure = closure_of(value).values()
        return f"{factory}({', '.join(map(name_of, closure))})" if made and closure else defined_name(value)
    if inspect.ismethod(value):
        return f"{name_of(value.__self__)}.{value.__name__}"
    if inspect.isclass(value) or inspect.isroutine(value):
        return ".".join(filter(None, [getattr(value, "__module__", ""), value.__qualname__]))
    return f"{name_of(type(value))}(...)"


def _arguments(partial: "functools.partial[Any]", name_of: "functools.partial[str]") -> str:
    keywords = (f"{key}={name_of(item)}" for key, item in partial.keywords.items())
    return ", ".join([*map(name_of, partial.args), *keywords])


def without_spaces(name: str) -> str:
    """Take the spaces out of a name, since a name in objects.inv ends at the first one."""
    return re.sub(r"\s", "_", name.replace(", ", ","))


#: Where wrappers keep their operator: ExecuTorch's edge operators, FX nodes and the like.
_WRAPPED = ("_op", "op", "overload", "target", "__wrapped__")


def members_of(found: Any) -> Any:
    # The ONNX exporter's registry keeps its mapping in an attribute. To it, aten::abs is one overload.
    return found if isinstance(found, Iterable) else getattr(found, "functions", None)


def operator_text(item: Any) -> str:
    if isinstance(item, str):
        return item
    if name := operator_name(item):
        return name
    held = [] if inspect.ismodule(item) else [getattr(item, attribute, None) for attribute in _WRAPPED]
    names = filter(None, map(operator_name, [*held, *getattr(item, "__dict__", {}).values()]))
    # The brackets keep operator.add from being read as aten.add.
    return next(names, "") or f"<{public_name(item)}>"
