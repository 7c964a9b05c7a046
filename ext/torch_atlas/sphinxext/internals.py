"""Every use of a name or a habit of Sphinx's that its manual does not promise, each with its reason.

tests/sphinxext/test_internals.py fails when one of them moves, on the oldest and on the newest Sphinx.
"""

import errno
from collections.abc import Mapping, Sequence
from contextlib import suppress
from logging import Handler, LogRecord, getLogger
from pathlib import Path

from sphinx.application import Sphinx
from sphinx.builders import Builder
from sphinx.environment import BuildEnvironment
from sphinx.util import logging


def toctree_children(env: BuildEnvironment) -> Mapping[str, Sequence[str]]:
    """By document. It tells which pages a theme's navigation, or a joined format, holds."""
    return env.toctree_includes


def is_in_a_toctree(env: BuildEnvironment, docname: str) -> bool:
    """Asked for thousands of pages, so we use the index that Sphinx keeps of it."""
    return docname in env.files_to_rebuild or docname in env.toctree_includes


def inventory_url(env: BuildEnvironment, object_type: str, name: str) -> str | None:
    """Intersphinx resolves only nodes, and our own HTML has none."""
    item = getattr(env, "intersphinx_inventory", {}).get(object_type, {}).get(name)
    # A tuple until Sphinx 8.2.
    return item and str(item.uri if hasattr(item, "uri") else item[2])


def document_being_written(builder: Builder) -> str:
    """A visitor is not told. Under ``-j``, only the builder's fork knows."""
    return str(builder.current_docname)  # type: ignore[attr-defined]


def output_suffix(builder: Builder) -> str:
    """To find the file that a removed page left behind."""
    return str(getattr(builder, "out_suffix", ""))


def html_settings_digest(builder: Builder) -> str:
    """Sphinx stores a change to the HTML settings before it writes the pages, so a killed build would hide it."""
    return str(getattr(getattr(builder, "build_info", None), "config_hash", ""))


def survive_empty_build_info(app: Sphinx) -> None:
    """A kill or a full disk may leave this file empty. Sphinx would crash on it in every later build."""
    with suppress(OSError):
        if (Path(app.outdir) / ".buildinfo").stat().st_size == 0:
            app.builder.get_outdated_docs = lambda: app.env.found_docs  # type: ignore[method-assign]


def drop_from_forked_reader(env: BuildEnvironment, docname: str) -> None:
    """A forked reader sends back its whole environment, of which Sphinx keeps only the documents that it read.

    With thousands of pages in each, ``-j`` would be slower than a serial build.
    """
    for by_document in (env.tocs, env.titles, env.longtitles):
        by_document.pop(docname, None)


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
