"""What holds for each table of the site. They are found by walking its pages, so a new one is covered too."""

import csv
import io
import json
import re

import pytest

from support.browser import PHONE
from support.tables import APPLY_EACH, BROKEN_WORDS, lines_of, trials
from torch_atlas.document.elements import Grid
from torch_atlas.document.plain import plain
from torch_atlas.document.table_data import PYTHON_NAMES_FILE, has_filters

UNFOLD = """async () => {
  document.querySelectorAll(".atlas details").forEach((each) => (each.open = true));
  for (let frames = 0; frames < 3; frames++) await new Promise(requestAnimationFrame);
}"""
SCROLLING_SIDEWAYS = """() => [document.documentElement, ...document.querySelectorAll(".atlas-scroll")]
  .filter((each) => each.scrollWidth > each.clientWidth).map((each) => each.querySelector("thead").textContent)"""
# On a phone a table may scroll, but the name of a row has to leave room for its values.
UNREADABLE = """() => [...document.querySelectorAll(".atlas-scroll")].filter((frame) => {
  const [name, value] = frame.querySelector("tbody tr")?.querySelectorAll(":scope > :not([hidden])") ?? [];
  if (!value) return false;
  const isBeside = getComputedStyle(value).display !== "block";
  const isCrowded = isBeside && (name.offsetWidth > 0.6 * frame.clientWidth || value.offsetWidth < 20);
  return isCrowded || parseFloat(getComputedStyle(value).fontSize) < 12
    || (!isBeside && frame.scrollWidth > frame.clientWidth);
}).map((each) => each.querySelector("thead").textContent)"""


@pytest.fixture(scope="module")
def tables(outlines):
    return {path: each.tables for path, each in outlines.items()}


def as_in_a_sheet(records):
    return [{key: re.sub(r"^(?=\s*[=+\-@])", "'", value) for key, value in each.items()} for each in records]


def letters(text):
    return re.sub(r"\W", "", text)


def test_the_files_of_each_table_hold_its_whole_values(full_site, tables):
    named = [each for found in tables.values() for each in found if each.name]
    assert len({each.name for each in named}) == len(named) > 40
    for table in named:
        records = [each.record for each in lines_of(table)]
        sheet, listed = (full_site.download(table.name, suffix) for suffix in ("csv", "json"))
        assert json.loads(listed) == records, table.name
        assert list(csv.DictReader(io.StringIO(sheet))) == as_in_a_sheet(records), table.name
        assert not re.search(r" and \d+ more", sheet), table.name


def test_no_table_opens_on_private_names_when_it_has_public_ones(tables):
    def is_private(line):
        return bool(re.match(r"(aten\.)?_", line.name))

    long = ((path, list(lines_of(each))) for path, found in tables.items() for each in found if has_filters(each))
    # The Core ATen overloads come first, and a few of them are private.
    assert [path for path, lines in long if all(map(is_private, lines[:3])) and not all(map(is_private, lines))] == []


def test_each_table_of_operators_takes_python_names(full_site, tables):
    def lists_operators(table):
        return has_filters(table) and any(re.search(r"^(aten|prims)\.\w", each.name) for each in lines_of(table))

    wanted = [path for path, found in tables.items() if any(map(lists_operators, found))]
    assert len(wanted) > 20
    pages = {path: (full_site.folder / f"reference/{path}.html").read_bytes() for path in wanted}
    assert [path for path, page in pages.items() if PYTHON_NAMES_FILE.encode() not in page] == []


def test_no_page_is_over_a_megabyte(full_site):
    assert [path.name for path in full_site.folder.rglob("*.html") if path.stat().st_size > 1_000_000] == []


def check_filters(root, table):
    tried, columns = list(trials(table)), table.columns if isinstance(table, Grid) else ()
    assert tried
    results = json.loads(root.evaluate(APPLY_EACH, [choices for choices, _ in tried]))
    for (choices, lines), found in zip(tried, results, strict=True):
        records = [each.record for each in lines]
        assert found["count"] == f"{len(lines):,} of {len(table.rows):,} {table.unit}", choices
        downloaded = json.loads(found["json"] or "[]")
        # Rows that have the words in their name move up.
        order = (lambda each: sorted(each, key=str)) if "Filter" in choices else list
        assert order(downloaded) == order(records), choices
        assert list(csv.DictReader(io.StringIO(found["csv"] or ""))) == as_in_a_sheet(downloaded), choices
        headings = {(each.name, letters(plain(each.heading))) for each in lines}
        assert len(found["headings"]) >= min(len(lines), 10)
        for heading, marks, record in zip(found["headings"], found["marks"], downloaded, strict=False):
            # A heading may be a sign alone.
            assert not letters(heading) or (next(iter(record.values())), letters(heading)) in headings, choices
            assert marks == [record[each] for each in columns if each in record], choices


def pages_to_look_at(tables):
    """Each page with a large table or of the navigation's kind, and of the thousands of others the fullest few."""
    folders = {}
    for path, found in tables.items():
        if found:
            folders.setdefault(path.rpartition("/")[0], []).append(path)
    for paths in folders.values():
        fullest = sorted(paths, key=lambda path: -sum(len(each.rows) for each in tables[path]))
        few = fullest if len(paths) < 50 else fullest[:2]
        yield from (path for path in paths if path in few or any(each.name for each in tables[path]))


def test_each_table_fits_the_screen_and_its_filters_and_downloads_follow_its_data(desk, tables, subtests):
    with_filters = [path for path, found in tables.items() if any(map(has_filters, found))]
    for path in dict.fromkeys([*with_filters, *pages_to_look_at(tables)]):
        with subtests.test(path):
            page = desk.open(f"reference/{path}.html")
            page.evaluate(UNFOLD)
            assert page.evaluate(SCROLLING_SIDEWAYS) == []
            assert page.evaluate(BROKEN_WORDS) == []
            large = list(filter(has_filters, tables[path]))
            for root, table in zip(page.locator("[data-filters]").all(), large, strict=True):
                check_filters(root, table)
            desk.resize(PHONE["width"])
            page.evaluate(UNFOLD)
            assert page.evaluate("document.documentElement.scrollWidth") == PHONE["width"]
            assert page.evaluate(UNREADABLE) == []
            assert page.evaluate(BROKEN_WORDS) == []


@pytest.mark.parametrize(
    "path", ["python/torch.nn.-group-norm", "runtimes", "benchmarks", "not-running", "changes/compare"]
)
def test_no_heading_breaks_inside_a_word_at_the_widths_between(desk, path):
    page = desk.open(f"reference/{path}.html?q=linear&from=2.6")
    page.wait_for_selector(".atlas th")
    for width in (1280, 1024, 700):
        desk.resize(width)
        page.evaluate(UNFOLD)
        assert page.evaluate(BROKEN_WORDS) == [], width
