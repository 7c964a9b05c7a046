"""Traced graphs as code and as pictures, and the tree of a table applied again and again."""

from collections.abc import Iterator, Sequence

from torch_atlas.core.catalog import Catalog
from torch_atlas.document.elements import (
    Block,
    Bullets,
    Folded,
    Graph,
    GraphNode,
    Item,
    LinkedListing,
    Ref,
    Text,
    counted,
    paragraph,
    text,
)
from torch_atlas.features.export.traces import Expansion, ExpansionNode, GraphLine, TracedGraph, Traces
from torch_atlas.features.operators.phrases import inputs_text, op_ref, operator_links

_MOST_CALLS_DRAWN = 24
_REMARKS = {
    "composite": " (in no table; its own kernel expands it)",
    "declines": " (its entry declined, so it stays)",
    "raises": " (its entry raised, so it stays)",
    "cycle": " (met again inside itself, so we stop here)",
}


def graph_blocks(graphs: Sequence[TracedGraph]) -> Iterator[Block]:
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


def expansion_block(catalog: Catalog, table: str, expansion: Expansion, traces: Traces) -> Folded:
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
