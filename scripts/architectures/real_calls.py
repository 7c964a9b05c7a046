"""A call as a model made it. Its tensors are described, and have no values."""

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import torch

from torch_atlas.calls.architectures import Field

#: It stands for a size or a number that depends on data.
_UNKNOWN_SIZE = 7
_PLAIN = int | float | complex | str | torch.dtype | torch.device | torch.layout | torch.memory_format


class Described(NamedTuple):
    shape: tuple[int, ...]
    dtype: Any
    #: It is empty if the tensor is contiguous.
    strides: tuple[int, ...] = ()
    held: bool = False


class Opaque(NamedTuple):
    """Stands for a value that cannot be written, such as a function."""

    kind: str


class RealCall(NamedTuple):
    target: str
    args: tuple[Any, ...] = ()
    #: An overload's arguments are all here, by the schema's names.
    kwargs: dict[str, Any] = {}
    #: The arguments of a module's constructor, by position and by keyword.
    constructor: tuple[tuple[Any, ...], dict[str, Any]] | None = None
    results: tuple[Described, ...] = ()
    #: The places of the results that are read, if some are not.
    read: tuple[int, ...] = ()
    #: The model's outputs depend on it. Decomposing drops a call on which they do not.
    needed: bool = True
    #: It is a view through which the model writes.
    written: bool = False


class Reading(NamedTuple):
    """Holds the distinct calls of one architecture, or why there are none."""

    field: Field = "other"
    calls: tuple[RealCall, ...] = ()
    error: str = ""


def described(value: Any, is_held: Callable[[Any], bool] = lambda _: False) -> Any:
    """Copy a value, with a description in place of each tensor."""
    if isinstance(value, torch.Tensor):
        shape = tuple(map(described, value.shape))
        is_static = all(isinstance(each, int) for each in (*value.shape, *value.stride()))
        strides = tuple(value.stride()) if is_static and not value.is_contiguous() else ()
        return Described(shape, value.dtype, strides, is_held(value))
    if isinstance(value, torch.SymInt | torch.SymFloat | torch.SymBool):
        return value.node.pytype(_UNKNOWN_SIZE)
    if isinstance(value, list | tuple):
        return (list if isinstance(value, list) else tuple)(described(each, is_held) for each in value)
    if isinstance(value, dict):
        return {name: described(each, is_held) for name, each in value.items()}
    if isinstance(value, slice):
        return slice(*described((value.start, value.stop, value.step), is_held))
    if isinstance(value, torch.device):
        return torch.device("cpu")
    if type(value).__module__ == "numpy" and getattr(value, "ndim", None) == 0:
        return value.item()
    is_plain = value is None or value is Ellipsis or isinstance(value, _PLAIN)
    return value if is_plain and type(value).__module__ in ("builtins", "torch") else Opaque(type(value).__name__)


def leaves_of(value: Any) -> Iterator[Any]:
    if isinstance(value, slice):
        value = (value.start, value.stop, value.step)
    if type(value) in (list, tuple, dict):
        for each in value.values() if isinstance(value, dict) else value:
            yield from leaves_of(each)
    else:
        yield value


def mapped(value: Any, change: Callable[[Any], Any]) -> Any:
    """Copy a value, and change each of its leaves."""
    if isinstance(value, slice):
        return slice(*mapped((value.start, value.stop, value.step), change))
    if isinstance(value, dict):
        return {name: mapped(each, change) for name, each in value.items()}
    return type(value)(mapped(each, change) for each in value) if type(value) in (list, tuple) else change(value)


def tensors_of(value: Any) -> list[Described]:
    return [each for each in leaves_of(value) if isinstance(each, Described)]


def results_of(value: Any) -> tuple[Described, ...]:
    return tuple(tensors_of(described(value)))
