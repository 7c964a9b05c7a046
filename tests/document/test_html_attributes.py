"""Text that goes into an attribute comes out of it unchanged."""

import lxml.html

from torch_atlas.document.elements import Graph, GraphNode
from torch_atlas.document.graph_svg import graph_svg

TEXT = "a' b='\" c=\"><d>&amp;"


def test_the_description_of_a_graph():
    svg = lxml.html.fromstring(graph_svg(Graph(TEXT, (GraphNode("x"),), ()), [None]))
    assert svg.get("aria-label") == TEXT
