"""The page that compares any two releases says what `torch-atlas diff` does."""

import json
import re
from itertools import pairwise, permutations

from playwright.sync_api import expect

from support.commands import atlas
from torch_atlas.document.elements import Section, Table, walk
from torch_atlas.document.plain import plain
from torch_atlas.features.history.changes import changes_between
from torch_atlas.features.history.pages import NEWLY_LEFT, blocks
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


def rows_of(old, new):
    """What the command prints, before it is wrapped."""
    for section in blocks(old, new, changes_between(old, new)):
        for table in (each for each in walk([section]) if isinstance(section, Section) and isinstance(each, Table)):
            rows = [list(map(plain, row.cells)) for row in table.rows]
            if section.title == NEWLY_LEFT:
                rows = [[name, f"{core}, comes from {sources}"] for name, core, sources in rows]
            yield [section.title, rows]


def test_pairs_in_either_order_have_the_rows_of_the_command(page, on_disk):
    page.goto(on_disk + COMPARE)
    # A step that has no factor in common with their number, so that each release is on each side.
    for old, new in list(permutations(stored_releases(), 2))[::9]:
        page.get_by_role("combobox", name="From").select_option(old.name)
        page.get_by_role("combobox", name=re.compile("^To")).select_option(new.name)
        assert json.loads(page.evaluate(ROWS)) == list(rows_of(old, new)), (old.name, new.name)


def test_the_choice_is_in_the_url(page, served):
    page.goto(f"{served}{COMPARE}?from=2.6&to=2.13.0%2Bcpu")
    lead = page.locator("article .atlas-lead")
    printed = atlas("diff", "2.6", "2.13").stdout.partition("\n")[0]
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


def test_a_release_that_we_lack_is_named(page, on_disk):
    page.goto(f"{on_disk}{COMPARE}?from=1.13&to=2.9")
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
