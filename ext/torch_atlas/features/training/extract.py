"""Observes the backward of each overload, on the examples that every other observation of it uses."""

import importlib
from collections.abc import Hashable, Iterator
from typing import Any

import torch
from torch.utils._pytree import tree_map_only

from torch_atlas.calls.call import TRAINING_FLAGS, Call, Change, Choice
from torch_atlas.calls.extract.overloads.example import Example, invoke, parameters, restore, stored_in, tensors_in
from torch_atlas.calls.extract.overloads.finding import ExampleSupply, FoundExamples
from torch_atlas.calls.extract.overloads.oddness import idleness
from torch_atlas.calls.extract.overloads.scope import scope_of
from torch_atlas.calls.extract.overloads.trials import Trials
from torch_atlas.calls.extract.overloads.variations import differences, nearest
from torch_atlas.core.events import Request
from torch_atlas.features.training.index import Backwards
from torch_atlas.observe.backward import BACKWARD, Backward
from torch_atlas.observe.extract.backward import observe_backward
from torch_atlas.observe.extract.notebook import Notebook, failure
from torch_atlas.worker.isolation import Guard, LostStepError

_MOST_OTHERS = 4


def extract(request: Request) -> Backwards:
    scope = scope_of(request)
    names = [
        name for name in scope.traced if name in scope.exported and isinstance(scope.ops[name], torch._ops.OpOverload)
    ]
    if not names:
        return Backwards()
    notebook, supply = Notebook(request, Backwards), ExampleSupply(scope.ops, names)
    _warm_up()

    def observe(name: str, guard: Guard) -> Choice:
        finder = supply.finder(name, guard)
        found = finder.find(scope.examples.get(name, []))
        return Choice(tuple(_Calls(notebook, finder.trials, guard).distinct(found)), found.reason)

    return notebook.survey(targets=notebook.choose(observe, names, Choice, "running backward passes"))


def _warm_up() -> None:
    # What a first backward imports would count against a step's time in every new worker.
    importlib.import_module("torch.fx.experimental.symbolic_shapes")
    # NNPACK's operator fails until this has been asked, so its result would depend on what its worker ran before.
    torch.backends.nnpack.is_available()


class _Calls:
    def __init__(self, notebook: Notebook[Backwards], trials: Trials, guard: Guard) -> None:
        self._notebook, self._trials, self._op, self._guard = notebook, trials, trials.op, guard

    def distinct(self, found: FoundExamples) -> Iterator[Call]:
        """Yield the typical call, and those that show something more, each brought as near to it as that allows."""
        if not found.examples:
            return
        first = self._in_training(found)
        yield first.call(self._op, self._changes(found.examples[0], first))
        typical = self._noted(first)
        if typical.outcome == "refused" or not typical.is_known or any(each.is_out for each in parameters(self._op)):
            return
        known, texts = _findings(typical), {first.text}
        others = {each.text: each for each in (*found.examples, *found.spare) if each.text != first.text}
        for other in sorted(others.values(), key=lambda each: (each.origin != "user", _ones(each), each.plainness)):
            if len(texts) <= _MOST_OTHERS and _is_usual(other, first) and (new := self._findings(other) - known):
                # One that differs from an earlier call only in its tensors' values would take that call's result.
                if (near := self._nearest(first, other, new)).text in texts:
                    continue
                texts.add(near.text)
                known |= _findings(self._noted(near))
                yield near.call(self._op, self._changes(first, near))

    def _in_training(self, found: FoundExamples) -> Example:
        """Return the typical call as training makes it: on float32 data, doing something, and with its flag on."""
        has_outs = any(each.is_out for each in parameters(self._op))
        if found.examples[0].origin == "user" or has_outs or "backward" in self._op.name():
            return found.working
        candidates = []
        for example in found.leading or found.examples[:1]:
            flags = {name: True for name in TRAINING_FLAGS if example.arguments.get(name) is False}
            candidates.append((flags and self._trials.changed(example, flags)) or example)
        return min(candidates, key=idleness)

    def _changes(self, first: Example, other: Example) -> list[Change]:
        changes = differences(self._op, first, other)
        # Beside an option or a further tensor, the shapes that had to change with it tell nothing.
        return [each for each in changes if not stored_in(first.arguments.get(each.name))] or changes

    def _noted(self, example: Example) -> Backward:
        return self._notebook.once(BACKWARD, example.call(self._op), Backward, lambda: self._observed(example))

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
            result = invoke(self._op, self._op, tree_map_only(torch.Tensor, lambda _: next(given), arguments) | written)
            return result, written

        try:
            with self._guard.step(f"backward {example.text}"):
                found = observe_backward(function, [each for _, each in named], names=[name for name, _ in named])
        except LostStepError as lost:
            return failure(Backward, lost)
        if found.outcome == "raises" and example.origin == "schema":
            return Backward(message=f"On inputs that we guessed, which may be invalid, it raised {found.message}")
        return found


def _is_usual(example: Example, first: Example) -> bool:
    """Say whether a network might make this call. It has no empty tensor, odd strides or other dtype."""
    is_odd = any(0 in each.shape or each.strides for each in example.tensors) or _scalars(example) > _scalars(first)
    is_usual = example.dtype_rank == first.dtype_rank and not is_odd
    return example.origin == "user" or (is_usual and example.origin != "schema")


def _scalars(example: Example) -> int:
    return sum(not each.shape for each in example.tensors)


def _ones(example: Example) -> int:
    return sum(each.shape.count(1) for each in example.tensors)


def _findings(backward: Backward) -> set[Hashable]:
    """Return what a reader learns from this backward: its operators, and the ways in which it fails."""
    if backward.outcome != "runs":
        return set() if backward.outcome == "no-input" or not backward.is_known else {backward.outcome}
    found: set[Hashable] = {"runs", *backward.operators}
    found |= {(each.input, each.outcome) for each in backward.without if each.outcome == "no-derivative"}
    return found if backward.second.outcome in ("runs", "zero") else {*found, ("second", backward.second.outcome)}
