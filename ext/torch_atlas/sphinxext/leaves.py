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

_PROGRESS = "writing the reference... "


def write_leaves(app: Sphinx, generated: GeneratedPages, docnames: Collection[str]) -> None:
    builder, names = app.builder, sorted(docnames)

    def doctree(docname: str) -> nodes.document:
        document = new_document(docname + SUFFIX)
        document += page_section(generated, docname, is_stored=False)
        return document

    def write_in_fork(chunk: Sequence[str]) -> None:
        for docname in chunk:
            internals.write_unread(builder, docname, doctree(docname))

    if not (names and builder.parallel_ok):
        for docname in status_iterator(names, _PROGRESS, "darkgreen", len(names), app.verbosity):
            internals.index_unread(builder, docname, tree := doctree(docname))
            internals.write_unread(builder, docname, tree)
        return
    # The first page loads the templates, which each fork would otherwise do again.
    write_in_fork(names[:1])
    load_renderers()
    tasks = ParallelTasks(app.parallel)
    # Few chunks, since each fork starts with nothing highlighted.
    for chunk in make_chunks(names[1:], app.parallel, maxbatch=len(names)):
        tasks.add_task(write_in_fork, chunk)
    if internals.has_search(builder):
        for docname in status_iterator(names, _PROGRESS, "darkgreen", len(names), app.verbosity):
            internals.index_unread(builder, docname, doctree(docname))
    tasks.join()
