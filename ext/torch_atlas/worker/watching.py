"""The files whose content decides whether a cached part still holds."""

import functools
import importlib.machinery
import importlib.util
import os
import site
import sys
import sysconfig
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from types import ModuleType
from typing import IO, Any

from torch_atlas.core.digests import digest, file_digest
from torch_atlas.core.files import PACKAGE
from torch_atlas.document.visible import visible
from torch_atlas.worker import compat

_STANDARD_LIBRARY = str(Path(os.__file__).parent) + os.sep
_PACKAGE_FOLDERS = tuple(
    folder + os.sep for folder in {sysconfig.get_path("purelib"), *site.getsitepackages(), site.getusersitepackages()}
)
#: They come and go with torch, whose version is in every key of the cache.
_PART_OF_TORCH = tuple(folder + name + os.sep for folder in _PACKAGE_FOLDERS for name in ("torch", "torchgen", "sympy"))
_NOT_DATA = ("/proc/", "/sys/", "/dev/", "/etc/")


def is_installed(file: str) -> bool:
    return file.startswith((_STANDARD_LIBRARY, *_PACKAGE_FOLDERS))


def _may_be_users(file: str) -> bool:
    if file.startswith(_PACKAGE_FOLDERS):
        return not file.startswith(_PART_OF_TORCH)
    return not file.startswith((_STANDARD_LIBRARY, *_NOT_DATA))


def file_of(module: object) -> str:
    # Not getattr: lazy modules import on any attribute, and torch.ops makes one up.
    file = vars(module).get("__file__") if isinstance(module, ModuleType) else None
    return file if isinstance(file, str) and Path(file).is_absolute() else ""


def scratch_file() -> IO[bytes]:
    """Open a nameless file, in memory where the system allows, since the disk may be full."""
    if hasattr(os, "memfd_create"):
        return os.fdopen(os.memfd_create("torch-atlas"), "a+b", buffering=0)
    return tempfile.TemporaryFile("a+b", buffering=0)


class _Watcher:
    """Notes what the user's code reads. Forked workers share the notes, and a crash does not lose them."""

    def __init__(self) -> None:
        self.depth = 0
        self._process = os.getpid()
        self._noted: set[str] = set()
        self._notes = scratch_file()
        sys.addaudithook(self._hear)
        sys.meta_path.append(self)

    def note(self, file: str) -> None:
        if file and _may_be_users(file):
            self._write(file)

    def find_spec(self, name: str, path: Sequence[str] | None, target: object = None) -> None:
        """Python asks us last, and so only for a module that is missing. It depends on where it may yet appear."""
        if not self.depth and os.getpid() == self._process:
            return
        if path is None:
            self._write(name)
        for folder in sys.path if path is None else path:
            for suffix in ("", *importlib.machinery.all_suffixes()):
                self.note(os.path.abspath(Path(folder, name.rpartition(".")[2] + suffix)))  # noqa: PTH100

    def _write(self, note: str) -> None:
        if note not in self._noted:
            self._noted.add(note)
            self._notes.write(os.fsencode(note) + b"\0")

    def notes(self) -> set[str]:
        """Full paths, and the names of missing modules."""
        self._notes.seek(0)
        return {os.fsdecode(each) for each in self._notes.read().split(b"\0") if each}

    def detach(self, inherited: set[str]) -> None:
        self._process, self._noted, self._notes = os.getpid(), set(), scratch_file()
        for note in inherited:
            self._write(note)

    def _hear(self, event: str, arguments: tuple[Any, ...]) -> None:
        if event not in ("open", "os.listdir", "os.scandir") or not isinstance(arguments[0], str | os.PathLike):
            return
        file = os.path.abspath(os.fsdecode(arguments[0]))  # noqa: PTH100
        if event != "open":
            # Python's own search for modules and their versions lists every folder on its path.
            if self.depth and "importlib" not in sys._getframe(1).f_code.co_filename:
                self.note(file)
        elif not arguments[2] & (os.O_WRONLY | os.O_RDWR):
            with suppress(ValueError):
                file = importlib.util.source_from_cache(file) if file.endswith(".pyc") else file
            # A function may import as it runs, in a worker. What else a worker opens is PyTorch's scratch work.
            if self.depth or (os.getpid() != self._process and file.endswith(".py") and Path(file).exists()):
                self.note(file)


_watcher = functools.cache(_Watcher)


@contextmanager
def watching() -> Iterator[None]:
    """Wrap the user's code: its modules, and the files and folders that it reads, become dependencies."""
    watcher, modules_before = _watcher(), set(sys.modules)
    watcher.depth += 1
    try:
        yield
    finally:
        watcher.depth -= 1
        for name in set(sys.modules) - modules_before:
            watcher.note(file_of(sys.modules[name]))


def fork_with_own_notes() -> int:
    """Fork as ``os.fork`` does. What the new process reads from then on counts for its own answers alone."""
    inherited = _notes()
    if (pid := os.fork()) == 0 and _watcher.cache_info().currsize:
        _watcher().detach(inherited)
    return pid


def _notes() -> set[str]:
    return _watcher().notes() if _watcher.cache_info().currsize else set()


def missing_modules() -> tuple[str, ...]:
    return tuple(sorted(visible(note) for note in _notes() if not note.startswith(os.sep)))


def user_files_digest() -> str:
    """Of the content of all that the user's code has read so far."""
    digests = (file_digest(Path(note)) for note in _notes() if note.startswith(os.sep))
    return digest(" ".join(sorted(filter(None, digests))).encode())


def dependencies(started: float) -> dict[str, str] | None:
    """Digest by path of our code, the user's, and anything else that is not an installed package.

    None if one of them changed after ``started``: its digest might not be that of the code that ran. None too
    if a path is not plain text, which JSON may not be able to hold.
    """
    paths = {note for note in _notes() if note.startswith(os.sep)}
    for name, module in list(sys.modules.items()):
        file = file_of(module)
        if file and (name.partition(".")[0] == "torch_atlas" or not is_installed(file)):
            paths.add(file)
    files = [Path(path) for path in sorted(paths) if not Path(path).name.startswith(compat.SCRATCH_MODULE)]
    files += [rival for file in files for rival in _rivals(file)]
    digests = {str(file): file_digest(file) for file in files}
    is_text = all(visible(name) == name for name in digests)
    return digests if is_text and not any(_changed_since(file, started) for file in files) else None


def _rivals(file: Path) -> list[Path]:
    """Files whose coming would change what a module's name means: a package for a module, and the other way round."""
    if file.suffix != ".py" or is_installed(str(file)) or file.is_relative_to(PACKAGE) or not file.exists():
        return []
    if file.name == "__init__.py":
        return [file.parent.with_name(f"{file.parent.name}.py")]
    return [file.with_suffix("") / "__init__.py", file.with_name("__init__.py")]


def _changed_since(file: Path, moment: float) -> bool:
    # The change time, since tools may set the modification time to any date.
    return file.is_file() and file.stat().st_ctime > moment
