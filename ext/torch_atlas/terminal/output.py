"""What the subcommands share: where facts come from, progress, and output."""

import argparse
import re
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

import msgspec
from msgspec.structs import replace

from torch_atlas.core.errors import AtlasError
from torch_atlas.core.events import Progress
from torch_atlas.core.facts import Facts
from torch_atlas.core.request import Project, is_import_string
from torch_atlas.features.coverage.records import OpSet
from torch_atlas.store.cache import Cache
from torch_atlas.store.live import LiveFacts
from torch_atlas.store.parts import Parts
from torch_atlas.store.progress_lines import ProgressLines
from torch_atlas.store.snapshot import SNAPSHOT, StoredFacts

if TYPE_CHECKING:
    import rich.progress

# A terminal would obey these, and they may come from a user's file.
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


class ProgressBars:
    """Bars on a terminal, and else lines for the long jobs. Both go to standard error."""

    def __init__(self) -> None:
        self._display: rich.progress.Progress | None = None
        self._tasks: dict[str, Any] = {}
        self._lines = ProgressLines(note, fewest_steps=11)

    def __call__(self, step: Progress) -> None:
        if not sys.stderr.isatty():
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
            self._tasks[step.what] = self._display.add_task(step.what)
        self._display.update(self._tasks[step.what], completed=step.done, total=step.total)

    def close(self) -> None:
        if self._display:
            self._display.stop()


class Reader:
    """Gets facts as the options say: from a snapshot, or from the installed torch and the user's modules."""

    def __init__(self, options: argparse.Namespace, parts: Parts) -> None:
        self._options, self.parts = options, parts
        self.project = Project(imports=tuple(options.imports), examples=options.examples, path=(str(Path.cwd()),))

    def facts(self, **settings: dict[str, str]) -> Facts:
        if self._options.snapshot is None:
            return LiveFacts(replace(self.project, **settings), self.parts)
        if any(settings.values()):
            raise AtlasError("A snapshot holds what it was made with. Drop --snapshot, or name only what is in it.")
        return StoredFacts(SNAPSHOT.read(self._options.snapshot))

    def op_set(self, target: str, facts: Facts | None = None) -> OpSet:
        from torch_atlas.features.coverage.parts import load_op_set

        if facts and target in facts.op_set_names:
            return facts.op_set(target)
        return load_op_set(target, replace(self.project, op_sets={target: target}), self.parts)

    def also_import(self, target: str) -> None:
        """The module that holds an op set may register operators too."""
        if is_import_string(target) and self._options.snapshot is None:
            self.op_set(target)
            self.project = replace(self.project, imports=(*self.project.imports, target.partition(":")[0]))


@contextmanager
def reading(options: argparse.Namespace) -> Iterator[Reader]:
    bars = ProgressBars()
    parts = Parts(Cache(), bars)
    try:
        yield Reader(options, parts)
    finally:
        bars.close()
        if parts.cache.trouble:
            note(f"{parts.cache.trouble}. Set TORCH_ATLAS_CACHE to a writable folder.")


def own(*names: str) -> dict[str, str]:
    """The names that are import strings, each as a setting under its own name."""
    return {name: name for name in names if ":" in name}


def note(message: str) -> None:
    print(_CONTROL.sub("?", message), file=sys.stderr)


def show(text: str) -> None:
    encoding = sys.stdout.encoding or "utf-8"
    print(_CONTROL.sub("?", text.rstrip("\n")).encode(encoding, "replace").decode(encoding))


def show_blocks(blocks: Iterable[Any]) -> None:
    from torch_atlas.document.plain import plain_blocks

    show(plain_blocks(blocks))


def show_json(value: object) -> None:
    import json

    print(json.dumps(msgspec.to_builtins(value), indent=1))
