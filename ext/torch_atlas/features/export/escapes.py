"""The operators outside Core ATen that default export leaves, and their page."""

from collections import defaultdict
from collections.abc import Iterator

from torch_atlas.core.catalog import Catalog, per_catalog
from torch_atlas.document.elements import (
    Block,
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
from torch_atlas.document.phrases import refs, yes_no
from torch_atlas.document.urls import anchor
from torch_atlas.features.export.index import entries_of
from torch_atlas.features.export.parts import TRACES
from torch_atlas.features.export.results import keep_recipe, opt_in_recipe
from torch_atlas.features.export.traces import Traces
from torch_atlas.features.operators.index import functional_form, is_core, most_wanted_first
from torch_atlas.features.operators.phrases import operator_links, operator_path


@per_catalog
def escapes(catalog: Catalog) -> dict[str, list[str]]:
    """Each non-core overload that default export left of an aten overload, with all that led to it."""
    traces = catalog.facts.get(TRACES)
    found: dict[str, set[str]] = defaultdict(set)
    for name in traces.targets:
        if name.startswith("aten."):
            for operator in {each for left in traces.exports_to(name) for each in left if not is_core(catalog, each)}:
                found[operator].add(name if operator == name else functional_form(catalog, name))
    return {name: sorted(found[name]) for name in sorted(found)}


def pages(catalog: Catalog) -> Iterator[Page]:
    traces = catalog.facts.get(TRACES)
    description = "The operators outside Core ATen that default export leaves, and what leads to each."
    yield Page("escapes", "What escapes Core ATen", tuple(_blocks(catalog, traces)), description, parent="tables")


def _blocks(catalog: Catalog, traces: Traces) -> Iterator[Block]:
    found = escapes(catalog)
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
