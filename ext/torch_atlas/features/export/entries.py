"""An overload's entry in each table: what it is, the graphs that it produced, and how they compare with eager mode."""

from collections.abc import Iterator, Sequence

from torch_atlas.core.catalog import Catalog
from torch_atlas.core.sources import Source
from torch_atlas.document.elements import (
    Block,
    Bullets,
    Code,
    Folded,
    Graph,
    GraphNode,
    Item,
    LinkedListing,
    Listing,
    Mark,
    Piece,
    Ref,
    Text,
    counted,
    fields,
    lines,
    paragraph,
    text,
)
from torch_atlas.document.phrases import codes, refs
from torch_atlas.document.urls import anchor, slug
from torch_atlas.features.export.parts import TABLES, entries_of
from torch_atlas.features.export.tables import TableEntry
from torch_atlas.features.export.traces import (
    Comparison,
    EntryTrace,
    Expansion,
    ExpansionNode,
    GraphLine,
    NoGraph,
    TracedGraph,
    Traces,
)
from torch_atlas.features.operators.phrases import inputs_text, op_ref, operator_links, source_link
from torch_atlas.features.operators.records import Overload

_MOST_CALLS_DRAWN = 24
_REMARKS = {
    "composite": " (in no table; its own kernel expands it)",
    "declines": " (its entry declined, so it stays)",
    "raises": " (its entry raised, so it stays)",
    "cycle": " (met again inside itself, so we stop here)",
}
_MOST_IN_SUMMARY = 8


def _graph_blocks(graphs: Sequence[TracedGraph]) -> Iterator[Block]:
    if not graphs:
        return
    main, *others = graphs
    yield from _listed(main)
    if 0 < len(main.calls) <= _MOST_CALLS_DRAWN:
        yield _picture(main)
    if others:
        content = tuple(block for graph in others for block in _listed(graph))
        yield Folded(text(f"{counted(len(others), 'other graph')}, for other inputs"), content)


def _listed(graph: TracedGraph) -> Iterator[Block]:
    alike = f" and {counted(graph.examples - 1, 'more example')} with these operators" if graph.examples > 1 else ""
    yield paragraph("For ", inputs_text(graph.inputs, graph.origin), f"{alike}:")
    ending = f"# ... and {graph.omitted} more calls" if graph.omitted else f"return {graph.returns}"
    yield LinkedListing((*map(_line, graph.calls), (ending,)))


def _line(call: GraphLine) -> Text:
    results = f"{', '.join(call.results)} = " if call.results else None
    return text(results, Ref("op", call.operator, call.operator.removesuffix(".default")), f"({call.arguments})")


def _picture(graph: TracedGraph) -> Graph:
    nodes: list[GraphNode] = []
    edges: dict[tuple[int, int], None] = {}
    makers: dict[str, int] = {}

    def add(node: GraphNode, reads: Sequence[str]) -> int:
        for name in reads:
            if name not in makers:
                makers[name] = len(nodes)
                nodes.append(GraphNode(name, "input"))
        edges.update(dict.fromkeys((makers[name], len(nodes)) for name in reads))
        nodes.append(node)
        return len(nodes) - 1

    for call in graph.calls:
        index = add(GraphNode(op_ref(call.operator, short=True).label, link=Ref("op", call.operator)), call.reads)
        makers.update(dict.fromkeys(call.results, index))
    if graph.outputs:
        add(GraphNode("result", "output"), graph.outputs)
    return Graph("The calls listed above, as a graph", tuple(nodes), tuple(edges))


def _expansion_block(catalog: Catalog, table: str, expansion: Expansion, traces: Traces) -> Folded:
    expanded: set[ExpansionNode] = set()

    def item(step: ExpansionNode) -> Item:
        if step.how in ("entry", "composite"):
            repeated = step in expanded and bool(step.steps)
            expanded.add(step)
            remark = " (as above)" if repeated else _REMARKS.get(step.how) if step.steps else " (leaves no operator)"
            return Item(text(Ref("op", step.operator), remark), () if repeated else tuple(map(item, step.steps)))
        return Item(text(operator_links(catalog, [step.operator]), _REMARKS.get(step.how)))

    content: list[Block] = [
        paragraph("For ", inputs_text(expansion.inputs), ":"),
        Bullets((item(expansion.root),), "tree"),
    ]
    real = next((each for call, each in traces.exports(expansion.root.operator) if call.text == expansion.inputs), None)
    if table == "export" and real and not real.error and set(real.operators) != _leaves(expansion.root):
        difference = (
            "Real export left other operators, as it also makes calls functional, adds checks and drops dead code."
        )
        content.append(paragraph(difference, " Trust the result above.", style="note"))
    goal = "Core ATen" if table == "export" else "prims"
    return Folded(text(f"Step by step towards {goal}, with ", Ref("table", table)), tuple(content))


def _leaves(step: ExpansionNode) -> set[str]:
    if step.how in ("entry", "composite"):
        return {name for each in step.steps for name in _leaves(each)}
    return {step.operator}


def entry_id(overload: str, table: str) -> str:
    return f"{anchor('op', overload)}--in-{slug(table)}"


