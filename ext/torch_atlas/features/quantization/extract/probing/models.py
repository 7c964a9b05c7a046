"""Writes the smallest model that holds a pattern, as Python."""

import inspect
import pkgutil
from dataclasses import dataclass
from typing import Any

import torch

from torch_atlas.features.quantization.extract.probing.arguments import LayerArguments, arguments_for
from torch_atlas.features.quantization.records import WILDCARD, Pattern

METHOD = "torch.Tensor."
_IMAGE_DIMENSIONS = 4


class CannotProbeError(Exception):
    """We cannot put the question to PyTorch. The message is the reason for "not run"."""


@dataclass(frozen=True)
class ModelSource:
    #: Defines ``model`` and its inputs.
    code: str
    #: The inputs, as written in a call.
    arguments: str
    imports: tuple[str, ...]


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
    if pattern.item == WILDCARD:
        raise CannotProbeError("The pattern ends in a wildcard, so it names no operation to run.")
    writer = _ModelWriter(_dimensions(pattern))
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
    )


def _dimensions(pattern: Pattern) -> int:
    """The first operation that cares decides."""
    for layer_arguments, spatial in map(arguments_for, pattern.items):
        if spatial or layer_arguments.dimensions:
            return layer_arguments.dimensions or 2 + (spatial or 0)
    return _IMAGE_DIMENSIONS


class _ModelWriter:
    def __init__(self, dimensions: int) -> None:
        self._shape = ", ".join(["8" if dimensions == 2 else "2", *["8"] * (dimensions - 1)])
        self._names: set[str] = set()
        self.members: list[str] = []
        self.inputs: dict[str, str] = {}

    def expression(self, pattern: Pattern) -> str:
        layer_arguments, spatial = arguments_for(pattern.item)
        operands = [
            self._input(layer_arguments) if each.item == WILDCARD else self.expression(each) for each in pattern.inputs
        ]
        operands += [self._input(layer_arguments) for _ in range(layer_arguments.operands - len(operands))]
        live = live_item(pattern.item)
        if inspect.isclass(live):
            layer = self._member(live.__name__.lower(), f"{pattern.item}({layer_arguments.module})")
            if layer_arguments.setup:
                self.members.append(layer_arguments.setup.format(layer=layer))
            return f"{layer}({', '.join(operands)}){layer_arguments.pick}"
        extra = [self._call_arguments(layer_arguments, spatial or 0)] if layer_arguments.call else []
        if isinstance(live, str):
            _check_method(live)
            return f"{operands[0]}.{live}({', '.join(operands[1:] + extra)})"
        operands = [f"[{', '.join(operands)}]"] if layer_arguments.listed else operands
        return f"{pattern.item}({', '.join(operands + extra)})"

    def _call_arguments(self, layer_arguments: LayerArguments, spatial: int) -> str:
        fields = {name: ", ".join(digit * spatial) for name, digit in (("zeros", "0"), ("ones", "1"), ("threes", "3"))}
        for name, shape in layer_arguments.tensors:
            fields[name] = self._member(name, f"torch.nn.Parameter(torch.randn({shape.format(**fields)}))")
        return layer_arguments.call.format(**fields)

    def _member(self, name: str, value: str) -> str:
        member = f"self.{self._unused(name)}"
        self.members.append(f"{member} = {value}")
        return member

    def _input(self, layer_arguments: LayerArguments) -> str:
        name = self._unused("x")
        self.inputs[name] = layer_arguments.data.format(shape=self._shape)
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
