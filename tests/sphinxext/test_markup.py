"""Markup in any name, source or message stays text in every output."""

import csv
import json
import re
from collections import Counter

import msgspec
import pytest
from playwright.sync_api import expect

from support.facts import SNAPSHOT
from support.sites import Project
from torch_atlas.calls.call import Call

pytestmark = pytest.mark.slow

# HTML, an attribute's end in either quote, reST, Markdown, Graphviz, LaTeX and a path.
MARKUP = "<x-bad>\"x-bad=\"'x-bad='></script>**b**`c`_[d](e)]->{\\input{f}$%/g&amp;"
#: Parts of an operator, a pattern, a backend, an engine, a table's source, a schema and an example.
WORDS = ("sigmoid", "ReLU", "onednn", "self", "float32")


def call_ids(value):
    if isinstance(value, Call):
        yield value.id
    elif isinstance(value, msgspec.Struct):
        yield from call_ids(msgspec.structs.astuple(value))
    elif isinstance(value, dict | tuple | list):
        for each in value.values() if isinstance(value, dict) else value:
            yield from call_ids(each)


@pytest.fixture(scope="module")
def project(tmp_path_factory, small):
    """A reference whose snapshot has the markup wherever one of the words stands in a value or a name."""
    text = SNAPSHOT.encode(small).decode()
    text = re.sub("|".join(WORDS), lambda word: word[0] + json.dumps(MARKUP)[1:-1], text)
    # A call's id follows from its text, so its observations have to move to the new one.
    ids = dict(zip(call_ids(small), call_ids(msgspec.json.decode(text, type=type(small))), strict=True))
    text = re.sub(r"[0-9a-f]{12}", lambda found: ids.get(found[0], found[0]), text)
    project = Project(tmp_path_factory.mktemp("markup"), SNAPSHOT.decode(text.encode(), "test"))
    project.write("ops.txt", f"silu\n{MARKUP}")
    project.settings |= {"html_baseurl": "https://example.org/", "atlas_op_sets": {f"set{MARKUP[:40]}": "ops.txt"}}
    # The summaries are fetched, which a page on disk may not do.
    project.settings["html_show_search_summary"] = False
    project.build()
    return project


def test_pages_and_pictures(project):
    site, shown = project.site, Counter()
    for name in site.times():
        page = site.page(name.removesuffix(".html"))
        assert page.xpath("//x-bad | //*[@x-bad]") == [], name
        shown.update(each.tag for each in page.iter() if MARKUP in (each.text or ""))
    assert {"h1", "title", "code", "text", "pre"} <= shown.keys()
    assert site.broken_links() == []


def test_file_names_and_downloads(project):
    files = project.site.contents()
    assert [name for name in files if not re.fullmatch(r"[\w./-]+", name)] == []
    records = json.loads(files["_atlas/tables/operators.json"])
    rows = list(csv.reader(files["_atlas/tables/operators.csv"].decode().splitlines()))
    assert f"aten.sigmoid{MARKUP}" in [row[0] for row in rows]
    assert rows[1:] == [list(record.values()) for record in records]
    assert "onednn\\<x-bad\\>" in files["llms.txt"].decode()
    assert "<x-bad>" not in files["llms.txt"].decode()


def test_the_lookup_the_filters_and_the_search(project, page):
    page.goto((project.site.folder / "reference/operators.html").as_uri())
    page.locator(".atlas-lookup input").fill("sigmoid")
    expect(page.get_by_role("option").first).to_contain_text(f"aten.sigmoid{MARKUP}")
    assert page.locator("x-bad").count() == 0
    page.goto((project.site.folder / "search.html").as_uri() + "?q=onednn")
    expect(page.locator("#search-results a").first).to_be_visible()
    assert page.locator("x-bad").count() == 0


def test_latex(project):
    [tex] = project.build("-b", "latex", out="latex").folder.glob("*.tex")
    assert r"\textbackslash{}input\{f\}" in tex.read_text()
    assert r"\input{f}" not in tex.read_text()
