"""What is gathered over all overloads: what escapes Core ATen, what was run, and what produces each overload."""

from collections import Counter, defaultdict
from collections.abc import Iterator

from torch_atlas.core.catalog import Catalog, per_catalog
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
    fields,
    paragraph,
    row,
    text,
)
from torch_atlas.document.phrases import refs, yes_no
from torch_atlas.document.urls import anchor, slug
from torch_atlas.features.export.entries import outcome_mark
from torch_atlas.features.export.parts import TABLES, TRACES, entries_of
from torch_atlas.features.export.traces import EntryTrace, Traces
from torch_atlas.features.export.verdicts import keep_recipe, opt_in_recipe
from torch_atlas.features.operators.index import functional_form, is_core, most_wanted_first
from torch_atlas.features.operators.phrases import inputs_text, operator_links, operator_path
from torch_atlas.features.operators.records import Overload

#: Stands for real default export where a table's name is expected. No table can have a space in its name.
_AFTER_EXPORT = "default export"
_WRITE_BACK = ("aten.copy_.default", "aten.copy.default", "aten.resize_.default", "prims.copy_to.default")


@per_catalog
def escapes(catalog: Catalog) -> dict[str, list[str]]:
    """Map each overload outside Core ATen that default export leaves to the overloads of aten that lead to it."""
    traces = catalog.facts.get(TRACES)
    found: dict[str, set[str]] = defaultdict(set)
    for name in traces.targets:
        if name.startswith("aten."):
            for operator in {each for left in traces.exports_to(name) for each in left if not is_core(catalog, each)}:
                found[operator].add(name if operator == name else functional_form(catalog, name))
    return {name: sorted(found[name]) for name in sorted(found)}


def escapes_page(catalog: Catalog) -> Iterator[Page]:
    description = "The operators outside Core ATen that default export leaves, and what leads to each."
    yield Page("escapes", "What escapes Core ATen", tuple(_escapes_blocks(catalog)), description, parent="tables")


