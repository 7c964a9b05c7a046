"""Runs the user's own code: with a time limit, and with one clear message when it fails."""

import functools
import importlib
import sys
import traceback
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from types import ModuleType
from typing import Any

from torch_atlas.core.errors import AtlasError, UserImportError
from torch_atlas.core.events import UserCode
from torch_atlas.core.machine import is_installed
from torch_atlas.worker import progress

_OUR_FOLDER = str(Path(__file__).parent.parent)

_running: list[UserCode] = []


def search_in(folders: Iterable[str]) -> None:
    # In full, since the user's code may change the working directory.
    full = (str(Path(folder).absolute()) for folder in folders)
    sys.path[:0] = [folder for folder in full if folder not in sys.path]


@contextmanager
def running(what: str, module: str = "") -> Iterator[None]:
    """Wrap a call into the user's code. ``what`` opens the message if it fails: ``atlas_imports: importing x``."""
    # Bytecode is checked by size and whole seconds, so it can hide a quick edit. The tree may be read-only, too.
    wrote_bytecode, sys.dont_write_bytecode = not sys.dont_write_bytecode, True
    _running.append(UserCode(what, module))
    progress.send(_running[-1])
    try:
        yield
    except AtlasError:
        raise
    except (Exception, SystemExit) as error:
        message = f"{what} raised {_describe(error)}"
        raise (UserImportError(message, module) if module else AtlasError(message)) from error
    finally:
        _running.pop()
        progress.send(_running[-1] if _running else UserCode())
        sys.dont_write_bytecode = not wrote_bytecode


def import_module(name: str, setting: str) -> ModuleType:
    if not all(part.isidentifier() for part in name.split(".")):
        raise AtlasError(f"{setting}: {name!r} is not the name of a module. Write it as package.module.")
    # The user's code may assume that torch's own registries are in place, and its import time is not theirs.
    importlib.import_module("torch")
    with running(f"{setting}: importing {name}", name):
        try:
            return importlib.import_module(name)
        except ModuleNotFoundError as error:
            if not f"{name}.".startswith(f"{error.name}."):
                raise
            if name.endswith(".py"):
                raise UserImportError(f"{setting}: {name} is a file's name. Leave out the .py.", name) from error
            raise UserImportError(
                f"{setting}: there is no module called {error.name!r}. Install it, or put its folder on sys.path "
                "(in conf.py for Sphinx, with PYTHONPATH for the command).",
                name,
            ) from error


def find(target: str, setting: str) -> Any:
    """Return the object that ``package.module:attribute`` names."""
    module, colon, attribute = target.partition(":")
    if not (module and colon and attribute):
        raise AtlasError(f"{setting}: {target!r} is not an import string. Write it as package.module:attribute.")
    found: Any = import_module(module, setting)
    for part in attribute.split("."):
        with running(f"{setting}: reading {target}"):
            if not hasattr(found, part):
                raise AtlasError(f"{setting}: {module} has no attribute {attribute!r}. Check the name after the colon.")
            found = getattr(found, part)
    return found


@functools.cache
def resolve(target: str, setting: str) -> Any:
    """Return the object that an import string names or, if that is a function, what it returns."""
    found = find(target, setting)
    if not callable(found) or isinstance(found, Iterable):
        return found
    with running(f"{setting}: calling {target}"):
        return found()


def recipe(target: str, setting: str, variable: str) -> str:
    """Write Python that does what ``resolve`` does."""
    module, _, attribute = target.partition(":")
    call = "" if resolve(target, setting) is find(target, setting) else "()"
    return f"from {module} import {attribute.partition('.')[0]}\n\n{variable} = {attribute}{call}"


def _describe(error: BaseException) -> str:
    """Give the error and the last line of the user's own files on the way to it."""
    text = f"{type(error).__name__}: {error}"
    frames = [
        frame
        for frame in traceback.extract_tb(error.__traceback__)
        if not frame.filename.startswith(("<", _OUR_FOLDER)) and "importlib" not in Path(frame.filename).parts
    ]
    if isinstance(error, SyntaxError) or not frames:
        return text
    frame = ([frame for frame in frames if not is_installed(frame.filename)] or frames)[-1]
    return f"{text} (at {frame.filename}:{frame.lineno})"
