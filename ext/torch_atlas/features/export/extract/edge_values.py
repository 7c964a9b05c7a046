"""An example again with the values on which a decomposition is likeliest to go wrong: negative, zero and large."""

from collections.abc import Callable, Iterator
from typing import Any

import torch

from torch_atlas.calls.extract.overloads.example import Example, parameters, store, tensors_in

#: It takes the examples' values past 88, where the exponential overflows in float32.
_LARGE = 100


def _negative(tensor: torch.Tensor) -> None:
    tensor.copy_(-tensor.abs())


def _with_a_zero(tensor: torch.Tensor) -> None:
    # Only one, since equal values leave the order of indexes open.
    tensor[(0,) * tensor.dim()] = 0


def _large(tensor: torch.Tensor) -> None:
    tensor.mul_(_LARGE)


def _large_and_negative(tensor: torch.Tensor) -> None:
    tensor.copy_(-tensor.abs() * _LARGE)


_CHANGES: dict[str, Callable[[torch.Tensor], None]] = {
    "negative values": _negative,
    "a zero": _with_a_zero,
    "large values": _large,
    "large negative values": _large_and_negative,
}


def edge_examples(op: Any, example: Example) -> Iterator[tuple[str, Example]]:
    """Yield each variant with words for what it changes. A change is made to the first argument, and then to all."""
    inputs = [each.name for each in parameters(op) if not each.is_out and each.name in example.arguments]
    for label, change in _CHANGES.items():
        # Elsewhere an integer may be an index or a size.
        takes_integers = change is _negative and torch.Tag.pointwise in op.tags
        original = example.fresh()
        names = [name for name in inputs if _changeable(original[name], takes_integers)]
        for chosen in dict.fromkeys([tuple(names[:1]), tuple(names)]) if names else ():
            arguments = example.fresh()
            for tensor in _changeable([arguments[name] for name in chosen], takes_integers):
                change(tensor)
            stored = {name: store(value) for name, value in arguments.items()}
            yield f"{label} in {' and '.join(chosen)}", Example(stored, example.origin)


def _changeable(value: Any, takes_integers: bool) -> list[torch.Tensor]:
    """Complex tensors stay as they are, since PyTorch's own kernels overflow on large ones."""
    return [
        each
        for each in tensors_in(value)
        if each.layout == torch.strided
        and each.numel()
        and not each.is_quantized
        and each.dtype.is_signed
        and not each.is_complex()
        and (each.is_floating_point() or takes_integers)
    ]
