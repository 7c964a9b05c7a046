"""Warnings, fatal errors and progress are shown here in Sphinx's own display."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Literal

from sphinx.application import Sphinx
from sphinx.util import logging

from torch_atlas.core.errors import AtlasError
from torch_atlas.document.visible import visible

logger = logging.getLogger("torch_atlas")

#: ``suppress_warnings`` takes each as ``atlas.NAME``.
Subtype = Literal["cache", "config", "conflict", "directive", "ref"]


def warn(message: str, subtype: Subtype, location: Any) -> None:
    logger.warning("%s", visible(message), type="atlas", subtype=subtype, location=location)


def conf_location(app: Sphinx) -> str:
    # Without a line, Sphinx would take the path for the name of a document.
    return f"{Path(app.confdir) / 'conf.py'}:1"


@contextmanager
def fatal_errors(app: Sphinx) -> Iterator[None]:
    """End the build with one message. For any exception but an exit, Sphinx prints a traceback."""
    try:
        yield
    except AtlasError as error:
        logger.error("%s", visible(str(error)), location=conf_location(app))
        raise SystemExit(2) from None


def inform(message: str) -> None:
    logger.info("[atlas] %s", message)
