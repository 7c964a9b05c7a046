"""How far an example is from the call that people write."""

import math
import re
from collections.abc import Iterable
from typing import Any, NamedTuple

import torch

from torch_atlas.calls.extract.overloads.defaults import DIMENSION, is_usual, usual_values
from torch_atlas.calls.extract.overloads.example import (
    USUAL_DTYPES,
    Example,
    StoredTensor,
    parameters,
    stored_in,
    varied,
)
from torch_atlas.calls.extract.overloads.guessing import INDEX_TENSOR, MASK_TENSOR
from torch_atlas.worker.values import leaves

#: Arguments that name a place or a choice, so that zero is as plain as any other value.
PLACE = re.compile(r"start|offset|index|idx|level|mode|low|from|min|zero_point|normalization|pad|layout|dims_")
_ON_IMAGES = re.compile(r"convolution|scaled_dot_product|(batch|group|instance)_norm|shuffle")
#: A factory is told its device, and PyTorch warns of a Fourier transform that is given no window.
_ALWAYS_GIVEN = ("device", "window")
#: To reduce every dimension, people call max and min.
_NEEDS_DIMENSION = re.compile(r"aten::(amax|amin)\b")
_MOST_DIGITS = 6
_ORDINARY_KEPT = 3


class Oddness(NamedTuple):
    """Counts what is unusual about an example, the worst kind first."""

    dtype: int
    empty: int
    does_nothing: int
    not_default: int
    other_dtypes: int
    odd_numbers: int
    thin_input: int
    strided: int
    thin_others: int
    rank: int


def oddness(op: Any, example: Example) -> Oddness:
    main, result = main_tensor(example), example.effect.shapes[:1]
    given = [(name, leaf) for name, value in _inputs(op, example).items() for leaf in stored_in(value)]
    lists = [stored_in(value) for value in _inputs(op, example).values() if isinstance(value, list)]
    # A single number is an ordinary second argument, but no ordinary item of a list.
    thin = [each.shape for _, each in given if each.shape] + [each.shape for items in lists for each in items]
    is_ours = example.origin == "written"
    is_lone = len(example.arguments.get("tensors", ())) == 1
    return Oddness(
        dtype=_dtype_rank(main.dtype) if main else 0,
        empty=sum(0 in shape for shape in [*(each.shape for _, each in given), *result]),
        does_nothing=example.effect.changes_nothing,
        not_default=len(not_at_default(op, example)),
        other_dtypes=sum(
            each.dtype != main.dtype if is_data(name, each) else each.dtype == torch.int32
            for name, each in given
            if main and name not in _ALWAYS_GIVEN
        ),
        odd_numbers=0 if is_ours else len(odd_numbers(op, example)),
        thin_input=_thinness(main.shape) if main else 0,
        strided=sum(tensor.strides is not None for tensor in example.tensors),
        thin_others=0 if is_ours else sum(map(_thinness, [*thin, *result])) + is_lone,
        rank=max(usual_rank(op) - len(main.shape), 0) if main else 0,
    )


def ordinary_first(op: Any, example: Example) -> tuple[Any, ...]:
    """Return a sort key. Among equally ordinary calls it prefers matrices, flags that are off, and counts above one."""
    ranks = [len(tensor.shape) for tensor in data_tensors(example)]
    values = list(example.arguments.values())
    return (
        oddness(op, example),
        example.origin != "written",
        example.origin == "schema",
        sum(value is None for value in values),
        sum(rank < 2 for rank in ranks),
        ranks.count(0),
        sum(value is True for name, value in example.arguments.items() if not name.endswith("_enabled")),
        sum(
            type(value) is int and value == 1 for name, value in example.arguments.items() if not DIMENSION.search(name)
        ),
        sum(ranks),
        example.plainness,
    )


def idleness(example: Example) -> tuple[bool, bool]:
    """Return a key by which a call that does something to float32 data sorts first."""
    main = main_tensor(example)
    is_other = main is not None and (main.dtype != torch.float32 or _asks_for_integers(example.arguments.values()))
    return is_other, example.effect.changes_nothing


