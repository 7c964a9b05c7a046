"""Small made-up tables, whose right answers can be read off their rows."""

import csv
import io
import json
from pathlib import Path

import msgspec
import pytest
from playwright.sync_api import expect

import torch_atlas
from support.browser import STILL
from support.tables import APPLY, BROKEN_WORDS
from torch_atlas.core.spellings import RULES
from torch_atlas.document.elements import Code, Grid, GridRow, Mark, Row, Table, column, row
from torch_atlas.document.html import HtmlRenderer

STATIC = Path(torch_atlas.__file__).parent / "sphinxext/static"
TEXT = "=a' b='\" c=\"></script><x-bad>&amp; \\ é\u2028$&"
MARKS = {"q": Mark("quantized"), "x": Mark("raises"), "w": Mark("raises", "crashes")}


class Folder:
    def __init__(self, path):
        self.path = path

    def url(self, key, anchor):
        return None

    def site_file_url(self, path):
        return None

    def publish(self, path, content):
        (self.path / Path(path).name).write_bytes(content)
        return Path(path).name


@pytest.fixture
def show(page, tmp_path):
    def opened(table):
        (tmp_path / "spellings.js").write_bytes(b"atlasTables.spellings=" + msgspec.json.encode(RULES))
        ours = [(STATIC / f"{name}.js").as_uri() for name in ("tables", "table-query", "table-rows", "table-filters")]
        scripts = "".join(f'<script defer src="{url}"></script>' for url in (ours[0], "spellings.js", *ours[1:]))
        style = f'<link rel="stylesheet" href="{(STATIC / "atlas.css").as_uri()}">'
        body = HtmlRenderer(Folder(tmp_path)).blocks([table])
        html = f'<!doctype html><meta charset="utf-8">{style}{scripts}<div class="atlas">{body}</div>'
        (tmp_path / "page.html").write_text(html, encoding="utf-8")
        page.goto((tmp_path / "page.html").as_uri())
        return page.locator(".atlas > div")

    return opened


@pytest.mark.parametrize("name", ["named", ""])
def test_text_stays_text_in_the_controls_and_in_a_filtered_download(show, name):
    rows = (row(TEXT, TEXT, facets={TEXT: (TEXT,)}), *(row(f"other {n}", "") for n in range(40)))
    root = show(Table((column("name"), column("value", TEXT)), rows, TEXT, name))
    for choices in ({"Filter": "</script><x-bad>"}, {TEXT: TEXT}):
        found = root.evaluate(APPLY, choices)
        assert (found["count"], found["headings"]) == (f"1 of 41 {TEXT}", [TEXT])
        assert list(csv.reader(io.StringIO(found["csv"]))) == [["name", "value"], [f"'{TEXT}"] * 2]
    assert root.locator("td").get_attribute("data-label") == TEXT
    assert root.page.locator("x-bad").count() == 0


@pytest.mark.parametrize("others", [0, 20], ids=["small", "large"])
def test_each_cell_has_its_own_mark_and_note_even_where_signs_are_alike(show, others):
    rows = GridRow(("first",), ("xw",), ((f"<in> {TEXT}",) * 2,)), *[GridRow(("other",), ("qq",))] * others
    root = show(Grid("Name", ("a", "b"), rows, MARKS, name="grid", placeholders={"<in>": ("$& one", "two")}))
    for label, said in (("raises", "$& one"), ("crashes", "two")):
        root.get_by_role("gridcell", name=label, exact=True).click()
        assert root.locator(".atlas-detail [data-mark]").text_content() == f"✗ {label}"
        assert root.locator(".atlas-detail p").last.text_content() == f"{said} {TEXT}"
    assert root.page.locator("x-bad").count() == 0


