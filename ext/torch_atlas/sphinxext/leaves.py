"""Writes the pages of operators, Python names and patterns, for html and dirhtml, without Sphinx reading them.

Reading, transforming and pickling thousands of documents would be most of a build. So the environment knows of these
pages only while Sphinx writes. They still pass through the builder, and so get the theme's frame and its search.
"""

from collections.abc import Collection, Sequence
from contextlib import closing

from docutils import nodes
from sphinx.application import Sphinx
from sphinx.util.display import status_iterator
from sphinx.util.docutils import new_document
from sphinx.util.parallel import make_chunks

from torch_atlas.core.ahead import made_ahead
from torch_atlas.sphinxext import internals
from torch_atlas.sphinxext.doctree import atlas_blocks, page_section
from torch_atlas.sphinxext.domain import domain_of
from torch_atlas.sphinxext.generated import SUFFIX, GeneratedPages
from torch_atlas.sphinxext.html_visitor import blocks_html


def write_leaves(app: Sphinx, generated: GeneratedPages, docnames: Collection[str]) -> None:
    links = domain_of(app.env).links

    def section(docname: str) -> nodes.section:
        return page_section(generated, docname, lambda blocks: atlas_blocks(html=blocks_html(links, docname, blocks)))

    def sections(chunk: Sequence[str]) -> list[nodes.section]:
        return list(map(section, chunk))

    chunks = make_chunks(sorted(docnames), 1)
    progress = status_iterator(chunks, "writing the reference... ", "darkgreen", len(chunks), app.verbosity, _span)
    # Only our own code runs in the fork. The theme and the other extensions see each page in this process.
    with closing(made_ahead(sections, chunks, is_worth_a_fork=len(docnames) > 200)) as made:
        for chunk in progress:
            for docname, content in zip(chunk, next(made), strict=True):
                (doctree := new_document(docname + SUFFIX)).append(content)
                internals.write_unread(app.builder, docname, doctree)


def _span(chunk: Sequence[str]) -> str:
    return f"{chunk[0]} .. {chunk[-1]}"
