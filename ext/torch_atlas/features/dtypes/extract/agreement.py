"""Says whether a device's results agree with the CPU's. Where two results may both be right, neither is wrong."""

import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import NamedTuple

import torch

from torch_atlas.calls.extract.overloads.example import tensors_in
from torch_atlas.features.dtypes.device_records import DeviceCall
from torch_atlas.features.dtypes.extract.casting import Arguments, CastableCall, Casting, is_integral, name_of, real_of
from torch_atlas.observe.extract.comparing import first_mismatch
from torch_atlas.observe.observation import TOLERANCES, Observation

#: Signs, phases and pivots are the library's choice, and new memory may hold anything.
_NOT_UNIQUE = re.compile(r"aten\._?(linalg_)?(eig|svd|qr|geqrf|lu|ldl|lstsq)|aten\.(new_)?(empty|resize|set_)")
#: These choose among equal values, or write to one place several times, in no set order.
_IN_ANY_ORDER = re.compile(
    r"sort|topk|\.mode|median|kthvalue|arg(max|min)|\.(max|min)\.dim|cumm(ax|in)|max_(un)?pool|embedding_bag"
    r"|\.scatter_?\.|index_put|index_copy|\.put"
)
_BY_BYTES = {1: (0.25, 0.25), 8: (1e-6, 1e-7)}


def _tolerance(dtypes: Sequence[torch.dtype]) -> dict[str, float]:
    """Go by the coarsest of these dtypes. Integers have to be equal."""
    floats = [real_of(each) for each in dtypes if not is_integral(each)]
    pairs = [_BY_BYTES.get(each.itemsize) or TOLERANCES[name_of(each)] for each in floats]
    return dict(zip(("rtol", "atol"), max(pairs, default=(0, 0)), strict=True))


def _widened(tensor: torch.Tensor) -> torch.Tensor:
    """Return a tensor's values in a dtype that the CPU can compare."""
    tensor = tensor.dequantize() if tensor.is_quantized else tensor.to_dense()
    wide = torch.complex128 if tensor.is_complex() else torch.float64 if tensor.is_floating_point() else torch.int64
    return tensor.detach().to(wide).resolve_conj().resolve_neg()


def _difference(actual: Sequence[torch.Tensor], expected: Sequence[torch.Tensor], dtype: torch.dtype) -> str:
    if len(actual) != len(expected):
        return f"in the number of results: {len(actual)}, where the CPU gives {len(expected)}"
    for theirs, ours in zip(actual, expected, strict=True):
        tolerance = _tolerance([] if is_integral(ours.dtype) else [dtype, theirs.dtype, ours.dtype])
        found = first_mismatch([_widened(theirs)], [_widened(ours)], **tolerance)
        # An overflow or a value outside the domain may end either way.
        if found and found.aspect != "infinite":
            return found.words.replace("eager mode", "the CPU")
    return ""


def _has_ties(arguments: Arguments) -> bool:
    tensors = (_widened(each) for each in tensors_in(list(arguments.values())) if not each.is_complex())
    return any(each.unique().numel() < each.numel() for each in tensors)


class Reference(NamedTuple):
    """This is how the CPU gives the tensors that a device is held against: the results, or the gradients."""

    wanted: DeviceCall
    call: CastableCall
    dtype: torch.dtype
    form: Casting
    run: Callable[[Arguments, torch.dtype], list[torch.Tensor]]

    def arguments(self) -> Arguments:
        return self.call.in_dtype(self.dtype, self.form)

    def results(self) -> list[torch.Tensor]:
        return self.run(self.arguments(), self.dtype)


def judged(actual: Sequence[torch.Tensor], cpu: Reference) -> Observation:
    """Compare the tensors from a device with the CPU's. Raise if the CPU gives none that can be compared."""
    if cpu.wanted.is_random or not ((expected := cpu.results()) or actual):
        return Observation("runs")
    if not (difference := _difference(actual, expected, cpu.dtype)):
        return Observation("matches")
    overloads = " ".join(cpu.wanted.overloads)
    has_a_choice = _NOT_UNIQUE.search(overloads) or (_IN_ANY_ORDER.search(overloads) and _has_ties(cpu.arguments()))
    if has_a_choice or _difference(cpu.results(), expected, cpu.dtype):
        return Observation("runs", "It differs from the CPU, but more than one result is right.")
    if not is_integral(cpu.dtype) and real_of(cpu.dtype).itemsize < 4:
        with suppress(Exception):
            exact = cpu.run(cpu.call.cast_back(cpu.dtype, cpu.form), cpu.call.dtype)
            if not _difference(actual, exact, cpu.dtype) or _difference(expected, exact, cpu.dtype):
                return Observation("runs", "It differs from the CPU, whose own rounding may be the cause.")
    return Observation("differs", difference)
