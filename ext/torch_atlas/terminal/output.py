"""Writes results and progress to the terminal, so that text from a file stays text."""

import json
import os
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING, Any, TextIO

import msgspec

from torch_atlas.core.errors import AtlasError
from torch_atlas.core.events import Progress
from torch_atlas.document.elements import Block
from torch_atlas.document.plain import plain_blocks
from torch_atlas.document.visible import visible
from torch_atlas.store.progress_lines import ProgressLines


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


if TYPE_CHECKING:
    import rich.progress


class ProgressBars:
    """Bars on a terminal, and else lines for the long jobs. Both go to standard error."""

    def __init__(self) -> None:
        self._display: rich.progress.Progress | None = None
        self._tasks: dict[str, Any] = {}
        self._lines = ProgressLines(note, fewest_steps=11)

    def __call__(self, step: Progress) -> None:
        if sys.stderr is None or not sys.stderr.isatty():
            self._lines(step)
            return
        if self._display is None:
            import rich.console
            import rich.progress

            columns = (
                rich.progress.TextColumn("{task.description}", markup=False),
                rich.progress.BarColumn(),
                rich.progress.MofNCompleteColumn(),
            )
            self._display = rich.progress.Progress(*columns, console=rich.console.Console(stderr=True), transient=True)
            self._display.start()
        if step.what not in self._tasks:
            self._tasks[step.what] = self._display.add_task(visible(step.what))
        self._display.update(self._tasks[step.what], completed=step.done, total=step.total)

    def close(self) -> None:
        if self._display:
            self._display.stop()


@contextmanager
def progress_bars() -> Iterator[ProgressBars]:
    bars = ProgressBars()
    try:
        yield bars
    finally:
        bars.close()
