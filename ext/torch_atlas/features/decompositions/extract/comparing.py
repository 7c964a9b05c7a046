"""Compares what a decomposition returns with what the eager operator returns."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import torch

from torch_atlas.features.decompositions.traces import DIFFERS_BY_ROUNDING, DIFFERS_ON_GUESSES, Difference
from torch_atlas.features.operators.extract.examples.example import Example, call, parameters, reseed
from torch_atlas.features.operators.extract.examples.text import dtype_text
from torch_atlas.worker.loading import overload_name
from torch_atlas.worker.values import leaves

SELF_COMPARED = "the entry runs the same kernel as eager mode"
_RANDOM = "the result is random"
_UNINITIALISED = "the result is uninitialised memory"
NOT_FINITE = "they differ only where a result is infinite or not a number"
_UNINITIALISED_NAME = re.compile(r"\.(_?empty|new_empty|_?resize|set_?\.)")
#: Ten times the precision of float16, as a share of the largest value.
_HALF_ROUNDING = 0.01
_WIDER = {
    torch.float16: torch.float64,
    torch.bfloat16: torch.float64,
    torch.float32: torch.float64,
    torch.complex64: torch.complex128,
}

#: An aspect of a Difference, or "rounding", or "finite" where eager is not, or "lost" where only the entry is not.
Mismatch = tuple[Any, str]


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
    return Execution.of(op, arguments, lambda: call(function, op, arguments))


def judge(op: Any, function: Any, example: Example, actual: Execution) -> Difference | str:
    """The difference, or why there was no comparison, or an empty text for a match."""
    if _UNINITIALISED_NAME.search(overload_name(op)):
        return _UNINITIALISED
    expected = run(op, op, example.fresh())
    if expected.random or actual.random:
        return _RANDOM
    mismatch = _first_mismatch(actual.values, expected.values)
    if mismatch is None:
        return ""
    if mismatch[0] == "rounding" or (mismatch[0] == "values" and _agree_in_float64(op, function, example)):
        return DIFFERS_BY_ROUNDING
    if example.origin == "schema":
        return DIFFERS_ON_GUESSES
    if mismatch[0] == "finite":
        return NOT_FINITE
    aspect, detail = mismatch
    return Difference(example.text, "values" if aspect == "lost" else aspect, detail, example.origin)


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
    return _first_mismatch(actual.values, expected.values) is None


def _first_mismatch(actual: list[Any], expected: list[Any]) -> Mismatch | None:
    if len(actual) != len(expected):
        return "structure", f"The entry gives {len(actual)} results, and eager mode {len(expected)}."
    mismatches = []
    for index, (ours, theirs) in enumerate(zip(actual, expected, strict=True)):
        # Eager mode leaves out a gradient that nobody asked for; what stands in its place is never read.
        if theirs is not None and (found := _mismatch(ours, theirs)):
            several = len(set(map(id, expected))) > 1
            mismatches.append((found[0], f"Result {index + 1}: {found[1]}" if several else found[1]))
    return min(mismatches, key=lambda found: found[0] in ("rounding", "finite"), default=None)


def _mismatch(actual: Any, expected: Any) -> Mismatch | None:
    if isinstance(actual, torch.Tensor) != isinstance(expected, torch.Tensor):
        return "structure", f"The entry gives {type(actual).__name__}, and eager mode {type(expected).__name__}."
    if not isinstance(expected, torch.Tensor):
        return None if actual == expected else ("values", f"The entry gives {actual}, and eager mode {expected}.")
    if actual.shape != expected.shape:
        return "shape", f"The entry gives shape {list(actual.shape)}, and eager mode {list(expected.shape)}."
    if actual.dtype != expected.dtype:
        return "dtype", f"The entry gives {dtype_text(actual.dtype)}, and eager mode {dtype_text(expected.dtype)}."
    if _close(actual, expected):
        return None
    ours, theirs = (each.dequantize() if each.is_quantized else each.to_dense() for each in (actual, expected))
    finite = ours.isfinite() & theirs.isfinite()
    if (lost := theirs.isfinite() & ~finite).any():
        return "lost", f"The entry gives {ours[lost][0].item()} where eager mode gives {theirs[lost][0].item():.6g}."
    if _close(ours[finite], theirs[finite]):
        return "finite", ""
    gap = (ours[finite].to(torch.complex128) - theirs[finite].to(torch.complex128)).abs().max().item()
    # An entry may compute in float32 what eager mode reads back from a rounded float16 argument.
    if expected.dtype == torch.float16 and gap <= _HALF_ROUNDING * theirs[finite].abs().max():
        return "rounding", ""
    return "values", f"The values differ by up to {gap:.2g}."


def _close(actual: torch.Tensor, expected: torch.Tensor) -> bool:
    # Most results are equal to the last bit, and this test is much faster.
    if actual.layout == expected.layout == torch.strided and torch.equal(actual, expected):
        return True
    try:
        torch.testing.assert_close(actual, expected, equal_nan=True)
    except AssertionError:
        return False
    return True
