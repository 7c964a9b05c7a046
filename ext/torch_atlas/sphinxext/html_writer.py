"""This writes our blocks as HTML, inside the theme's own page.

Reading, transforming and pickling the thousands of leaf pages would be most of a build. So the environment knows of
them only while Sphinx writes. They still pass through the builder, and so get the theme's frame and its search.
"""

from collections.abc import Collection, Iterable, Sequence
from contextlib import closing
from pathlib import Path
from typing import Any
from urllib.parse import quote

from docutils import nodes
from sphinx.application import Sphinx
from sphinx.util.display import status_iterator
from sphinx.util.docutils import new_document
from sphinx.util.parallel import make_chunks

from torch_atlas.core.ahead import made_ahead
from torch_atlas.core.files import write_if_changed
from torch_atlas.document.elements import Block
from torch_atlas.document.html import HtmlRenderer
from torch_atlas.sphinxext import internals
from torch_atlas.sphinxext.doctree import atlas_blocks, page_section
from torch_atlas.sphinxext.domain import domain_of
from torch_atlas.sphinxext.generated import SUFFIX, GeneratedPages
from torch_atlas.sphinxext.links import FILES, Links


def visit_blocks(translator: Any, node: Any) -> None:
    # In the visitor, because that is the part of writing that Sphinx runs in parallel.
    builder = translator.builder
    links, docname = domain_of(builder.env).links, internals.document_being_written(builder)
    translator.body.append(node.get("html") or _blocks_html(links, docname, node.blocks))
    raise nodes.SkipNode


def _blocks_html(links: Links, docname: str, blocks: Iterable[Block]) -> str:
    return f'<div class="atlas">{HtmlRenderer(_PageInSite(links, docname)).blocks(blocks)}</div>\n'


class _PageInSite:
    def __init__(self, links: Links, docname: str) -> None:
        self._links, self._docname = links, docname

    def url(self, key: str, anchor: str) -> str | None:
        return self._links.url(self._docname, key, anchor)

    def publish(self, path: str, content: bytes) -> str:
        write_if_changed(Path(self._links.builder.outdir) / FILES / path, content)
        return self._file_url(path)

    def site_file_url(self, path: str) -> str | None:
        return self._file_url(path) if self._links.env.config.atlas_pages else None

    def _file_url(self, path: str) -> str:
        below_root = path.removeprefix("../") if path.startswith("../") else f"{FILES}/{path}"
        return self._links.root(self._docname) + quote(below_root)


def write_leaves(app: Sphinx, generated: GeneratedPages, docnames: Collection[str]) -> None:
    links = domain_of(app.env).links

    def section(docname: str) -> nodes.section:
        return page_section(generated, docname, lambda blocks: atlas_blocks(html=_blocks_html(links, docname, blocks)))

    def sections(chunk: Sequence[str]) -> list[nodes.section]:
        return list(map(section, chunk))

    chunks = make_chunks(sorted(docnames), 1, maxbatch=1)
    progress = status_iterator(chunks, "writing the reference... ", "darkgreen", len(chunks), app.verbosity, _span)
    # Only our own code runs in the fork. The theme and the other extensions see each page in this process.
    made = made_ahead(sections, chunks, is_worth_a_fork=len(docnames) > 200)
    with closing(made), internals.checksums_remembered():
        for chunk in progress:
            for docname, content in zip(chunk, next(made), strict=True):
                (doctree := new_document(docname + SUFFIX)).append(content)
                internals.write_unread(app.builder, docname, doctree)


def _span(chunk: Sequence[str]) -> str:
    return f"{chunk[0]} .. {chunk[-1]}"
