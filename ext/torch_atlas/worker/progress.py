"""The worker's line to the store."""

from typing import BinaryIO

from torch_atlas.core.events import Event, Progress
from torch_atlas.worker.encoding import encoded

_store: BinaryIO | None = None


def connect(pipe: BinaryIO) -> None:
    global _store
    _store = pipe


def send(event: Event) -> None:
    """Does nothing where no store listens, as when a test calls an extractor directly."""
    if _store is not None:
        _store.write(encoded(event) + b"\n")
        _store.flush()


def report(done: int, total: int, what: str) -> None:
    send(Progress(done, total, what))
