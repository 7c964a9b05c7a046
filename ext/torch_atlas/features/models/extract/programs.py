"""Exports a model, with the time limit and the messages of the user's code."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field, replace
from typing import Any

import torch

from torch_atlas.core.errors import AtlasError
from torch_atlas.features.models.extract.targets import LoadedModel
from torch_atlas.features.models.records import ModelRequest
from torch_atlas.observe.extract.causes import Causes
from torch_atlas.observe.extract.dimensions import export_dynamic
from torch_atlas.worker import patches, user_code
from torch_atlas.worker.messages import error_text


@contextmanager
def exporting(target: str) -> Iterator[None]:
    """Give an export the time limit of the user's code, which it runs, and explain its failure."""
    with user_code.running(f"Export of {target}"):
        try:
            yield
        except Exception as error:
            raise AtlasError(f"Export of {target} failed. PyTorch says: {error_text(error)}") from error


@dataclass(frozen=True)
class SourceProgram:
    program: Any
    #: None if the user exported the program themselves.
    module: Any = None
    #: The module applies an ``autograd.Function`` or has a tensor hook, whose backward the program has lost.
    has_own_backward: bool = False
    was_in_eval: bool = False
    #: If we exported ``program`` with dynamic shapes, the same with static ones.
    static: Any = None
    causes: Causes = field(default_factory=Causes)

    @property
    def is_given(self) -> bool:
        return self.module is None


def exported(target: str, model: LoadedModel, order: ModelRequest) -> SourceProgram:
    """Export a model with static shapes, unless the user has exported it."""
    if model.program is not None:
        return SourceProgram(model.program)
    module, functions = model.module, set[Any]()
    hooks = [hook for each in module.parameters() for hook in patches.hooks_of(each)]
    with exporting(target), ExitStack() as watching:
        if order.backward:
            watching.enter_context(patches.autograd_functions_reported(functions.add))
            watching.enter_context(patches.tensor_hooks_reported(hooks.append))
        # In a model that is in training already, a part that is in eval mode was frozen on purpose.
        if was_in_eval := order.backward and not module.training:
            module.train()
        static = torch.export.export(module, model.args, model.kwargs, strict=False)
    # Those that torch.library makes belong to an operator, and so stay with it.
    has_own_backward = bool(hooks) or any(not each.__module__.startswith("torch._") for each in functions)
    return SourceProgram(static, module, has_own_backward, was_in_eval)


def with_dynamic_shapes(target: str, model: LoadedModel, source: SourceProgram) -> SourceProgram:
    if source.is_given:
        return source
    with exporting(f"{target} with Dim.AUTO"), source.causes.watching():
        return replace(source, program=export_dynamic(model.module, model.args, model.kwargs), static=source.program)
