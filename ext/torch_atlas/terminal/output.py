"""Writes to the terminal, so that text from a file stays text and a stream's trouble does not change the status."""

import json
import os
import sys
from collections.abc import Iterable
from contextlib import suppress
from typing import TextIO

import msgspec

from torch_atlas.core.errors import AtlasError
from torch_atlas.document.elements import Block
from torch_atlas.document.plain import plain_blocks
from torch_atlas.document.visible import visible


def note(message: str) -> None:
    """Dropped if standard error cannot take it."""
    if sys.stderr is not None:
        with suppress(OSError):
            _write(sys.stderr, message)


def show(text: str) -> None:
    if sys.stdout is None:
        raise AtlasError("Standard output is closed. Send it to a file, or to /dev/null.")
    try:
        _write(sys.stdout, text)
    except BrokenPipeError:
        # The reader, such as head, has seen enough. The command goes on, to end with its own status.
        pass
    except OSError as error:
        raise AtlasError(f"Cannot write to standard output: {error.strerror}. Send it to another place.") from error


def show_blocks(blocks: Iterable[Block]) -> None:
    show(plain_blocks(blocks))


def show_json(value: object) -> None:
    show(json.dumps(msgspec.to_builtins(value), indent=1))


def _write(stream: TextIO, text: str) -> None:
    encoding = stream.encoding or "utf-8"
    try:
        print(visible(text.rstrip("\n")).encode(encoding, "replace").decode(encoding), file=stream, flush=True)
    except OSError:
        # Python would try the rest again as it exits, and then end with a status of its own.
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
        raise
