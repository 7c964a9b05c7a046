"""This renders blocks as plain text, for the terminal, for downloads and for the cells of a CSV file."""

import textwrap
from collections.abc import Iterable, Iterator

from torch_atlas.document.elements import (
    Block,
    Break,
    Bullets,
    Card,
    Code,
    Download,
    Fields,
    Folded,
    Grid,
    Inline,
    Item,
    LinkedListing,
    Listing,
    Mark,
    Merge,
    PageRef,
    Paragraph,
    Picture,
    Python,
    Ref,
    Section,
    Short,
    SiteFile,
    Strong,
    Table,
    Text,
    Url,
)
from torch_atlas.document.marks import label_of

_WIDTH = 100


def plain(text: Text, *, full_names: bool = False) -> str:
    """Return a text as a string. With ``full_names``, a link shows its object's name, and a list all its items."""

    def show(inline: Inline) -> str:
        match inline:
            case str():
                return inline
            case Code() | Strong():
                return inline.text
            case Ref() | Python():
                return inline.name if full_names else inline.label or inline.name
            case PageRef() | Url() | SiteFile():
                return inline.label
            case Download():
                return inline.path.rpartition("/")[2]
            case Mark():
                return label_of(inline) or " (not core)"
            case Break():
                return "; "
            case Short():
                return inline.whole if full_names else inline.text
            case Merge():
                return "(" + ", ".join("".join(map(show, branch)) for branch in inline.branches) + ")"

    return "".join(map(show, text))


def plain_blocks(blocks: Iterable[Block]) -> str:
    return "\n\n".join(filter(None, map(_block, blocks)))


def _block(block: Block) -> str:
    match block:
        case Paragraph():
            return _wrap(plain(block.text))
        case Listing():
            return textwrap.indent(block.code, "    ")
        case LinkedListing():
            return "\n".join(f"    {plain(line)}" for line in block.lines)
        case Bullets():
            return "\n".join(_items(block.items, ""))
        case Fields():
            return _labelled(block.pairs, "")
        case Card():
            return _labelled(((term.label, value) for term, value in block.facts), "")
        case Table():
            return "\n".join(_rows(block))
        case Grid():
            return "\n".join(_items(grid_items(block), ""))
        case Picture():
            return _wrap(block.description)
        case Folded():
            return f"{_wrap(plain(block.summary))}\n{textwrap.indent(plain_blocks(block.blocks), '  ')}"
        case Section():
            return f"{block.title}\n{'-' * len(block.title)}\n{plain_blocks(block.blocks)}"
    return ""


def grid_items(grid: Grid) -> Iterator[Item]:
    """List under each row of a grid the columns that have each mark, for formats with no room for columns."""
    for heading, keys in grid.lines():
        columns = {
            key: [name for name, own in zip(grid.columns, keys, strict=True) if own == key] for key in grid.marks
        }
        found = (Item((grid.marks[key], f": {', '.join(names)}")) for key, names in columns.items() if names)
        yield Item(heading, tuple(found))


def _wrap(line: str, first: str = "", rest: str = "") -> str:
    return textwrap.fill(
        line, _WIDTH, initial_indent=first, subsequent_indent=rest, break_long_words=False, break_on_hyphens=False
    )


def _items(items: Iterable[Item], indent: str) -> Iterator[str]:
    for item in items:
        yield _wrap(plain(item.text), f"{indent}- ", f"{indent}  ")
        yield from _items(item.children, f"{indent}  ")


def _labelled(pairs: Iterable[tuple[str, Text]], indent: str) -> str:
    return "\n".join(_wrap(f"{label}: {plain(value)}", indent, f"{indent}    ") for label, value in pairs if value)


def _rows(table: Table) -> Iterator[str]:
    """Show each row as a heading with labelled values, which reads well at any width."""
    labels = [plain(column.title) for column in table.columns[1:]]
    for row in table.rows:
        yield plain(row.cells[0])
        if values := _labelled(zip(labels, row.cells[1:], strict=True), "  "):
            yield values
