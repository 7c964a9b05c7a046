"""Text, blocks and pages are plain data. A string in here is always text, never markup.

Where users' text comes in, its control characters are spelled out at once, so that no output format has to.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from typing import Literal

import msgspec

from torch_atlas.document.urls import anchor
from torch_atlas.document.visible import visible


class Element(msgspec.Struct, frozen=True, tag=True, array_like=True, omit_defaults=True, gc=False):
    """Every piece of text and every block derives from this, and is stored as an array with its type's name."""


def _spell_out(element: msgspec.Struct, field: str) -> None:
    if not (value := getattr(element, field)).isprintable():
        msgspec.structs.force_setattr(element, field, visible(value))


class Code(Element, frozen=True):
    text: str

    def __post_init__(self) -> None:
        _spell_out(self, "text")


class Strong(Element, frozen=True):
    text: str

    def __post_init__(self) -> None:
        _spell_out(self, "text")


class Ref(Element, frozen=True):
    """This links to a documented object, and is plain text where that object has no page."""

    kind: str
    name: str
    label: str = ""


class PageRef(Element, frozen=True):
    """This links to a generated page by its Page.path, and is plain text where there is no such page."""

    path: str
    label: str
    anchor: str = ""
    code: bool = False
    #: Leave it out where there is no such page.
    optional: bool = False


class Python(Element, frozen=True):
    """This names a class or function, and links to its documentation where intersphinx knows it."""

    name: str
    label: str = ""
    #: What stands in its place where intersphinx does not know it. With this, the label is words and not code.
    otherwise: Url | None = None


class Url(Element, frozen=True):
    url: str
    label: str


class Mark(Element, frozen=True):
    """This is a badge. ``kind`` is a key of marks.MARKS, which gives its sign, its default label and its meaning."""

    kind: str
    label: str = ""


class Download(Element, frozen=True):
    """This links to a file that is published with the page, at ``_atlas/<path>``."""

    path: str
    content: str


class SiteFile(Element, frozen=True):
    """This links to a file that the full reference publishes at ``_atlas/<path>``."""

    path: str
    label: str


class Break(Element, frozen=True):
    #: It parts two groups of lines.
    ruled: bool = False


class Short(Element, frozen=True):
    """This text stands for a longer one, which is what filters search and downloads hold."""

    text: str
    whole: str
    #: It stands for the end of a list, which a click then shows.
    is_rest: bool = False

    def __post_init__(self) -> None:
        _spell_out(self, "text")
        _spell_out(self, "whole")


class Merge(Element, frozen=True):
    """These branches flow into whatever follows, and are drawn one above the other."""

    branches: tuple[Text, ...]


Inline = str | Code | Strong | Ref | PageRef | Python | Url | Mark | Download | SiteFile | Break | Short | Merge
Text = tuple[Inline, ...]


class Target(Element, frozen=True):
    """This names the object that a page, section or row holds everything about."""

    kind: str
    name: str

    @property
    def anchor(self) -> str:
        return anchor(self.kind, self.name)


class Paragraph(Element, frozen=True):
    text: Text
    style: Literal["", "lead", "note", "warning", "crumbs"] = ""


class Listing(Element, frozen=True):
    """This shows source code, highlighted by Pygments."""

    code: str
    language: str = "python"
    #: Runs of its lines that hundreds of pages repeat. They are for plain text, since highlighting would cut them up.
    shared: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        _spell_out(self, "code")


class LinkedListing(Element, frozen=True):
    """This shows preformatted lines that hold links."""

    lines: tuple[Text, ...]


class Item(Element, frozen=True):
    text: Text
    children: tuple[Item, ...] = ()


class Bullets(Element, frozen=True):
    items: tuple[Item, ...]
    style: Literal["", "tree", "cards"] = ""


class Fields(Element, frozen=True):
    pairs: tuple[tuple[str, Text], ...]


class Card(Element, frozen=True):
    """A page opens with a card of short answers, whose labels link to the glossary."""

    facts: tuple[tuple[PageRef, Text], ...]


class Column(Element, frozen=True):
    #: What the ``:columns:`` option of a directive calls it.
    key: str
    title: Text


class Row(Element, frozen=True):
    cells: tuple[Text, ...]
    #: The name that the ``:rows:`` option of a directive matches.
    key: str = ""
    #: The values by which readers filter this row, under each facet's label.
    facets: dict[str, tuple[str, ...]] = {}
    #: In a table whose columns can be compared, a number for each cell. Cells that agree have the same one.
    groups: tuple[int, ...] = ()
    #: What the filter finds it by, besides its key and its cells.
    other_names: tuple[str, ...] = ()


