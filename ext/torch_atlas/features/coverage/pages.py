"""What a backend with a given op set can run, and what it should implement next."""

from collections.abc import Iterator
from typing import Any

from torch_atlas.core.catalog import Catalog, per_catalog
from torch_atlas.core.directive import DirectiveCall
from torch_atlas.document.elements import (
    Block,
    Code,
    Folded,
    Listing,
    Mark,
    Page,
    PageRef,
    Piece,
    Ref,
    Section,
    Table,
    Text,
    bullets,
    column,
    counted,
    joined,
    paragraph,
    row,
    text,
)
from torch_atlas.document.phrases import and_more, refs, yes_no
from torch_atlas.document.plain import plain
from torch_atlas.document.urls import slug
from torch_atlas.features.coverage.analysis import STATUSES, Coverage, Standing
from torch_atlas.features.decompositions.parts import TABLES
from torch_atlas.features.op_sets.parts import OP_SETS
from torch_atlas.features.op_sets.resolving import Unrecognised
from torch_atlas.features.operators.index import is_core
from torch_atlas.features.operators.phrases import op_ref, python_for
from torch_atlas.features.operators.records import Overload

DEFAULT_TABLE = "export"
_MOST_NAMES = 4


@per_catalog
def _coverages(catalog: Catalog) -> dict[str, Coverage]:
    return {
        name: Coverage(catalog, catalog.facts.get(OP_SETS, name), DEFAULT_TABLE)
        for name in catalog.facts.names(OP_SETS)
    }


def pages(catalog: Catalog) -> Iterator[Page]:
    links = []
    for name, coverage in _coverages(catalog).items():
        description = f"Which operators a backend with the {name} op set can run."
        links.append(PageRef(path := f"op-sets/{slug(name)}", name))
        yield Page(path, f"Coverage of {name}", blocks(coverage), description, parent="op-sets")
    if links:
        yield Page(
            "op-sets", "Op sets", (bullets(links),), "The operators that this project's backends implement.", rank=80
        )


def embedded(catalog: Catalog, call: DirectiveCall) -> tuple[Block, ...]:
    op_set = catalog.facts.get(OP_SETS, call.arguments[0])
    return blocks(Coverage(catalog, op_set, call.options.get("table", DEFAULT_TABLE)))


def complaints_of(coverage: Coverage) -> list[str]:
    """One message for all the entries that name no operator."""
    if not coverage.unrecognised:
        return []
    shown = "; ".join(plain(_unrecognised(each)) for each in coverage.unrecognised[:_MOST_NAMES])
    count = counted(len(coverage.unrecognised), "entry", "entries")
    return [f"The op set {coverage.name} has {count} that this torch does not know, such as: {shown}."]


def overload_fields(catalog: Catalog, overload: Overload) -> Iterator[tuple[str, Piece]]:
    for name, coverage in _coverages(catalog).items() if catalog.whole_site else ():
        if standing := coverage.standings.get(overload.name):
            link = PageRef(f"op-sets/{slug(name)}", "coverage")
            yield (
                f"Op set {name}",
                text(status_mark(standing), " ", explanation(overload.name, standing), " (", link, ")"),
            )


def status_mark(standing: Standing) -> Mark:
    partly = standing.status == "reachable" and standing.for_some_inputs
    return Mark(standing.status, f"{standing.status} for some inputs" if partly else standing.status)


def _some(names: tuple[str, ...] | list[str]) -> Text:
    return text(joined(op_ref(name, short=True) for name in names[:_MOST_NAMES]), and_more(len(names), _MOST_NAMES))


def explanation(name: str, standing: Standing) -> Text:
    others = [each for each in standing.blockers if each != name]
    match standing.status:
        case "reachable":
            steps = text(", then ", _some(standing.through[1:])) if standing.through[1:] else None
            caveat = text("; other inputs need ", _some(standing.blockers)) if standing.for_some_inputs else None
            return text("by rewriting it", steps, caveat)
        case "missing":
            partly = "reachable for some inputs only; " if standing.for_some_inputs else None
            return text(
                partly,
                text("needs ", _some(standing.blockers))
                if others
                else "nothing decomposes it"
                if not partly
                else "its entry keeps the rest",
            )
        case "unknown":
            return text("we could not run the decomposition of ", _some(standing.blockers) if others else "it")
    return ()


