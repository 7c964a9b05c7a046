"""Writes the pages of operators, Python names and patterns, for html and dirhtml, without Sphinx reading them.

Reading, transforming and pickling thousands of documents would be most of a build. So the environment knows of these
pages only while Sphinx writes. They still pass through the builder, and so get the theme's frame and its search.
"""

from collections.abc import Collection, Sequence

from docutils import nodes
from sphinx.application import Sphinx
from sphinx.util.display import status_iterator
from sphinx.util.docutils import new_document
from sphinx.util.parallel import ParallelTasks, make_chunks

from torch_atlas.sphinxext import internals
from torch_atlas.sphinxext.doctree import page_section
from torch_atlas.sphinxext.generated import SUFFIX, GeneratedPages
from torch_atlas.sphinxext.html_visitor import load_renderers


def write_leaves(app: Sphinx, generated: GeneratedPages, docnames: Collection[str]) -> None:
    builder, names = app.builder, sorted(docnames)

    def doctree(docname: str) -> nodes.document:
        document = new_document(docname + SUFFIX)
        document += page_section(generated, docname, is_stored=False)
        return document

    def index(chunk: Sequence[str]) -> None:
        for docname in chunk:
            internals.index_unread(builder, docname, doctree(docname))

    def write(chunk: Sequence[str]) -> None:
        for docname in chunk:
            tree = doctree(docname)
            if not builder.parallel_ok:
                internals.index_unread(builder, docname, tree)
            internals.write_unread(builder, docname, tree)

    chunks = make_chunks(names, app.parallel or 1)
    progress = status_iterator(chunks, "writing the reference... ", "darkgreen", len(chunks), app.verbosity, _span)
    if not builder.parallel_ok:
        for chunk in progress:
            write(chunk)
        return
    # Each fork would otherwise load the templates and the renderers again.
    write(names[:1])
    load_renderers()
    tasks = ParallelTasks(app.parallel)
    for chunk in progress:
        tasks.add_task(write, chunk)
        # What a fork added to Sphinx's search index would be lost.
        if internals.has_search(builder):
            index(chunk)
    tasks.join()


def _span(chunk: Sequence[str]) -> str:
    return f"{chunk[0]} .. {chunk[-1]}"
