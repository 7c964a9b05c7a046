"""Tries arguments on the eager operator, also those of a related overload, and notes what the call does."""

import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import AbstractContextManager, nullcontext, suppress
from dataclasses import replace
from typing import Any

import torch

from torch_atlas.calls.call import Origin
from torch_atlas.calls.extract.overloads.example import (
    NEUTRAL,
    Effect,
    Example,
    Parameter,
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


class _NoFitError(Exception):
    pass


def adapted_arguments(op: Any, source: Any, example: Example) -> dict[str, Any] | None:
    """Fit an example of ``source`` to ``op``, by name and else by position. The out= tensors are left out."""
    theirs = [parameter for parameter in parameters(source) if not parameter.is_out]
    ours = [parameter for parameter in parameters(op) if not parameter.is_out]
    values = example.fresh()
    our_names = {parameter.name for parameter in ours}
    by_name = {parameter.name: parameter for parameter in theirs}
    arguments = {}
    for index, parameter in enumerate(ours):
        twin = by_name.get(parameter.name)
        if twin is None and index < len(theirs) and theirs[index].name not in our_names and not parameter.has_default:
            twin = theirs[index]
        if twin is None or twin.name not in values:
            if parameter.has_default:
                continue
            if twin is None and not parameter.optional:
                return None
        try:
            arguments[parameter.name] = _fitted(parameter, values.get(twin.name, twin.default) if twin else None)
        except _NoFitError:
            return None
    return arguments


def _fitted(parameter: Parameter, value: Any) -> Any:
    if value is None and not parameter.optional:
        raise _NoFitError
    return None if value is None else _as_type(parameter.plain_type, value)


def _as_type(kind: str, value: Any) -> Any:
    if kind.startswith("List["):
        items = value if isinstance(value, list) else [value]
        return items if "Optional" in kind else [_as_type(kind[len("List[") : -1], item) for item in items]
    if isinstance(value, list):
        if len(value) != 1:
            raise _NoFitError
        return _as_type(kind, value[0])
    if kind == "ScalarType" and not isinstance(value, torch.dtype):
        raise _NoFitError
    if kind == "Tensor" and isinstance(value, int | float | complex):
        return torch.tensor(value)
    if isinstance(value, torch.Tensor) and kind != "Tensor":
        if kind not in ("number", "float", "int") or not value.numel() or value.layout != torch.strided:
            raise _NoFitError
        # A round number, since it goes into the example's text.
        return 0.5 if kind == "float" else 2
    return value


def with_outs(op: Any, functional: Any | None, arguments: Mapping[str, Any]) -> Iterator[dict[str, Any]]:
    """Yield the arguments with each guess at the out= tensors. An empty guess gets its shape from the first run."""
    outs = [parameter for parameter in parameters(op) if parameter.is_out]
    if all(parameter.name in arguments for parameter in outs):
        yield dict(arguments)
        return
    if functional is not None:
        with suppress(Exception):
            inputs = Example.of(functional, dict.fromkeys(("dtype", *NEUTRAL)) | dict(arguments), "sibling")
            results = invoke(functional, functional, inputs.fresh())
            results = results if isinstance(results, tuple) else (results,)
            guess = {each.name: blank(result) for each, result in zip(outs, results, strict=True)}
            yield {**arguments, **guess}
    given = tensors_in(list(arguments.values()))
    for dtype in dict.fromkeys([*(tensor.dtype for tensor in given[:1]), torch.float32, torch.int64, torch.bool]):
        yield {**arguments, **{each.name: _empty(each, dtype) for each in outs}}


def _empty(parameter: Parameter, dtype: torch.dtype) -> Any:
    tensor = torch.zeros(0, dtype=torch.int64 if "indices" in parameter.name else dtype)
    return [tensor] if parameter.type.startswith("List[") else tensor


def blank(value: Any) -> Any:
    """Make a fresh tensor like this result, which gives away none of its values."""
    if isinstance(value, list | tuple):
        return [blank(item) for item in value]
    if value is None:
        return torch.zeros(0)
    dense = value.layout == torch.strided and not value.is_quantized
    return torch.zeros(value.shape, dtype=value.dtype) if dense else value.clone()


_MOST_CRASHES = 3
#: Their results hold whatever was in memory, which may well be a copy of the input.
_UNINITIALISED = re.compile(r"empty|resize")


class Trials:
    """Tries arguments on one overload. For an out= overload, ``functional`` is the form that tells its shapes."""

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
        """Return the example with some other arguments, if eager mode accepts them."""
        outs = {each.name for each in parameters(self.op) if each.is_out}
        arguments = {**example.fresh(), **changes}
        # A few kernels write to out= without resizing it, so it is dropped only where it may no longer fit.
        if self.functional or tensors_in(list(changes.values())):
            arguments = {name: value for name, value in arguments.items() if name not in outs}
        return next(iter(self.accepted([arguments], "written" if example.origin == "model" else example.origin)), None)

    def _run(self, arguments: Mapping[str, Any], origin: Origin) -> Example:
        errors = []
        for complete in with_outs(self.op, self.functional, arguments):
            example = Example.of(self.op, complete, origin)
            used = example.fresh()
            try:
                with torch.random.fork_rng(devices=()), _checking_shapes(self.op):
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


def _checking_shapes(op: Any) -> AbstractContextManager[object]:
    """Keep an LSTM from oneDNN, which checks no shapes, and writes past the end of a state that does not fit."""
    return torch.backends.mkldnn.flags(enabled=False) if op.name().startswith("aten::lstm.") else nullcontext()


def _is_same(given: torch.Tensor, result: torch.Tensor) -> bool:
    kinds = {(each.dtype, each.layout, each.device.type, each.is_quantized) for each in (given, result)}
    return kinds == {(given.dtype, torch.strided, "cpu", False)} and torch.equal(given, result)
