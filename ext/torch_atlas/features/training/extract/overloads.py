"""Observes the backward of each overload, on the examples that every other observation of it uses."""

import importlib
from collections.abc import Hashable, Iterator
from typing import Any

import torch
from torch.utils._pytree import tree_map_only

from torch_atlas.core.request import Request
from torch_atlas.features.decompositions.extract.scope import scope_of
from torch_atlas.features.operators.extract.examples.example import (
    Example,
    call,
    parameters,
    restore,
    stored_in,
    tensors_in,
)
from torch_atlas.features.operators.extract.examples.finding import FoundExamples
from torch_atlas.features.operators.extract.examples.supply import ExampleSupply
from torch_atlas.features.operators.extract.examples.trials import Trials
from torch_atlas.features.operators.extract.examples.variations import differences, nearest
from torch_atlas.features.training.extract.observing import observe_backward
from torch_atlas.features.training.records import Backward, BackwardOfCall, Backwards
from torch_atlas.worker.isolation import Guard, LostStepError, run_isolated

_MOST_OTHERS = 4


def extract(request: Request) -> Backwards:
    scope = scope_of(request)
    names = [
        name for name in scope.traced if name in scope.exported and isinstance(scope.ops[name], torch._ops.OpOverload)
    ]
    if not names:
        return Backwards()
    supply = ExampleSupply(scope.ops, names)
    _warm_up()

    def observe(name: str, guard: Guard) -> tuple[BackwardOfCall, ...]:
        finder = supply.finder(name, guard)
        found = finder.find(scope.examples.get(name, []))
        return tuple(_Calls(finder.trials, guard).telling(found)) if found.examples else _unknown(found.reason)

    results = run_isolated(observe, names, "running backward passes")
    return Backwards(
        {
            name: _unknown(f"Preparing its examples {each.outcome}: {each}.")
            if isinstance(each, LostStepError)
            else each
            for name, each in zip(names, results, strict=True)
        }
    )


def _warm_up() -> None:
    # What a first backward imports would count against a step's time in every new worker.
    importlib.import_module("torch.fx.experimental.symbolic_shapes")
    # NNPACK's operator fails until this has been asked, so its result would depend on what its worker ran before.
    torch.backends.nnpack.is_available()


def _unknown(reason: str) -> tuple[BackwardOfCall]:
    return (BackwardOfCall(Backward(message=reason)),)


class _Calls:
    def __init__(self, trials: Trials, guard: Guard) -> None:
        self._trials, self._op, self._guard = trials, trials.op, guard

    def telling(self, found: FoundExamples) -> Iterator[BackwardOfCall]:
        """The ordinary call, and those that tell something more, each brought as near to it as that allows."""
        first = found.examples[0]
        yield BackwardOfCall(ordinary := self._observed(first), first.text, first.origin)
        if ordinary.outcome in ("refused", "unknown") or any(each.is_out for each in parameters(self._op)):
            return
        known, count = _findings(ordinary), 0
        others = {each.text: each for each in (*found.examples[1:], *found.spare)}
        for other in sorted(others.values(), key=lambda each: (each.origin != "user", _ones(each), each.plainness)):
            if count < _MOST_OTHERS and _is_usual(other, first) and (new := self._findings(other) - known):
                near = self._nearest(first, other, new)
                backward = self._observed(near)
                known, count = known | _findings(backward), count + 1
                yield BackwardOfCall(backward, near.text, near.origin, self._label(first, near))

    def _label(self, first: Example, other: Example) -> str:
        """Beside an option or a further tensor, the shapes that had to change with it tell nothing."""
        words = differences(self._op, first, other)
        chosen = [each for each in words if not stored_in(first.arguments.get(each.partition("=")[0]))]
        return ", ".join(chosen or words)

    def _nearest(self, first: Example, other: Example, new: set[Hashable]) -> Example:
        if other.origin == "user":
            return other
        return nearest(self._trials, first, other, lambda each: _is_usual(each, first) and new <= self._findings(each))

    def _findings(self, example: Example) -> set[Hashable]:
        return _findings(self._observed(example))

    def _observed(self, example: Example) -> Backward:
        # Nobody passes an out= tensor that has a gradient of its own.
        outs = [each.name for each in parameters(self._op) if each.is_out and each.name in example.arguments]
        arguments = {name: value for name, value in example.fresh().items() if name not in outs}
        named = [(name, tensor) for name, value in arguments.items() for tensor in tensors_in(value)]

        def function(*tensors: Any) -> Any:
            given = iter(tensors)
            written = {name: restore(example.arguments[name]) for name in outs}
            result = call(self._op, self._op, tree_map_only(torch.Tensor, lambda _: next(given), arguments) | written)
            return result, written

        try:
            with self._guard.step(f"backward {example.text}"):
                found = observe_backward(function, [each for _, each in named], names=[name for name, _ in named])
        except LostStepError as lost:
            return Backward(message=f"Running it with gradients {lost.outcome}: {lost}.")
        if found.outcome == "raises" and example.origin == "schema":
            return Backward(message=f"On inputs that we guessed, which may be invalid, it raised {found.message}")
        return found


def _is_usual(example: Example, first: Example) -> bool:
    """Empty tensors, single numbers, odd strides and other dtypes take paths that say little about a network."""
    is_odd = any(0 in each.shape or each.strides for each in example.tensors) or _scalars(example) > _scalars(first)
    is_usual = example.dtype_rank == first.dtype_rank and not is_odd
    return example.origin == "user" or (is_usual and example.origin != "schema")


def _scalars(example: Example) -> int:
    return sum(not each.shape for each in example.tensors)


def _ones(example: Example) -> int:
    return sum(each.shape.count(1) for each in example.tensors)


def _findings(backward: Backward) -> set[Hashable]:
    if backward.outcome != "runs":
        return set() if backward.outcome in ("unknown", "no-input") else {backward.outcome}
    found: set[Hashable] = {"runs", *backward.operators}
    found |= {(each.input, each.outcome) for each in backward.without if each.outcome == "no-derivative"}
    return found if backward.second in ("runs", "zero") else {*found, ("second", backward.second)}
