"""Writes our placeholders as HTML, inside Sphinx's own page."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any
from urllib.parse import quote

from docutils import nodes

from torch_atlas.core.files import write_if_changed
from torch_atlas.document.elements import Block
from torch_atlas.document.html import HtmlRenderer
from torch_atlas.sphinxext import internals
from torch_atlas.sphinxext.domain import domain_of
from torch_atlas.sphinxext.links import Links

#: Below the output folder.
FILES = "_atlas"


def visit_blocks(translator: Any, node: Any) -> None:
    # In the visitor, because that is the part of writing that Sphinx runs in parallel.
    builder = translator.builder
    links, docname = domain_of(builder.env).links, internals.document_being_written(builder)
    translator.body.append(node.get("html") or blocks_html(links, docname, node.blocks))
    raise nodes.SkipNode


def blocks_html(links: Links, docname: str, blocks: Iterable[Block]) -> str:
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
