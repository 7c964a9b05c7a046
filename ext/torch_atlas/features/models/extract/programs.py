"""Turns what the command line names into an exported program."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field, replace
from typing import Any

import torch

from torch_atlas.core.errors import AtlasError
from torch_atlas.features.models.extract.saved_programs import saved_program
from torch_atlas.features.models.records import ModelRequest, is_saved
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


def exported(target: str, order: ModelRequest) -> SourceProgram:
    if is_saved(target):
        return SourceProgram(saved_program(target))
    if ":" not in target:
        raise AtlasError(f"{target} is neither a .pt2 file nor an import string such as package.module:function.")
    found = user_code.resolve(target, "model")
    if isinstance(found, torch.export.ExportedProgram):
        return SourceProgram(found)
    module, args, kwargs = _module_and_inputs(target, found)
    functions: set[Any] = set()
    hooks = [hook for each in module.parameters() for hook in patches.hooks_of(each)]
    with exporting(target), ExitStack() as watching:
        if order.backward:
            watching.enter_context(patches.autograd_functions_reported(functions.add))
            watching.enter_context(patches.tensor_hooks_reported(hooks.append))
        # In a model that is in training already, a part that is in eval mode was frozen on purpose.
        if was_in_eval := order.backward and not module.training:
            module.train()
        static = torch.export.export(module, args, kwargs, strict=False)
    # Those that torch.library makes belong to an operator, and so stay with it.
    has_own_backward = bool(hooks) or any(not each.__module__.startswith("torch._") for each in functions)
    found = SourceProgram(static, module, has_own_backward, was_in_eval)
    if not order.dynamic:
        return found
    with exporting(f"{target} with Dim.AUTO"), found.causes.watching():
        return replace(found, program=export_dynamic(module, args, kwargs), static=static)


def _module_and_inputs(target: str, found: Any) -> tuple[Any, tuple[Any, ...], dict[str, Any] | None]:
    if not (isinstance(found, tuple | list) and len(found) in (2, 3) and isinstance(found[0], torch.nn.Module)):
        raise AtlasError(
            f"model: {target} gives a value of type {type(found).__name__}. It must return (module, inputs), "
            "(module, inputs, keyword inputs) or an ExportedProgram."
        )
    module, inputs, *keywords = found
    if isinstance(inputs, dict) and not keywords:
        return module, (), inputs
    return module, tuple(inputs) if isinstance(inputs, tuple | list) else (inputs,), keywords[0] if keywords else None