def summary_blocks(coverage: Coverage) -> Iterator[Block]:
    yield paragraph(
        f"The op set implements {counted(len(coverage.native), 'overload')}. Another is reachable if, on its main "
        "example, the ",
        Ref("table", coverage.table),
        " table turns it into those.",
        style="lead",
    )
    aten = {status: [name for name in coverage.names(status) if name.startswith("aten.")] for status in STATUSES}
    rows = (
        row("Core ATen", *(f"{len(coverage.names(status, core_only=True)):,}" for status in STATUSES)),
        row("All of aten", *(f"{len(aten[status]):,}" for status in STATUSES)),
    )
    yield Table((column("overloads"), *map(column, STATUSES)), rows, "sets")
    if coverage.unrecognised:
        yield Section("Not recognised", (bullets(map(_unrecognised, coverage.unrecognised)),))
    if steps := coverage.next_steps():
        ranked = tuple(row(Ref("op", name), str(len(gained)), _some(gained)) for name, gained in steps)
        note = paragraph("Each count is of the functional overloads that this one alone would make reachable.")
        yield Section(
            "What to implement next",
            (note, Table((column("overload"), column("unlocks"), column("such-as")), ranked, "overloads")),
        )


def terminal_blocks(coverage: Coverage) -> Iterator[Block]:
    yield from summary_blocks(coverage)
    for status in ("missing", "unknown"):
        if names := coverage.names(status, core_only=True):
            items = (text(Ref("op", name), ": ", explanation(name, coverage.standings[name])) for name in names)
            yield Section(f"Core ATen: {status}", (bullets(items),))
    yield paragraph("--json lists every overload, and --python prints the decomposition table for this op set.")


def _unrecognised(entry: Unrecognised) -> Text:
    hint = text(". The nearest name is ", refs("op", [entry.nearest])) if entry.nearest else None
    return text(Code(entry.text), f" on line {entry.line}" if entry.line else None, hint)


def blocks(coverage: Coverage) -> tuple[Block, ...]:
    catalog = coverage.catalog
    rows = tuple(
        row(
            Ref("op", name),
            status_mark(each),
            explanation(name, each),
            key=name,
            facets={
                "Status": (each.status,),
                "Depends on input": yes_no(each.for_some_inputs),
                "Core": yes_no(is_core(catalog, name)),
            },
        )
        for name, each in coverage.standings.items()
    )
    table = Table(
        (column("overload"), column("status"), column("why")),
        rows,
        "overloads",
        f"coverage-{slug(coverage.name)}-{slug(coverage.table)}",
    )
    recipe = Folded(
        text(f"Python for its {counted(len(coverage.useful_entries), 'entry', 'entries')}"),
        (Listing(best_table(coverage)),),
    )
    note = paragraph("It keeps the native overloads whole, and holds only the entries that lead to them.")
    return (
        *summary_blocks(coverage),
        Section("The table for this op set", (note, recipe)),
        Section("Every overload", (table,)),
    )


def best_table(coverage: Coverage) -> str:
    """Python that leaves the table in ``table``."""
    source = coverage.catalog.facts.get(TABLES, coverage.table)
    by_schema = {entry.overload: repr(entry.key) for entry in source.entries if entry.key}
    # Overloads of other namespaces exist only once something has imported them, so a missing one is passed over.
    names = "".join(f'    "{name}",\n' for name in coverage.useful_entries if name not in by_schema)
    scripted = "".join(
        f"table[{python_for(name)}] = source[{by_schema[name]}]\n"
        for name in coverage.useful_entries
        if name in by_schema
    )
    return (
        f"import torch\n{source.recipe}\nsource = dict(table.items())\nwanted = {{\n{names}}}\n".replace(
            "{\n}", "set()"
        )
        + "table = {}\nfor key, function in source.items():\n"
        "    is_packet = isinstance(key, torch._ops.OpOverloadPacket)\n"
        "    for op in [getattr(key, name) for name in key.overloads()] if is_packet else [key]:\n"
        "        if str(op) in wanted and (not is_packet or op not in source):\n"
        "            table[op] = function\n"
        f"{scripted}# Pass it on: torch.export.export(model, inputs).run_decompositions(table)"
    )


def record(coverage: Coverage) -> dict[str, Any]:
    standings = coverage.standings.items()
    return {
        "op_set": coverage.name,
        "table": coverage.table,
        "torch": coverage.catalog.facts.build.version,
        **{status: coverage.names(status) for status in STATUSES},
        "unrecognised": [each.text for each in coverage.unrecognised],
        "nearest": {each.text: each.nearest for each in coverage.unrecognised if each.nearest},
        "core": {status: coverage.names(status, core_only=True) for status in STATUSES},
        "through": {name: each.through for name, each in standings if each.through},
        "blocked_by": {name: each.blockers for name, each in standings if each.blockers},
        "depends_on_input": [name for name, each in standings if each.for_some_inputs],
        "next": [{"name": name, "unlocks": gained} for name, gained in coverage.next_steps()],
        "python": best_table(coverage),
    }
