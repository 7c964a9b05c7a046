"""Tries arguments on the eager operator, and notes what the call does."""

import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import replace
from typing import Any

import torch

from torch_atlas.calls.call import Origin
from torch_atlas.calls.extract.overloads.adapting import blank, with_outs
from torch_atlas.calls.extract.overloads.example import (
    Effect,
    Example,
    invoke,
    parameters,
    reseed,
    stored_in,
    tensors_in,
)
from torch_atlas.calls.extract.overloads.guessing import guesses
from torch_atlas.calls.extract.overloads.written import written_for
from torch_atlas.worker.isolation import Guard, LostStepError
from torch_atlas.worker.loading import overload_name

_MOST_CRASHES = 3
#: Their results hold whatever was in memory, which may well be a copy of the input.
_UNINITIALISED = re.compile(r"empty|resize")


class Trials:
    """``functional`` is the form of an out= overload that tells the shapes of its results."""

    def __init__(self, op: Any, functional: Any | None, guard: Guard) -> None:
        self.op, self.functional, self._guard = op, functional, guard
        self.errors: list[Exception] = []
        self._attempts = 0

    def accepted(self, candidates: Iterable[Mapping[str, Any]], origin: Origin, most: int = 1000) -> list[Example]:
        examples: dict[str, Example] = {}
        for arguments in candidates:
            if len(examples) >= most or sum(isinstance(each, LostStepError) for each in self.errors) >= _MOST_CRASHES:
                break
            self._attempts += 1
            try:
                with self._guard.step(f"eager {self.op} {self._attempts}"):
                    example = self._run(arguments, origin)
                examples.setdefault(f"{len(examples)}" if origin == "user" else example.text, example)
            except Exception as error:
                self.errors.append(error)
        return list(examples.values())

    def written(self) -> list[Example]:
        reseed()
        fillings = [guesses(self.op, known) for known in written_for(overload_name(self.op))]
        return [each for filling in fillings for each in self.accepted(filling, "written", 1)]

    def changed(self, example: Example, changes: Mapping[str, Any]) -> Example | None:
        """The example with some other arguments, if eager mode accepts them."""
        outs = {each.name for each in parameters(self.op) if each.is_out}
        arguments = {**example.fresh(), **changes}
        # A few kernels write to out= without resizing it, so it is dropped only where it may no longer fit.
        if self.functional or tensors_in(list(changes.values())):
            arguments = {name: value for name, value in arguments.items() if name not in outs}
        return next(iter(self.accepted([arguments], example.origin)), None)

    def _run(self, arguments: Mapping[str, Any], origin: Origin) -> Example:
        errors = []
        for complete in with_outs(self.op, self.functional, arguments):
            example = Example.of(self.op, complete, origin)
            used = example.fresh()
            try:
                with torch.random.fork_rng(devices=()):
                    reseed()
                    result = invoke(self.op, self.op, used)
            except Exception as error:
                errors.append(error)
                continue
            if outs := {each.name: blank(used[each.name]) for each in parameters(self.op) if each.is_out}:
                example = Example.of(self.op, complete | outs, origin)
            written = [used.get(each.name) for each in parameters(self.op) if each.mutated]
            return replace(example, effect=self._effect(example, tensors_in(result) or tensors_in(written)))
        raise errors[0]

    def _effect(self, example: Example, results: list[torch.Tensor]) -> Effect:
        inputs = [example.arguments.get(each.name) for each in parameters(self.op) if not each.is_out]
        given = [] if _UNINITIALISED.search(self.op.name()) else stored_in(inputs)
        # Nested and batched tensors have no shape, or cannot be compared.
        with suppress(RuntimeError):
            same = any(_is_same(each.tensor(), result) for each in given for result in results[:1])
            return Effect(tuple(tuple(each.shape) for each in results), same)
        return Effect()


def _is_same(given: torch.Tensor, result: torch.Tensor) -> bool:
    kinds = {(each.dtype, each.layout, each.device.type, each.is_quantized) for each in (given, result)}
    return kinds == {(given.dtype, torch.strided, "cpu", False)} and torch.equal(given, result)
