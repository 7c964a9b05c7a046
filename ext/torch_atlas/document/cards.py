"""The card with which a page opens. It has to fit the first screen, so a fact takes two lines at most."""

from collections.abc import Iterable
from typing import Literal, NamedTuple, get_args

from torch_atlas.document.elements import Card, PageRef, Piece, text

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
