"""The card with which the page of a Python name opens."""

from collections.abc import Iterator

from torch_atlas.core.catalog import Catalog
from torch_atlas.document.cards import Fact, Term
from torch_atlas.document.elements import Code, Mark, PageRef, Text, text
from torch_atlas.document.visible import cut
from torch_atlas.features.operators.phrases import operator_links
from torch_atlas.features.python_api.index import observed_of
from torch_atlas.features.python_api.phrases import VARIANTS_ID, api_path, short, stages_reached
from torch_atlas.features.python_api.records import TriedCall
from torch_atlas.features.python_api.slots import API_CARD
from torch_atlas.features.training.phrases import needs_in_short

_TERMS: tuple[Term, ...] = ("export", "functional", "decomposition-table")
_MOST_OPERATORS = 5


def facts(catalog: Catalog, name: str) -> Iterator[Fact]:
    ordinary, *others = observed_of(catalog, name).calls
    varies = any(each.export_path != ordinary.export_path for each in others)
    more = text(" (", PageRef(api_path(name), "other arguments change this", VARIANTS_ID), ")") if varies else None
    yield Fact("ordinary-call", "Ordinary call", text(Code(cut(short(ordinary.call.text))), more))
    for stage, label in stages_reached(ordinary):
        yield Fact(_TERMS[stage], label, _stage_in_short(catalog, ordinary, stage))
    yield Fact("backward", "Backward", needs_in_short(catalog, ordinary.backward))
    yield from catalog.additions(API_CARD, name)


def is_whole(tried: TriedCall) -> bool:
    """Whether the card has all of this call's path."""
    return cut(tried.export.message) == tried.export.message and all(
        len(each) <= _MOST_OPERATORS for each in tried.export.stages
    )


def _stage_in_short(catalog: Catalog, tried: TriedCall, stage: int) -> Text:
    if (operators := tried.operators(stage)) is None:
        return text(Mark("raises"), " ", Code(cut(tried.export.message)))
    return operator_links(catalog, operators, _MOST_OPERATORS) or ("no operator",)
