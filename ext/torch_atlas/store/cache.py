"""Extracted parts on disk. Whatever goes wrong here costs time only: a bad entry counts as a missing one."""

import os
import re
import time
from contextlib import suppress
from pathlib import Path
from typing import Any

from torch_atlas.core import limits
from torch_atlas.core.digests import digest
from torch_atlas.core.files import UNFINISHED, write_atomically
from torch_atlas.core.part import Part
from torch_atlas.core.record import decoded_or_none
from torch_atlas.store.formats import StoredPart, encoded, envelope_format, unpacked

_ENTRY = re.compile(r"[0-9a-f]{32}(-[0-9a-f]{32})?\.atlas-part")
_ABANDONED_AFTER_SECONDS = 3600


def default_folder() -> Path:
    if chosen := os.environ.get("TORCH_ATLAS_CACHE"):
        return Path(chosen).expanduser()
    import platformdirs

    return platformdirs.user_cache_path("torch-atlas")


class Cache:
    """Keeps each entry in a file whose name is made of its key and of its own digest, which shows any damage."""

    def __init__(self, folder: Path | None = None) -> None:
        self.folder = folder or default_folder()
        #: Why the last entry could not be stored.
        self.trouble = ""

    def load(self, key: str, part: Part[Any], name: str) -> StoredPart | None:
        with suppress(OSError):
            for path in self._entries(key):
                content = path.read_bytes()
                if path.name == _file_name(key, content):
                    envelope = decoded_or_none(content, envelope_format(part).record)
                    with suppress(OSError):
                        os.utime(path)
                    return envelope and unpacked(envelope, part, name)
        return None

    def store(self, key: str, held: StoredPart) -> None:
        content = encoded(held)
        try:
            write_atomically(newest := self.folder / _file_name(key, content), content)
            for path in set(self._entries(key)) - {newest}:
                path.unlink(missing_ok=True)
            self._prune()
        except OSError as error:
            self.trouble = f"cannot write to the cache in {self.folder}: {error.strerror}"

    def _entries(self, key: str) -> list[Path]:
        return list(self.folder.glob(f"{key}-*.atlas-part"))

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


def _file_name(key: str, content: bytes) -> str:
    return f"{key}-{digest(content)}.atlas-part"
