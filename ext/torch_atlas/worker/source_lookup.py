"""Spares ``inspect`` a slow search, which torch sets off for each operator that it defines in Python."""

import inspect
import sys
from pathlib import Path
from types import CodeType, FrameType, ModuleType
from typing import Any


def _file_of(module: object) -> str:
    # Not getattr: lazy modules import on any attribute, and torch.ops makes one up.
    file = vars(module).get("__file__") if isinstance(module, ModuleType) else None
    return file if isinstance(file, str) and Path(file).is_absolute() else ""


def find_modules_by_file() -> None:
    """To find the module of a frame, ``inspect`` resolves the links in every module's path. Equal paths are enough."""
    search = inspect.getmodule
    modules: dict[str, ModuleType] = {}

    def getmodule(value: Any, _filename: str | None = None) -> ModuleType | None:
        if not (_filename and isinstance(value, CodeType | FrameType)):
            return search(value, _filename)
        if _filename not in modules:
            modules.update({_file_of(module): module for module in list(sys.modules.values())})
        return modules.get(_filename) or search(value, _filename)

    inspect.getmodule = getmodule  # type: ignore[assignment]
