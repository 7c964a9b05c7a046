"""Extracted parts on disk. Whatever goes wrong here costs time only: a bad entry counts as a missing one."""

import functools
import os
import re
import sys
import time
from contextlib import suppress
from importlib.machinery import PathFinder
from pathlib import Path

import msgspec

from torch_atlas.core import limits
from torch_atlas.core.errors import AtlasError
from torch_atlas.core.files import UNFINISHED, write_atomically
from torch_atlas.core.machine import cpu_name, digest, file_digest
from torch_atlas.core.record import Record
from torch_atlas.core.request import Request

_ENTRY = re.compile(r"[0-9a-f]{32}\.atlas-part")
_ABANDONED_AFTER_SECONDS = 3600


class _Header(Record, frozen=True):
    digest: str
    depends: dict[str, str]


def default_folder() -> Path:
    if chosen := os.environ.get("TORCH_ATLAS_CACHE"):
        return Path(chosen).expanduser()
    import platformdirs

    return platformdirs.user_cache_path("torch-atlas")


def torch_fingerprint() -> str:
    """Tells one installed torch from another without importing it, and without asking a mock in sys.modules."""
    spec = PathFinder.find_spec("torch")
    if spec is None or spec.origin is None:
        raise AtlasError("PyTorch is not installed in this environment. Run `pip install torch`.")
    folder = Path(spec.origin).parent
    return f"{folder} {file_digest(folder / 'version.py')}"


class Cache:
    """An entry is a header line and the part's JSON. It holds while every file that made it is unchanged."""

    def __init__(self, folder: Path | None = None) -> None:
        self.folder = folder or default_folder()
        #: Why the last entry could not be stored.
        self.trouble = ""
        self._file_digest = functools.cache(lambda path: file_digest(Path(path)))

    @functools.cached_property
    def _environment(self) -> list[str]:
        # Two copies of the package may share a cache; the CPU decides which quantized kernels run.
        return [torch_fingerprint(), sys.version, str(Path(__file__).resolve()), cpu_name()]

    def _path(self, request: Request) -> Path:
        key = digest(msgspec.json.encode([self._environment, request], order="sorted"))
        return self.folder / f"{key}.atlas-part"

    def load(self, request: Request) -> bytes | None:
        path = self._path(request)
        try:
            with path.open("rb") as file:
                header = msgspec.json.decode(file.readline(), type=_Header)
                if any(self._file_digest(name) != known for name, known in header.depends.items()):
                    return None
                data = file.read()
        except (OSError, ValueError, msgspec.DecodeError):
            return None
        if digest(data) != header.digest:
            return None
        with suppress(OSError):
            os.utime(path)
        return data

    def store(self, request: Request, data: bytes, depends: dict[str, str]) -> None:
        try:
            write_atomically(self._path(request), msgspec.json.encode(_Header(digest(data), depends)) + b"\n" + data)
            self._prune()
        except OSError as error:
            self.trouble = f"cannot write to the cache in {self.folder}: {error.strerror}"

    def _prune(self) -> None:
        entries = []
        for path in self.folder.iterdir():
            # Another build may be pruning too.
            with suppress(FileNotFoundError):
                status = path.stat()
                if _ENTRY.fullmatch(path.name):
                    entries.append((status.st_mtime, status.st_size, path))
                elif UNFINISHED.fullmatch(path.name) and time.time() - status.st_mtime > _ABANDONED_AFTER_SECONDS:
                    path.unlink()
        kept_bytes = 0
        for _, size, path in sorted(entries, reverse=True):
            kept_bytes += size
            if kept_bytes > limits.CACHE_BYTES:
                path.unlink(missing_ok=True)
