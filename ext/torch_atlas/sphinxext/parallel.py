"""Makes ``-j`` pay off on thousands of generated pages. Left alone, it is slower than a serial build on two cores."""

import os

from sphinx.application import Sphinx

from torch_atlas.document.elements import Graph, GraphNode
from torch_atlas.document.graph_svg import graph_svg
from torch_atlas.document.highlighting import highlighted
from torch_atlas.sphinxext.domain import domain_of
from torch_atlas.sphinxext.session import session_of


def lighten_reader(app: Sphinx, docname: str, source: list[str]) -> None:
    """A forked reader sends back its whole environment, of which Sphinx keeps only the documents that it read."""
    env, session = app.env, session_of(app.env)
    if app.parallel < 2 or session.process == os.getpid():
        return
    session.process = os.getpid()
    domain = domain_of(env)
    for name in [name for name, each in domain.documents.items() if each.path is not None]:
        domain.clear_doc(name)
        for by_document in (env.tocs, env.titles, env.longtitles):
            by_document.pop(name, None)


def prepare_writers(app: Sphinx) -> None:
    session = session_of(app.env)
    if app.parallel < 2:
        return
    # Each chunk of pages is written by a new fork, which would otherwise load these again.
    highlighted("pass", "python")
    graph_svg(Graph("", (GraphNode(""),), ()), [None])
    if session.site:
        # Sphinx writes with one fork fewer than it reads with, to spare a core for a main process that our pages
        # leave nearly idle.
        app.parallel += 1
        session.has_extra_writer = True


def restore_writers(app: Sphinx, exception: Exception | None) -> None:
    session = session_of(app.env)
    if session.has_extra_writer:
        app.parallel -= 1
        session.has_extra_writer = False
