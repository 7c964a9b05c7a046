"""Writes the smallest model that holds a pattern, as Python."""

import inspect
import pkgutil
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import torch

from torch_atlas.calls.extract.patterns.arguments import Departure, LayerArguments, arguments_for
from torch_atlas.calls.patterns import WILDCARD, Pattern

METHOD = "torch.Tensor."
_IMAGE_DIMENSIONS = 4
_SIZE = 8


class CannotProbeError(Exception):
    """We cannot put the question to PyTorch. The message is the reason for "not run"."""


@dataclass(frozen=True)
class ModelSource:
    #: Defines ``model`` and its inputs.
    code: str
    #: The inputs, as written in a call.
    arguments: str
    imports: tuple[str, ...]
    #: All in it that is neither required nor a default, such as ``mode="sum"``.
    departures: tuple[str, ...] = ()


def live_item(item: str) -> Any:
    """What FX calls this operation: a class, a function, or the name of a Tensor method."""
    if item.startswith(METHOD):
        return item.removeprefix(METHOD)
    unknown = CannotProbeError(f"torch-atlas has no example inputs for {item}.")
    # FX traces into anything else, so the pattern would never match, and not by the backend's fault.
    if not item.startswith(("torch.", "operator.")):
        raise unknown
    try:
        return pkgutil.resolve_name(item)
    except (ImportError, AttributeError, ValueError):
        raise unknown from None


def model_source(pattern: Pattern) -> ModelSource:
    """The ordinary call."""
    return _source(pattern, {})


def fallback_sources(pattern: Pattern) -> list[ModelSource]:
    """Other ways to write it, each with one operation changed."""
    changes = ({item: each} for item in pattern.items for each in arguments_for(item)[0].fallbacks)
    # One that is about the function leaves the module as it is.
    return list(dict.fromkeys([model_source(pattern), *(_source(pattern, each) for each in changes)]))[1:]


def _source(pattern: Pattern, changes: dict[str, Departure]) -> ModelSource:
    if pattern.item == WILDCARD:
        raise CannotProbeError("The pattern ends in a wildcard, so it names no operation to run.")
    writer = _ModelWriter(_dimensions(pattern), changes)
    result = writer.expression(pattern)
    lines = ["class Model(torch.nn.Module):"]
    if writer.members:
        lines += ["    def __init__(self):", "        super().__init__()"]
        lines += [*(f"        {member}" for member in writer.members), ""]
    lines += [f"    def forward(self, {', '.join(writer.inputs)}):", f"        return {result}", "", ""]
    lines += ["torch.manual_seed(0)", "model = Model().eval()"]
    lines += [f"{name} = {data}" for name, data in writer.inputs.items()]
    in_place = any(item.endswith("_") for item in pattern.items)
    return ModelSource(
        code="\n".join(lines),
        arguments=", ".join(f"{name}.clone()" if in_place else name for name in writer.inputs),
        imports=("operator",) if any(item.startswith("operator.") for item in pattern.items) else (),
        departures=tuple(dict.fromkeys(writer.departures)),
    )


def _dimensions(pattern: Pattern) -> int:
    """The first operation that cares decides."""
    for layer_arguments, spatial in map(arguments_for, pattern.items):
        if spatial or layer_arguments.dimensions:
            return layer_arguments.dimensions or 2 + (spatial or 0)
    return _IMAGE_DIMENSIONS


def _growth(pattern: Pattern) -> int:
    return arguments_for(pattern.item)[0].growth + next(filter(None, map(_growth, pattern.inputs)), 0)


class _ModelWriter:
    """Whatever it writes of a Departure, it also notes in ``departures``."""

    def __init__(self, dimensions: int, changes: dict[str, Departure]) -> None:
        self._dimensions, self._changes = dimensions, changes
        self._names: set[str] = set()
        self.members: list[str] = []
        self.inputs: dict[str, str] = {}
        self.departures: list[str] = []

    def expression(self, pattern: Pattern) -> str:
        row, spatial = arguments_for(pattern.item)
        extras = (row.always, self._changes.get(pattern.item, Departure()))
        size = _SIZE + _growth(pattern) - row.growth
        feeds = [*pattern.inputs, *[Pattern(WILDCARD)] * (row.operands - len(pattern.inputs))]
        operands = [
            self._input(row, extras, size) if each.item == WILDCARD else self.expression(each) for each in feeds
        ]
        live = live_item(pattern.item)
        if inspect.isclass(live):
            return f"{self._layer(pattern.item, row, extras)}({', '.join(operands)}){row.pick}"
        rest = self._call_arguments(row, extras, spatial or 0)
        if isinstance(live, str):
            _check_method(live)
            return f"{operands[0]}.{live}({', '.join(operands[1:] + rest)})"
        operands = [f"[{', '.join(operands)}]"] if row.listed else operands
        return f"{pattern.item}({', '.join(operands + rest)})"

    def _layer(self, item: str, row: LayerArguments, extras: Sequence[Departure]) -> str:
        options = [option for each in extras for option in each.module]
        name = self._unused(item.rpartition(".")[2].lower())
        setup = [f"{name}.{each.setup}" for each in extras if each.setup]
        self.members.append(f"self.{name} = {item}({', '.join(filter(None, [row.module, *options]))})")
        self.members += (f"self.{each}" for each in setup)
        self.departures += [*options, *setup]
        return f"self.{name}"

    def _call_arguments(self, row: LayerArguments, extras: Sequence[Departure], spatial: int) -> list[str]:
        fields = {name: ", ".join(digit * spatial) for name, digit in (("zeros", "0"), ("ones", "1"), ("threes", "3"))}
        options = [(option, each.by_position) for each in extras for option in each.call]
        written = [row.call, *(option.partition("=")[2] if bare else option for option, bare in options)]
        for name, shape in row.tensors:
            if f"{{{name}}}" in "".join(written):
                fields[name] = self._member(name, f"torch.nn.Parameter(torch.randn({shape.format(**fields)}))")
        self.departures += (option.format(**fields) for option, _ in options)
        if any(bare for _, bare in options):
            self.departures[-1] += " by position"
        return [each.format(**fields) for each in written if each]

    def _member(self, name: str, value: str) -> str:
        member = f"self.{self._unused(name)}"
        self.members.append(f"{member} = {value}")
        return member

    def _input(self, row: LayerArguments, extras: Sequence[Departure], size: int) -> str:
        name = self._unused("x")
        shape = (_SIZE if self._dimensions == 2 else 2, _SIZE, *[size] * (self._dimensions - 2))
        other = next((each.data for each in extras if each.data), "")
        self.inputs[name] = (other or row.data).format(shape=", ".join(map(str, shape)))
        if other:
            self.departures.append(f"{name} = {self.inputs[name]}")
        return name

    def _unused(self, name: str) -> str:
        candidates = (name, *(f"{name}{number}" for number in range(2, len(self._names) + 2)))
        self._names.add(chosen := next(each for each in candidates if each not in self._names))
        return chosen


def _check_method(name: str) -> None:
    if not (name.isidentifier() and hasattr(torch.Tensor, name)):
        raise CannotProbeError(f"Tensors have no method called {name}, so no working model holds this pattern.")
    if not callable(getattr(torch.Tensor, name)):
        raise CannotProbeError(f"Tensor.{name} is an attribute, not a method, so no working model holds this pattern.")
