"""Phrases that many pages share, and the card with which a page opens."""

from collections.abc import Iterable, Sequence
from typing import Literal, NamedTuple, get_args

from torch_atlas.document.elements import (
    Block,
    Card,
    Code,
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


def refs(kind: str, names: Iterable[str]) -> Text:
    return joined(Ref(kind, name) for name in names)


def and_more(total: int, shown: int) -> str:
    """What ends a list that was cut short."""
    return f" and {total - shown} more" if total > shown else ""


def the_rest(items: Sequence[str]) -> Short | None:
    """Ends a list in a cell that leaves these out. Filters and downloads still have them."""
    return Short(and_more(len(items), 0), "".join(f", {each}" for each in items), is_rest=True) if items else None


def yes_no(value: object) -> tuple[str]:
    """A facet's value."""
    return ("yes",) if value else ("no",)


def codes(values: Iterable[str]) -> Text:
    return joined(Code(value) for value in values)


def with_code(sentence: str) -> Text:
    """Turn a sentence of our own into text, in which whatever stands between backticks is code."""
    return text(*(Code(each) if place % 2 else each for place, each in enumerate(sentence.split("`"))))


def absent(reason: str) -> Paragraph:
    """``reason`` reads "... is not in this torch"."""
    return paragraph(f"{reason}, so there is nothing to show here.", style="warning")


def about(kind: str, name: str, blocks: tuple[Block, ...]) -> tuple[Block, ...]:
    """A directive's blocks, as the place that links to an object lead to."""
    return (Section(name, blocks, Target(kind, name)),)


GLOSSARY = "glossary"
#: The entries of the glossary that a card's facts link to, in the order in which a card gives them.
Term = Literal[
    "pattern",
    "overload",
    "ordinary-call",
    "python-name",
    "export",
    "functional",
    "decomposition-table",
    "backward",
    "runtime",
    "dtype",
    "lowering",
    "backend-config",
    "quantizer",
    "engine",
    "release",
]
_ORDER = get_args(Term)


class Fact(NamedTuple):
    term: Term
    label: str
    value: Piece


def term(entry: str, label: str) -> PageRef:
    return PageRef(GLOSSARY, label, entry)


def card(facts: Iterable[Fact]) -> Card:
    """Without the facts that are empty."""
    ordered = sorted((each for each in facts if each.value), key=lambda each: _ORDER.index(each.term))
    return Card(tuple((term(each.term, each.label), text(each.value)) for each in ordered))