def _escapes_blocks(catalog: Catalog) -> Iterator[Block]:
    found, traces = escapes(catalog), catalog.facts.get(TRACES)
    yield paragraph(
        f"Default export does not always end in Core ATen. On our examples it left {counted(len(found), 'overload')} "
        "outside it.",
        style="lead",
    )
    yield paragraph("Each way out leads to the lines of Python for it, which we ran through real export.")
    columns = column("overload"), column("from", "Also comes from"), column("way-out", "Way to Core ATen")
    rows = (_escape_row(catalog, traces, name, found[name]) for name in most_wanted_first(catalog, found))
    yield Table(columns, tuple(rows), "overloads", "escapes")
    if opt_in := next(filter(None, map(traces.opt_in, found)), None):
        note = paragraph("Add the entries that the operator's page names. For example:")
        yield Section("Opt in to an entry", (note, Listing(opt_in_recipe(catalog, opt_in))))
    if kept := list(filter(traces.is_kept_without_entry, traces.targets)):
        note = paragraph(
            "To stop export from taking an operator apart, remove its key. That worked for "
            f"{counted(len(kept), 'overload')}, "
            "and the page of each has its lines. For example:"
        )
        yield Section("Keep an operator whole", (note, Listing(keep_recipe(kept[len(kept) // 2]))))


def _escape_row(catalog: Catalog, traces: Traces, name: str, sources: list[str]) -> Row:
    opt_in = traces.opt_in(name)
    others = [each for each in sources if each != name]
    way_out: Text = ("none found",) if entries_of(catalog, name) else ("in no table",)
    if opt_in:
        link = PageRef(operator_path(name), f"opt in to {opt_in.table}", f"{anchor('op', name)}--opt-in")
        way_out = text(link, ": ", operator_links(catalog, opt_in.operators, 4, short=True) or "no operator")
    facets = {"Way out": yes_no(opt_in), "Comes from others": yes_no(others)}
    return row(Ref("op", name), refs("op", others), way_out, key=name, facets=facets)


def what_was_run_page(catalog: Catalog) -> Iterator[Page]:
    description = "How many decompositions and exports were run, and why the others were not."
    content = tuple(_what_was_run_blocks(catalog, catalog.facts.get(TRACES)))
    yield Page("trace-coverage", "What was run", content, description, parent="tables")


def _what_was_run_blocks(catalog: Catalog, traces: Traces) -> Iterator[Block]:
    yield paragraph(
        "Examples come from PyTorch's OpInfo database, from an overload's in-place and out= siblings, from a few that "
        "we wrote, and last from guesses at the schema. The first is the ordinary call, with its arguments at their "
        "defaults. Each was accepted by the eager operator.",
        style="lead",
    )
    outcomes = "declines", "raises", "crashes", "hangs", "not-run"
    by_table, rows = {}, []
    for name in catalog.facts.names(TABLES):
        overloads = most_wanted_first(catalog, (each.overload for each in catalog.facts.get(TABLES, name).entries))
        by_table[name] = entries = {overload: traces.entry(name, overload) for overload in overloads}
        counts = Counter[str](each.outcome for each in entries.values())
        untraced_counts = (str(counts[each]) for each in outcomes)
        rows.append(
            row(Ref("table", name), f"{len(entries):,}", _share(counts["runs"], len(entries)), *untraced_counts)
        )
    yield Table(tuple(map(column, ("table", "entries", "traced", *outcomes))), tuple(rows), "tables")
    aten = most_wanted_first(catalog, (name for name in traces.targets if name.startswith("aten.")))
    yield _export_coverage(traces, aten)
    yield _differences(catalog, by_table)
    for name, entries in by_table.items():
        if untraced := tuple(_untraced_row(key, each) for key, each in entries.items() if not each.graphs):
            table = Table((column("overload"), column("why")), untraced, "overloads")
            folded = Folded(text(counted(len(untraced), "overload")), (table,))
            yield Section(f"Not traced in {name}", (folded,), id=f"untraced-{slug(name)}")


def _share(part: int, whole: int) -> str:
    return f"{part:,} ({part / whole:.1%})" if whole else "0"


def _untraced_row(name: str, trace: EntryTrace) -> Row:
    reason = (trace.failures or (trace,))[0].message
    return row(Ref("op", name), text(outcome_mark(trace.outcome), " ", reason), key=name)


def _export_coverage(traces: Traces, aten: list[str]) -> Section:
    runnable = [name for name in aten if traces.targets[name].runs_on_cpu]
    failed = [name for name in aten if not traces.exports_to(name)]
    rows = []
    for name in failed:
        error = next((each.error for _, each in traces.exports(name)), "")
        why = text(outcome_mark("raises" if error else "not-run"), " ", error or traces.reason(name))
        cause = "export raises" if error else "no example" if traces.targets[name].runs_on_cpu else "no CPU kernel"
        rows.append(row(Ref("op", name), why, key=name, facets={"Cause": (cause,)}))
    causes = Counter(each.facets["Cause"][0] for each in rows)
    exported = _share(len(aten) - len(failed), len(runnable))
    summary = paragraph(
        f"Of {counted(len(aten), 'overload')} of aten, {len(runnable):,} can run on a CPU, and {exported} of those "
        "have a result of export for their ordinary call. The others: ",
        "; ".join(f"{cause}, {count:,}" for cause, count in causes.most_common()) or "none",
        ".",
    )
    table = Table((column("overload"), column("why")), tuple(rows), "overloads", "not-exported")
    return Section("Export", (summary, Folded(text(f"{counted(len(rows), 'overload')} without one"), (table,))))


def _differences(catalog: Catalog, by_table: dict[str, dict[str, EntryTrace]]) -> Section:
    found: dict[tuple[str, str, str], list[str]] = {}
    for table, entries in by_table.items():
        for name, each in entries.items():
            if smallest := each.comparison.smallest:
                found.setdefault((name, smallest.inputs, smallest.detail), []).append(table)
    order = most_wanted_first(catalog, {name for name, _, _ in found})
    rows = tuple(
        row(Ref("op", name), refs("table", tables), inputs_text(inputs), detail)
        for (name, inputs, detail), tables in sorted(found.items(), key=lambda pair: (order.index(pair[0][0]), pair[0]))
    )
    note = paragraph(
        "We compare values, dtype and shape with the default tolerances of ",
        Code("torch.testing.assert_close"),
        ". A difference does not say which side is wrong.",
    )
    columns = column("overload"), column("tables"), column("inputs", "Smallest example"), column("difference")
    return Section(
        "Differences from eager", (note, Table(columns, rows, "differences") if rows else paragraph("None."))
    )


@per_catalog
def producers(catalog: Catalog) -> dict[str, dict[str, list[str]]]:
    """Give, for each overload and table, the overloads whose entry produced it, under their functional forms."""
    traces = catalog.facts.get(TRACES)
    found: dict[str, dict[str, set[str]]] = defaultdict(lambda: defaultdict(set))
    for name in traces.targets:
        source = functional_form(catalog, name)
        results = {table: traces.entry(table, name).operators for table in entries_of(catalog, name)}
        results[_AFTER_EXPORT] = tuple(each for left in traces.exports_to(name) for each in left)
        for table, operators in results.items():
            for operator in operators:
                # A variant that calls its functional form and copies the result tells nobody anything.
                is_plumbing = source != name and operator in (source, *_WRITE_BACK)
                if operator != name and not is_plumbing:
                    found[operator][table].add(source)
    order = (_AFTER_EXPORT, *catalog.facts.names(TABLES))
    return {name: {key: sorted(tables[key]) for key in order if key in tables} for name, tables in found.items()}


def producer_blocks(catalog: Catalog, overload: Overload) -> Iterator[Block]:
    if catalog.whole_site and (by_table := producers(catalog).get(overload.name)):
        total = len({name for names in by_table.values() for name in names})
        labels = {table: "After default export" if table == _AFTER_EXPORT else f"In {table}" for table in by_table}
        listed = fields(*((labels[table], refs("op", names)) for table, names in by_table.items()))
        note = paragraph("In-place and out= forms are listed under their functional form.", style="note")
        yield Folded(text(f"Produced by {counted(total, 'overload')}"), (listed, note))
