"""Rewrites the arguments of a call as someone whose data has another dtype would write them."""

import copy
import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache, partial
from itertools import combinations
from typing import Any

import torch
from torch.utils._pytree import tree_map

from torch_atlas.calls.call import Change
from torch_atlas.features.dtypes.records import DTYPES

Arguments = dict[str, Any]

#: Every integer dtype holds this number.
_LARGEST = 100
_MOST_COMPANIONS = 8
_BOUNDS = {"low": 0, "from": 0, "high": 2, "to": 2}
_COMPLEX_OF = {torch.float16: torch.complex32, torch.float32: torch.complex64, torch.float64: torch.complex128}
_REAL_OF = {value: key for key, value in _COMPLEX_OF.items()}


class NoCallError(Exception):
    """The message says why no example can show a dtype."""


@cache
def torch_dtypes() -> dict[str, torch.dtype]:
    """Return, by name, those of our dtypes that this torch has."""
    return {name: getattr(torch, name) for name in DTYPES if hasattr(torch, name)}


def name_of(dtype: torch.dtype) -> str:
    return str(dtype).removeprefix("torch.")


@cache
def cpp_name(dtype: torch.dtype) -> str:
    return torch.empty(0, dtype=dtype).type().removeprefix("torch.").removesuffix("Tensor")


def is_integral(dtype: torch.dtype) -> bool:
    return not (dtype.is_floating_point or dtype.is_complex)


def real_of(dtype: torch.dtype) -> torch.dtype:
    return _REAL_OF.get(dtype, dtype)


def follows(tensor_dtype: torch.dtype, main: torch.dtype) -> bool:
    """Say whether a tensor changes its dtype along with the main one."""
    return real_of(tensor_dtype) == real_of(main)


def _cast_tensor(tensor: torch.Tensor, dtype: torch.dtype) -> torch.Tensor:
    if tensor.is_complex() and not dtype.is_complex:
        tensor = tensor.real
    if is_integral(dtype) and dtype not in (torch.bool, tensor.dtype) and tensor.layout == torch.strided:
        # A plain cast would turn fractions into zero divisors, and negative numbers into bad exponents.
        tensor = tensor.double().nan_to_num_(1).abs_().ceil_().clamp_(max=_LARGEST)
    return tensor.to(dtype, copy=True)


def _whole(value: float) -> int:
    """Round a number up, since a fraction would promote an integer tensor to float32 and so hide its dtype."""
    return math.ceil(min(abs(value), _LARGEST)) if value == value else 1


@dataclass(frozen=True)
class Casting:
    """This names the arguments that do not simply follow the dtype."""

    #: Tensors that stay in a real dtype, as the statistics of a normalization do.
    companions: tuple[str, ...] = ()
    companion_dtype: torch.dtype = torch.float32
    #: Numbers are True, and random bounds 0 and 2.
    narrow: bool = False


PLAIN = Casting()


@dataclass(frozen=True)
class CastableCall:
    #: Takes the arguments and their dtype. Returns the tensors that the call made or wrote to.
    run: Callable[[Arguments, torch.dtype], list[torch.Tensor]]
    #: They are never handed out, since a call may write to them.
    arguments: Arguments
    #: The dtype in which the call is known to run.
    dtype: torch.dtype
    #: The arguments that take each dtype: tensors, the main one first, a module with weights, and ``dtype=``.
    cast_arguments: tuple[str, ...]
    #: The numbers that meet the tensors in type promotion.
    scalars: tuple[str, ...] = ()
    #: The arguments that only receive results, and whether ``run`` itself gives them the right dtypes.
    outs: tuple[str, ...] = ()
    fits_outs: bool = False
    #: How it differs from the ordinary call.
    changes: Callable[[], Sequence[Change]] = tuple

    def in_dtype(self, dtype: torch.dtype, form: Casting = PLAIN) -> Arguments:
        def rewritten(name: str, item: Any) -> Any:
            if name in self.cast_arguments:
                return self._cast(item, form.companion_dtype if name in form.companions else dtype)
            if name in self.scalars and is_integral(dtype) and dtype != self.dtype:
                if type(item) in (int, float):
                    return bool(item) if form.narrow and dtype == torch.bool else _whole(item)
            elif form.narrow and name in _BOUNDS:
                return _BOUNDS[name]
            return item.clone() if isinstance(item, torch.Tensor) else item

        return {name: tree_map(partial(rewritten, name), value) for name, value in self.arguments.items()}

    def cast_back(self, dtype: torch.dtype, form: Casting) -> Arguments:
        """Return the values that ``dtype`` gets, but in the dtype that is known to run."""

        def back(value: Any) -> Any:
            if isinstance(value, torch.Tensor) and value.dtype == dtype:
                return (value if self.dtype.is_complex or not dtype.is_complex else value.real).to(self.dtype)
            if isinstance(value, torch.nn.Module):
                return value.to(self.dtype)
            return self.dtype if value is dtype else value

        arguments = self.in_dtype(dtype, replace(form, companion_dtype=self.dtype))
        return arguments | {name: tree_map(back, arguments[name]) for name in self.cast_arguments}

    def other_forms(self, dtype: torch.dtype) -> Iterator[Casting]:
        """Yield other ways to cast the arguments, which are tried where the plain one raises."""
        if is_integral(dtype) and (_BOUNDS.keys() & self.arguments.keys() or (self.scalars and dtype == torch.bool)):
            yield Casting(narrow=True)
        others = [name for name in self.cast_arguments[1:] if not isinstance(self.arguments[name], torch.dtype)]
        others = [name for name in others if not (self.fits_outs and name in self.outs)]
        real = real_of(dtype) if dtype.is_complex else torch.float32
        kept = self.dtype if is_integral(self.dtype) else real
        if kept != dtype:
            few = (each for count in (1, 2) for each in combinations(others[-_MOST_COMPANIONS:], count))
            every = [tuple(others[start:]) for start in reversed(range(len(others) - 2))]
            yield from (Casting(each, kept) for each in (*few, *every))

    def _cast(self, item: Any, dtype: torch.dtype) -> Any:
        if isinstance(item, torch.dtype):
            return dtype
        if isinstance(item, torch.nn.Module):
            return copy.deepcopy(item).to(dtype)
        if not isinstance(item, torch.Tensor):
            return item
        if item.dtype == self.dtype:
            return _cast_tensor(item, dtype)
        # A real tensor beside complex data keeps to its precision, and so does a complex one beside real data.
        if item.dtype == _REAL_OF.get(self.dtype):
            return _cast_tensor(item, real_of(dtype))
        if item.dtype == _COMPLEX_OF.get(self.dtype):
            return _cast_tensor(item, dtype if dtype.is_complex else _COMPLEX_OF.get(dtype, item.dtype))
        return item.clone()
