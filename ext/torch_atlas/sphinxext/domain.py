"""The atlas domain knows which document holds each object, and what each document links to."""

import copy
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, cast

from docutils import nodes
from sphinx.addnodes import pending_xref
from sphinx.builders import Builder
from sphinx.domains import Domain, ObjType
from sphinx.environment import BuildEnvironment
from sphinx.roles import XRefRole

from torch_atlas.core.spellings import rewritten
from torch_atlas.feature_list import OBJECT_TYPES
from torch_atlas.sphinxext.generated import GeneratedPages
from torch_atlas.sphinxext.links import Links, PagePlace
from torch_atlas.sphinxext.notes import DocumentNotes
from torch_atlas.sphinxext.reporting import warn
from torch_atlas.sphinxext.sources import FactSources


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
    sources: FactSources
    generated: GeneratedPages | None
    #: The generated pages that this build writes without Sphinx reading them.
    leaves: Mapping[str, DocumentNotes]
    _builder: Builder
    _index: dict[str, PagePlace] | None = None
    _links: Links | None = None

    def attach(
        self,
        sources: FactSources,
        generated: GeneratedPages | None,
        leaves: Mapping[str, DocumentNotes],
        builder: Builder,
    ) -> None:
        self.sources, self.generated, self.leaves, self._builder = sources, generated, leaves, builder

    @property
    def links(self) -> Links:
        if self._links is None:
            self._links = Links(self.env, self._builder, self.index)
        return self._links

    def forget_links(self) -> None:
        """Drop the links that were worked out before all documents were read."""
        self._links = None

    @property
    def documents(self) -> dict[str, DocumentNotes]:
        return cast("dict[str, DocumentNotes]", self.data["documents"])

    @property
    def pages(self) -> dict[str, DocumentNotes]:
        """Return the notes on the documents that Sphinx read and on the leaf pages that it did not."""
        return {**self.documents, **self.leaves}

    def document(self, docname: str) -> DocumentNotes:
        self._index = None
        return self.documents.setdefault(docname, DocumentNotes())

    @property
    def index(self) -> dict[str, PagePlace]:
        """Map each object to its place. A generated page wins over a directive, and else the first by name."""
        if self._index is None:
            self._index = {}
            winners_last = sorted(self.pages.items(), key=lambda pair: (pair[1].path is None, pair[0]), reverse=True)
            for docname, each in winners_last:
                self._index |= each.objects
                if each.path is not None:
                    self._index[f"page {each.path}"] = PagePlace(docname, "", True)
        return self._index

    def note_page(self, docname: str, notes: DocumentNotes) -> None:
        self._index = None
        self.documents[docname] = copy.copy(notes)

    def process_doc(self, env: BuildEnvironment, docname: str, document: nodes.document) -> None:
        keys = set()
        for node in document.findall(pending_xref):
            if node.get("refdomain") == self.name:
                keys.add(f"{node['reftype']} {node['reftarget']}")
            elif node.get("reftype") in ("any", "myst") and env.config.atlas_pages:
                keys.update(_any_keys(str(node.get("reftarget"))))
        if keys:
            self.document(docname).add_links(keys)

    def clear_doc(self, docname: str) -> None:
        self._index = None
        self.documents.pop(docname, None)

    def merge_domaindata(self, docnames: Iterable[str], otherdata: dict[str, Any]) -> None:
        self._index = None
        theirs = otherdata["documents"]
        self.documents.update({name: theirs[name] for name in docnames if name in theirs})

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
    """Offer the ``any`` role only names that can mean nothing else: "native" would capture a project's own links."""
    if "+" in target:
        return [f"pattern {target}"]
    return [f"op {target}"] if "." in target and "\n" not in target else []


def domain_of(env: BuildEnvironment) -> AtlasDomain:
    return cast("AtlasDomain", env.domains["atlas"])
