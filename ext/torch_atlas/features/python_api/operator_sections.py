"""What the Python names add to an operator's page: what it does, and who calls it."""

from collections.abc import Iterator, Sequence

from torch_atlas.core.catalog import Catalog
from torch_atlas.document.cards import Fact
from torch_atlas.document.elements import Block, Folded, Text, counted, fields, joined, paragraph, text
from torch_atlas.document.phrases import and_more
from torch_atlas.features.operators.index import overloads_named
from torch_atlas.features.operators.records import Overload
from torch_atlas.features.python_api.callers import AFTER_TABLE, WAYS, Caller, callers_of
from torch_atlas.features.python_api.index import has_all_calls
from torch_atlas.features.python_api.summaries import summary_of

_MOST_AT_THE_TOP = 4
_PREFIXES = ("", "after the default table: ", "in the backward of: ")


def _callers(catalog: Catalog, name: str) -> dict[str, list[Caller]]:
    """``name`` is an operator, or one overload."""
    overloads = overloads_named(catalog, name) if has_all_calls(catalog) else ()
    return {each.name: callers_of(catalog, each.name) for each in overloads}


def lead(catalog: Catalog, name: str) -> Iterator[Block]:
    callers = [each for found in _callers(catalog, name).values() for each in found]
    if summary := summary_of(catalog, overloads_named(catalog, name)[0].operator, callers):
        yield paragraph(summary, style="lead")


def card_facts(catalog: Catalog, overload: Overload) -> Iterator[Fact]:
    if callers := _callers(catalog, overload.name).get(overload.name):
        yield Fact("python-name", "From Python", _nearest(callers))


def selecting_calls(catalog: Catalog, name: str) -> Iterator[Block]:
    """Where Python reaches several overloads, the calls that select each."""
    found = _callers(catalog, name)
    # Where people call the operator itself, its own section is soon enough for an overload that only a backward uses.
    farthest = max(AFTER_TABLE, min((callers[0].way for callers in found.values() if callers), default=0))
    rows = [
        (f"From Python, as .{overload.split('.', 2)[-1]}", _nearest(callers))
        for overload, callers in found.items()
        if callers and callers[0].way <= farthest
    ]
    if len(rows) > 1:
        yield fields(*rows)


def _nearest(callers: Sequence[Caller]) -> Text:
    direct = [each for each in callers if each.way == callers[0].way]
    shown = ([each for each in direct if not each.others] or direct)[:_MOST_AT_THE_TOP]
    return text(_PREFIXES[callers[0].way], joined(each.text for each in shown), and_more(len(callers), len(shown)))


def caller_blocks(catalog: Catalog, overload: Overload) -> Iterator[Block]:
    callers = callers_of(catalog, overload.name) if catalog.whole_site else []
    if callers:
        ways = ((label, joined(each.text for each in callers if each.way == way)) for way, label in enumerate(WAYS))
        yield Folded(text(f"Reached from {counted(len(callers), 'Python name')}"), (fields(*ways),))
