"""Results and progress are written to the terminal here, so that text from a file stays text."""

import json
import os
import sys
import time
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import cache
from typing import Any, TextIO

import msgspec

from torch_atlas.core.errors import AtlasError
from torch_atlas.core.events import OnProgress, Progress
from torch_atlas.document.elements import Block
from torch_atlas.document.plain import plain_blocks
from torch_atlas.document.visible import visible
from torch_atlas.store.progress_lines import ProgressLines

#: Work is silent for the first few seconds, and a stage that lasts is named again after the second number.
_PATIENT_SECONDS, _REMINDER_SECONDS = 5, 30


def note(message: str) -> None:
    """Write a message to standard error, or drop it if that is closed or full."""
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


@contextmanager
def progress_bars() -> Iterator[OnProgress]:
    """Show progress on standard error: as bars if that is a terminal, and else as lines for the long jobs."""
    if sys.stderr is None or not sys.stderr.isatty():
        yield ProgressLines(note, fewest_steps=11)
        return
    with ExitStack() as stack:
        # Most commands have no progress to show, and so need not import rich.
        display = cache(lambda: stack.enter_context(_bar_display()))
        task = cache(lambda what: display().add_task(visible(what)))
        yield lambda step: display().update(task(step.what), completed=step.done, total=step.total)


class StageLines:
    """Names each stage of work whose length nobody knows, once the work has taken a while."""

    def __init__(self) -> None:
        self._start, self._due = time.monotonic(), dict[str, float]()

    def __call__(self, step: Progress) -> None:
        seconds = time.monotonic() - self._start
        if step.what and step.done < step.total and seconds > self._due.get(step.what, _PATIENT_SECONDS):
            self._due[step.what] = seconds + _REMINDER_SECONDS
            note(f"[{seconds:3.0f} s] {step.what}...")


def _bar_display() -> Any:
    from rich.console import Console
    from rich.progress import BarColumn, MofNCompleteColumn, TextColumn
    from rich.progress import Progress as Bars

    columns = TextColumn("{task.description}", markup=False), BarColumn(), MofNCompleteColumn()
    return Bars(*columns, console=Console(stderr=True), transient=True)
