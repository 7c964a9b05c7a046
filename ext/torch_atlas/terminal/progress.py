"""Shows how far a command's work has come."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

from torch_atlas.core.events import Progress
from torch_atlas.document.visible import visible
from torch_atlas.store.progress_lines import ProgressLines
from torch_atlas.terminal.output import note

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
