"""Between builds we keep notes on each page: the objects that it holds, and what it links to."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from torch_atlas.core.directive import DirectiveCall
from torch_atlas.document.elements import (
    Block,
    Download,
    Grid,
    Inline,
    Listing,
    PageRef,
    Python,
    Ref,
    Section,
    Table,
    Target,
    key_of,
    walk,
)
from torch_atlas.document.listings import passage_files
from torch_atlas.document.table_data import file_paths, has_filters
from torch_atlas.sphinxext.links import PagePlace


class Topic(NamedTuple):
    """A topic is a place that the search box finds by its title."""

    kind: Literal["page", "heading", "term"]
    title: str
    anchor: str
    #: How it begins.
    line: str
    #: Its words, for the full-text index. Empty on a generated page.
    text: str = ""


@dataclass
class ShownCall:
    """This notes a directive in a document, with digests of what it showed and of what that followed from."""

    call: DirectiveCall
    shown: str
    #: Empty if only running the directive again can tell.
    inputs: str


@dataclass
class DocumentNotes:
    """Keys are a kind and a name, joined with a space. Besides the kinds of objects there are "page" and "py"."""

    #: The path and description of a generated page.
    path: str | None = None
    description: str = ""
    objects: dict[str, PagePlace] = field(default_factory=dict)
    #: One key on each line: a string pickles much faster than a set.
    links: str = ""
    #: Its downloads, by path below ``_atlas``.
    files: list[str] = field(default_factory=list)
    has_filters: bool = False
    #: Of what its blocks show. Empty if it has only roles.
    digest: str = ""
    calls: list[ShownCall] = field(default_factory=list)
    topics: list[Topic] = field(default_factory=list)

    def add_blocks(self, docname: str, blocks: Sequence[Block], subject: Target | None = None) -> None:
        """Note the objects and files of these blocks. ``subject`` is what the whole page is about."""
        for block in walk(blocks):
            if isinstance(block, Section) and (target := block.target):
                self.objects[f"{target.kind} {target.name}"] = PagePlace(docname, target.anchor, target == subject)
            elif isinstance(block, Table | Grid):
                self.files += file_paths(block).values()
                self.has_filters |= has_filters(block)
            elif isinstance(block, Listing):
                self.files += (path for each in block.shared for path in passage_files(each) if path not in self.files)

    def add_inlines(self, inlines: Iterable[Inline]) -> None:
        """Note the links and downloads among these inlines."""
        keys, downloads = [], set()
        for inline in inlines:
            if isinstance(inline, (Ref, PageRef, Python)):
                keys.append(key_of(inline))
            elif isinstance(inline, Download):
                downloads.add(inline.path)
        self.files += sorted(downloads)
        self.add_links(keys)

    def add_links(self, keys: Iterable[str]) -> None:
        self.links = "\n".join(sorted({*keys, *self.links.split("\n")} - {""}))
