"""Exports one architecture, and lists the calls that it makes."""

import itertools
from typing import Any

import torch

from architectures.building import Inputs, build
from architectures.graphs import calls_by_node
from architectures.python_calls import PythonCalls, constructors_noted
from architectures.real_calls import Reading, RealCall
from architectures.repeats import skip_repeats
from torch_atlas.features.models.extract.targets import move_to_cpu


@constructors_noted()
def read(name: str) -> Reading:
    """Read an architecture with the first of its likely inputs that export accepts."""
    errors: list[str] = []
    built = build(name)
    for inputs in built.inputs:
        if errors:
            built = build(name)
        try:
            program, python_calls = exported(built.model, inputs)
        except Exception as error:
            errors.append(f"{list(inputs.kwargs)} {type(error).__name__}: {str(error)[:200]}")
            continue
        calls = [*calls_by_node(program).values(), *python_calls]
        return Reading(built.field, tuple({repr(each): each for each in calls}.values()))
    return Reading(error="\n".join(errors) or "Its inputs are not known.")


def exported(model: Any, inputs: Inputs) -> tuple[Any, list[RealCall]]:
    """Export a model, which is changed by that. Return the program, and the calls of Python names."""
    skipped, python = skip_repeats(model), PythonCalls()
    move_to_cpu(model)

    class Watched(torch.nn.Module):
        def __init__(self) -> None:
            super().__init__()
            self.model = model

        def forward(self, args: Any, kwargs: Any) -> list[Any]:
            with python.watching(itertools.chain(self.parameters(), self.buffers())):
                result = self.model(*args, **kwargs)
            # A layer is needed even if only a skipped one would have read its result.
            return [each for each in torch.utils._pytree.tree_leaves((result, skipped)) if torch.is_tensor(each)]

    return torch.export.export(Watched(), (inputs.args, inputs.kwargs), strict=False), python.calls
