"""The coverage of an op set: for its authors, and as the list of supported operators that they publish."""

import re
from collections.abc import Iterator, Sequence

from torch_atlas.core.catalog import Catalog
from torch_atlas.core.directive import DirectiveCall
from torch_atlas.core.names import unknown_name
from torch_atlas.document.elements import (
    Block,
    Code,
    Column,
    Folded,
    Listing,
    Mark,
    Page,
    PageRef,
    Piece,
    Ref,
    Row,
    Section,
    Table,
    Text,
    bullets,
    column,
    counted,
    lines,
    paragraph,
    row,
    text,
)
from torch_atlas.document.phrases import yes_no
from torch_atlas.document.urls import slug
from torch_atlas.features.coverage.analysis import STATUSES, Coverage, coverage_of, project_coverages
from torch_atlas.features.coverage.architectures import Plan
from torch_atlas.features.coverage.explanations import (
    explanation,
    status_mark,
    unrecognised_text,
    what_a_snapshot_lacks,
)
from torch_atlas.features.coverage.first_steps import STEP_COLUMNS
from torch_atlas.features.coverage.recipe import table_in_python
from torch_atlas.features.op_sets.parts import OP_SETS
from torch_atlas.features.operators.index import all_overloads, functional_form, is_core, most_wanted_first
from torch_atlas.features.operators.phrases import some
from torch_atlas.features.operators.records import Overload
from torch_atlas.features.runtimes.standings import built_in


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
    views = {"all": blocks, "supported": supported_blocks, "native": native_blocks}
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
    yield from _next_steps(Plan(coverage))


def _next_steps(plan: Plan) -> Iterator[Block]:
    if not (steps := plan.next_steps()):
        return
    rows, complete = [], plan.complete
    for name, needed_by, completes in steps:
        complete, gained = complete + completes, plan.unlocks.get(name, [])
        rows.append(row(Ref("op", name), str(needed_by), str(complete), str(len(gained)), some(gained)))
    note = paragraph(
        f"The op set has all that {plan.complete} of {counted(len(plan.needs), 'well-known architecture')} need, ",
        "as foreseen from their real calls and without regard to dtypes. ",
        f"For {plan.unknown} more it is unknown. " if plan.unknown else None,
        "This order completes the most for each overload written. A step unlocks the functional overloads that lack it "
        "alone. To rank by your own models, use ",
        Code("torch-atlas model"),
        ".",
    )
    columns = column("overload"), *STEP_COLUMNS, column("unlocks"), column("such-as")
    yield Section("What to implement next", (note, Table(columns, tuple(rows), "overloads")))


def terminal_blocks(coverage: Coverage) -> Iterator[Block]:
    yield from _summary_blocks(coverage)
    for status in ("missing", "unknown"):
        if names := coverage.names(status, core_only=True):
            items = (text(Ref("op", name), ": ", explanation(coverage, name)) for name in names)
            yield Section(f"Core ATen: {status}", (bullets(items),))
    yield paragraph("--json lists every overload, and --python prints the decomposition table for this op set.")


