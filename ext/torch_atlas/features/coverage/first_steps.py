"""The page that tells a backend with no op set yet which overloads to write first."""

from collections import Counter
from collections.abc import Iterator
from itertools import accumulate

from torch_atlas.core.catalog import Catalog
from torch_atlas.document.elements import Page, Ref, Section, Table, column, counted, row
from torch_atlas.document.marks import core_mark
from torch_atlas.document.phrases import prose
from torch_atlas.features.coverage.architectures import overloads_by_architecture
from torch_atlas.features.coverage.ranking import steps_for
from torch_atlas.features.operators.index import all_overloads, is_core
from torch_atlas.features.operators.phrases import operator_links

FIRST_STEPS = "implement-first"
STEP_COLUMNS = column("needed-by", "Needed by (architectures)"), column("complete", "Complete after this step")
_MOST_IN_LEAD = 8


def most_recorded(catalog: Catalog) -> list[tuple[str, int]]:
    """List the overloads that export records, each with its number of architectures, the most used first."""
    counts = Counter(name for each in overloads_by_architecture(decomposed=False) for name in each)
    return sorted(((name, counts[name]) for name in counts if name in all_overloads(catalog)), key=_most_first)


def _most_first(pair: tuple[str, int]) -> tuple[int, str]:
    return -pair[1], pair[0]


def pages(catalog: Catalog) -> Iterator[Page]:
    recorded, left = most_recorded(catalog), overloads_by_architecture(decomposed=True)
    lead = prose(
        "Begin with what most models use. In {}, export most often records {}.",
        counted(len(left), "well-known architecture"),
        operator_links(catalog, (name for name, _ in recorded[:_MOST_IN_LEAD]), short=True),
        style="lead",
    )
    note = prose(
        "Once you have a list of operators, `torch-atlas coverage LIST` ranks what is still to write, with your own "
        "decomposition table and your operators kept whole."
    )
    rows = tuple(row(Ref("op", name), core_mark(is_core(catalog, name)), str(n), key=name) for name, n in recorded)
    columns = column("overload"), column("core", "Core ATen"), column("architectures")
    as_recorded = (
        prose("This is what a backend meets if it takes the graph before any decomposition."),
        Table(columns, rows, "overloads", "most-recorded"),
    )
    blocks = lead, note, _in_order(catalog, left), Section("As export records them", as_recorded)
    yield Page(
        FIRST_STEPS, "What to implement first", blocks, "The operators that most models need.", None, "operators"
    )


def _in_order(catalog: Catalog, left: list[frozenset[str]]) -> Section:
    steps, known = list(steps_for(left)), all_overloads(catalog)
    rows = tuple(
        row(Ref("op", name) if name in known else name, str(number), str(needed_by), str(complete), key=name)
        for number, ((name, needed_by, _), complete) in enumerate(
            zip(steps, accumulate(each.completes for each in steps), strict=True), 1
        )
    )
    note = prose(
        "The [default table](glossary#decomposition-table) leaves these. An architecture is complete once all of its "
        "overloads are written, and this order completes many early."
    )
    table = Table((column("overload"), column("step"), *STEP_COLUMNS), rows, "overloads", "first-steps")
    return Section("In order, after decomposition", (note, table))
