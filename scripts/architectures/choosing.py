"""Puts the calls of one form in order, from the one that stands for it best."""

import re
from collections.abc import Hashable, Iterable

from architectures.arguments import arguments_of, is_pointwise, is_view, word_of
from architectures.real_calls import RealCall, tensors_of

_RESIZES = re.compile(r"\w*pad(nd|\dd)?|upsample\w+|interpolate|repeat(interleave)?|tile|adaptive\w+")
_TELLING = ("kernel_size", "stride", "padding", "dilation", "exponent")
_EACH_VARIETY = 3


def best_calls(made: Iterable[tuple[RealCall, set[int]]]) -> list[RealCall]:
    """Start with the ranks and kernel that most architectures have, and there with the most distinct sizes."""
    varieties: dict[Hashable, tuple[list[RealCall], set[int]]] = {}
    for call, users in made:
        calls, known = varieties.setdefault(_variety(call), ([], set()))
        calls.append(call)
        known.update(users)
    ordered = sorted(varieties.values(), key=lambda each: (_is_idle(each[0][0]), _is_number(each[0][0]), -len(each[1])))
    return [call for calls, _ in ordered for call in sorted(calls, key=_plainness)[:_EACH_VARIETY]]


def _variety(call: RealCall) -> Hashable:
    given = arguments_of(call)
    tensors = tensors_of(given)
    layouts = tuple((len(each.shape), each.held) for each in (*tensors, *call.results[:1]))
    kernel = given["weight"].shape[2:] if "conv" in word_of(call.target) and "weight" in given else ()
    is_transposed = tuple(each.strides[-2:-1] == (1,) for each in tensors)
    return layouts, is_transposed, kernel, repr([given.get(each) for each in _TELLING]), _is_idle(call)


def _plainness(call: RealCall) -> tuple[bool, int]:
    """Equal sizes, and sizes of one, hide mistakes."""
    tensors = [*tensors_of((call.args, call.kwargs)), *call.results]
    sizes = {size for each in tensors for size in each.shape} - {1}
    return any(each.shape[:1] == (1,) for each in tensors[:1]), -min(len(sizes), 4)


def _is_number(call: RealCall) -> bool:
    return not any(each.shape for each in tensors_of((call.args, call.kwargs, call.results)))


def _is_idle(call: RealCall) -> bool:
    """It gives back its input, so a runtime may drop it without having the operator."""
    word, given = word_of(call.target), arguments_of(call)
    tensors = tensors_of(given)
    if is_pointwise(call.target):
        neutral = {"add": 0, "sub": 0, "mul": 1, "div": 1, "truediv": 1, "pow": 1}.get(word)
        return any(type(each) in (int, float) and each == neutral for each in given.values())
    is_same = bool(tensors and call.results) and tensors[0].shape == call.results[0].shape
    return is_same and (is_view(call.target) or bool(_RESIZES.fullmatch(word)))
