"""The search in someone else's project, and the files in which its pages are listed for tools."""

import re
from urllib.parse import unquote

import lxml.etree
import pytest
from playwright.sync_api import expect

from support.browser import serving
from support.sites import Project

pytestmark = pytest.mark.slow

ODD_NAME = "größe & 100%25 #1"
GUIDE = """:orphan:

Guide
=====

Tuning knobs
------------

Turn the frobnicator twice.

.. container:: no-search

   A hidden whatsit.

.. glossary::

   tile size
      How many rows one core takes.
"""


@pytest.fixture(scope="module")
def site(tmp_path_factory, small):
    project = Project(tmp_path_factory.mktemp("search"), small)
    project.write("guide.rst", GUIDE)
    project.write("secret.rst", ":orphan:\n:no-search:\n\nWhatsit\n=======\n")
    project.write(f"{ODD_NAME}.rst", ":orphan:\n\nOddly named\n===========\n")
    project.page("front", ".. atlas:lookup::")
    project.write("ops.txt", "silu")
    project.settings |= {"html_baseurl": "https://example.org/my docs/", "atlas_op_sets": {"a[b](c)": "ops.txt"}}
    return project.build("-b", "dirhtml")


@pytest.fixture(scope="module")
def url(site):
    with serving(site.folder) as address:
        yield address


def test_it_finds_the_projects_terms_headings_and_words(page, url):
    page.goto(f"{url}front/?q=tile+sizes")
    expect(page.locator(".atlas-lookup")).to_have_count(1)
    first = page.get_by_role("option").first
    expect(first).to_contain_text("How many rows one core takes.")
    expect(first).to_have_attribute("href", f"{url}guide/#term-tile-size")
    for typed in ("knob", "frobnicators"):
        page.get_by_role("combobox").fill(typed)
        expect(first).to_have_attribute("href", f"{url}guide/#tuning-knobs")
    page.get_by_role("combobox").fill("whatsit")
    expect(page.get_by_role("status")).to_contain_text("no page has all those words")
    page.get_by_role("combobox").fill("oddly")
    expect(first).to_contain_text("Oddly named")
    # Not opened: Sphinx gets the way to its style sheets wrong on a page of this name.
    assert "<h1>Oddly named" in page.request.get(first.get_attribute("href")).text()


def test_the_projects_own_search_keeps_its_key_and_its_results(page, url):
    page.goto(f"{url}guide/")
    page.keyboard.press("/")
    expect(page.locator("input[name=q]")).to_be_focused()
    page.keyboard.type("frobnicator\n")
    expect(page.locator("#search-results li > a")).to_have_text(["Guide"])
    expect(page.locator(".atlas-lookup input")).to_have_value("")


def test_the_sitemap_encodes_each_name_once(site):
    urls = [each[0].text for each in lxml.etree.parse(site.folder / "sitemap.xml").getroot()]
    assert "https://example.org/my%20docs/gr%C3%B6%C3%9Fe%20%26%20100%2525%20%231/" in urls
    paths = [unquote(each.removeprefix("https://example.org/my%20docs/")) for each in urls]
    assert [each for each in paths if not (site.folder / each / "index.html").exists()] == []


def test_below_its_heading_llms_txt_has_only_links(site):
    lines = (site.folder / "llms.txt").read_text().partition("\n## Pages\n")[2].strip().splitlines()
    assert any("a&#91;b&#93;(c)" in line for line in lines)
    assert [line for line in lines if not re.fullmatch(r"- \[[^]]+\]\(https://[^) ]+\): .*", line)] == []


def test_the_box_needs_the_whole_reference(host):
    host.page("page", ".. atlas:lookup::")
    assert "Set atlas_pages" in host.run().stderr