def _asks_for_integers(values: Iterable[Any]) -> bool:
    """Say whether one of a call's arguments is a dtype that has no gradient."""
    return any(isinstance(each, torch.dtype) and not (each.is_floating_point or each.is_complex) for each in values)


def is_exotic(op: Any, example: Example, first: Example) -> bool:
    """Say whether an example is empty, or works on one number, where the typical call does not."""
    ours, theirs = main_tensor(first), main_tensor(example)
    if ours and theirs and math.prod(theirs.shape) == 1 < math.prod(ours.shape):
        return True
    return oddness(op, example).empty > oddness(op, first).empty


def shortlist(op: Any, examples: Iterable[Example], most: int) -> list[Example]:
    """Choose the most ordinary examples, and then varied ones."""
    ranked = sorted(examples, key=lambda example: ordinary_first(op, example))
    ordinary = list({each.text: each for each in reversed(ranked)}.values())
    ordinary = sorted(ordinary, key=lambda example: ordinary_first(op, example))[:_ORDINARY_KEPT]
    return ordinary + [each for each in varied(ranked, most) if all(each.text != kept.text for kept in ordinary)]


def not_at_default(op: Any, example: Example) -> list[str]:
    usual, given = usual_values(op), example.arguments
    return [
        each.name
        for each in parameters(op)
        if each.name in given
        and each.name not in _ALWAYS_GIVEN
        and not (each.name == "dim" and _NEEDS_DIMENSION.match(op.name()))
        and (each.has_default or (each.name in usual and not is_usual(given[each.name], usual[each.name])))
    ]


def odd_numbers(op: Any, example: Example) -> list[str]:
    """List the arguments that hold a negative number, a zero, a long fraction, or a flag in place of a number."""
    usual, given = usual_values(op), example.arguments
    return [
        each.name
        for each in parameters(op)
        if each.name in given
        and "bool" not in each.type
        and not DIMENSION.search(each.name)
        and not (each.name in usual and is_usual(given[each.name], usual[each.name]))
        and any(is_odd_number(each.name, leaf) for leaf in leaves(given[each.name]))
    ]


def is_odd_number(name: str, value: Any) -> bool:
    if isinstance(value, bool | complex):
        return True
    if not isinstance(value, int | float):
        return False
    return not 0 <= value < 10**_MOST_DIGITS or len(repr(value)) > _MOST_DIGITS or not (value or PLACE.search(name))


def usual_rank(op: Any) -> int:
    """Return the rank of a batch of images or signals where the name says so, and otherwise that of a matrix."""
    if spatial := re.search(r"(?<!atleast_)([123])d", op.name()):
        return int(spatial[1]) + 2
    return 4 if _ON_IMAGES.search(op.name()) else 2


def is_data(name: str, tensor: StoredTensor) -> bool:
    """Say whether a tensor holds values to compute with, rather than indices or a mask."""
    return tensor.dtype.is_floating_point or not (INDEX_TENSOR.search(name) or MASK_TENSOR.search(name))


def data_tensors(example: Example) -> list[StoredTensor]:
    pairs = ((name, leaf) for name, value in example.arguments.items() for leaf in leaves(value))
    return [leaf for name, leaf in pairs if isinstance(leaf, StoredTensor) and is_data(name, leaf)]


def main_tensor(example: Example) -> StoredTensor | None:
    """Return the tensor that the operator works on, which in a backward operator comes after the gradient."""
    named = (example.arguments.get(name) for name in ("self", "input"))
    return next((each for each in (*named, *data_tensors(example)) if isinstance(each, StoredTensor)), None)


def _inputs(op: Any, example: Example) -> dict[str, Any]:
    return {each.name: example.arguments.get(each.name) for each in parameters(op) if not each.is_out}


def _dtype_rank(dtype: torch.dtype) -> int:
    return USUAL_DTYPES.index(dtype) if dtype in USUAL_DTYPES else len(USUAL_DTYPES)


def _thinness(shape: tuple[int, ...]) -> int:
    return shape.count(1) if shape else 3
