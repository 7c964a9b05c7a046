"""A graph is drawn as SVG here. Graphviz only places boxes of given sizes, so no label is ever read as its syntax."""

import functools
from collections.abc import Sequence
from html import escape

from torch_atlas.document.elements import Graph

_POINTS_PER_INCH = 72
_CHARACTER_WIDTH = 7.3
_BOX_HEIGHT = 24
_MARGIN = 3

Point = tuple[float, float]


def graph_svg(graph: Graph, urls: Sequence[str | None]) -> str:
    """Draw a graph whose nodes link to these URLs. Return "" without pygraphviz, as a listing says the same."""
    widths = tuple(round(len(node.label) * _CHARACTER_WIDTH) + 16 for node in graph.nodes)
    if (layout := _layout(widths, graph.edges)) is None:
        return ""
    (width, height), centres, paths = layout
    parts = [paths]
    for node, url, box_width, (x, y) in zip(graph.nodes, urls, widths, centres, strict=True):
        shape = (
            f"<rect x={x - box_width / 2:.0f} y={y - _BOX_HEIGHT / 2:.0f} width={box_width} height={_BOX_HEIGHT} "
            f"rx={4 if node.role == 'operator' else 12} /><text x={x:.0f} y={y + 4:.0f}>{escape(node.label)}</text>"
        )
        parts.append(f'<a href="{escape(url)}">{shape}</a>' if url else f'<g class="{node.role}">{shape}</g>')
    size = f'width="{width:.0f}" height="{height:.0f}" viewBox="0 0 {width:.0f} {height:.0f}"'
    return f'<svg {size} role="group" aria-label="{escape(graph.description)}">{"".join(parts)}</svg>'


@functools.lru_cache(maxsize=4096)
def _layout(widths: tuple[int, ...], edges: tuple[tuple[int, int], ...]) -> tuple[Point, list[Point], str] | None:
    """Return the picture's size, the centre of each box and the arrows as SVG, or None without pygraphviz."""
    try:
        import pygraphviz
    except ImportError:
        return None
    # A short chain reads best across the page, and a long one down it.
    direction = "LR" if sum(widths) + 30 * len(widths) < 760 else "TB"
    graph = pygraphviz.AGraph(directed=True, rankdir=direction, ranksep=0.3, nodesep=0.15)
    graph.node_attr.update(shape="box", fixedsize="true", label="", height=_BOX_HEIGHT / _POINTS_PER_INCH)
    graph.edge_attr.update(arrowsize=0.6)
    for index, width in enumerate(widths):
        graph.add_node(index, width=width / _POINTS_PER_INCH)
    graph.add_edges_from(edges)
    graph.layout("dot")
    *_, right, top = map(float, graph.graph_attr["bb"].split(","))

    def point(text: str) -> Point:
        x, y = map(float, text.split(",")[-2:])
        return x + _MARGIN, top - y + _MARGIN

    centres = [point(graph.get_node(index).attr["pos"]) for index in range(len(widths))]
    arrows = "".join(_arrow([point(each) for each in graph.get_edge(*edge).attr["pos"].split()]) for edge in edges)
    graph.close()
    return (right + 2 * _MARGIN, top + 2 * _MARGIN), centres, f'<path d="{arrows}"/>'


def _arrow(points: list[Point]) -> str:
    """Draw an arrow from Graphviz's points: first the tip, then those of a curve that ends short of it."""
    tip, start, *curve = points
    (x, y), dx, dy = curve[-1], (tip[0] - curve[-1][0]) / 2, (tip[1] - curve[-1][1]) / 2

    def spelled(*each: Point) -> str:
        return " ".join(f"{px:.0f},{py:.0f}" for px, py in each)

    return f"M{spelled(start)}C{spelled(*curve)}L{spelled(tip)}M{spelled((x - dy, y + dx), tip, (x + dy, y - dx))}"