def blocks(coverage: Coverage) -> tuple[Block, ...]:
    recorded = RecordedColumns(coverage, ("overload", "status", "why"))
    names = most_wanted_first(coverage.catalog, coverage.standings, core_first=True)

    def overload_row(name: str) -> Row:
        standing = coverage.standings[name]
        facets = {
            "Status": (standing.status,),
            "Depends on input": yes_no(standing.exceptions),
            "Core": yes_no(is_core(coverage.catalog, name)),
        }
        why = explanation(coverage, name)
        return row(Ref("op", name), status_mark(standing), why, *recorded.cells(name), key=name, facets=facets)

    columns = column("overload"), column("status"), column("why"), *recorded.columns
    table = Table(
        columns, tuple(map(overload_row, names)), "overloads", f"coverage-{slug(coverage.name)}-{slug(coverage.table)}"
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


class RecordedColumns:
    """The columns that the op set's own file has, and one for the docstrings of its custom operators."""

    def __init__(self, coverage: Coverage, taken: Sequence[str]) -> None:
        """``taken`` are the keys of the table's other columns."""
        self._entries = coverage.resolved.entries
        overloads = (all_overloads(coverage.catalog)[name] for name in coverage.native)
        self._docs = {each.name: each.doc for each in overloads if each.from_project and each.doc}
        in_file_order = sorted(
            (each for listed in self._entries.values() for each in listed), key=lambda each: each.line
        )
        self._titles = list(
            dict.fromkeys(title for each in in_file_order for title, cell in each.fields.items() if cell)
        )
        keys = list(taken)
        self.columns: list[Column] = []
        for title in (*self._titles, *(["Docstring"] if self._docs else [])):
            key = "-".join(re.findall(r"\w+", title.lower())) or "column"
            while key in keys:
                key += "-2"
            keys.append(key)
            self.columns.append(column(key, title))

    def cells(self, name: str) -> list[Text]:
        entries = self._entries.get(name, ())
        cells = [lines(dict.fromkeys(each.fields.get(title) for each in entries)) for title in self._titles]
        paragraphs = (" ".join(each.split()) for each in self._docs.get(name, "").split("\n\n"))
        return [*cells, lines(paragraphs)] if self._docs else cells


def native_blocks(coverage: Coverage) -> tuple[Block, ...]:
    """List only what the backend implements, which needs no export."""
    recorded = RecordedColumns(coverage, ("overload",))
    names = most_wanted_first(coverage.catalog, coverage.native)
    rows = tuple(row(Ref("op", name), *recorded.cells(name), key=name) for name in names)
    return (
        paragraph(f"The backend implements {counted(len(rows), 'overload')}.", style="lead"),
        Table((column("overload"), *recorded.columns), rows, "overloads", f"native-{slug(coverage.name)}"),
    )


def supported_blocks(coverage: Coverage) -> tuple[Block, ...]:
    """List what is implemented and what is reachable, in two tables so that the op set's own columns have room."""
    recorded = RecordedColumns(coverage, ("overload", "status", "why"))
    native = most_wanted_first(coverage.catalog, coverage.names("native"))
    offered = (name for name in coverage.names("reachable") if _is_offered(coverage, name))
    reachable = most_wanted_first(coverage.catalog, offered)
    caveats = {name: explanation(coverage, name) for name in native}
    # A column that no row fills is left out.
    why = [column("why", "Note")] * any(caveats.values())

    def opening(name: str) -> tuple[Ref, Mark]:
        return Ref("op", name), status_mark(coverage.standings[name])

    first = (column("overload"), column("status"))
    kernels = tuple(
        row(*opening(name), *recorded.cells(name), *[caveats[name]] * len(why), key=name) for name in native
    )
    others = tuple(row(*opening(name), explanation(coverage, name), key=name) for name in reachable)
    name = f"{slug(coverage.name)}-{slug(coverage.table)}"
    return (
        paragraph(f"The backend implements {counted(len(native), 'overload')}.", style="lead"),
        Table((*first, *recorded.columns, *why), kernels, "overloads", f"implemented-{name}"),
        paragraph(f"Export turns {counted(len(reachable), 'more overload')} into those.", style="lead"),
        *([paragraph(lacking, style="warning")] if (lacking := what_a_snapshot_lacks(coverage)) else ()),
        Table((*first, column("why", "How")), others, "overloads", f"reachable-{name}"),
    )


def _is_offered(coverage: Coverage, name: str) -> bool:
    """Say whether to list a reachable overload: the op set must not deny it, and it must reach the backend."""
    is_denied = not coverage.resolved.unsupported.isdisjoint((name, functional_form(coverage.catalog, name)))
    main = coverage.standings[name].main
    return not is_denied and main is not None and bool(main.export.operators)
