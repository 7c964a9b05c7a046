"""Python text for the values of a sample."""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import torch

_SHORT = 12
_LONGEST = 150
#: The ways to write a floating tensor, from the most usual on. The last gives its own values.
STYLES = range(5)
_NORMAL, _UNIT, _ABOVE_ONE, _NEAR_IDENTITY, _LITERAL = STYLES


class Source(NamedTuple):
    """A value that is given as Python text."""

    text: str


def value_source(value: Any, tensor: Callable[[torch.Tensor], str]) -> str:
    """Raises ValueError for what has no text, such as a function."""
    if isinstance(value, Source):
        return value.text
    if isinstance(value, torch.Tensor):
        return tensor(value)
    if isinstance(value, list | tuple):
        items = ", ".join(value_source(item, tensor) for item in value)
        return f"[{items}]" if isinstance(value, list) else f"({items}{',' if len(value) == 1 else ''})"
    if isinstance(value, float):
        return repr(round(value, 2) or value) if math.isfinite(value) else f"float('{value}')"
    if isinstance(value, torch.device):
        return repr(str(value))
    if value is None or isinstance(value, int | complex | str | slice | torch.dtype | torch.memory_format):
        return repr(value)
    if value is Ellipsis:
        return "..."
    raise ValueError(type(value).__name__)


def tensor_source(tensor: torch.Tensor, style: int) -> str:
    if tensor.layout != torch.strided or tensor.is_quantized or tensor.is_nested:
        raise ValueError("not a dense tensor")
    if is_transposed(tensor):
        return (
            f"({tensor_source(tensor.mT, style)}).mT"
            if style in (_ABOVE_ONE, _NEAR_IDENTITY)
            else f"{tensor_source(tensor.mT, style)}.mT"
        )
    shape = tuple(tensor.shape)
    dtype = "" if tensor.dtype in (torch.float32, torch.int64, torch.bool) else f", dtype={tensor.dtype}"
    if tensor.is_floating_point() or tensor.is_complex():
        if style != _LITERAL:
            return _random_source(shape, dtype, style)
    elif tensor.numel() > _SHORT and style != _LITERAL:
        if tensor.dtype == torch.bool:
            return f"torch.rand({_sizes(shape)}) > 0.5"
        return f"torch.randint({int(tensor.min())}, {int(tensor.max()) + 1}, {shape}{dtype})"
    if not 0 < tensor.numel() <= _LONGEST:
        raise ValueError("too many values to write, or none")
    return f"torch.tensor({value_source(tensor.tolist(), str)}{dtype})"


def is_transposed(tensor: torch.Tensor) -> bool:
    return tensor.dim() > 1 and not tensor.is_contiguous() and tensor.mT.is_contiguous()


def _sizes(shape: tuple[int, ...]) -> str:
    return ", ".join(map(str, shape)) or "()"


def _random_source(shape: tuple[int, ...], dtype: str, style: int) -> str:
    if style == _NEAR_IDENTITY and len(shape) > 1 and shape[-1] == shape[-2]:
        batch = f".repeat({_sizes((*shape[:-2], 1, 1))})" if len(shape) > 2 else ""
        return f"torch.eye({shape[-1]}{dtype}){batch} + 0.1"
    function = "rand" if style in (_UNIT, _ABOVE_ONE) else "randn"
    return f"torch.{function}({_sizes(shape)}{dtype}){' + 1' if style == _ABOVE_ONE else ''}"
