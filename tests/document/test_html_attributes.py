"""Text that goes into an attribute comes out of it unchanged."""

import json

import lxml.html

from torch_atlas.document.elements import Column, Graph, GraphNode, Row, Table
from torch_atlas.document.graph_svg import graph_svg
from torch_atlas.document.html_tables import table_html

TEXT = "a' b='\" c=\"><d>&amp;"


def test_the_description_of_a_graph():
    svg = lxml.html.fromstring(graph_svg(Graph(TEXT, (GraphNode("x"),), ()), [None]))
    assert svg.get("aria-label") == TEXT


def test_the_facets_of_a_table():
    table = Table((Column("name", ("Name",)),), (Row((("x",),), facets={TEXT: (TEXT,)}),) * 11, TEXT, TEXT)
    element = lxml.html.fromstring(table_html(table, "".join, ""))
    assert json.loads(element.get("data-facets")) == [[{TEXT: [TEXT]}, []]]
    assert element.get("data-name") == element.get("data-unit") == TEXT


def test_the_labels_of_a_stacked_table():
    table = Table((Column("name", ("Name",)), Column("other", (TEXT,))), (Row((("x",), ("y",))),))
    assert lxml.html.fromstring(table_html(table, lambda _: "", "")).xpath("//@data-label") == [TEXT]
