"""The site holds once what its pages share, and a reader still gets each page whole."""

import csv
import io
import json

import pytest
from playwright.sync_api import expect

from torch_atlas.document.elements import Listing, walk

WITH_SCRIPTS = ("python/torch.nn.functional.silu", "patterns/torch.nn.-linear")


def test_the_site_is_under_125_megabytes(full_site):
    files = (path for path in full_site.folder.rglob("*") if ".doctrees" not in path.parts and path.is_file())
    assert sum(path.stat().st_size for path in files) < 125_000_000


def test_each_script_is_whole_in_a_browser_and_one_link_from_whole_without_one(full_site, new_page, on_disk):
    page = new_page()
    for generated in (each for each in full_site.generated() if each.path in WITH_SCRIPTS):
        scripts = {each.code for each in walk(generated.blocks) if isinstance(each, Listing) and each.shared}
        assert len(scripts) > 1
        page.goto(f"{on_disk}reference/{generated.path}.html")
        expect(page.locator("[data-passage]")).to_have_count(0)
        assert scripts <= set(page.locator("pre").all_text_contents())
        assert scripts <= {each.text_content() for each in full_site.page(f"reference/{generated.path}").iter("pre")}


@pytest.mark.parametrize(("path", "name"), [("matrix", "matrix"), ("tables/export", "table-export")])
def test_the_plain_downloads_that_a_page_makes_equal_its_compressed_files(full_site, page, on_disk, path, name):
    page.goto(f"{on_disk}reference/{path}.html?q=linear")
    readers = {"json": json.loads, "csv": lambda text: list(csv.reader(io.StringIO(text)))}
    for suffix, read in readers.items():
        with page.expect_download() as download:
            page.locator(f"a[download='{name}.{suffix}']").click()
        assert read(download.value.path().read_bytes().decode()) == read(full_site.download(name, suffix))


def test_a_leaf_gets_its_frame_from_one_script(full_site, new_page, served):
    page = new_page(viewport={"width": 1500, "height": 720})
    page.goto(f"{served}reference/ops/aten.silu.html")
    sections = full_site.page("reference/ops/aten.silu").xpath("//section/section/@id")
    for links in (".toc-tree li li > a", "h2 > .headerlink"):
        found = page.locator(links).evaluate_all("all => all.map((link) => link.hash.slice(1))")
        assert found == sections
    expect(page.locator(".sidebar-sticky .atlas-lookup")).to_be_visible()
    expect(page.locator(".copybtn").first).to_be_attached()
    urls = page.locator(".sidebar-sticky > a, .sidebar-tree a").evaluate_all("all => all.map((link) => link.href)")
    assert len(urls) > 10
    assert [url for url in urls if not (full_site.folder / url.removeprefix(served)).is_file()] == []
    page.get_by_role("button", name="Colours").click()
    chosen = page.locator("body").get_attribute("data-theme")
    page.reload()
    assert page.locator("body").get_attribute("data-theme") == chosen != "auto"