def shows_torch_source(catalog: Catalog, overload: str) -> bool:
    sources = (
        catalog.facts.get(TABLES, table).source_of(entry) for table, entry in entries_of(catalog, overload).items()
    )
    return any(source and (source.location is None or source.location.in_torch) for source in sources)


def what_it_is(entry: TableEntry) -> Text:
    match entry.kind:
        case "composite":
            return text("C++ composite (", Code("CompositeImplicitAutograd"), "), with no Python source")
        case "operator":
            return text("calls ", Ref("op", entry.target), ", with no source of its own")
        case "opaque":
            return text(Code(entry.function), ", a callable with no Python source")
    return text(Code(entry.function), " (TorchScript)" if entry.kind == "torchscript" else None)


def blocks(catalog: Catalog, overload: Overload, traces: Traces) -> Iterator[Block]:
    """Show an overload's entries, with one block for all the tables that hold the same function."""
    groups: dict[object, list[str]] = {}
    found = entries_of(catalog, overload.name)
    for table, entry in found.items():
        trace = traces.entry(table, overload.name)
        source = catalog.facts.get(TABLES, table).source_of(entry)
        groups.setdefault((entry.kind, entry.function, entry.wrappers, source, repr(trace)), []).append(table)
    for tables in sorted(groups.values(), key=lambda tables: "export" not in tables):
        entry, trace = found[tables[0]], traces.entry(tables[0], overload.name)
        source = catalog.facts.get(TABLES, tables[0]).source_of(entry)
        content = [*_observed(catalog, trace), *_declared(catalog, tables, entry, source)]
        expansions = ((table, traces.expansion(table, overload.name)) for table in tables)
        content += (_expansion_block(catalog, table, each, traces) for table, each in expansions if each)
        summary = text("In ", refs("table", tables), ": ", produced(catalog, trace, _MOST_IN_SUMMARY))
        ids = tuple(entry_id(overload.name, table) for table in tables)
        yield Folded(summary, tuple(content), open="export" in tables and overload.variant == "functional", ids=ids)


def produced(catalog: Catalog, trace: EntryTrace, most: int, *, short: bool = False) -> Text:
    """Name the operators of the main graph, or say why there is none."""
    if not trace.graphs:
        return text(outcome_mark(trace.outcome))
    return operator_links(catalog, trace.graphs[0].operators, most, short=short) or ("no operator",)


def outcome_mark(outcome: str) -> Mark:
    return {"declines": Mark("declines"), "not-run": Mark("unknown")}.get(outcome) or Mark("raises", outcome)


def _declared(catalog: Catalog, tables: list[str], entry: TableEntry, source: Source | None) -> Iterator[Block]:
    yield fields(
        ("Table", refs("table", tables)),
        ("Function", what_it_is(entry)),
        ("Defined as", Code(source.function) if source and source.function != entry.function else None),
        ("Wrapped by", codes(entry.wrappers)),
        ("With", codes(f"{name} = {value}" for name, value in entry.bound.items())),
        ("Source", source_link(catalog, source.location) if source and source.location else None),
    )
    if source:
        yield Listing(source.code)


def _observed(catalog: Catalog, trace: EntryTrace) -> Iterator[Block]:
    if trace.outcome == "not-run":
        yield paragraph(Mark("unknown"), " ", trace.message)
        return
    sometimes = [name for name in trace.operators if name not in trace.always]
    yield fields(
        ("On every example", operator_links(catalog, trace.always)),
        ("On some examples", operator_links(catalog, sometimes)),
        ("Against eager", _comparison_text(trace.comparison)),
        ("No graph", lines(map(_failure_text, trace.failures))),
    )
    yield from _graph_blocks(trace.graphs)


def _failure_text(failure: NoGraph) -> Text:
    detail = "it returned NotImplemented" if failure.outcome == "declines" else failure.message.rstrip(".")
    return text(
        outcome_mark(failure.outcome),
        f" on {counted(failure.examples, 'example')}, such as ",
        inputs_text(failure.inputs, failure.origin),
        f": {detail}.",
    )


def _comparison_text(comparison: Comparison) -> Text:
    parts: list[Piece] = []
    if smallest := comparison.smallest:
        count = f" on {counted(comparison.differed, 'example')}. The smallest is "
        parts.append(text(Mark("mismatch"), count, inputs_text(smallest.inputs), f". {smallest.detail}"))
    if comparison.matched:
        parts.append(Mark("matches", f"matches eager on {counted(comparison.matched, 'example')}"))
    parts += (
        text(Mark("unknown", "not compared"), f" on {counted(count, 'example')}: {reason}.")
        for reason, count in comparison.not_compared.items()
    )
    return lines(parts)


def comparison_word(trace: EntryTrace) -> str:
    return "differs" if trace.comparison.differed else "matches" if trace.comparison.matched else "not compared"


def comparison_mark(trace: EntryTrace) -> Text:
    word = comparison_word(trace)
    marks = {"differs": Mark("mismatch", word), "matches": Mark("matches", f"matches on {trace.comparison.matched}")}
    return text(marks.get(word, Mark("unknown", word))) if trace.graphs else ()
