"""Warnings, fatal errors and progress, in Sphinx's own display."""

import errno
from collections.abc import Iterator
from contextlib import contextmanager
from logging import Handler, LogRecord, getLogger
from pathlib import Path
from typing import Any, Literal

from sphinx.application import Sphinx
from sphinx.util import logging

from torch_atlas.core.errors import AtlasError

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


def inform(message: str) -> None:
    logger.info("[atlas] %s", message)


class FullDiskWatch(Handler):
    """When a theme's file does not fit on the disk, Sphinx only warns, and gives every page a wrong checksum of it."""

    def __init__(self) -> None:
        super().__init__("WARNING")
        self._was_full = False
        getLogger(logging.NAMESPACE).addHandler(self)

    def emit(self, record: LogRecord) -> None:
        errors = (each for each in record.args or () if isinstance(each, OSError))
        self._was_full |= any(each.errno in (errno.ENOSPC, errno.EDQUOT) for each in errors)

    def stop(self) -> bool:
        """Returns whether the disk was full at any time."""
        getLogger(logging.NAMESPACE).removeHandler(self)
        return self._was_full