class Table(Element, frozen=True):
    """The first cell of a row is its heading."""

    columns: tuple[Column, ...]
    rows: tuple[Row, ...]
    #: What a row is, in the plural.
    unit: str = "rows"
    #: A table with a name is a page's main content: it has files to download, and directive options apply to it.
    name: str = ""


class Evidence(Element, frozen=True):
    """This links the cells of a grid's row to their evidence. One without leads where the row's heading does."""

    links: tuple[PageRef, ...] = ()
    #: For each layer, the place in ``links`` of each cell's link, or -1. Without these, every cell has the first link.
    places: tuple[tuple[int, ...], ...] = ()

    @classmethod
    def of(cls, layers: Iterable[Iterable[PageRef | None]]) -> Evidence:
        """Pack the link of each cell in each layer."""
        links: dict[PageRef, int] = {}
        places = [tuple([links.setdefault(each, len(links)) if each else -1 for each in line]) for line in layers]
        return cls(tuple(links), tuple(places)) if links else cls()

    def places_in(self, layer: int, cells: int) -> tuple[int, ...]:
        return self.places[layer] if self.places else (0 if self.links else -1,) * cells


class GridRow(Element, frozen=True):
    heading: Text
    #: For each layer, a key of the grid's marks for each column. A layer with nothing to say is empty.
    layers: tuple[str, ...]
    #: For the first layers or all, what a click on each cell tells beside its mark. A layer may be empty here too.
    notes: tuple[tuple[str, ...], ...] = ()
    #: As for the row of a table.
    key: str = ""
    facets: dict[str, tuple[str, ...]] = {}
    other_names: tuple[str, ...] = ()
    evidence: Evidence = Evidence()

    def notes_in(self, layer: int) -> tuple[str, ...]:
        notes = self.notes[layer] if layer < len(self.notes) and self.layers[layer] else ()
        return notes if "".join(notes).isprintable() else tuple(map(visible, notes))


class Grid(Element, frozen=True):
    """A grid has one mark in each cell, and so holds many narrow columns. It may have layers, such as devices."""

    #: Of the headings of the rows.
    title: str
    columns: tuple[str, ...]
    rows: tuple[GridRow, ...]
    #: Each by one character.
    marks: dict[str, Mark]
    layers: tuple[str, ...] = ("",)
    #: What the filters call a layer, a column and a mark.
    axes: tuple[str, str, str] = ("Layer", "Column", "Mark")
    #: As for a table.
    unit: str = "rows"
    name: str = ""
    #: Words in the notes that read differently in each column, so that the cells of a row can share one note.
    placeholders: dict[str, tuple[str, ...]] = {}

    def lines(self) -> Iterator[tuple[Text, str]]:
        """Yield a heading and the keys of the marks for each layer of each row."""
        for each in self.rows:
            for layer, keys in zip(self.layers, each.layers, strict=True):
                if keys:
                    yield text(each.heading, layer and f": {layer}"), keys


class GraphNode(Element, frozen=True):
    label: str
    role: Literal["input", "operator", "output"] = "operator"
    link: Ref | None = None

    def __post_init__(self) -> None:
        _spell_out(self, "label")


class Graph(Element, frozen=True):
    """A graph shows what the text beside it says too, so formats that cannot draw it leave it out."""

    description: str
    nodes: tuple[GraphNode, ...]
    #: Pairs of indexes into ``nodes``.
    edges: tuple[tuple[int, int], ...]


class Picture(Element, frozen=True):
    """This holds SVG that we drew, with all text in it escaped. Formats other than HTML show the description."""

    description: str
    svg: str


class Widget(Element, frozen=True):
    """A script fills this place. Formats other than HTML leave it out."""

    name: str
    #: A file of ``sphinxext/static``, if it is not one that every page has.
    script: str = ""
    #: What a reader without JavaScript sees.
    otherwise: str = ""


class Folded(Element, frozen=True):
    summary: Text
    blocks: tuple[Block, ...]
    open: bool = False
    ids: tuple[str, ...] = ()


class Section(Element, frozen=True):
    title: str
    blocks: tuple[Block, ...]
    target: Target | None = None
    #: Unique on its page and safe in a URL. Without it and without a target, one is made from the title.
    id: str = ""

    def __post_init__(self) -> None:
        _spell_out(self, "title")


