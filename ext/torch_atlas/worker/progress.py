"""The worker's line to the store."""

from typing import IO

from torch_atlas.core.events import Event, Progress
from torch_atlas.worker.encoding import encoded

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
