"""This works out where a link leads in this build: to a page of ours, to another site by intersphinx, or nowhere."""

from collections.abc import Mapping
from functools import cached_property
from typing import NamedTuple
from urllib.parse import quote

from docutils import nodes
from sphinx.builders import Builder
from sphinx.environment import BuildEnvironment
from sphinx.errors import NoUri
from sphinx.util.nodes import make_refnode

from torch_atlas.sphinxext import internals

#: This folder of the output holds our downloads and data.
FILES = "_atlas"
_PYTHON_TYPES = ("py:class", "py:function", "py:method", "py:data", "py:attribute")
#: These join the documents of the toctree into one, and leave the others out.
_ASSEMBLING = ("singlehtml", "latex", "man", "texinfo")


def writes_own_html(builder: Builder) -> bool:
    return builder.name in ("html", "dirhtml")


def page_url(builder: Builder, docname: str) -> str:
    """Return a page's URL from the top of the site. The html builder encodes a name, and dirhtml does not."""
    url = builder.get_target_uri(docname)
    return quote(url) if builder.name == "dirhtml" else url


class PagePlace(NamedTuple):
    docname: str
    anchor: str
    #: The object is what the whole page is about.
    is_page: bool = False


class Links:
    def __init__(self, env: BuildEnvironment, builder: Builder, index: Mapping[str, PagePlace]) -> None:
        self.env, self.builder = env, builder
        self._index = index
        self._urls: dict[tuple[str, str], str] = {}
        #: The theme's navigation as HTML, by folder and options. Like the links, it holds for one pass of writing.
        self.navigation: dict[object, str] = {}

    def target(self, key: str) -> PagePlace | str | None:
        """Return an object's place in this project, or its URL in another, or None."""
        if place := self._index.get(key):
            return place
        kind, _, name = key.partition(" ")
        for object_type in _PYTHON_TYPES if kind == "py" else [f"atlas:{kind}"]:
            if url := internals.inventory_url(self.env, object_type, name):
                return url
        return None

    def url(self, docname: str, key: str, anchor: str = "") -> str | None:
        target = self.target(key)
        if not isinstance(target, PagePlace):
            return target and self._external(docname, target)
        anchor = anchor or ("" if target.is_page else target.anchor)
        if target.docname == docname:
            return f"#{anchor or target.anchor}"
        # Pages whose URLs are in one folder reach another page by the same path.
        route = docname if self.builder.name == "dirhtml" else docname.rpartition("/")[0], target.docname
        if route not in self._urls:
            self._urls[route] = self.builder.get_relative_uri(docname, target.docname)
        return f"{self._urls[route]}#{anchor}" if anchor else self._urls[route]

    def root(self, docname: str) -> str:
        """Return the relative URL from a page to the top of the site."""
        return "../" * self.builder.get_target_uri(docname).count("/")

    def _external(self, docname: str, url: str) -> str:
        return url if "://" in url or url.startswith("/") else self.root(docname) + url

    def reference(self, docname: str, key: str, content: nodes.Node, anchor: str = "") -> nodes.Node:
        target = self.target(key)
        if isinstance(target, str):
            return nodes.reference("", "", content, internal=False, refuri=self._external(docname, target))
        if target is None or not self._is_in_output(target.docname):
            return content
        if self.builder.name == "singlehtml":
            return nodes.reference("", "", content, refid=anchor or target.anchor or f"document-{target.docname}")
        try:
            return make_refnode(self.builder, docname, target.docname, anchor or target.anchor or None, content)
        except NoUri:
            return content

    def _is_in_output(self, docname: str) -> bool:
        return self.builder.name not in _ASSEMBLING or docname in self._in_toctree

    @cached_property
    def _in_toctree(self) -> set[str]:
        found, pending = set(), [self.env.config.root_doc]
        while pending:
            found.add(docname := pending.pop())
            pending += (each for each in internals.toctree_children(self.env).get(docname, ()) if each not in found)
        return found
