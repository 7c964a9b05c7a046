"""Judges what a decomposition returns by what the eager operator returns, also on negative, zero and large values."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import torch

from torch_atlas.calls.extract.overloads.example import Example, invoke, parameters, reseed, store, tensors_in
from torch_atlas.features.export.traces import DIFFERS_BY_ROUNDING, DIFFERS_ON_GUESSES, Difference
from torch_atlas.observe.extract.comparing import first_mismatch
from torch_atlas.worker.loading import overload_name
from torch_atlas.worker.values import leaves

SELF_COMPARED = "the entry runs the same kernel as eager mode"
_RANDOM = "the result is random"
_UNINITIALISED = "the result is uninitialised memory"
NOT_FINITE = "they differ only where a result is infinite or not a number"
_UNINITIALISED_NAME = re.compile(r"\.(_?empty|new_empty|_?resize|set_?\.)")
_WIDER = {
    torch.float16: torch.float64,
    torch.bfloat16: torch.float64,
    torch.float32: torch.float64,
    torch.complex64: torch.complex128,
}

#: For each aspect of a Mismatch, that of the Difference, and its words.
_DIFFERENCES: dict[str, tuple[Any, str]] = {
    "count": ("structure", "The entry gives {actual} results, and eager mode {expected}."),
    "type": ("structure", "The entry gives {actual}, and eager mode {expected}."),
    "number": ("values", "The entry gives {actual}, and eager mode {expected}."),
    "shape": ("shape", "The entry gives shape {actual}, and eager mode {expected}."),
    "dtype": ("dtype", "The entry gives {actual}, and eager mode {expected}."),
    "lost": ("values", "The entry gives {actual} where eager mode gives {expected}."),
    "values": ("values", "The values differ by up to {actual}."),
}


@dataclass(frozen=True)
class Execution:
    #: What was returned, and then the arguments that the operator writes to.
    values: list[Any]
    random: bool

    @staticmethod
    def of(op: Any, arguments: dict[str, Any], execute: Callable[[], Any]) -> "Execution":
        reseed()
        before = torch.default_generator.get_state()
        result = execute()
        returned = list(leaves(result)) if op._schema.returns else []
        written = leaves([arguments[each.name] for each in parameters(op) if each.mutated and each.name in arguments])
        return Execution([*returned, *written], not torch.equal(before, torch.default_generator.get_state()))


def run(function: Any, op: Any, arguments: dict[str, Any]) -> Execution:
    return Execution.of(op, arguments, lambda: invoke(function, op, arguments))


def judge(op: Any, function: Any, example: Example, actual: Execution) -> Difference | str:
    """Return the difference from eager mode, or why there was no comparison, or an empty text for a match."""
    if _UNINITIALISED_NAME.search(overload_name(op)):
        return _UNINITIALISED
    expected = run(op, op, example.fresh())
    if expected.random or actual.random:
        return _RANDOM
    mismatch = first_mismatch(actual.values, expected.values)
    if mismatch is None:
        return ""
    if mismatch.aspect == "rounding" or (
        mismatch.aspect in ("values", "number") and _agree_in_float64(op, function, example)
    ):
        return DIFFERS_BY_ROUNDING
    if example.origin == "schema":
        return DIFFERS_ON_GUESSES
    if mismatch.aspect == "infinite":
        return NOT_FINITE
    aspect, words = _DIFFERENCES[mismatch.aspect]
    detail = f"Result {mismatch.place}: " * bool(mismatch.place) + words.format(**mismatch._asdict())
    return Difference(example.text, aspect, detail, example.origin)


def _agree_in_float64(op: Any, function: Any, example: Example) -> bool:
    def widened(value: Any) -> Any:
        if isinstance(value, list):
            return [widened(item) for item in value]
        if isinstance(value, torch.Tensor):
            return value.to(_WIDER.get(value.dtype, value.dtype))
        return _WIDER.get(value, value) if isinstance(value, torch.dtype) else value

    try:
        actual, expected = (
            run(each, op, {name: widened(value) for name, value in example.fresh().items()}) for each in (function, op)
        )
    except Exception:
        return False
    return first_mismatch(actual.values, expected.values) is None


def _with_a_zero(tensor: torch.Tensor) -> None:
    # Only one, since equal values leave the order of indexes open.
    tensor[(0,) * tensor.dim()] = 0


#: It takes the examples' values past 88, where the exponential overflows in float32.
_LARGE = 100
_NEGATIVE = "negative values"
#: Each changes a tensor in place.
_CHANGES: dict[str, Callable[[torch.Tensor], object]] = {
    _NEGATIVE: lambda tensor: tensor.copy_(-tensor.abs()),
    "a zero": _with_a_zero,
    "large values": lambda tensor: tensor.mul_(_LARGE),
    "large negative values": lambda tensor: tensor.copy_(-tensor.abs() * _LARGE),
}


def edge_examples(op: Any, example: Example) -> Iterator[tuple[str, Example]]:
    """Yield each variant with words for what it changes. A change is made to the first argument, and then to all."""
    inputs = [each.name for each in parameters(op) if not each.is_out and each.name in example.arguments]
    for label, change in _CHANGES.items():
        # Elsewhere an integer may be an index or a size.
        takes_integers = label == _NEGATIVE and torch.Tag.pointwise in op.tags
        original = example.fresh()
        names = [name for name in inputs if _changeable(original[name], takes_integers)]
        for chosen in dict.fromkeys([tuple(names[:1]), tuple(names)]) if names else ():
            arguments = example.fresh()
            for tensor in _changeable([arguments[name] for name in chosen], takes_integers):
                change(tensor)
            stored = {name: store(value) for name, value in arguments.items()}
            yield f"{label} in {' and '.join(chosen)}", Example(stored, example.origin)


def _changeable(value: Any, takes_integers: bool) -> list[torch.Tensor]:
    """List the tensors to change. Complex ones stay, since PyTorch's own kernels overflow on large ones."""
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
