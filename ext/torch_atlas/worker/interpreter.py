"""Spares the interpreter slow work that loading torch sets off: collecting garbage, and searching modules."""

import gc
import inspect
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from types import CodeType, FrameType, ModuleType
from typing import Any

from torch_atlas.core.machine import collector_paused


@contextmanager
def kept_for_good() -> Iterator[None]:
    """Hide all that is made in the block from the collector, since it stays to the end of the process."""
    with collector_paused():
        yield
        gc.freeze()


def _file_of(module: object) -> str:
    # Not getattr: lazy modules import on any attribute, and torch.ops makes one up.
    file = vars(module).get("__file__") if isinstance(module, ModuleType) else None
    return file if isinstance(file, str) and Path(file).is_absolute() else ""


def find_modules_by_file() -> None:
    """Let ``inspect`` find a frame's module by its path. By itself it resolves the links in every module's path."""
    search = inspect.getmodule
    modules: dict[str, ModuleType] = {}

    def getmodule(value: Any, _filename: str | None = None) -> ModuleType | None:
        if not (_filename and isinstance(value, CodeType | FrameType)):
            return search(value, _filename)
        # Code that was made from a text, as in "<string>", has no file to find.
        if _filename.startswith("<"):
            return None
        if _filename not in modules:
            modules.update({_file_of(module): module for module in list(sys.modules.values())})
        return modules.get(_filename) or search(value, _filename)

    inspect.getmodule = getmodule  # type: ignore[assignment]
