"""Small made-up tables, whose right answers can be read off their rows."""

import csv
import io
from pathlib import Path

import msgspec
import pytest
from playwright.sync_api import expect

import torch_atlas
from support.tables import APPLY
from torch_atlas.core.spellings import RULES
from torch_atlas.document.elements import Grid, GridRow, Mark, Row, Table, column, row
from torch_atlas.document.html import HtmlRenderer

STATIC = Path(torch_atlas.__file__).parent / "sphinxext/static"
TEXT = "=a' b='\" c=\"></script><x-bad>&amp; \\ é\u2028$&"
MARKS = {"q": Mark("quantized"), "x": Mark("raises"), "w": Mark("raises", "crashes")}


class Folder:
    def __init__(self, path):
        self.path = path

    def url(self, key, anchor):
        return None

    site_file_url = url

    def publish(self, path, content):
        (self.path / Path(path).name).write_bytes(content)
        return Path(path).name


@pytest.fixture
def show(page, tmp_path):
    def opened(table):
        (tmp_path / "spellings.js").write_bytes(b"atlasTables.spellings=" + msgspec.json.encode(RULES))
        ours = [(STATIC / f"{name}.js").as_uri() for name in ("tables", "table-query", "table-rows", "table-filters")]
        scripts = "".join(f'<script defer src="{url}"></script>' for url in (ours[0], "spellings.js", *ours[1:]))
        body = HtmlRenderer(Folder(tmp_path)).blocks([table])
        html = f'<!doctype html><meta charset="utf-8">{scripts}<div class="atlas">{body}</div>'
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
