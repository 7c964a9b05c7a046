"""Arguments guessed from a schema's names and types. Eager mode may accept a guess that makes no sense."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import product
from typing import Any

import torch

from torch_atlas.calls.extract.overloads.example import Parameter, parameters

_SHAPES = ((3, 3), (2, 2, 4, 4), (3,), (3, 3, 3), (2, 2, 4, 4, 4), ())
_DTYPES = (torch.float32, torch.int64, torch.complex64, torch.bool)
INDEX_TENSOR = re.compile(r"index|indices|offsets|targets?$|lengths|repeats")
MASK_TENSOR = re.compile(r"^mask$|condition")
_SHAPE_LIST = re.compile(r"^(size|shape|input_sizes?|self_sizes?|sizes|normalized_shape)$")
_SPATIAL_LIST = {"kernel_size": 1, "stride": 1, "dilation": 1, "padding": 0, "output_padding": 0, "output_size": 4}
#: Any other is 1. Two dimensions of one call differ, or the call would do nothing.
_INTEGERS = {"window_length": 8, "sections": 3} | dict.fromkeys(
    ("dim", "dim0", "axis", "axis0", "dimension", "source", "start", "offset", "level", "low"), 0
)
_STRINGS = {"reduce": "sum", "equation": "ij->ji", "approximate": "none", "rounding_mode": "floor", "padding": "same"}
_SIMPLE = {
    "float": 0.5,
    "number": 2,
    "complex": 1j,
    "Layout": torch.strided,
    "Device": torch.device("cpu"),
    "MemoryFormat": torch.contiguous_format,
}


class NoGuessError(Exception):
    """We have no value for the type that the message names."""


@dataclass(frozen=True)
class _Filling:
    """Describes one way to fill all arguments, so that the tensors of a call fit each other."""

    shape: tuple[int, ...]
    dtype: torch.dtype
    #: Flags are true, optional arguments are set, and indices have the shape of the data.
    full: bool


def guesses(op: Any, known: Mapping[str, Any]) -> Iterator[dict[str, Any]]:
    """Yield guessed arguments without out= tensors, the most usual first. ``known`` gives some values by name."""
    needed = [each for each in parameters(op) if not each.is_out and (not each.has_default or each.name in known)]
    rank = re.search(r"([123])d", op.name())
    shapes = ((2, 2, *(4,) * int(rank[1])), *_SHAPES) if rank else _SHAPES
    for dtype, shape, full in product(_DTYPES, dict.fromkeys(shapes), (False, True)):
        filling = _Filling(shape, dtype, full)
        yield {each.name: known[each.name] if each.name in known else _value(each, filling) for each in needed}


def _value(parameter: Parameter, filling: _Filling) -> Any:
    if parameter.optional and not filling.full:
        return None
    try:
        return _of_type(parameter.plain_type, parameter, filling)
    except NoGuessError:
        if parameter.optional:
            return None
        raise


def _of_type(kind: str, parameter: Parameter, filling: _Filling) -> Any:
    name = parameter.name
    match kind:
        case "Tensor":
            return _tensor(name, filling)
        case "List[Tensor]" | "List[Optional[Tensor]]":
            return [_tensor(name, filling) for _ in range(1 if "Optional" in kind else 2)]
        case "List[int]":
            return _integers(parameter, filling)
        case "List[bool]":
            return [True] * (parameter.length or 2)
        case "List[number]":
            return [2, 2]
        case "List[float]":
            return [2.0] * max(len(filling.shape) - 2, 1)
        case "int":
            return _INTEGERS.get(name, 1)
        case "float" if name.startswith(("eps", "tol", "rcond")):
            return 1e-5
        case "bool":
            return filling.full and name != "pin_memory"
        case "ScalarType":
            return filling.dtype
        case "str":
            return _STRINGS.get(name, "x")
    if kind not in _SIMPLE:
        raise NoGuessError(kind)
    return _SIMPLE[kind]


def _tensor(name: str, filling: _Filling) -> torch.Tensor:
    if INDEX_TENSOR.search(name):
        return torch.zeros(filling.shape if filling.full else filling.shape[:1], dtype=torch.int64)
    if MASK_TENSOR.search(name) or filling.dtype == torch.bool:
        return torch.rand(filling.shape) > 0.5
    if filling.dtype == torch.int64:
        return torch.randint(1, 3, filling.shape)
    # Between 0 and 1, where logarithms, inverse sines and probabilities are all defined.
    values = torch.rand(filling.shape) * 0.2 + 0.1
    if filling.shape == (3, 3):
        values = (values + values.T) / 2 + torch.eye(3) * 0.6
    return values.to(filling.dtype)


def _integers(parameter: Parameter, filling: _Filling) -> list[int]:
    if _SHAPE_LIST.match(parameter.name):
        return list(filling.shape)
    if parameter.name in _SPATIAL_LIST:
        return [_SPATIAL_LIST[parameter.name]] * (parameter.length or max(len(filling.shape) - 2, 1))
    if "dim" in parameter.name or parameter.name in ("permutation", "physical_layout"):
        return list(range(len(filling.shape))) if filling.full else [0]
    return [1] * (parameter.length or (len(filling.shape) if filling.full else 1))
