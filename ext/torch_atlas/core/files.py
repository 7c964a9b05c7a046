"""Users' files are read within a limit, and ours are written so that no crash or full disk leaves half of one."""

import codecs
import os
import re
import stat
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO

from torch_atlas.core.errors import AtlasError
from torch_atlas.core.limits import MEGABYTE

#: The folder of this package.
PACKAGE = Path(__file__).resolve().parent.parent
#: The name of a file that a killed process left half written.
UNFINISHED = re.compile(r"\.torch-atlas-[0-9a-f]{16}\.tmp")
_OPENING_BYTES = 4096
#: Left to choose among all encodings, a detector takes a short list of names for Cyrillic or Chinese.
_ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252")


def read_within(path: Path, most_bytes: int, noun: str, cure: str) -> bytes:
    try:
        with path.open("rb") as file:
            # A pipe or a device has no size, and may have no end.
            if path.stat().st_size <= most_bytes and len(data := file.read(most_bytes + 1)) <= most_bytes:
                return data
    except OSError as error:
        raise AtlasError(f"Cannot read the {noun} {path}: {error.strerror}. {cure}") from error
    raise AtlasError(f"The {noun} {path} is over the limit of {most_bytes // MEGABYTE} MB. Check the path.")


def write_atomically(path: Path, content: bytes, mode: int | None = None) -> None:
    with replacing(path, mode) as file:
        file.write(content)


@contextmanager
def replacing(path: Path, mode: int | None = None) -> Iterator[IO[bytes]]:
    """Open a file that takes the place of ``path`` once it is complete."""
    path.parent.mkdir(parents=True, exist_ok=True)
    unfinished = path.with_name(f".torch-atlas-{os.urandom(8).hex()}.tmp")
    try:
        with unfinished.open("wb") as file:
            if mode is not None:
                unfinished.chmod(mode)
            yield file
        unfinished.replace(path)
    except BaseException:
        with suppress(OSError):
            unfinished.unlink()
        raise


def remove_unfinished(folder: Path) -> None:
    for path in folder.glob(".torch-atlas-*.tmp"):
        if UNFINISHED.fullmatch(path.name):
            path.unlink(missing_ok=True)


def write_if_changed(path: Path, content: bytes) -> None:
    with suppress(OSError):
        if path.read_bytes() == content:
            return
    write_atomically(path, content)


def carries(path: Path, marker: bytes) -> bool:
    try:
        return _opening(path).startswith(marker)
    except OSError:
        return False


def _opening(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(_OPENING_BYTES).removeprefix(codecs.BOM_UTF8)


def refuse_foreign(path: Path, is_ours: Callable[[bytes], object]) -> int | None:
    """Raise unless writing to ``path`` would lose nothing but our own earlier output, which is told by its opening.

    Returns the mode of the file, if there is one.
    """
    try:
        status = path.stat()
        may_go = stat.S_ISREG(status.st_mode) and (status.st_size == 0 or is_ours(_opening(path)))
    except FileNotFoundError:
        return None
    except OSError as error:
        raise AtlasError(f"Cannot write {path}: {error.strerror}. Choose another name or place.") from error
    if stat.S_ISDIR(status.st_mode):
        raise AtlasError(f"{path} is a folder. Give the name of a file.")
    if not may_go:
        raise AtlasError(
            f"{path} exists and torch-atlas did not write it, so it stays as it is. Move it, or choose another place."
        )
    # Replacing a file needs only the folder's permission, so the file's own has to be looked at.
    if not (status.st_mode & stat.S_IWUSR and os.access(path, os.W_OK)):
        raise AtlasError(f"{path} is read-only, so it stays as it is. Make it writable, or choose another place.")
    return stat.S_IMODE(status.st_mode)


def write_output(path: Path, content: bytes, is_ours: Callable[[bytes], object]) -> None:
    """Write where the user asked. As with a shell's ``>``, a symbolic link is followed and the mode is kept."""
    mode = refuse_foreign(path, is_ours)
    try:
        write_atomically(path.resolve(), content, mode)
    except OSError as error:
        raise AtlasError(f"Cannot write {path}: {error.strerror}. Check its folder and the free space.") from error


def write_own(path: Path, content: bytes, marker: bytes) -> None:
    """Write a text whose first two lines are a header, replacing only a file that has the same header.

    The word after ``marker`` and any number may differ.
    """

    def header(text: bytes) -> list[bytes]:
        return [re.sub(rb"(%s) \S+|\d+" % re.escape(marker), rb"\1", line) for line in text.splitlines()[:2]]

    write_output(path, content, lambda opening: header(opening) == header(content))


def decoded(data: bytes) -> str:
    # Imported here to keep it out of the start-up of commands that read no file.
    import chardet

    found = chardet.detect(data, max_bytes=len(data) + 1, include_encodings=_ENCODINGS)
    # It names no encoding for what is not text, which the caller's parser then refuses in its own words.
    return data.decode(found["encoding"] or "utf-8", errors="replace")
