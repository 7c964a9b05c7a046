"""Pages over all the traces: what escapes Core ATen, and how much was run."""

from collections import Counter
from collections.abc import Iterator

from torch_atlas.core.catalog import Catalog
from torch_atlas.core.names import anchor, slug
from torch_atlas.document.elements import (
    Block,
    Code,
    Folded,
    Listing,
    Page,
    PageRef,
    Ref,
    Row,
    Section,
    Table,
    Text,
    column,
    counted,
    paragraph,
    row,
    text,
)
from torch_atlas.document.phrases import operator_links, page_path, refs, yes_no
from torch_atlas.features.decompositions.entries import outcome_mark
from torch_atlas.features.decompositions.producers import escapes
from torch_atlas.features.decompositions.traces import EntryTrace, OverloadTraces, Traces
from torch_atlas.features.export.results import inputs_text, keep_recipe, opt_in_recipe


def pages(catalog: Catalog) -> Iterator[Page]:
    traces = catalog.facts.traces()
    description = "The operators outside Core ATen that default export leaves, and what leads to each."
    yield Page("escapes", "What escapes Core ATen", tuple(_escapes(catalog, traces)), description, parent="tables")
    description = "How many decompositions and exports were run, and why the others were not."
    yield Page("trace-coverage", "What was run", tuple(_coverage(catalog, traces)), description, parent="tables")


def _escapes(catalog: Catalog, traces: Traces) -> Iterator[Block]:
    found = escapes(catalog)
    yield paragraph(
        f"Default export does not always end in Core ATen. On our examples it left {counted(len(found), 'overload')} "
        "outside it.",
        style="lead",
    )
    yield paragraph("Each way out leads to the lines of Python for it, which we ran through real export.")
    columns = column("overload"), column("from", "Also comes from"), column("way-out", "Way to Core ATen")
    yield Table(columns, tuple(_escape_row(catalog, traces, *pair) for pair in found.items()), "overloads", "escapes")
    every = traces.overloads
    if opt_in := next((every[name].opt_in for name in found if name in every and every[name].opt_in), None):
        note = paragraph("Add the entries that the operator's page names. For example:")
        yield Section("Opt in to an entry", (note, Listing(opt_in_recipe(catalog, opt_in))))
    if kept := [name for name, each in every.items() if each.kept_without_entry]:
        note = paragraph(
            "To stop export from taking an operator apart, remove its key. That worked for "
            f"{counted(len(kept), 'overload')}, "
            "and the page of each has its lines. For example:"
        )
        yield Section("Keep an operator whole", (note, Listing(keep_recipe(kept[len(kept) // 2]))))


def _escape_row(catalog: Catalog, traces: Traces, name: str, sources: list[str]) -> Row:
    opt_in = traces.overloads[name].opt_in if name in traces.overloads else None
    others = [each for each in sources if each != name]
    way_out: Text = ("none found",) if catalog.entries(name) else ("in no table",)
    if opt_in:
        link = PageRef(page_path("op", name), f"opt in to {opt_in.table}", f"{anchor('op', name)}--opt-in")
        way_out = text(link, ": ", operator_links(catalog, opt_in.operators, 4, short=True) or "no operator")
    facets = {"Way out": yes_no(opt_in), "Comes from others": yes_no(others)}
    return row(Ref("op", name), refs("op", others), way_out, key=name, facets=facets)


def _coverage(catalog: Catalog, traces: Traces) -> Iterator[Block]:
    yield paragraph(
        "Examples come from PyTorch's OpInfo database, from an overload's in-place and out= siblings, from a few that "
        "we wrote, and last from guesses at the schema. Each was accepted by the eager operator.",
        style="lead",
    )
    by_table = {
        name: {
            entry.overload: traces.entry(name, entry.overload) or EntryTrace("not-run")
            for entry in catalog.facts.table(name).entries
        }
        for name in catalog.facts.table_names
    }
    outcomes = "declines", "raises", "crashes", "hangs", "not-run"
    rows = []
    for name, entries in by_table.items():
        counts = Counter[str](each.outcome for each in entries.values())
        rows.append(
            row(
                Ref("table", name),
                f"{len(entries):,}",
                _share(counts["traced"], len(entries)),
                *(str(counts[each]) for each in outcomes),
            )
        )
    yield Table(tuple(map(column, ("table", "entries", "traced", *outcomes))), tuple(rows), "tables")
    yield _export_coverage({name: each for name, each in traces.overloads.items() if name.startswith("aten.")})
    yield _differences(by_table)
    for name, entries in by_table.items():
        if untraced := tuple(_untraced_row(key, each) for key, each in entries.items() if not each.graphs):
            table = Table((column("overload"), column("why")), untraced, "overloads")
            yield Section(
                f"Not traced in {name}",
                (Folded(text(counted(len(untraced), "overload")), (table,)),),
                id=f"untraced-{slug(name)}",
            )


def _share(part: int, whole: int) -> str:
    return f"{part:,} ({part / whole:.1%})" if whole else "0"


def _untraced_row(name: str, trace: EntryTrace) -> Row:
    reason = trace.failures[0].detail if trace.failures else trace.reason
    return row(Ref("op", name), text(outcome_mark(trace.outcome), " ", reason), key=name)


def _export_coverage(aten: dict[str, OverloadTraces]) -> Section:
    runnable = [name for name, each in aten.items() if each.runs_on_cpu]
    failed = {name: each for name, each in aten.items() if all(result.error for result in each.exports)}
    rows = []
    for name, each in failed.items():
        outcome = "raises" if each.exports else "not-run"
        why = text(outcome_mark(outcome), " ", each.exports[0].error if each.exports else each.reason)
        cause = "export raises" if each.exports else "no example" if each.runs_on_cpu else "no CPU kernel"
        rows.append(row(Ref("op", name), why, key=name, facets={"Cause": (cause,)}))
    exported = _share(len(aten) - len(failed), len(runnable))
    summary = paragraph(
        f"Of {counted(len(aten), 'overload')} of aten, {len(runnable):,} can run on a CPU, and {exported} of those "
        "have a result of export."
    )
    table = Table((column("overload"), column("why")), tuple(rows), "overloads", "not-exported")
    return Section("Export", (summary, Folded(text(f"{counted(len(rows), 'overload')} without one"), (table,))))


def _differences(by_table: dict[str, dict[str, EntryTrace]]) -> Section:
    found: dict[tuple[str, str, str], list[str]] = {}
    for table, entries in by_table.items():
        for name, each in entries.items():
            if smallest := each.comparison.smallest:
                found.setdefault((name, smallest.inputs, smallest.detail), []).append(table)
    rows = tuple(
        row(Ref("op", name), refs("table", tables), inputs_text(inputs), detail)
        for (name, inputs, detail), tables in sorted(found.items())
    )
    note = paragraph(
        "We compare values, dtype and shape with the default tolerances of ",
        Code("torch.testing.assert_close"),
        ". A difference does not say which side is wrong.",
    )
    columns = column("overload"), column("tables"), column("inputs", "Smallest example"), column("difference")
    return Section("Differences from eager", (note, Table(columns, rows, "overloads") if rows else paragraph("None.")))
