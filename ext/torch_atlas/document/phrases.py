"""Many pages share these phrases, and the card with which a page opens."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import Literal, LiteralString, NamedTuple, get_args

from torch_atlas.document.elements import (
    Block,
    Card,
    Code,
    Mark,
    PageRef,
    Paragraph,
    Piece,
    Ref,
    Section,
    Short,
    Target,
    Text,
    joined,
    paragraph,
    text,
)

GLOSSARY = "glossary"
#: The entries of the glossary that a card's facts link to, in the order in which a card gives them.
Term = Literal[
    "pattern",
    "overload",
    "ordinary-call",
    "python-name",
    "architecture",
    "export",
    "functional",
    "decomposition-table",
    "backward",
    "runtime",
    "dtype",
    "other-ways-to-run-it",
    "lowering",
    "backend-config",
    "quantizer",
    "engine",
    "release",
]
_ORDER = get_args(Term)
_MARKUP = re.compile(r"`(?P<code>[^`]+)`|\[(?P<label>[^]]+)\]\((?P<path>[^)#]+)#?(?P<anchor>[^)]*)\)|\{\}")


def prose(template: LiteralString, *values: Piece, style: Literal["", "lead", "note", "warning"] = "") -> Paragraph:
    """Make a paragraph from our own words, with `code`, [links](path#anchor) to pages, and {} for each value.

    Only the template is read as markup, so anything that comes from PyTorch or from a user must be a value.
    """
    pieces: list[Piece] = []
    remaining, start = iter(values), 0
    for found in _MARKUP.finditer(template):
        pieces.append(template[start : found.start()])
        if found["path"]:
            pieces.append(PageRef(found["path"], found["label"], found["anchor"]))
        else:
            pieces.append(Code(found["code"]) if found["code"] else next(remaining))
        start = found.end()
    return paragraph(*pieces, template[start:], style=style)


def refs(kind: str, names: Iterable[str]) -> Text:
    return joined(Ref(kind, name) for name in names)


def and_more(total: int, shown: int) -> str:
    """Return the words that end a list that was cut short, or "" if it is whole."""
    return f" and {total - shown} more" if total > shown else ""


def first_few(pieces: Iterable[Piece], most: int, separator: str = ", ") -> Text:
    """List so many of the pieces, and say how many more there are."""
    listed = list(pieces)
    return text(joined(listed[:most], separator), and_more(len(listed), most))


def the_rest(items: Sequence[str]) -> Short | None:
    """End a cell's list with the number of these items, which filters and downloads still have in full."""
    return Short(and_more(len(items), 0), "".join(f", {each}" for each in items), is_rest=True) if items else None


def tally(marks: Mapping[str, Mark], counts: Counter[str]) -> Text:
    """Give each mark that occurs with its number, in the order of ``marks``."""
    return joined((text(mark, f" {counts[key]:,}") for key, mark in marks.items() if counts[key]), " · ")


def yes_no(value: object) -> tuple[str]:
    """Return "yes" or "no" as the value of a facet."""
    return ("yes",) if value else ("no",)


def codes(values: Iterable[str]) -> Text:
    return joined(Code(value) for value in values)


def absent(reason: str) -> Paragraph:
    """Warn that there is nothing to show. ``reason`` reads "... is not in this torch"."""
    return paragraph(f"{reason}, so there is nothing to show here.", style="warning")


def about(kind: str, name: str, blocks: tuple[Block, ...]) -> tuple[Block, ...]:
    """Wrap a directive's blocks in a section to which links to this object lead."""
    return (Section(name, blocks, Target(kind, name)),)


class Fact(NamedTuple):
    term: Term
    label: str
    value: Piece


def term(entry: str, label: str) -> PageRef:
    return PageRef(GLOSSARY, label, entry)


def card(facts: Iterable[Fact]) -> Card:
    """Make a card of the facts that are not empty, in the order of their terms."""
    ordered = sorted((each for each in facts if each.value), key=lambda each: _ORDER.index(each.term))
    return Card(tuple((term(each.term, each.label), text(each.value)) for each in ordered))
