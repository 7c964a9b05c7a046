"""The card with which an operator's page opens."""

from collections.abc import Iterator, Sequence

from torch_atlas.core.catalog import Catalog
from torch_atlas.document.cards import Fact
from torch_atlas.document.elements import Ref, counted, text
from torch_atlas.document.marks import core_mark
from torch_atlas.features.export.parts import TRACES
from torch_atlas.features.export.verdicts import after_export_in_short
from torch_atlas.features.operators.records import Overload
from torch_atlas.features.operators.slots import OPERATOR_CARD
from torch_atlas.features.python_api.callers import IN_BACKWARD, callers_of
from torch_atlas.features.python_api.index import has_all_calls


def best_known(catalog: Catalog, overloads: Sequence[Overload]) -> Overload:
    """The one that Python reaches most directly and, of several, that of Core ATen."""

    def distance(overload: Overload) -> tuple[object, ...]:
        callers = callers_of(catalog, overload.name) if has_all_calls(catalog) else []
        way = callers[0].way if callers else IN_BACKWARD + 1
        return overload.variant == "out", way, not overload.core, bool(callers and callers[0].tried.call.differs)

    return min(overloads, key=distance)


def facts(catalog: Catalog, overloads: Sequence[Overload]) -> Iterator[Fact]:
    main = best_known(catalog, overloads)
    traces = catalog.facts.get(TRACES, only=[each.name for each in overloads])
    others = f" The table below has {counted(len(overloads) - 1, 'other')}." if overloads[1:] else None
    yield Fact("overload", "Overload", text(Ref("op", main.name), " ", core_mark(main.core), others))
    yield Fact("decomposition-table", "After export", after_export_in_short(catalog, main, traces))
    yield from catalog.additions(OPERATOR_CARD, main)
