"""The worker's line to the store."""

from typing import IO

import msgspec

from torch_atlas.core.events import Event, Progress
from torch_atlas.document.visible import all_visible


def encoded(record: object) -> bytes:
    try:
        return msgspec.json.encode(record)
    except UnicodeEncodeError:
        # Any string of the user's may hold a lone surrogate. It is too rare to search every large record for one.
        return msgspec.json.encode(all_visible(msgspec.to_builtins(record)))


_store: IO[bytes] | None = None


def connect(pipe: IO[bytes]) -> None:
    global _store
    _store = pipe


def send(event: Event) -> None:
    write(encoded(event) + b"\n")


def write(lines: bytes) -> None:
    """Send encoded events. Nothing happens where no store listens, as when a test calls an extractor directly."""
    if _store is not None:
        _store.write(lines)
        _store.flush()


def report(done: int, total: int, what: str) -> None:
    send(Progress(done, total, what))
