"""Calls that differ a little from the ordinary one, and words for the difference."""

from collections.abc import Callable, Iterator
from typing import Any

import torch

from torch_atlas.calls.call import Change
from torch_atlas.calls.extract.overloads.example import (
    Example,
    argument_text,
    parameters,
    restore,
    stored_in,
)
from torch_atlas.calls.extract.overloads.oddness import is_data, main_tensor
from torch_atlas.calls.extract.overloads.ordinary import NewValues, with_tensors
from torch_atlas.calls.extract.overloads.trials import Trials


def variations(trials: Trials, first: Example) -> list[Example]:
    """The ordinary call in float16, and with each of its choices made the other way."""
    tried = (trials.changed(first, changes) for changes in _small_changes(trials.op, first) if changes)
    return [each for each in tried if each]


def not_contiguous(trials: Trials, first: Example) -> list[Example]:
    """For export alone: a few eager kernels take contiguous input for granted, so results are not to be compared."""
    main = main_tensor(first)
    if not main or len(main.shape) < 2:
        return []
    found = trials.changed(
        first, with_tensors(first, lambda each: each.mT.contiguous().mT, lambda _, each: each is main)
    )
    return [found] if found else []


def _small_changes(op: Any, first: Example) -> Iterator[NewValues]:
    yield _cast(first, torch.float32, torch.float16)
    for each in parameters(op):
        value = first.arguments.get(each.name, each.default)
        if each.plain_type == "bool" and each.name != "pin_memory":
            yield {each.name: not value}
        # As with dropout or label smoothing, zero turns it off.
        elif each.plain_type == "float" and each.has_default and value == 0:
            yield {each.name: 0.1}


def nearest(trials: Trials, first: Example, other: Example, is_alike: Callable[[Example], bool]) -> Example:
    """``other`` with every argument put back to the ordinary call's that can be, while ``is_alike`` holds."""
    recast = (trials.changed(start, changes) for start, changes in _recasts(first, other))
    other = next((each for each in recast if each and is_alike(each)), other)
    ours = _values(trials.op, first)
    differing = _differing(trials.op, first, other)
    tensors = [name for name in differing if stored_in(ours[name]) and stored_in(other.arguments.get(name))]
    groups = [[name] for name in differing if name not in tensors]
    # Tensors must fit each other, and lists of sizes must fit them, so they go back together or not at all.
    sizes = [name for name in differing if isinstance(ours[name], list) and name not in tensors]
    for names in [tensors + sizes, *groups, tensors]:
        left = _differing(trials.op, first, other)
        if set(names) & set(left) and set(left) - set(names):
            closer = trials.changed(other, {name: restore(ours[name]) for name in names})
            other = closer if closer and is_alike(closer) else other
    return other


def _recasts(first: Example, other: Example) -> Iterator[tuple[Example, NewValues]]:
    """Each in the dtype of the other, since often just one of dtype and arguments matters."""
    ours, theirs = main_tensor(first), main_tensor(other)
    if ours and theirs and ours.dtype != theirs.dtype:
        yield other, _cast(other, theirs.dtype, ours.dtype)
        yield first, _cast(first, ours.dtype, theirs.dtype)


def _cast(example: Example, old: torch.dtype, new: torch.dtype) -> NewValues:
    return with_tensors(
        example, lambda each: each.to(new), lambda name, each: each.dtype == old and is_data(name, each)
    )


def differences(op: Any, first: Example, other: Example) -> list[Change]:
    """List how a call differs from the first: in the dtype of its data, and then in each other argument."""
    ours, theirs = _values(op, first), _values(op, other)
    before, after = main_tensor(first), main_tensor(other)
    recast = {before.dtype: after.dtype} if before and after and before.dtype != after.dtype else {}

    def is_recast(name: str) -> bool:
        old = [(recast.get(each.dtype, each.dtype), each.shape, each.strides) for each in stored_in(ours[name])]
        return bool(old) and old == [(each.dtype, each.shape, each.strides) for each in stored_in(theirs[name])]

    dtypes = [Change("dtype", value=str(dtype).removeprefix("torch.")) for dtype in recast.values()]
    names = (name for name in _differing(op, first, other) if not is_recast(name))
    return dtypes + [Change("value", name, argument_text(theirs[name])) for name in names]


def _values(op: Any, example: Example) -> dict[str, Any]:
    return {each.name: example.arguments.get(each.name, each.default) for each in parameters(op) if not each.is_out}


def _differing(op: Any, first: Example, other: Example) -> list[str]:
    ours, theirs = _values(op, first), _values(op, other)
    return [name for name in ours if argument_text(ours[name]) != argument_text(theirs[name])]
