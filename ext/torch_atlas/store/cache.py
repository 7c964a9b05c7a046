"""Extracted parts on disk. Whatever goes wrong here costs time only: a bad entry counts as a missing one."""

import functools
import os
import re
import time
from contextlib import suppress
from pathlib import Path
from typing import Any

import msgspec
from msgspec.structs import replace

from torch_atlas.core import limits
from torch_atlas.core.digests import digest
from torch_atlas.core.events import Answer
from torch_atlas.core.files import UNFINISHED, write_atomically
from torch_atlas.core.part import Part
from torch_atlas.core.provenance import Provenance
from torch_atlas.core.record import Record, decoded_or_none
from torch_atlas.core.request import Request
from torch_atlas.store.dependencies import SearchPath
from torch_atlas.store.envelope import Held, encoded, envelope_format, unpacked

_ENTRY = re.compile(r"[0-9a-f]{32}(-[0-9a-f]{32})?\.atlas-part")
_ABANDONED_AFTER_SECONDS = 3600
#: Projects, or branches of one, may ask the same of different files.
_MOST_ENTRIES_PER_KEY = 8


class _ProvenanceAlone(Record, frozen=True):
    provenance: dict[str, Provenance]


def default_folder() -> Path:
    if chosen := os.environ.get("TORCH_ATLAS_CACHE"):
        return Path(chosen).expanduser()
    import platformdirs

    return platformdirs.user_cache_path("torch-atlas")


class Cache:
    """An entry is an envelope, named by a key and by its own digest. It holds while the files that made it do."""

    def __init__(self, folder: Path | None = None) -> None:
        self.folder = folder or default_folder()
        #: Why the last entry could not be stored.
        self.trouble = ""
        self._search_path = functools.cache(SearchPath)

    def load(self, part: Part[Any], request: Request, provenance: Provenance) -> Held | None:
        for path in self._entries(key := _key(request, provenance)):
            with suppress(OSError):
                content = path.read_bytes()
                if path.name == _file_name(key, content) and self._still_holds(content, request):
                    envelope = decoded_or_none(content, envelope_format(part).record)
                    with suppress(OSError):
                        os.utime(path)
                    return envelope and unpacked(envelope, part, request.name)._replace(provenance=provenance)
        return None

    def store(self, held: Held, request: Request, answer: Answer) -> None:
        if answer.files is None or held.provenance is None:
            return
        depends = self._search_path(request.project.path).described(answer.files, answer.missing_modules)
        content = encoded(held._replace(provenance=replace(held.provenance, depends=depends)))
        key = _key(request, held.provenance)
        try:
            write_atomically(self.folder / _file_name(key, content), content)
            for path in self._entries(key)[_MOST_ENTRIES_PER_KEY:]:
                path.unlink(missing_ok=True)
            self._prune()
        except OSError as error:
            self.trouble = f"cannot write to the cache in {self.folder}: {error.strerror}"

    def _still_holds(self, content: bytes, request: Request) -> bool:
        header = decoded_or_none(content, _ProvenanceAlone)
        provenance = header.provenance.get(request.label) if header else None
        depends = provenance.depends if provenance else None
        return depends is not None and self._search_path(request.project.path).still_holds(depends)

    def _entries(self, key: str) -> list[Path]:
        """The one used last comes first."""
        found = []
        with suppress(OSError):
            for path in self.folder.glob(f"{key}-*.atlas-part"):
                with suppress(FileNotFoundError):
                    found.append((path.stat().st_mtime_ns, path))
        return [path for _, path in sorted(found, reverse=True)]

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


def _key(request: Request, provenance: Provenance) -> str:
    """Versions and no paths, so that another environment with the same torch finds the entry."""
    placeless = replace(request, project=replace(request.project, path=()))
    return digest(msgspec.json.encode([provenance, placeless], order="sorted"))


def _file_name(key: str, content: bytes) -> str:
    return f"{key}-{digest(content)}.atlas-part"
