"""Turns what the command line names into an exported program."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import torch

from torch_atlas.core.errors import AtlasError
from torch_atlas.worker import user_code
from torch_atlas.worker.messages import error_text


@contextmanager
def exporting(target: str) -> Iterator[None]:
    """Export runs the user's code, so it has that time limit."""
    with user_code.running(f"Export of {target}"):
        try:
            yield
        except Exception as error:
            raise AtlasError(f"Export of {target} failed. PyTorch says: {error_text(error)}") from error


def program_of(target: str) -> tuple[Any, bool]:
    """The program, and whether the user exported it themselves."""
    if target.lower().endswith(".pt2"):
        return _load(target), True
    if ":" not in target:
        raise AtlasError(f"{target} is neither a .pt2 file nor an import string such as package.module:function.")
    found = user_code.resolve(target, "model")
    if isinstance(found, torch.export.ExportedProgram):
        return found, True
    call = _module_and_inputs(target, found)
    with exporting(target):
        return torch.export.export(*call, strict=False), False


def _load(path: str) -> Any:
    if not Path(path).is_file():
        raise AtlasError(f"There is no file called {path}. Check the path.")
    with user_code.running(f"Loading {path}"):
        try:
            return torch.export.load(path)
        except Exception as error:
            raise AtlasError(
                f"{path} cannot be loaded ({error_text(error)}). Save it with torch.export.save under this torch, "
                "and name the modules that register its operators with --import."
            ) from error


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
