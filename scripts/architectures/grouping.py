"""Says which real calls are of one form. They are told apart by what a runtime's support may turn on."""

import re
from collections.abc import Hashable, Iterator
from typing import Any

from architectures.arguments import arguments_of, defaults_of, is_pointwise, is_view, word_of
from architectures.real_calls import Described, RealCall, leaves_of, tensors_of

#: No runtime's support turns on these.
_IDLE = re.compile(
    r"cudnn_enabled?|pin_memory|non_blocking|assert_msg|device|layout|requires_grad|_stacklevel|eps|momentum|out"
    r"|sparse|scale_grad_by_freq|padding_idx|dropout|implicit"
)
_ENUMERATION = re.compile(r"reduction|(\w+_)?mode")
_DIMENSION = re.compile(r"dims?|axis")
_PLAIN_VALUES = {"stride": 1, "dilation": 1, "padding": 0, "output_padding": 0, "step": 1, "kernel_size": 1}


def form_of(call: RealCall) -> Hashable:
    given = arguments_of(call)
    # The sizes of x.view(2, 3) are arguments with a number each.
    traits = {(re.sub(r"^args?\d+$", "", name), trait) for name, trait in _traits(call, given)}
    return call.target, frozenset(traits), frozenset(each.dtype for each in call.results), call.read


def _traits(call: RealCall, given: dict[str, Any]) -> Iterator[tuple[str, Hashable]]:
    word, defaults = word_of(call.target), defaults_of(call.target)
    is_ranked = not (is_pointwise(call.target) or is_view(call.target))
    shape = next((each.shape for each in tensors_of(given)), ())

    def kind(value: Any) -> Hashable:
        if isinstance(value, Described):
            return value.dtype, 0 in value.shape, is_ranked and (len(value.shape), value.held)
        if isinstance(value, list | tuple):
            return frozenset(map(kind, value)) if tensors_of(value) else "numbers"
        return "numbers" if type(value) in (int, float) else str(value)

    for name, value in given.items():
        numbers = [each for each in leaves_of(value) if type(each) is int]
        if word in ("getitem", "setitem") and name == "arg2":
            yield name, _index_kinds(value)
        elif name == "indices" and isinstance(value, list) and not numbers:
            yield name, tuple(each and each.dtype for each in value)
        elif name in _PLAIN_VALUES and numbers and word not in ("asstrided", "arange", "emptystrided"):
            is_plain = set(numbers) == {_PLAIN_VALUES[name]}
            # Without a stride, a pool's is its kernel's size.
            if not is_plain or (name == "stride" and "pool" in word):
                yield name, is_plain
        elif _DIMENSION.fullmatch(name) and numbers and shape:
            if is_ranked:
                yield name, (len(numbers) > 1, len(shape) - 1 in {each % len(shape) for each in numbers})
        elif name == "groups" and len(shape) > 1:
            # It may be grouped, depthwise, or depthwise with several outputs for each channel.
            if value != 1:
                yield name, (value == shape[1], value == shape[1] == call.results[0].shape[1])
        elif name in ("num_groups", "group"):
            yield name, value == 1
        elif name == "output_size" and "adaptive" in word and call.results:
            sizes = list(zip(shape, call.results[0].shape, strict=True))[-int(word[-2]) :]
            yield name, (all(out == 1 for _, out in sizes), all(size % out == 0 for size, out in sizes))
        elif name == "pad":
            yield name, (len(numbers), min(numbers) < 0)
        elif (
            value is None
            or _IDLE.fullmatch(name)
            or str(value) == str(defaults.get(name))
            or (word == "dropout" and name in ("p", "inplace"))
        ):
            continue
        else:
            yield name, value if _ENUMERATION.fullmatch(name) else kind(value)
    if "conv" in word and "weight" in given:
        yield "kernel_size", set(given["weight"].shape[2:]) == {1}


def _index_kinds(index: Any) -> Hashable:
    items = index if type(index) is tuple else (index,)
    if tensors := tensors_of(index):
        return frozenset(each.dtype for each in tensors), len(tensors) > 1, isinstance(items[0], Described)

    def kind(item: Any) -> str:
        if isinstance(item, slice):
            return "step" if item.step else "" if item == slice(None) else "slice"
        return "" if item is Ellipsis else type(item).__name__

    return frozenset(map(kind, items)) - {""}
