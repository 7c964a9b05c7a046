"""What the Python names add to an operator's page: what it does, and who calls it."""

from collections.abc import Iterator, Sequence

from torch_atlas.core.catalog import Catalog
from torch_atlas.document.elements import Block, Folded, Text, counted, fields, joined, paragraph, text
from torch_atlas.document.phrases import and_more
from torch_atlas.features.api.callers import AFTER_TABLE, WAYS, Caller, callers_of
from torch_atlas.features.api.index import has_all_calls
from torch_atlas.features.api.summaries import summary_of
from torch_atlas.features.operators.index import overloads_named
from torch_atlas.features.operators.records import Overload

_MOST_AT_THE_TOP = 4
_PREFIXES = ("", "after the default table: ", "in the backward of: ")


def lead(catalog: Catalog, name: str) -> Iterator[Block]:
    """``name`` is an operator, or one overload."""
    overloads = overloads_named(catalog, name)
    found = {each.name: callers_of(catalog, each.name) for each in overloads} if has_all_calls(catalog) else {}
    if summary := summary_of(catalog, overloads[0].operator, [each for callers in found.values() for each in callers]):
        yield paragraph(summary, style="lead")
    # Where people call the operator itself, its own section is soon enough for an overload that only a backward uses.
    farthest = max(AFTER_TABLE, min((callers[0].way for callers in found.values() if callers), default=0))
    rows = [
        (overload.split(".", 2)[-1], _nearest(callers))
        for overload, callers in found.items()
        if callers and callers[0].way <= farthest
    ]
    if rows:
        yield fields(
            *((f"From Python, as .{label}" if len(found) > 1 else "From Python", value) for label, value in rows)
        )


def _nearest(callers: Sequence[Caller]) -> Text:
    direct = [each for each in callers if each.way == callers[0].way]
    shown = ([each for each in direct if not each.others] or direct)[:_MOST_AT_THE_TOP]
    return text(_PREFIXES[callers[0].way], joined(each.text for each in shown), and_more(len(callers), len(shown)))


def caller_blocks(catalog: Catalog, overload: Overload) -> Iterator[Block]:
    callers = callers_of(catalog, overload.name) if catalog.whole_site else []
    if callers:
        ways = ((label, joined(each.text for each in callers if each.way == way)) for way, label in enumerate(WAYS))
        yield Folded(text(f"Reached from {counted(len(callers), 'Python name')}"), (fields(*ways),))
