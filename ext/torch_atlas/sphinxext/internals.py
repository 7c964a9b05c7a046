"""Every use of a name or a habit of Sphinx's that its manual does not promise is kept here, with its reason.

In tests/sphinxext, test_internals.py or test_leaves.py fails when one of them moves, on the oldest and newest Sphinx.
"""

import errno
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from functools import cache
from importlib import import_module
from logging import Handler, LogRecord, getLogger
from pathlib import Path
from typing import Any

from docutils import nodes
from sphinx import addnodes
from sphinx.application import Sphinx
from sphinx.builders import Builder
from sphinx.environment import BuildEnvironment
from sphinx.util import logging


def toctree_children(env: BuildEnvironment) -> Mapping[str, Sequence[str]]:
    """Return what each document's toctrees list, which tells what a navigation or a joined format holds."""
    return env.toctree_includes


def is_in_a_toctree(env: BuildEnvironment, docname: str) -> bool:
    """Tell whether a page is in a toctree, from Sphinx's own index, since thousands are asked about."""
    return docname in env.files_to_rebuild or docname in env.toctree_includes


def inventory_url(env: BuildEnvironment, object_type: str, name: str) -> str | None:
    """Find an object of another site in intersphinx's inventory, since intersphinx itself resolves only nodes."""
    item = getattr(env, "intersphinx_inventory", {}).get(object_type, {}).get(name)
    # A tuple until Sphinx 8.2.
    return item and str(item.uri if hasattr(item, "uri") else item[2])


def document_being_written(builder: Builder) -> str:
    """Return the current docname, which a visitor is not told. Under ``-j`` only the builder knows it."""
    return str(builder.current_docname)  # type: ignore[attr-defined]


def output_suffix(builder: Builder) -> str:
    """Return the suffix of the builder's files, to find the one that a removed page left behind."""
    return str(getattr(builder, "out_suffix", ""))


def html_settings_digest(builder: Builder) -> str:
    """Return Sphinx's digest of the HTML settings. It is stored before the pages, so a kill hides a change."""
    return str(getattr(getattr(builder, "build_info", None), "config_hash", ""))


def survive_empty_build_info(app: Sphinx) -> None:
    """Write all pages if a kill left ``.buildinfo`` empty, on which Sphinx would crash from then on."""
    with suppress(OSError):
        if (Path(app.outdir) / ".buildinfo").stat().st_size == 0:
            app.builder.get_outdated_docs = lambda: app.env.found_docs  # type: ignore[method-assign]


def drop_from_forked_reader(env: BuildEnvironment, docname: str) -> None:
    """Drop a document from a forked reader, which would send back its whole environment to no use.

    With thousands of pages in each, ``-j`` would be slower than a serial build.
    """
    for by_document in (env.tocs, env.titles, env.longtitles):
        by_document.pop(docname, None)


def before_preparing(builder: Builder, widen: Callable[[set[str]], set[str]]) -> None:
    """Call ``widen`` once the environment is saved, with the documents to write. It returns all that will be written.

    Sphinx 7.2 has no event at that point, and no later one tells which documents it is about to write.
    """
    prepare = builder.prepare_writing
    builder.prepare_writing = lambda docnames: prepare(widen(set(docnames)))  # type: ignore[method-assign]


def list_unread(env: BuildEnvironment, titles: Mapping[str, str]) -> None:
    """Make pages that were never read known to the ``doc`` role, to ``objects.inv`` and to Sphinx's search."""
    env.all_docs.update(dict.fromkeys(titles, 0))
    env.titles.update({docname: nodes.title("", title) for docname, title in titles.items()})


def unlist_unread(env: BuildEnvironment, docnames: Iterable[str]) -> None:
    for docname in docnames:
        for by_document in (env.all_docs, env.titles, env.metadata):
            by_document.pop(docname, None)


