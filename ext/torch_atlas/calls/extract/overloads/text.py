"""Values and errors as short text that is the same on every run."""

import re
from collections.abc import Callable
from typing import Any

import torch

_DTYPE_PREFIXES = {"bfloat": "bf", "float": "f", "uint": "u", "int": "i", "complex": "c"}


def dtype_text(dtype: torch.dtype) -> str:
    name = str(dtype).removeprefix("torch.")
    return re.sub(r"^(bfloat|float|uint|int|complex)", lambda match: _DTYPE_PREFIXES[match[0]], name)


def tensor_text(tensor: torch.Tensor) -> str:
    """``f32[2, 3]``"""
    if tensor.is_nested:
        return f"nested {dtype_text(tensor.dtype)}"
    layout = "" if tensor.layout == torch.strided else f"{str(tensor.layout).removeprefix('torch.')} "
    return f"{layout}{dtype_text(tensor.dtype)}{list(tensor.shape)}"


def value_text(value: Any, other: Callable[[Any], str | None]) -> str:
    """``other`` gets the first say on each item, and is how tensors get their text."""
    if (text := other(value)) is not None:
        return text
    if isinstance(value, list | tuple):
        return f"[{', '.join(value_text(item, other) for item in value)}]"
    if isinstance(value, torch.device):
        return repr(str(value))
    if value is None or isinstance(
        value, int | float | complex | str | torch.dtype | torch.layout | torch.memory_format
    ):
        return repr(value)
    return f"<{type(value).__name__}>"
