"""Changes an example step by step: towards the call that people write, and from there to its variants."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any

import torch

from torch_atlas.calls.call import Change
from torch_atlas.calls.extract.overloads.defaults import DIMENSION, shaped_like, usual_values
from torch_atlas.calls.extract.overloads.example import (
    Example,
    Parameter,
    StoredTensor,
    argument_text,
    parameters,
    restore,
    stored_in,
)
from torch_atlas.calls.extract.overloads.oddness import (
    PLACE,
    is_data,
    is_odd_number,
    main_tensor,
    not_at_default,
    odd_numbers,
    oddness,
    ordinary_first,
    usual_rank,
)
from torch_atlas.calls.extract.overloads.trials import Trials

#: New values for some arguments.
NewValues = dict[str, Any]

_STARTS = 6


class ExampleRanking:
    """Ranks the examples of one overload, and improves them while its eager operator accepts the change."""

    def __init__(self, trials: Trials) -> None:
        self._trials, self._op = trials, trials.op

    def starts(self, accepted: Iterable[Example]) -> list[Example]:
        def promise(example: Example) -> tuple[Any, ...]:
            # Arguments are easier to put right than shapes.
            found = oddness(self._op, example)
            return found.dtype, found.empty, found.thin_input, found.thin_others, found.rank

        ranked = sorted(accepted, key=lambda example: ordinary_first(self._op, example))
        if not ranked or not any(oddness(self._op, ranked[0])):
            return ranked[:1]
        best = ranked[: _STARTS // 2] + sorted(ranked, key=promise)[: _STARTS // 2]
        return list({each.text: each for each in best}.values())

    def improved(self, start: Example) -> Example:
        before = oddness(self._op, start)
        tried = (self._trials.changed(start, changes) for changes in _steps(self._op, start) if changes)
        better = (
            next((each for each in tried if each and oddness(self._op, each) < before), None) if any(before) else None
        )
        return self.improved(better) if better else start

    def oddness(self, improved: Example, start: Example) -> tuple[Any, ...]:
        return oddness(self._op, improved), _is_doubtful(self._op, improved, start), ordinary_first(self._op, improved)


def _is_doubtful(op: Any, improved: Example, start: Example) -> bool:
    """Say whether improving may have made nonsense: it reshaped a tensor, or gave a gradient's call other options."""
    if _is_backward(op):
        return improved is not start
    return not {each.text for each in improved.tensors} <= {each.text for each in start.tensors}


def _is_backward(op: Any) -> bool:
    return "backward" in op.name()


def _steps(op: Any, example: Example) -> Iterator[NewValues]:
    found = oddness(op, example)
    resets = _resets(op, example)
    yield resets
    if len(resets) > 1:
        yield from ({name: value} for name, value in resets.items())
        yield from ({name: value for name, value in resets.items() if name != kept} for kept in resets)
    # What we wrote fits together in ways that eager mode does not check.
    if example.origin == "written":
        return
    yield from _tensor_steps(op, example)
    odd = odd_numbers(op, example)
    if found.empty or found.does_nothing or found.thin_others:
        free = [name for name in example.arguments if name not in usual_values(op) or found.does_nothing]
        odd += [name for name in free if not PLACE.search(name)]
    options = {
        each.name: _plain_values(each, example.arguments[each.name]) for each in parameters(op) if each.name in odd
    }
    yield from ({name: value} for name, values in options.items() for value in values)
    yield {name: values[0] for name, values in options.items() if values and not DIMENSION.search(name)}
    if found.does_nothing:
        yield from _ways_to_act(op, example)


def _resets(op: Any, example: Example) -> NewValues:
    names, usual = not_at_default(op, example), usual_values(op)
    return {
        each.name: each.default
        if each.has_default
        else shaped_like(example.arguments[each.name], usual[each.name], each)
        for each in parameters(op)
        if each.name in names
    }


def _tensor_steps(op: Any, example: Example) -> Iterator[NewValues]:
    found, main = oddness(op, example), main_tensor(example)
    if main is None:
        return
    if found.dtype:
        yield with_tensors(example, _as_float32, is_data)
    if found.other_dtypes:
        yield with_tensors(example, _as_float32, lambda _, each: each.dtype.is_floating_point or not each.shape)
        yield with_tensors(example, torch.Tensor.long, lambda name, each: not is_data(name, each))
    if len(items := example.arguments.get("tensors", ())) == 1:
        yield {"tensors": [items[0].tensor(), items[0].tensor()]}
    if found.strided:
        yield with_tensors(example, torch.Tensor.contiguous, lambda _, each: each.strides is not None)
    # What a forward pass saved must keep its shape, which eager mode does not check.
    if _is_backward(op):
        return
    if found.thin_input:
        yield with_tensors(example, _widened, lambda _, each: 1 in each.shape)
        yield with_tensors(example, _widened, lambda _, each: each is main)
    if found.empty:
        yield with_tensors(example, torch.ones_like, lambda _, each: each is main)
    if not main.shape:
        yield with_tensors(example, _batched, lambda _, each: each is main)
    if not main.shape or (found.rank and usual_rank(op) > 2):
        yield with_tensors(example, _batched, lambda _, each: len(each.shape) == len(main.shape))


