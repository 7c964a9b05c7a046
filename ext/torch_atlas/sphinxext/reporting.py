"""Warnings, fatal errors and progress, in Sphinx's own display."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Literal

from sphinx.application import Sphinx
from sphinx.util import logging

from torch_atlas.model.errors import AtlasError
from torch_atlas.model.events import Progress

logger = logging.getLogger("torch_atlas")

#: ``suppress_warnings`` takes each as ``atlas.NAME``.
Subtype = Literal["cache", "config", "conflict", "directive", "ref"]


def warn(message: str, subtype: Subtype, location: Any) -> None:
    logger.warning("%s", message, type="atlas", subtype=subtype, location=location)


def conf_location(app: Sphinx) -> str:
    # Without a line, Sphinx would take the path for the name of a document.
    return f"{Path(app.confdir) / 'conf.py'}:1"


@contextmanager
def fatal_errors(app: Sphinx) -> Iterator[None]:
    """End the build with one message. For any exception but an exit, Sphinx prints a traceback."""
    try:
        yield
    except AtlasError as error:
        logger.error("%s", error, location=conf_location(app))
        raise SystemExit(2) from None


class ProgressLog:
    """A line for each quarter of a long job, which reads well in a terminal and in a CI log."""

    def __init__(self) -> None:
        self._quarters: dict[str, int] = {}

    def __call__(self, step: Progress) -> None:
        quarter = 4 * step.done // max(step.total, 1)
        if step.total and self._quarters.get(step.what) != quarter:
            self._quarters[step.what] = quarter
            logger.info("[atlas] %s... %d of %d", step.what, step.done, step.total)