def list_terms(env: BuildEnvironment, terms: Mapping[str, tuple[str, str]]) -> list[str]:
    """Put terms into ``objects.inv``, each with its document and anchor, and return those that were put there.

    The public way warns of a term that the project has too, and lets ours capture the project's links.
    """
    objects = env.domaindata["std"]["objects"]
    taken = {name.lower() for kind, name in objects if kind == "term"}
    added = [name for name in terms if name.lower() not in taken]
    objects.update({("term", name): terms[name] for name in added})
    return added


def unlist_terms(env: BuildEnvironment, names: Iterable[str]) -> None:
    for name in names:
        del env.domaindata["std"]["objects"]["term", name]


def write_unread(builder: Any, docname: str, doctree: nodes.document) -> None:
    """Index and write a page as the builder does an orphan.

    Its ``write_doc`` would run every transform on the title and on the table of contents, which is slow.
    """
    env, sections = builder.env, _sections(doctree)
    builder.current_docname, builder.secnumbers, builder.fignumbers = docname, {}, {}
    doctree.settings = builder.docsettings
    doctree.walkabout(translator := builder.create_translator(doctree, builder))
    env.metadata[docname], title = {"orphan": ""}, env.titles[docname].astext()
    builder.index_page(docname, doctree, title)
    context = {
        "parents": [],
        "prev": None,
        "next": None,
        "rellinks": builder.globalcontext["rellinks"][:],
        "title": translator.encode(title),
        "meta": env.metadata[docname],
        "metatags": "".join(translator.meta[2:]),
        "body": "".join(translator.fragment),
        "toc": _contents_html(sections, translator, is_top=True),
        "display_toc": bool(_sections(sections[0])),
        "has_maths_elements": False,
    }
    # Some themes look for a page's contents in the environment.
    env.tocs[docname] = _contents(docname, sections, is_top=True)
    try:
        builder.handle_page(docname, context, event_arg=doctree)
    finally:
        del env.tocs[docname]


@contextmanager
def checksums_remembered() -> Iterator[None]:
    """Spare each page the search for the real path of every style and script, which is a sixth of its cost."""
    html = vars(import_module("sphinx.builders.html"))
    html["_file_checksum"] = cache(checksum := html["_file_checksum"])
    try:
        yield
    finally:
        html["_file_checksum"] = checksum


def _sections(parent: nodes.Element) -> list[nodes.section]:
    return [each for each in parent.children if isinstance(each, nodes.section)]


def _contents(docname: str, sections: Iterable[nodes.section], *, is_top: bool = False) -> nodes.bullet_list:
    items = []
    for section in sections:
        anchor = "" if is_top else f"#{section['ids'][0]}"
        link = nodes.reference("", section[0].astext(), internal=True, refuri=docname, anchorname=anchor)
        below = [_contents(docname, inner)] if (inner := _sections(section)) else []
        items.append(nodes.list_item("", addnodes.compact_paragraph("", "", link), *below))
    return nodes.bullet_list("", *items)


def _contents_html(sections: Iterable[nodes.section], translator: Any, *, is_top: bool = False) -> str:
    items = []
    for section in sections:
        anchor = "" if is_top else translator.attval(section["ids"][0])
        link = f'<a class="reference internal" href="#{anchor}">{translator.encode(section[0].astext())}</a>'
        items.append(f"<li>{link}{_contents_html(_sections(section), translator)}</li>\n")
    return f"<ul>\n{''.join(items)}</ul>\n" if items else ""


class FullDiskWatch(Handler):
    """This notices a full disk, for which Sphinx only warns, giving pages a wrong checksum of a theme's file."""

    def __init__(self) -> None:
        super().__init__("WARNING")
        self._was_full = False
        getLogger(logging.NAMESPACE).addHandler(self)

    def emit(self, record: LogRecord) -> None:
        errors = (each for each in record.args or () if isinstance(each, OSError))
        self._was_full |= any(each.errno in (errno.ENOSPC, errno.EDQUOT) for each in errors)

    def stop(self) -> bool:
        """Stop watching, and tell whether the disk was full at any time."""
        getLogger(logging.NAMESPACE).removeHandler(self)
        return self._was_full
