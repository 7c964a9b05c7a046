"""Turns what the command line names into a module with its inputs, or into an exported program."""

import itertools
import mmap
from typing import Any, NamedTuple

import torch
from torch.utils._pytree import tree_leaves, tree_map_only

from torch_atlas.core.errors import AtlasError
from torch_atlas.core.project import Project
from torch_atlas.features.models.extract.named_models import named_model
from torch_atlas.features.models.extract.saved_programs import saved_program
from torch_atlas.features.models.records import Making, is_named, is_saved
from torch_atlas.worker import user_code
from torch_atlas.worker.loading import load_operators


class LoadedModel(NamedTuple):
    #: None for a program that cannot be run.
    module: Any = None
    args: tuple[Any, ...] = ()
    kwargs: dict[str, Any] = {}
    #: Set if the user exported it themselves.
    program: Any = None
    making: Making | None = None
    has_weights: bool = True


def loaded(target: str, project: Project) -> LoadedModel:
    if is_named(target):
        module, args, kwargs, making = named_model(target)
        return _on_the_cpu(LoadedModel(module, args, kwargs, making=making))
    if is_saved(target):
        # A file may call operators that only this registers, such as those of PT2E.
        load_operators(project)
        return LoadedModel(program=saved_program(target), has_weights=False)
    if ":" not in target:
        raise AtlasError(
            f"{target} is neither a .pt2 file, nor an import string such as package.module:function, "
            "nor transformers:TYPE, timm:NAME or hf:ID_OR_FOLDER."
        )
    found = user_code.resolve(target, "model")
    if not isinstance(found, torch.export.ExportedProgram):
        return _on_the_cpu(LoadedModel(*_module_and_inputs(target, found)))
    if not found.example_inputs or _lacks_data(found.state_dict, found.example_inputs):
        return LoadedModel(program=found, has_weights=False)
    args, kwargs = found.example_inputs
    return LoadedModel(found.module(), args, kwargs, found)


def _module_and_inputs(target: str, found: Any) -> tuple[Any, tuple[Any, ...], dict[str, Any]]:
    if not (isinstance(found, tuple | list) and len(found) in (2, 3) and isinstance(found[0], torch.nn.Module)):
        raise AtlasError(
            f"model: {target} gives a value of type {type(found).__name__}. It must return (module, inputs), "
            "(module, inputs, keyword inputs) or an ExportedProgram."
        )
    module, inputs, *keywords = found
    if isinstance(inputs, dict) and not keywords:
        return module, (), inputs
    args = tuple(inputs) if isinstance(inputs, tuple | list) else (inputs,)
    return module, args, dict(keywords[0] or {}) if keywords else {}


def _lacks_data(*values: Any) -> bool:
    return any(each.untyped_storage().device.type == "meta" for each in tree_leaves(values) if _is_dense(each))


def _is_dense(value: Any) -> bool:
    return torch.is_tensor(value) and value.layout == torch.strided and not torch.nn.parameter.is_lazy(value)


def _on_the_cpu(model: LoadedModel) -> LoadedModel:
    held = list(itertools.chain(model.module.parameters(), model.module.buffers()))
    if not _lacks_data(held, model.args, model.kwargs):
        return model
    move_to_cpu(model.module)
    args, kwargs = tree_map_only(torch.Tensor, _zeros_if_meta, (model.args, model.kwargs))
    return model._replace(args=args, kwargs=kwargs, has_weights=False)


def _zeros_if_meta(tensor: Any) -> Any:
    return torch.zeros_like(tensor, device="cpu") if tensor.is_meta else tensor


def _untouched(tensor: Any) -> Any:
    """Make a tensor of zeros that cannot be written. The system would refuse to fork with so much that can."""
    pages = mmap.mmap(-1, max(tensor.nbytes, tensor.itemsize), mmap.MAP_PRIVATE, mmap.PROT_READ)
    return torch.frombuffer(pages, dtype=tensor.dtype)[: tensor.numel()].view(tensor.shape)


def move_to_cpu(model: Any) -> None:
    """Leave the meta device, since models ask which one they are on. The weights are untouched, and take no memory."""
    moved: dict[Any, Any] = {}
    for module in model.modules():
        for name, value in module._parameters.items():
            if value is not None and value.is_meta:
                untouched = torch.nn.Parameter(_untouched(value), value.requires_grad)
                module._parameters[name] = moved.setdefault(value, untouched)
        for holder in (module._buffers, vars(module)):
            holder.update({name: _zeros_if_meta(value) for name, value in holder.items() if torch.is_tensor(value)})
