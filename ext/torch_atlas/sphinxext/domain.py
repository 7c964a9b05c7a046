"""The atlas domain: which document holds each object, and what each document links to."""

from collections.abc import Iterable, Iterator, Sequence, Set
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple, cast

from docutils import nodes
from sphinx.addnodes import pending_xref
from sphinx.builders import Builder
from sphinx.domains import Domain, ObjType
from sphinx.environment import BuildEnvironment
from sphinx.roles import XRefRole

from torch_atlas.core.directive import DirectiveCall
from torch_atlas.core.spellings import rewritten
from torch_atlas.document.elements import (
    Block,
    Download,
    Grid,
    Page,
    PageRef,
    Python,
    Ref,
    Section,
    Table,
    inlines,
    key_of,
    walk,
)
from torch_atlas.document.table_data import has_filters
from torch_atlas.document.table_files import file_paths
from torch_atlas.feature_list import OBJECT_TYPES
from torch_atlas.sphinxext.links import Links, Place
from torch_atlas.sphinxext.reporting import warn
from torch_atlas.sphinxext.sources import Sources


class Topic(NamedTuple):
    """A place that the search box finds by its title."""

    kind: Literal["page", "heading", "term"]
    title: str
    anchor: str
    #: How it begins.
    line: str
    #: Its words, for the full-text index. Empty on a generated page.
    text: str = ""


@dataclass
class DocumentNotes:
    """Keys are a kind and a name, joined with a space. Besides the kinds of objects there are "page" and "py"."""

    #: The path and description of a generated page.
    path: str | None = None
    description: str = ""
    objects: dict[str, Place] = field(default_factory=dict)
    #: One key on each line: a string pickles much faster than a set.
    links: str = ""
    #: Its downloads, by path below ``_atlas``.
    files: list[str] = field(default_factory=list)
    has_filters: bool = False
    #: Of what its blocks show. Empty if it has only roles.
    digest: str = ""
    #: Each directive, with the digest of what it showed.
    calls: list[tuple[DirectiveCall, str]] = field(default_factory=list)
    topics: list[Topic] = field(default_factory=list)


class _Role(XRefRole):
    def process_link(
        self, env: BuildEnvironment, refnode: nodes.Element, has_explicit_title: bool, title: str, target: str
    ) -> tuple[str, str]:
        name = target.removeprefix("~")
        if refnode["reftype"] in ("op", "api"):
            name = rewritten(name)
        if not has_explicit_title and target.startswith("~"):
            title = name.partition(".")[2] if refnode["reftype"] == "op" else name.rpartition(".")[2]
        return title, "".join(name.split())


class AtlasDomain(Domain):
    name = "atlas"
    label = "PyTorch"
    object_types = {kind: ObjType(each.label, kind) for kind, each in OBJECT_TYPES.items()}
    roles = {kind: _Role() for kind in OBJECT_TYPES}
    initial_data = {"documents": {}}

    # Sphinx pickles the environment for every parallel chunk, but of a domain only its ``data``.
    sources: Sources
    _builder: Builder
    _index: dict[str, Place] | None = None
    _links: Links | None = None

    def attach(self, sources: Sources, builder: Builder) -> None:
        self.sources, self._builder = sources, builder

    @property
    def links(self) -> Links:
        if self._links is None:
            self._links = Links(self.env, self._builder, self.index)
        return self._links

    def forget_links(self) -> None:
        """For when all documents are read."""
        self._links = None

    @property
    def documents(self) -> dict[str, DocumentNotes]:
        return cast("dict[str, DocumentNotes]", self.data["documents"])

    def document(self, docname: str) -> DocumentNotes:
        self._index = None
        return self.documents.setdefault(docname, DocumentNotes())

    @property
    def index(self) -> dict[str, Place]:
        """A generated page wins over a directive, and else the first document by name, whatever the reading order."""
        if self._index is None:
            self._index = {}
            for docname, each in sorted(
                self.documents.items(), key=lambda pair: (pair[1].path is None, pair[0]), reverse=True
            ):
                self._index |= each.objects
                if each.path is not None:
                    self._index[f"page {each.path}"] = Place(docname, "", True)
        return self._index

    def note_blocks(self, docname: str, blocks: Sequence[Block], digest: str, page: Page | None = None) -> None:
        document = self.document(docname)
        document.digest += digest
        if page:
            document.path, document.description = page.path, page.description
        for block in walk(blocks):
            if isinstance(block, Section) and (target := block.target):
                is_page = page is not None and target == page.target
                document.objects[f"{target.kind} {target.name}"] = Place(docname, target.anchor, is_page)
            elif isinstance(block, Table | Grid):
                document.files += file_paths(block).values()
                document.has_filters |= has_filters(block)
        keys = set()
        for inline in inlines(blocks):
            if isinstance(inline, Ref | PageRef | Python):
                keys.add(key_of(inline))
            elif isinstance(inline, Download):
                document.files.append(inline.path)
        self._note_links(docname, keys)

    def _note_links(self, docname: str, keys: Set[str]) -> None:
        if keys:
            document = self.document(docname)
            document.links = "\n".join(sorted({*keys, *filter(None, document.links.split("\n"))}))

    def process_doc(self, env: BuildEnvironment, docname: str, document: nodes.document) -> None:
        keys = set()
        for node in document.findall(pending_xref):
            if node.get("refdomain") == self.name:
                keys.add(f"{node['reftype']} {node['reftarget']}")
            elif node.get("reftype") in ("any", "myst") and env.config.atlas_pages:
                keys.update(_any_keys(str(node.get("reftarget"))))
        self._note_links(docname, keys)

    def clear_doc(self, docname: str) -> None:
        self._index = None
        self.documents.pop(docname, None)

    def merge_domaindata(self, docnames: Iterable[str], otherdata: dict[str, Any]) -> None:
        self._index = None
        self.documents.update(
            {name: otherdata["documents"][name] for name in docnames if name in otherdata["documents"]}
        )

    def resolve_xref(
        self,
        env: BuildEnvironment,
        fromdocname: str,
        builder: Builder,
        typ: str,
        target: str,
        node: pending_xref,
        contnode: nodes.Element,
    ) -> Any:
        links, key = self.links, f"{typ} {target}"
        # Without the full reference, most names rightly have no page.
        if env.config.atlas_pages and links.target(key) is None:
            warn(f"There is no {OBJECT_TYPES[typ].label} called {target!r}. Check its spelling.", "ref", node)
        return links.reference(node.get("refdoc", fromdocname), key, contnode)

    def resolve_any_xref(
        self,
        env: BuildEnvironment,
        fromdocname: str,
        builder: Builder,
        target: str,
        node: pending_xref,
        contnode: nodes.Element,
    ) -> list[tuple[str, Any]]:
        found = [key for key in _any_keys(target) if key in self.index]
        return [(f"atlas:{key.partition(' ')[0]}", self.links.reference(fromdocname, key, contnode)) for key in found]

    def get_objects(self) -> Iterator[tuple[str, str, str, str, str, int]]:
        for key, place in sorted(self.index.items()):
            kind, _, name = key.partition(" ")
            if kind != "page":
                yield name, name, kind, place.docname, place.anchor, 1 if place.is_page else 2


def _any_keys(target: str) -> list[str]:
    """Only names that can mean nothing else: "native" or torch.nn.Linear would capture a project's own links."""
    if "+" in target:
        return [f"pattern {target}"]
    return [f"op {target}"] if "." in target and "\n" not in target else []


def domain_of(env: BuildEnvironment) -> AtlasDomain:
    return cast("AtlasDomain", env.domains["atlas"])
