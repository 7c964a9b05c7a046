"""The page that says how many decompositions and exports were run, and why the others were not."""

from collections import Counter
from collections.abc import Iterator

from torch_atlas.core.catalog import Catalog
from torch_atlas.document.elements import (
    Block,
    Code,
    Folded,
    Page,
    Ref,
    Row,
    Section,
    Table,
    column,
    counted,
    paragraph,
    row,
    text,
)
from torch_atlas.document.phrases import refs
from torch_atlas.document.urls import slug
from torch_atlas.features.export.entries import outcome_mark
from torch_atlas.features.export.parts import TABLES, TRACES
from torch_atlas.features.export.traces import EntryTrace, Traces
from torch_atlas.features.operators.index import most_wanted_first
from torch_atlas.features.operators.phrases import inputs_text


def pages(catalog: Catalog) -> Iterator[Page]:
    description = "How many decompositions and exports were run, and why the others were not."
    content = tuple(_blocks(catalog, catalog.facts.get(TRACES)))
    yield Page("trace-coverage", "What was run", content, description, parent="tables")


def _blocks(catalog: Catalog, traces: Traces) -> Iterator[Block]:
    yield paragraph(
        "Examples come from PyTorch's OpInfo database, from an overload's in-place and out= siblings, from a few that "
        "we wrote, and last from guesses at the schema. The first is the ordinary call, with its arguments at their "
        "defaults. Each was accepted by the eager operator.",
        style="lead",
    )
    by_table = {
        name: {
            overload: traces.entry(name, overload)
            for overload in most_wanted_first(
                catalog, (each.overload for each in catalog.facts.get(TABLES, name).entries)
            )
        }
        for name in catalog.facts.names(TABLES)
    }
    outcomes = "declines", "raises", "crashes", "hangs", "not-run"
    rows = []
    for name, entries in by_table.items():
        counts = Counter[str](each.outcome for each in entries.values())
        rows.append(
            row(
                Ref("table", name),
                f"{len(entries):,}",
                _share(counts["runs"], len(entries)),
                *(str(counts[each]) for each in outcomes),
            )
        )
    yield Table(tuple(map(column, ("table", "entries", "traced", *outcomes))), tuple(rows), "tables")
    aten = most_wanted_first(catalog, (name for name in traces.targets if name.startswith("aten.")))
    yield _export_coverage(traces, aten)
    yield _differences(catalog, by_table)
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
