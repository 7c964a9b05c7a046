"""The page that compares any two releases says what `torch-atlas diff` does."""

import csv
import json
import re
from itertools import pairwise, permutations

import pytest
from playwright.sync_api import expect

from support.browser import leaving
from support.commands import atlas
from torch_atlas.document.elements import Section, Table, walk
from torch_atlas.document.plain import plain
from torch_atlas.features.history.pages import NEWLY_LEFT, blocks
from torch_atlas.features.history.records import changes_between
from torch_atlas.features.history.stored import stored_names, stored_releases

COMPARE = "reference/changes/compare.html"
ROWS = """() => JSON.stringify([...document.querySelectorAll("article details")].map((fold) => {
  fold.open = true;
  fold.dispatchEvent(new Event("toggle"));
  const text = (cell) => [...cell.childNodes].map((each) => (each.tagName === "BR" ? "; " : each.textContent)).join("");
  const rows = [...fold.querySelectorAll("tbody tr")].map((row) => [...row.cells].map(text));
  fold.open = false;
  return [fold.querySelector("strong").textContent, rows];
}))"""
OPEN = "folds => folds.map((each) => each.open)"


def rows_of(old, new):
    """What the command prints, before it is wrapped."""
    for section in blocks(old, new, changes_between(old, new)):
        for table in (each for each in walk([section]) if isinstance(section, Section) and isinstance(each, Table)):
            rows = [list(map(plain, row.cells)) for row in table.rows]
            if section.title == NEWLY_LEFT:
                rows = [[name, f"{core}, comes from {sources}"] for name, core, sources in rows]
            yield [section.title, rows]


def test_pairs_in_either_order_have_the_rows_of_the_command(desk):
    page = desk.open(COMPARE)
    # A step that has no factor in common with their number, so that each release is on each side.
    for old, new in list(permutations(stored_releases(), 2))[::9]:
        page.select_option("[name=from]", old.name)
        page.select_option("[name=to]", new.name)
        assert json.loads(page.evaluate(ROWS)) == list(rows_of(old, new)), (old.name, new.name)


def test_back_leads_to_the_open_fold_and_the_place_that_one_left(page, served):
    page.goto(f"{served}{COMPARE}?from=2.6&to=2.13")
    folds = page.locator("article details")
    (fold := folds.filter(has_text="Other results of export")).locator("summary").click()
    link = fold.locator("tbody th a").nth(30)
    link.evaluate("link => link.scrollIntoView({block: 'center', behavior: 'instant'})")
    before = folds.evaluate_all(OPEN), link.text_content(), pytest.approx(link.bounding_box(), abs=2)
    with leaving(page):
        link.click()
    page.go_back()
    expect(link).to_be_in_viewport()
    assert (folds.evaluate_all(OPEN), link.text_content(), link.bounding_box()) == before
    # Another pair is an entry of the history too.
    page.locator("[name=to]").evaluate(
        "to => { to.value = '2.7'; to.dispatchEvent(new Event('input', {bubbles: true})) }"
    )
    page.go_back()
    expect(link).to_be_in_viewport()
    assert folds.evaluate_all(OPEN) == before[0]


def test_the_download_holds_the_rows_that_a_python_name_leaves(page, on_disk):
    old, new = (stored_releases()[stored_names().index(name)] for name in ("2.6", "2.13"))

    def records(sections):
        """Without the links to the source."""
        rows = ((title, name, change) for title, own in sections for name, change in own)
        return [
            [old.version, new.version, title, name, change.partition(" (source: ")[0]] for title, name, change in rows
        ]

    every = records(rows_of(old, new))

    def downloaded(label):
        with page.expect_download() as download:
            page.locator(".atlas-status a", has_text=label).click()
        return download.value.path().read_text(encoding="utf-8")

    page.goto(f"{on_disk}{COMPARE}?from=2.6&to=2.13")
    assert [list(each.values()) for each in json.loads(downloaded("JSON"))] == every
    page.locator("[name=q]").fill("F.interpolate")
    header, *rows = csv.reader(downloaded("CSV").splitlines())
    assert header == ["from", "to", "section", "name", "change"]
    assert rows == records(json.loads(page.evaluate(ROWS)))
    names = {row[3] for row in rows}
    assert {"aten.upsample_nearest2d.vec", "aten.upsample_bilinear2d.vec"} <= names
    assert "aten.linalg_vector_norm.default" in {row[3] for row in every} - names


def test_the_choice_is_in_the_url(page, served):
    page.goto(f"{served}{COMPARE}?from=2.6&to=2.13.0%2Bcpu")
    lead = page.locator("article .atlas-lead")
    printed = atlas("diff", "2.6", "2.13").stdout.partition("\n\n")[0]
    expect(lead).to_have_text(printed)
    page.get_by_role("combobox", name=re.compile("^To")).select_option("2.6")
    expect(page).to_have_url(f"{served}{COMPARE}?from=2.6&to=2.6")
    expect(lead).to_contain_text("0 changes")
    page.go_back()
    expect(lead).to_have_text(printed)
    page.get_by_role("searchbox", name="Filter").fill("aten::upsample_nearest2d.vec dropped")
    page.reload()
    row = page.locator("article tbody tr", has_text="dropped from export")
    expect(row.get_by_role("link", name="2.6")).to_have_attribute(
        "href", source_of("2.6", "aten.upsample_nearest2d.vec")
    )
    row.get_by_role("link", name="aten.upsample_nearest2d.vec").click()
    expect(page).to_have_url(f"{served}reference/ops/aten.upsample_nearest2d.html#aten.upsample_nearest2d.vec")


def source_of(name, overload):
    release = stored_releases()[stored_names().index(name)]
    place = release.location(overload, "export")
    return release.build.source_url(place.path, place.first_line, place.last_line)


def test_a_release_that_we_lack_is_named(desk):
    page = desk.open(f"{COMPARE}?from=1.13&to=2.9")
    expect(page.locator(".atlas-warning")).to_contain_text("no record of 1.13")


def test_each_release_links_to_the_one_before_and_the_one_after(full_site):
    names = stored_names()[1:]
    links = {
        (name, link.text.partition(":")[0], link.get("href"))
        for name in names
        for link in full_site.page(f"reference/changes/{name}").xpath("//article//a")
        if (link.text or "").startswith(("Previous:", "Next:"))
    }
    steps = [{(old, "Next", f"{new}.html"), (new, "Previous", f"{old}.html")} for old, new in pairwise(names)]
    assert links == set().union(*steps)
