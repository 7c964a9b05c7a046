"""Proposes small sizes for a call. Whether the operator accepts them is found by running it.

Equal sizes stay equal, and larger ones stay larger. A size that is a product or a sum of others may stay so.
"""

import functools
import itertools
import math
import re
from collections.abc import Callable, Iterator
from typing import Any

from architectures.arguments import arguments_of, changed, is_pointwise, word_of
from architectures.real_calls import Described, RealCall, leaves_of, mapped, tensors_of

#: Whole numbers that are not sizes.
_KEPT = re.compile(
    r"dims?\d?|axis\d?|(start|end)_dim|dimension|source|destination|kernel_size|dilation|(output_)?padding|chunks"
    r"|\w*scale_factor|(\w+_)?mode|reduction|(fill_)?value|step|ord|p|_stacklevel|num_layers"
)
_ONLY_DIMENSIONS = ("permute", "transpose", "movedim", "moveaxis", "swapaxes", "flip")
_MAKERS = ("zeros", "ones", "full", "empty", "newzeros", "newones", "newfull", "newempty", "asserttensormetadata")
#: Sizes up to the first are kept, and numbers from the second on stand for "to the end".
_SMALL, _ENDLESS = 3, 2**31 - 1
_MOST_TENSORS, _MOST_MAPS = 4, 1500


def smaller_calls(call: RealCall, gap: int, *, by_results: bool = False) -> list[RealCall]:
    """List candidates, the smallest first. ``gap`` is the least by which two different sizes then differ."""
    call = _with_short_lists(call)
    found: set[int] = set()

    def note(size: int) -> int:
        found.add(size)
        return size

    _resized(call, note)
    found.update(size for each in call.results * by_results for size in each.shape)
    sizes = sorted(each for each in found if _SMALL < each < _ENDLESS)
    kept = {each: each for each in found if 1 < each <= _SMALL}
    maps = sorted(itertools.islice(_maps(sizes, kept, gap), _MOST_MAPS), key=lambda each: math.prod(each.values()))
    return [_resized(call, functools.partial(_looked_up, each)) for each in maps[:120]]


def _looked_up(sizes: dict[int, int], size: int) -> int:
    return sizes.get(size, size)


def _maps(sizes: list[int], known: dict[int, int], gap: int) -> Iterator[dict[int, int]]:
    if not sizes:
        yield known
        return
    size, largest = sizes[0], max(known.values(), default=0)
    # With a gap of two the sizes are even, as an operator that halves one needs.
    fresh = min(size, max(2 * gap, largest + gap - largest % gap))
    related = {
        combine(known[each] for each in parts)
        for count in (2, 3, 4)
        for parts in itertools.combinations_with_replacement(known, count)
        for combine in (math.prod, sum)
        if combine(parts) == size
    }
    related |= {known[each] + 1 for each in known if each + 1 == size}
    multiples = {known[each] * min(times, size // each) for each in known if size % each == 0 for times in (2, 3, 4)}
    options = dict.fromkeys([*sorted(related), fresh, *sorted(multiples), 2 * fresh, *[size] * (size <= 16)])
    for option in (each for each in options if largest < each <= size):
        yield from _maps(sizes[1:], known | {size: option}, gap)


def _with_short_lists(call: RealCall) -> RealCall:
    def short(name: str, value: Any) -> Any:
        return value[:_MOST_TENSORS] if name in ("tensors", "arg1") and type(value) in (list, tuple) else value

    return changed(call, short) if word_of(call.target) in ("cat", "concat", "stack") else call


def _resized(call: RealCall, new: Callable[[int], int]) -> RealCall:
    word, given = word_of(call.target), arguments_of(call)
    spatial = _window_sizes(call, given)
    has_sizes = word not in _ONLY_DIMENSIONS and (word in _MAKERS or not is_pointwise(call.target))

    def argument(name: str, value: Any) -> Any:
        is_size = has_sizes and not _KEPT.fullmatch(name) and not (spatial and name == "stride")

        def leaf(each: Any) -> Any:
            if isinstance(each, Described):
                last = each.shape[-len(spatial) :] if name == "weight" else spatial
                tail = last if spatial and len(each.shape) > len(spatial) else ()
                shape = (*map(new, each.shape[: len(each.shape) - len(tail)]), *tail)
                return each._replace(shape=shape, strides=_strides(each, shape, word))
            return (-new(-each) if each < 0 else new(each)) if type(each) is int and is_size else each

        return mapped(value, leaf)

    return changed(call, argument)


def _strides(tensor: Described, shape: tuple[int, ...], word: str) -> tuple[int, ...]:
    """Keep a transposed last pair of dimensions. It also stands in for any layout that ``contiguous`` is there for."""

    def transposed(sizes: tuple[int, ...]) -> tuple[int, ...]:
        return (*(math.prod(sizes[place + 1 :]) for place in range(len(sizes) - 2)), 1, sizes[-2])

    if not tensor.strides or len(shape) < 2:
        return ()
    return transposed(shape) if word == "contiguous" or tensor.strides == transposed(tensor.shape) else ()


def _window_sizes(call: RealCall, given: dict[str, Any]) -> tuple[int, ...]:
    """Return small sizes for the dimensions over which a kernel slides, or nothing if there is none."""
    word, tensors = word_of(call.target), tensors_of(given)
    if "conv" in word and "weight" in given:
        kernel, count = given["weight"].shape[2:], len(given["weight"].shape) - 2
    elif "kernel_size" in given and word not in ("fold", "col2im"):
        kernel, count = given["kernel_size"], int(found[1]) if (found := re.search(r"(\d)d", word)) else 2
    else:
        return ()

    def each_way(value: Any, default: list[int]) -> list[int]:
        return (([each for each in leaves_of(value) if type(each) is int] or default) * count)[:count]

    if not (widths := each_way(kernel, [])):
        return ()
    strides = each_way(given.get("stride"), widths if "pool" in word else [1])
    dilations, paddings = each_way(given.get("dilation"), [1]), each_way(given.get("padding"), [0])
    sizes = []
    for size, width, stride, dilation, padding in zip(
        tensors[0].shape[-count:], widths, strides, dilations, paddings, strict=True
    ):
        if "transpose" in word or given.get("transposed"):
            sizes.append(min(size, 5))
            continue
        # There is room for two steps, and what the last step leaves over stays the same.
        least = max(dilation * (width - 1) + 1 + stride - 2 * padding, width, padding + 1, 5 if count < 3 else 3)
        sizes.append(min(size, least + (size - least) % stride))
    return tuple(sizes)