def test_a_row_that_only_another_layer_has_is_pointed_to(show):
    rows = GridRow(("embedding",), ("", "qx")), *[GridRow(("linear",), ("qq", ""))] * 20
    root = show(
        Grid("Name", ("a", "b"), rows, MARKS, ("static", "weight-only"), ("Mode", "Backend", "Outcome"), name="g")
    )
    assert root.evaluate(APPLY, {"Filter": "embedding"})["headings"] == []
    expect(root).to_contain_text("No rows match. There are some under Mode: weight-only.")
    found = root.evaluate(APPLY, {"Mode": "weight-only"})
    assert (found["headings"], found["marks"]) == (["embedding"], [["quantized", "raises"]])


def test_the_filters_of_a_table_with_compared_columns_are_about_cells(show):
    def line(name, keys):
        facets = {"Backend": ("a", "b"), "Outcome": tuple(MARKS[key].kind for key in keys)}
        return Row(((name,), *((MARKS[key],) for key in keys)), name, facets, (-1, 1, 1))

    rows = line("in a", "xq"), line("in b", "qx"), line("in both", "xx"), *[line("fine", "qq")] * 10
    root = show(Table((column("name"), column("a", "a"), column("b", "b")), rows, name="t"))
    assert root.evaluate(APPLY, {"Backend": "a", "Outcome": "raises"})["headings"] == ["in a", "in both"]
    assert root.evaluate(APPLY, {"Outcome": "raises"})["headings"] == ["in a", "in b", "in both"]
    # They declare the same, and differ only when run.
    assert root.evaluate(APPLY, {"only where they differ": True})["headings"] == ["in a", "in b"]


def test_columns_differ_where_one_works_and_another_does_not(show):
    marks = {"q": Mark("quantized"), "f": Mark("fused"), "x": Mark("raises"), "w": Mark("wrong"), "?": Mark("unknown")}
    lines = ["qfx", "xwq", "q?x", "?x?", "qxq", "xf?", "?qx", *["qqq"] * 10]
    root = show(Grid("Name", ("a", "b", "c"), tuple(GridRow((keys,), (keys,)) for keys in lines), marks, name="g"))

    def differing(**columns):
        choices = {"Column": columns.get("one"), "Compare with": columns.get("other"), "only where they differ": True}
        return root.evaluate(APPLY, choices)

    assert differing()["headings"] == ["qfx", "xwq", "q?x", "qxq", "xf?", "?qx"]
    assert differing(one="a")["headings"] == ["qfx", "xwq", "q?x", "qxq", "xf?"]
    found = differing(one="b", other="a")
    assert found["headings"] == ["qxq", "xf?"]
    expected = [["name", "a", "b"], ["qxq", "quantized", "raises"], ["xf?", "raises", "fused"]]
    assert list(csv.reader(io.StringIO(found["csv"]))) == expected
    assert json.loads(found["json"]) == [dict(zip(expected[0], each, strict=True)) for each in expected[1:]]


def test_columns_that_declare_in_other_ways_differ_though_neither_fails(show):
    marks = {"d": Mark("declared"), "2": Mark("differs", "way 2"), "3": Mark("differs", "way 3")}
    lines = ["d2", "22", "23", *["dd"] * 10]
    root = show(Grid("Name", ("a", "b"), tuple(GridRow((keys,), (keys,)) for keys in lines), marks, name="g"))
    assert root.evaluate(APPLY, {"only where they differ": True})["headings"] == ["d2", "23"]


def test_a_long_heading_stays_whole_at_any_width(show, page):
    titles = ("WWWWWWWWWW portable", "MMMMMMMMM", *"abcdef")
    name = (Code("aten._native_batch_norm_legit_no_training.default"),)
    tables = [
        *(Grid("Name", titles, (GridRow(name, ("q" * 8,)),) * count, MARKS, name="g") for count in (1, 20)),
        *(
            Table(tuple(map(column, titles, titles)), (row(name, *["a few words " * 3] * 7),) * count)
            for count in (1, 40)
        ),
    ]
    for table in tables:
        show(table)
        for width in (1280, 600, 390):
            page.set_viewport_size({"width": width, "height": 720})
            page.evaluate(STILL)
            assert page.evaluate(BROKEN_WORDS) == [], (type(table), len(table.rows), width)