def with_tensors(
    example: Example, change: Callable[[torch.Tensor], torch.Tensor], wanted: Callable[[str, StoredTensor], bool]
) -> NewValues:
    """Return the arguments that hold a wanted dense tensor, with ``change`` applied to that tensor."""
    touched = set()

    def changed(name: str, value: Any) -> Any:
        if isinstance(value, list):
            return [changed(name, item) for item in value]
        if not isinstance(value, StoredTensor):
            return value
        if isinstance(value.data, torch.Tensor) or not wanted(name, value):
            return value.tensor()
        touched.add(name)
        return change(value.tensor())

    values = {name: changed(name, value) for name, value in example.arguments.items()}
    return {name: value for name, value in values.items() if name in touched}


def _as_float32(tensor: torch.Tensor) -> torch.Tensor:
    return tensor.real.float()


def _widened(tensor: torch.Tensor) -> torch.Tensor:
    return tensor.repeat([2 if size == 1 else 1 for size in tensor.shape]) if tensor.dim() else tensor


def _batched(tensor: torch.Tensor) -> torch.Tensor:
    return torch.stack([tensor, tensor])


def _plain_values(parameter: Parameter, value: Any) -> list[Any]:
    kind, name = parameter.plain_type, parameter.name
    if kind == "List[int]" and value:
        if DIMENSION.search(name):
            return [value[-1:]] if len(value) > 1 else []
        plain = [(abs(each) or 2) if is_odd_number(name, each) else each for each in value]
        lists = [plain, [max(each, 2) for each in plain]] if name == "size" else [plain]
        return [each for each in lists if each != value]
    values: dict[str, list[Any]] = {
        "int": [1] if DIMENSION.search(name) else [2, 5],
        "float": [0.5, 2.0],
        "number": [2, 0.5, 5],
    }
    return [] if value is None else [each for each in values.get(kind, []) if each != value]


def _ways_to_act(op: Any, example: Example) -> Iterator[NewValues]:
    """Yield changes that may give an effect to a call that has none at its defaults."""
    for each in parameters(op):
        value = example.arguments.get(each.name, each.default)
        if each.plain_type == "bool":
            yield {each.name: not value}
        elif value is None and each.plain_type in ("int", "number"):
            yield {each.name: 1}


def variations(trials: Trials, first: Example) -> list[Example]:
    """Return the typical call in float16, and with each of its choices made the other way."""
    tried = (trials.changed(first, changes) for changes in _small_changes(trials.op, first) if changes)
    return [each for each in tried if each]


def not_contiguous(trials: Trials, first: Example) -> list[Example]:
    """Return the typical call on a transposed tensor. It is only exported, as some eager kernels misread such input."""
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
    """Return ``other`` with as many arguments as can be put back to the typical call's while ``is_alike`` holds."""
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
    """Yield each call's change to the dtype of the other, since often just one of dtype and arguments matters."""
    ours, theirs = main_tensor(first), main_tensor(other)
    if ours and theirs and ours.dtype != theirs.dtype:
        yield other, _cast(other, theirs.dtype, ours.dtype)
        yield first, _cast(first, ours.dtype, theirs.dtype)


def _cast(example: Example, old: torch.dtype, new: torch.dtype) -> NewValues:
    tensors = with_tensors(
        example, lambda each: each.to(new), lambda name, each: each.dtype == old and is_data(name, each)
    )
    # A backward operator is told the dtype that its forward pass was given.
    return tensors | ({"input_dtype": new} if example.arguments.get("input_dtype") == old else {})


def differences(op: Any, first: Example, other: Example) -> list[Change]:
    """List how a call differs from the first: in the dtype of its data, and then in each other argument."""
    ours, theirs = _values(op, first), _values(op, other)
    before, after = main_tensor(first), main_tensor(other)
    recast = {before.dtype: after.dtype} if before and after and before.dtype != after.dtype else {}

    def is_recast(name: str) -> bool:
        old = [(recast.get(each.dtype, each.dtype), each.shape, each.strides) for each in stored_in(ours[name])]
        return bool(old) and old == [(each.dtype, each.shape, each.strides) for each in stored_in(theirs[name])]

    dtypes = [Change("dtype", value=str(dtype).removeprefix("torch.")) for dtype in recast.values()]
    names = [name for name in _differing(op, first, other) if not is_recast(name)]
    if "model" in (first.origin, other.origin):
        # A real call has sizes of its own, which tell nothing beside another difference.
        telling = [name for name in names if not _differs_in_sizes_alone(ours[name], theirs[name], recast)]
        names = telling if telling or dtypes else names
    return dtypes + [Change("value", name, argument_text(theirs[name])) for name in names]


def _differs_in_sizes_alone(ours: Any, theirs: Any, recast: Mapping[torch.dtype, torch.dtype]) -> bool:
    old = [(recast.get(each.dtype, each.dtype), len(each.shape), each.strides is None) for each in stored_in(ours)]
    return bool(old) and old == [(each.dtype, len(each.shape), each.strides is None) for each in stored_in(theirs)]


def _values(op: Any, example: Example) -> dict[str, Any]:
    return {each.name: example.arguments.get(each.name, each.default) for each in parameters(op) if not each.is_out}


def _differing(op: Any, first: Example, other: Example) -> list[str]:
    ours, theirs = _values(op, first), _values(op, other)
    return [name for name in ours if argument_text(ours[name]) != argument_text(theirs[name])]
