"""Compares what a call gave with what eager mode gives."""

import math
from collections.abc import Sequence
from typing import Any, Literal, NamedTuple

import torch

from torch_atlas.calls.extract.overloads.example import dtype_text

#: Ten times the precision of float16, as a share of the largest value.
_HALF_ROUNDING = 0.01
_DIFFERENCES = {
    "count": "{actual} results for {expected}",
    "shape": "in shape: {actual}, where eager mode gives {expected}",
    "lost": "with {actual}, where eager mode gives {expected}",
    "infinite": "where eager mode's result is not finite",
    "rounding": "by up to {actual}",
    "values": "by up to {actual}",
}


class Mismatch(NamedTuple):
    """Says how two results differ."""

    #: With ``lost``, only eager mode's value is finite. With ``infinite``, they differ only where eager mode's is not.
    aspect: Literal["count", "type", "number", "shape", "dtype", "lost", "infinite", "rounding", "values"]
    #: The two things that differ, as text. For values, the first is the greatest distance between them.
    actual: str = ""
    expected: str = ""
    #: The place of the result, counted from 1, if there are several.
    place: int = 0

    @property
    def words(self) -> str:
        """Describe it in words that can follow "differs"."""
        return _DIFFERENCES.get(self.aspect, _DIFFERENCES["lost"]).format(**self._asdict())


def first_mismatch(actual: Sequence[Any], expected: Sequence[Any], **tolerance: Any) -> Mismatch | None:
    """Compare two lists of results. ``tolerance`` takes the options of ``torch.testing.assert_close``."""
    if len(actual) != len(expected):
        return Mismatch("count", str(len(actual)), str(len(expected)))
    are_several = len(set(map(id, expected))) > 1
    # Eager mode leaves out a gradient that nobody asked for, and what stands in its place is never read.
    found = (
        mismatch._replace(place=place * are_several)
        for place, (ours, theirs) in enumerate(zip(actual, expected, strict=True), 1)
        if theirs is not None and (mismatch := _mismatch(ours, theirs, tolerance))
    )
    return min(found, key=lambda each: each.aspect in ("rounding", "infinite"), default=None)


def _mismatch(actual: Any, expected: Any, tolerance: dict[str, Any]) -> Mismatch | None:
    if isinstance(actual, torch.Tensor) != isinstance(expected, torch.Tensor):
        return Mismatch("type", type(actual).__name__, type(expected).__name__)
    if not isinstance(expected, torch.Tensor):
        return None if actual == expected else Mismatch("number", str(actual), str(expected))
    if actual.shape != expected.shape:
        return Mismatch("shape", str(list(actual.shape)), str(list(expected.shape)))
    if actual.dtype != expected.dtype and tolerance.get("check_dtype", True):
        return Mismatch("dtype", dtype_text(actual.dtype), dtype_text(expected.dtype))
    if _are_close(actual, expected, tolerance):
        return None
    ours, theirs = (each.dequantize() if each.is_quantized else each.to_dense() for each in (actual, expected))
    finite = ours.isfinite() & theirs.isfinite()
    if (lost := theirs.isfinite() & ~finite).any():
        return Mismatch("lost", str(ours[lost][0].item()), f"{theirs[lost][0].item():.6g}")
    if _are_close(ours[finite], theirs[finite], tolerance):
        return Mismatch("infinite")
    gap = (ours[finite].to(torch.complex128) - theirs[finite].to(torch.complex128)).abs().max().item()
    # A decomposition may compute in float32 what eager mode reads back from a rounded float16 argument.
    is_rounding = expected.dtype == torch.float16 and gap <= _HALF_ROUNDING * theirs[finite].abs().max()
    return Mismatch("rounding" if is_rounding else "values", f"{gap:.2g}")


def _are_close(actual: torch.Tensor, expected: torch.Tensor, tolerance: dict[str, Any]) -> bool:
    # Most results are equal to the last bit, and this test is much faster.
    if actual.layout == expected.layout == torch.strided and actual.dtype == expected.dtype and actual.equal(expected):
        return True
    try:
        torch.testing.assert_close(actual, expected, equal_nan=True, **tolerance)
    except AssertionError:
        return False
    return True


def decibels(actual: Any, expected: torch.Tensor) -> float | None:
    """Return the signal to noise ratio of a quantized model's output, or None if it has another form than float's."""
    if not isinstance(actual, torch.Tensor) or actual.is_quantized or actual.shape != expected.shape:
        return None
    return float(20 * torch.log10(expected.double().norm() / (expected.double() - actual.double()).norm()))


def rounded(ratio: float | None) -> float | None:
    """Return a number of decibels as it is stored: to one decimal place, and None unless it is finite."""
    return round(ratio, 1) + 0.0 if ratio is not None and math.isfinite(ratio) else None
