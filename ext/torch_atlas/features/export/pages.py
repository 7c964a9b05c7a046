"""The listing of each decomposition table."""

from collections.abc import Iterator

from torch_atlas.core.catalog import Catalog
from torch_atlas.core.directive import DirectiveCall, chosen_rows
from torch_atlas.core.foreign_code import is_commented_out
from torch_atlas.core.names import namespace_of, operator_of
from torch_atlas.document.elements import (
    Block,
    Code,
    Download,
    Folded,
    Listing,
    Page,
    PageRef,
    Piece,
    Ref,
    Row,
    Section,
    Table,
    Target,
    Text,
    column,
    counted,
    paragraph,
    row,
    text,
)
from torch_atlas.document.phrases import about, absent, codes, yes_no
from torch_atlas.document.urls import slug
from torch_atlas.features.export import jit_registry
from torch_atlas.features.export.entries import comparison_mark, comparison_word, entry_id, produced, what_it_is
from torch_atlas.features.export.parts import TABLES, TRACES
from torch_atlas.features.export.tables import DecompositionTable, TableEntry
from torch_atlas.features.export.traces import Traces
from torch_atlas.features.operators.index import is_core, most_wanted_first
from torch_atlas.features.operators.phrases import operator_path, source_credit

PURPOSES = {
    "jit": "TorchScript's own decompositions. PyTorch compiles them into its C++ library, where TorchScript's "
    "decomposition pass uses them.",
    "decomp": "The pool of all post-autograd decompositions written in Python. Nothing applies it whole: export, "
    "Inductor and other backends pick entries from it. Applied again and again, it ends in prims.",
    "export": "What ExportedProgram.run_decompositions() applies by default. It aims at Core ATen, and includes the "
    "C++ composites. core_aten_decompositions() is the same table under another name.",
    "inductor": "What torch.compile's default backend applies before it lowers a graph to loops. Its entries are tuned "
    "for code generation, and some decline inputs that they would not speed up.",
    "jvp": "Used by forward-mode automatic differentiation, for backward operators that have no derivative formula of "
    "their own.",
}
_PROJECT_PURPOSE = "A decomposition table of this project."
_MOST_PRODUCED = 5


def pages(catalog: Catalog) -> Iterator[Page]:
    rows = []
    for name in catalog.facts.names(TABLES):
        table = catalog.facts.get(TABLES, name)
        content = blocks(catalog, name, observed=True)
        yield Page(f"tables/{slug(name)}", f"The {name} table", content, purpose(name), Target("table", name), "tables")
        rows.append(
            row(Ref("table", name), "not in this torch" if table.absent else f"{len(table.entries):,}", purpose(name))
        )
    lead = paragraph(
        "A decomposition rewrites one overload in terms of others. ",
        PageRef("guide", "Which table is which"),
        " tells them apart.",
        style="lead",
    )
    summary = Table(
        (column("table"), column("entries", "Entries (overloads)"), column("use", "Who uses it")), tuple(rows), "tables"
    )
    yield Page(
        "tables", "Decompositions", (lead, summary), "PyTorch's decomposition tables, and who uses each.", rank=30
    )


def purpose(name: str) -> str:
    return PURPOSES.get(name, _PROJECT_PURPOSE)


def blocks(catalog: Catalog, name: str, *, observed: bool, only: list[str] | None = None) -> tuple[Block, ...]:
    """List a table's entries. ``only`` limits them, and with them the tracing."""
    table = catalog.facts.get(TABLES, name)
    if table.absent:
        return (absent(table.absent),)
    operators = len({operator_of(entry.overload) for entry in table.entries})
    size = f" It has entries for {counted(len(table.entries), 'overload')} of {counted(operators, 'operator')}."
    entries = {entry.overload: entry for entry in table.entries if only is None or entry.overload in only}
    traces = catalog.facts.get(TRACES, only=list(entries)) if observed else None
    columns = [column("overload"), column("function")]
    columns += [column("produces", "Produced (main example)"), column("eager", "Against eager")] if observed else []
    rows = tuple(_row(catalog, table, entries[each], traces) for each in most_wanted_first(catalog, entries))
    recipe = Folded(text("Get it in Python"), (Listing(table.recipe),))
    found: list[Block] = [paragraph(purpose(name), size, style="lead"), recipe]
    if table.unrecognised:
        found.append(paragraph("These keys are no operator: ", codes(table.unrecognised), style="warning"))
    found.append(Table(tuple(columns), rows, "overloads", f"table-{slug(name)}"))
    if name == "jit":
        found += _torchscript(catalog, table)
    return tuple(found)


def _row(catalog: Catalog, table: DecompositionTable, entry: TableEntry, traces: Traces | None) -> Row:
    name = entry.overload
    cells: list[Piece] = [Ref("op", name), _function(table, entry)]
    facets = {"Namespace": (namespace_of(name),), "Core": yes_no(is_core(catalog, name)), "Kind": (entry.kind,)}
    if traces is not None:
        trace = traces.entry(table.name, name)
        cells += [produced(catalog, trace, _MOST_PRODUCED, short=True), comparison_mark(trace)]
        facets["Outcome"] = ("traced" if trace.graphs else trace.outcome,)
        facets["Eager"] = (comparison_word(trace),)
    return row(*cells, key=name, facets=facets)


def _function(table: DecompositionTable, entry: TableEntry) -> Text:
    if entry.kind == "composite":
        return ("C++ composite",)
    if entry.source is None:
        return what_it_is(entry)
    return text(PageRef(operator_path(entry.overload), entry.function, entry_id(entry.overload, table.name), code=True))


def _torchscript(catalog: Catalog, table: DecompositionTable) -> list[Block]:
    rows = tuple(row(Code(entry.key), Code(entry.function)) for entry in table.entries)
    code = jit_registry.serialized(table).strip()
    if is_commented_out(code):
        note = paragraph("There is no C++ file, since the snapshot's TorchScript is not that of a PyTorch release.")
    else:
        download = Download(jit_registry.FILE_NAME, jit_registry.source_file(table))
        note = paragraph("Both go into ", download, ", which ", Code("torch-atlas jit-decompositions"), " also writes.")
    return [
        Section("TorchScript code", (Listing(code), source_credit(catalog))),
        Section("Schema to function", (Table((column("schema"), column("function")), rows, "schemas"), note)),
    ]


def embedded(catalog: Catalog, call: DirectiveCall) -> tuple[Block, ...]:
    [name] = call.arguments
    table = catalog.facts.get(TABLES, name)
    only = None if table.absent else chosen_rows(call.rows, (each.overload for each in table.entries))
    return about("table", name, blocks(catalog, name, observed=call.observed, only=only))


def lookup_lines(catalog: Catalog) -> dict[str, str]:
    tables = (catalog.facts.get(TABLES, name) for name in catalog.facts.names(TABLES))
    return {f"table {table.name}": counted(len(table.entries), "entry", "entries") for table in tables}
