"""What a backend with a given op set can run, and what it should implement next."""

from collections.abc import Iterator

from torch_atlas.core.catalog import Catalog
from torch_atlas.core.directive import DirectiveCall
from torch_atlas.core.names import unknown_name
from torch_atlas.document.elements import (
    Block,
    Code,
    Folded,
    Listing,
    Page,
    PageRef,
    Piece,
    Ref,
    Section,
    Table,
    bullets,
    column,
    counted,
    paragraph,
    row,
    text,
)
from torch_atlas.document.phrases import yes_no
from torch_atlas.document.urls import slug
from torch_atlas.features.coverage import published
from torch_atlas.features.coverage.analysis import STATUSES, Coverage, project_coverages
from torch_atlas.features.coverage.built_in import coverage_of
from torch_atlas.features.coverage.explanations import (
    explanation,
    status_mark,
    unrecognised_text,
    what_a_snapshot_lacks,
)
from torch_atlas.features.coverage.recipe import table_in_python
from torch_atlas.features.op_sets.parts import OP_SETS
from torch_atlas.features.operators.index import is_core, most_wanted_first
from torch_atlas.features.operators.phrases import some
from torch_atlas.features.operators.records import Overload
from torch_atlas.features.runtimes.choosing import built_in


def pages(catalog: Catalog) -> Iterator[Page]:
    links = []
    for name, coverage in project_coverages(catalog).items():
        description = f"Which operators a backend with the {name} op set can run."
        links.append(PageRef(path := f"op-sets/{slug(name)}", name))
        yield Page(path, f"Coverage of {name}", blocks(coverage), description, parent="op-sets")
    if links:
        yield Page(
            "op-sets", "Op sets", (bullets(links),), "The operators that this project's backends implement.", rank=80
        )


def embedded(catalog: Catalog, call: DirectiveCall) -> tuple[Block, ...]:
    views = {"all": blocks, "supported": published.supported_blocks, "native": published.native_blocks}
    if (show := call.options.get("show", "all").lower()) not in views:
        raise unknown_name("choice of :show:", show, views)
    declared = built_in(catalog.facts, call.arguments[0])
    op_set = declared.op_set if declared else catalog.facts.get(OP_SETS, call.arguments[0])
    return views[show](coverage_of(catalog, op_set, declared, call.options.get("table", "")))


def overload_fields(catalog: Catalog, overload: Overload) -> Iterator[tuple[str, Piece]]:
    for name, coverage in project_coverages(catalog).items() if catalog.whole_site else ():
        if standing := coverage.standings.get(overload.name):
            link = PageRef(f"op-sets/{slug(name)}", "coverage")
            why = explanation(coverage, overload.name)
            yield f"Op set {name}", text(status_mark(standing), " ", why, " (", link, ")")


def _summary_blocks(coverage: Coverage) -> Iterator[Block]:
    yield paragraph(
        f"The op set implements {counted(len(coverage.native), 'overload')}. Another is reachable if real export of "
        "its ordinary call leaves only those, with the ",
        Ref("table", coverage.table),
        " table applied and the op set kept whole.",
        style="lead",
    )
    if lacking := what_a_snapshot_lacks(coverage):
        yield paragraph(lacking, style="warning")
    aten = {status: [name for name in coverage.names(status) if name.startswith("aten.")] for status in STATUSES}
    rows = (
        row("Core ATen", *(f"{len(coverage.names(status, core_only=True)):,}" for status in STATUSES)),
        row("All of aten", *(f"{len(aten[status]):,}" for status in STATUSES)),
    )
    yield Table((column("overloads"), *map(column, STATUSES)), rows, "sets")
    if coverage.is_built_in:
        others = counted(len(coverage.resolved.unrecognised), "entry", "entries")
        yield paragraph(f"Its registry also has {others} for no operator of this torch's dispatcher.", style="note")
    elif coverage.resolved.unrecognised:
        yield Section("Not counted", (bullets(map(unrecognised_text, coverage.resolved.unrecognised)),))
    if steps := coverage.next_steps():
        ranked = tuple(row(Ref("op", name), str(len(gained)), some(gained)) for name, gained in steps)
        note = paragraph(
            "Each count is of the functional overloads that lack this one alone. To rank by your own models, use ",
            Code("torch-atlas model"),
            ".",
        )
        yield Section(
            "What to implement next",
            (note, Table((column("overload"), column("unlocks"), column("such-as")), ranked, "overloads")),
        )


def terminal_blocks(coverage: Coverage) -> Iterator[Block]:
    yield from _summary_blocks(coverage)
    for status in ("missing", "unknown"):
        if names := coverage.names(status, core_only=True):
            items = (text(Ref("op", name), ": ", explanation(coverage, name)) for name in names)
            yield Section(f"Core ATen: {status}", (bullets(items),))
    yield paragraph("--json lists every overload, and --python prints the decomposition table for this op set.")


def blocks(coverage: Coverage) -> tuple[Block, ...]:
    recorded = published.RecordedColumns(coverage, ("overload", "status", "why"))
    names = most_wanted_first(coverage.catalog, coverage.standings, core_first=True)
    standings = {name: coverage.standings[name] for name in names}
    rows = tuple(
        row(
            Ref("op", name),
            status_mark(each),
            explanation(coverage, name),
            *recorded.cells(name),
            key=name,
            facets={
                "Status": (each.status,),
                "Depends on input": yes_no(each.exceptions),
                "Core": yes_no(is_core(coverage.catalog, name)),
            },
        )
        for name, each in standings.items()
    )
    table = Table(
        (column("overload"), column("status"), column("why"), *recorded.columns),
        rows,
        "overloads",
        f"coverage-{slug(coverage.name)}-{slug(coverage.table)}",
    )
    note = paragraph(
        "It is ",
        Ref("table", coverage.table),
        f"'s own, which keeps {counted(len(coverage.kept_whole), 'overload')} whole."
        if coverage.lowering
        else f" without its {counted(len(coverage.kept_whole), 'entry', 'entries')} for overloads of the op set.",
    )
    return (
        *_summary_blocks(coverage),
        Section("The table for this op set", (note, Folded(text("As Python"), (Listing(table_in_python(coverage)),)))),
        Section("Every overload", (table,)),
    )
