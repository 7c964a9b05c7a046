"""The child's line to the runner."""

from typing import BinaryIO

import msgspec

from torch_atlas.core.events import Event, Progress

_runner: BinaryIO | None = None


def connect(pipe: BinaryIO) -> None:
    global _runner
    _runner = pipe


def send(event: Event) -> None:
    """Does nothing where no runner listens, as when a test calls an extractor directly."""
    if _runner is not None:
        _runner.write(msgspec.json.encode(event) + b"\n")
        _runner.flush()


def report(done: int, total: int, what: str) -> None:
    send(Progress(done, total, what))