Block = (
    Paragraph
    | Listing
    | LinkedListing
    | Bullets
    | Fields
    | Card
    | Table
    | Grid
    | Graph
    | Picture
    | Widget
    | Folded
    | Section
)


class Page(msgspec.Struct, frozen=True, omit_defaults=True):
    #: Below the ``atlas_pages`` folder, with no suffix. It is the page's URL, and so a promise.
    path: str
    title: str
    blocks: tuple[Block, ...]
    #: One sentence for search engines.
    description: str = ""
    target: Target | None = None
    #: The path of the page above it in the breadcrumbs.
    parent: str = "index"
    #: Themes repeat the navigation on every page, so the thousands of leaf pages stay out of it.
    in_navigation: bool = True
    #: Its place in the navigation, lowest first. Pages of one rank keep the order in which they are made.
    rank: int = 1000

    @property
    def is_leaf(self) -> bool:
        """Tell whether this is one of the thousands of pages that are each about one object."""
        return not self.in_navigation and self.target is not None


Piece = Inline | Text | None


def text(*pieces: Piece) -> Text:
    """Join inlines and texts into one flat text, leaving out None and empty strings."""
    flat: list[Inline] = []
    for piece in pieces:
        if isinstance(piece, tuple):
            flat += piece
        elif piece:
            flat.append(visible(piece) if type(piece) is str else piece)
    return tuple(flat)


def joined(pieces: Iterable[Piece], separator: Inline = ", ") -> Text:
    flat: list[Inline] = []
    for piece in filter(None, pieces):
        flat += text(separator if flat else None, piece)
    return tuple(flat)


def lines(pieces: Iterable[Piece]) -> Text:
    return joined(pieces, Break())


def paragraph(*pieces: Piece, style: Literal["", "lead", "note", "warning"] = "") -> Paragraph:
    return Paragraph(text(*pieces), style)


def bullets(pieces: Iterable[Piece]) -> Bullets:
    return Bullets(tuple(Item(text(piece)) for piece in pieces))


def fields(*pairs: tuple[str, Piece]) -> Fields:
    """Make a list of labelled values, leaving out those that are empty."""
    return Fields(tuple((visible(label), text(value)) for label, value in pairs if value))


def column(key: str, title: Piece = None) -> Column:
    return Column(visible(key), text(title or key.replace("-", " ").capitalize()))


def row(*cells: Piece, key: str = "", facets: Mapping[str, tuple[str, ...]] | None = None) -> Row:
    shown = {visible(label): tuple(map(visible, values)) for label, values in facets.items()} if facets else {}
    return Row(tuple(text(cell) for cell in cells), visible(key), shown)


def counted(number: int, singular: str, plural: str = "") -> str:
    return f"{number:,} {singular if number == 1 else plural or singular + 's'}"


def walk(blocks: Iterable[Block]) -> Iterator[Block]:
    for block in blocks:
        yield block
        if isinstance(block, Folded | Section):
            yield from walk(block.blocks)


def inlines(blocks: Iterable[Block]) -> Iterator[Inline]:
    """Yield every inline element in these blocks, at any depth."""
    pending = [piece for block in walk(blocks) for piece in _texts(block)]
    while pending:
        for inline in pending.pop():
            yield inline
            if type(inline) is Merge:
                pending += inline.branches


def _texts(block: Block | Item) -> Iterable[Text]:
    match block:
        case Paragraph():
            return [block.text]
        case LinkedListing():
            return block.lines
        case Bullets():
            return [piece for item in block.items for piece in _texts(item)]
        case Item():
            return [block.text, *(piece for child in block.children for piece in _texts(child))]
        case Fields():
            return [value for _, value in block.pairs]
        case Card():
            return [(label, *value) for label, value in block.facts]
        case Table():
            return [*(each.title for each in block.columns), *(cell for each in block.rows for cell in each.cells)]
        case Grid():
            return [each.heading + each.evidence.links for each in block.rows]
        case Graph():
            return [tuple(node.link for node in block.nodes if node.link)]
        case Folded():
            return [block.summary]
    return []


def key_of(link: Ref | PageRef | Python) -> str:
    """Return the kind and name of what a link leads to, joined with a space."""
    if isinstance(link, Ref):
        return f"{link.kind} {link.name}"
    return f"page {link.path}" if isinstance(link, PageRef) else f"py {link.name}"
