"""Exports a user's model, and counts the operators that default export leaves of it."""

import logging
from collections import Counter, defaultdict
from pathlib import Path
from typing import Any

import torch

from torch_atlas.core.errors import AtlasError
from torch_atlas.core.request import Request
from torch_atlas.features.models.records import ExportedModel
from torch_atlas.worker import user_code
from torch_atlas.worker.loading import is_operator, overload_name
from torch_atlas.worker.messages import error_text


def extract(request: Request) -> ExportedModel:
    logging.disable(logging.CRITICAL)
    for module in request.project.imports:
        user_code.import_module(module, "--import")
    target = request.name
    source = _load(target) if target.lower().endswith(".pt2") else _module_and_inputs(target)
    try:
        program = torch.export.export(*source, strict=False) if isinstance(source, tuple) else source
        lowered = program.run_decompositions()
    except Exception as error:
        raise AtlasError(f"Export of {target} failed. PyTorch says: {error_text(error)}") from error
    found: dict[str, Counter[str]] = defaultdict(Counter)
    # Control flow keeps its branches in graphs of their own.
    for graph_module in lowered.graph_module.modules():
        for node in graph_module.graph.nodes if isinstance(graph_module, torch.fx.GraphModule) else ():
            if node.op == "call_function" and is_operator(node.target):
                found[overload_name(node.target)][_submodule(node)] += 1
    return ExportedModel({name: dict(found[name]) for name in sorted(found)})


def _submodule(node: Any) -> str:
    stack = list((node.meta.get("nn_module_stack") or {}).values())
    return stack[-1][0] if stack else ""


def _load(path: str) -> Any:
    if not Path(path).is_file():
        raise AtlasError(f"There is no file called {path}. Check the path.")
    try:
        return torch.export.load(path)
    except Exception as error:
        raise AtlasError(
            f"{path} cannot be loaded ({error_text(error)}). Save it with torch.export.save under this torch, "
            "and name the modules that register its operators with --import."
        ) from error


def _module_and_inputs(target: str) -> tuple[Any, tuple[Any, ...], dict[str, Any] | None]:
    if ":" not in target:
        raise AtlasError(f"{target} is neither a .pt2 file nor an import string such as package.module:function.")
    found = user_code.resolve(target, "model")
    if not (isinstance(found, tuple | list) and len(found) in (2, 3) and isinstance(found[0], torch.nn.Module)):
        raise AtlasError(
            f"model: {target} gives a value of type {type(found).__name__}. It must return (module, inputs), "
            "or (module, inputs, keyword inputs)."
        )
    module, inputs, *keywords = found
    if isinstance(inputs, dict) and not keywords:
        return module, (), inputs
    return module, tuple(inputs) if isinstance(inputs, tuple | list) else (inputs,), keywords[0] if keywords else None
