"""Makes the grids of all overloads, and of all Python names, against all runtimes."""

from collections.abc import Iterator, Sequence

from torch_atlas.core.catalog import Catalog
from torch_atlas.core.directive import DirectiveCall, chosen_columns, chosen_rows, named_by_content
from torch_atlas.core.errors import AtlasError
from torch_atlas.document.elements import Block, Evidence, Grid, GridRow, Page, PageRef, joined, paragraph
from torch_atlas.document.phrases import yes_no
from torch_atlas.features.operators.index import all_overloads, is_core, most_wanted_first
from torch_atlas.features.operators.phrases import op_ref
from torch_atlas.features.python_api.index import all_names, observed_of
from torch_atlas.features.python_api.listing import most_wanted_names
from torch_atlas.features.python_api.phrases import api_ref
from torch_atlas.features.runtimes.marks import MARKS, UNKNOWN
from torch_atlas.features.runtimes.parts import reaches_runtimes
from torch_atlas.features.runtimes.phrases import (
    BLOCKS_PATH,
    details_link,
    notes_of,
    runtime_ref,
    script_link,
    title_of,
)
from torch_atlas.features.runtimes.standings import built_in_standings
from torch_atlas.features.runtimes.subjects import RuntimeSupport, of_name, of_overload, op_set_names, runners_of

_LAYERS = ("observed, or else declared", "declared", "observed")
_AXES = ("Evidence", "Runtime", "Outcome")


def pages(catalog: Catalog) -> Iterator[Page]:
    if not (built_in := built_in_standings(catalog)):
        return
    columns = op_set_names(catalog)
    each = paragraph(
        "Each has a page: ",
        joined(map(runtime_ref, (*built_in, *runners_of(catalog)))),
        ". ",
        PageRef("legend", "Legend"),
    )
    lead = paragraph(
        "What each runtime's registry declares, and what it did with the calls that real models make, and with ours. "
        "The most used come first. Click a cell for its detail. There is the same ",
        PageRef("runtimes/python", "for Python functions and modules"),
        ", and for ",
        PageRef(BLOCKS_PATH, "layers together"),
        ". Many failures have a ",
        PageRef("runtimes/cures", "substitute"),
        ".",
        style="lead",
    )
    grid = _grid(catalog, _overloads(catalog), columns, "support")
    description = "Where each operator runs: declared and observed."
    yield Page("runtimes", "Operators by runtime", (lead, each, grid), description, rank=36)
    names = [name for name in all_names(catalog) if observed_of(catalog, name).calls]
    opening = "What each runtime did with the calls of a name, and what it declares for its operators."
    blocks = paragraph(opening, style="lead"), _grid(catalog, most_wanted_names(names), columns, "support-python")
    description = "Where each Python function and module runs."
    yield Page("runtimes/python", "Python by runtime", blocks, description, parent="runtimes")


def embedded(catalog: Catalog, call: DirectiveCall) -> tuple[Block, ...]:
    if not (known := op_set_names(catalog)):
        raise AtlasError("The snapshot has no built-in op set. Make it again with `torch-atlas snapshot -o FILE`.")
    columns = chosen_columns(call.columns, known) or known
    overloads = _overloads(catalog)
    rows = chosen_rows(call.rows, [*overloads, *(all_names(catalog) if "torch." in call.rows else ())]) or overloads
    return (named_by_content(_grid(catalog, rows, columns, "support")),)


def _overloads(catalog: Catalog) -> list[str]:
    called = (name for name, each in all_overloads(catalog).items() if reaches_runtimes(each))
    return most_wanted_first(catalog, called)


def _evidence(catalog: Catalog, subject: RuntimeSupport, columns: Sequence[str]) -> Evidence:
    """Link an observed mark to the script of the call that gave it, and any other to the table of runtimes."""
    details, cases = details_link(subject), map(subject.deciding_case, columns)
    observed = [script_link(catalog, subject, case) if case else details for case in cases]
    return Evidence.of((observed, [details] * len(columns), observed))


def _grid(catalog: Catalog, names: Sequence[str], columns: Sequence[str], name: str) -> Grid:
    overloads = [each for each in names if each in all_overloads(catalog)]

    def grid_row(each: str) -> GridRow:
        is_overload = each in all_overloads(catalog)
        beside = () if catalog.whole_site else overloads
        subject = of_overload(catalog, each, beside) if is_overload else of_name(catalog, each)
        declared, observed = subject.keys(columns)
        notes = notes_of(subject, columns)
        best_notes = tuple(notes[seen != UNKNOWN][place] for place, seen in enumerate(observed))
        facets: dict[str, tuple[str, ...]] = {"Core": yes_no(is_core(catalog, each))} if is_overload else {}
        best = "".join(map(subject.best_key, columns))
        heading = op_ref(each) if is_overload else api_ref(each)
        evidence = _evidence(catalog, subject, columns) if catalog.whole_site else Evidence()
        return GridRow((heading,), (best, declared, observed), (best_notes, *notes), facets=facets, evidence=evidence)

    title, unit = ("Overload", "overloads") if overloads else ("Name", "names")
    return Grid(title, tuple(map(title_of, columns)), tuple(map(grid_row, names)), MARKS, _LAYERS, _AXES, unit, name)
