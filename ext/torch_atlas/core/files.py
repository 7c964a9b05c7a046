"""Reading users' files within a limit, and writing ours so that a crash or a full disk never leaves half of one."""

import os
import re
from contextlib import suppress
from pathlib import Path

from torch_atlas.core.errors import AtlasError
from torch_atlas.core.limits import MEGABYTE

#: The folder of this package.
PACKAGE = Path(__file__).resolve().parent.parent
#: The name of a file that a killed process left half written.
UNFINISHED = re.compile(r"\.torch-atlas-[0-9a-f]{16}\.tmp")


def read_within(path: Path, most_bytes: int, noun: str, cure: str) -> bytes:
    try:
        with path.open("rb") as file:
            # A pipe or a device has no size, and may have no end.
            if path.stat().st_size <= most_bytes and len(data := file.read(most_bytes + 1)) <= most_bytes:
                return data
    except OSError as error:
        raise AtlasError(f"Cannot read the {noun} {path}: {error.strerror}. {cure}") from error
    raise AtlasError(f"The {noun} {path} is over the limit of {most_bytes // MEGABYTE} MB. Check the path.")


def write_atomically(path: Path, content: bytes) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    unfinished = path.with_name(f".torch-atlas-{os.urandom(8).hex()}.tmp")
    try:
        unfinished.write_bytes(content)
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
    """Whether a file opens with our marker, give or take a comment sign or a JSON brace."""
    try:
        with path.open("rb") as file:
            return marker in file.read(len(marker) + 32)
    except OSError:
        return False


def refuse_foreign(path: Path, marker: bytes) -> None:
    """Raise unless writing to ``path`` would lose nothing but our own earlier output."""
    if path.is_dir():
        raise AtlasError(f"{path} is a folder. Give the name of a file.")
    if path.exists() and not (path.is_file() and (path.stat().st_size == 0 or carries(path, marker))):
        raise AtlasError(
            f"{path} exists and torch-atlas did not write it, so it stays as it is. Move it, or choose another place."
        )


def write_own(path: Path, content: bytes, marker: bytes) -> None:
    """Write a file that opens with ``marker``, replacing only an earlier file that does too."""
    refuse_foreign(path, marker)
    try:
        write_atomically(path, content)
    except OSError as error:
        raise AtlasError(f"Cannot write {path}: {error.strerror}. Check its folder and the free space.") from error
