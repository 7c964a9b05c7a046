"""Runs the user's own code: with a time limit, with one clear message when it fails, and noting the files it reads."""

import functools
import importlib
import os
import site
import sys
import sysconfig
import traceback
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from types import ModuleType
from typing import Any

from torch_atlas.extract import progress
from torch_atlas.model.errors import AtlasError
from torch_atlas.model.events import UserCode

_STANDARD_LIBRARY = str(Path(os.__file__).parent) + os.sep
_PACKAGE_FOLDERS = (sysconfig.get_path("purelib"), *site.getsitepackages(), site.getusersitepackages())
_INSTALLED = tuple({_STANDARD_LIBRARY, *(folder + os.sep for folder in _PACKAGE_FOLDERS)})
_NOT_DATA = ("/proc/", "/sys/", "/dev/", "/etc/")
_OUR_FOLDER = str(Path(__file__).parent.parent)

_files_read: set[str] = set()
_running: list[str] = []


def search_in(folders: Iterable[str]) -> None:
    sys.path[:0] = [folder for folder in folders if folder not in sys.path]


def is_installed(file: str) -> bool:
    return file.startswith(_INSTALLED)


def file_of(module: object) -> str:
    # Not getattr: lazy modules import on any attribute, and torch.ops makes one up.
    file = vars(module).get("__file__") if isinstance(module, ModuleType) else None
    return file if isinstance(file, str) and Path(file).is_absolute() else ""


def files_read() -> frozenset[str]:
    """The modules that the user's code imported and the data files that it opened."""
    return frozenset(_files_read)


@contextmanager
def running(what: str) -> Iterator[None]:
    """Wrap a call into the user's code. ``what`` opens the message if it fails: ``atlas_imports: importing x``."""
    _watch_open_calls()
    modules_before = set(sys.modules)
    # Bytecode is checked by size and whole seconds, so it can hide a quick edit. The tree may be read-only, too.
    wrote_bytecode, sys.dont_write_bytecode = not sys.dont_write_bytecode, True
    _running.append(what)
    progress.send(UserCode(what))
    try:
        yield
    except AtlasError:
        raise
    except (Exception, SystemExit) as error:
        raise AtlasError(f"{what} raised {_describe(error)}") from error
    finally:
        _running.pop()
        progress.send(UserCode(_running[-1] if _running else ""))
        sys.dont_write_bytecode = not wrote_bytecode
        for name in set(sys.modules) - modules_before:
            if name.partition(".")[0] not in {"torch", "torchgen", "sympy", *sys.stdlib_module_names}:
                _files_read.update(filter(None, [file_of(sys.modules[name])]))


def import_module(name: str, setting: str) -> ModuleType:
    if not all(part.isidentifier() for part in name.split(".")):
        raise AtlasError(f"{setting}: {name!r} is not the name of a module. Write it as package.module.")
    # The user's code may assume that torch's own registries are in place, and its import time is not theirs.
    importlib.import_module("torch")
    with running(f"{setting}: importing {name}"):
        try:
            return importlib.import_module(name)
        except ModuleNotFoundError as error:
            if not f"{name}.".startswith(f"{error.name}."):
                raise
            raise AtlasError(
                f"{setting}: there is no module called {error.name!r}. Install it, or put its folder on sys.path "
                "(in conf.py for Sphinx, with PYTHONPATH for the command)."
            ) from error


def find(target: str, setting: str) -> Any:
    """The object that ``package.module:attribute`` names."""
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
    """The object that an import string names or, if that is a function, what it returns."""
    found = find(target, setting)
    if not callable(found) or isinstance(found, Iterable):
        return found
    with running(f"{setting}: calling {target}"):
        return found()


def recipe(target: str, setting: str, variable: str) -> str:
    """Python that does what ``resolve`` does."""
    module, _, attribute = target.partition(":")
    call = "" if resolve(target, setting) is find(target, setting) else "()"
    return f"from {module} import {attribute.partition('.')[0]}\n\n{variable} = {attribute}{call}"


def _describe(error: BaseException) -> str:
    """The error and the last line of the user's own files on the way to it."""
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


@functools.cache
def _watch_open_calls() -> None:
    def note(event: str, arguments: tuple[Any, ...]) -> None:
        if event != "open" or not _running:
            return
        path, _, flags = arguments
        if isinstance(path, str | os.PathLike) and not flags & (os.O_WRONLY | os.O_RDWR):
            file = str(Path(os.fsdecode(path)).absolute())
            if not (is_installed(file) or file.startswith(_NOT_DATA) or file.endswith(".pyc")):
                _files_read.add(file)

    sys.addaudithook(note)
