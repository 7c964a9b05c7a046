"""The one box of our site: names, topics and the full text."""

import json
import re
from urllib.parse import unquote

import pytest
from playwright.sync_api import expect

from support.sites import text_of

HOLDERS = """async (words) => {
  const { load, loadSearcher } = atlasLookup;
  const { pageAt } = await loadSearcher();
  const { prepare, pages } = atlasTextSearcher(atlasProse, pageAt, load);
  const singular = (word) => word.replace(/s$/, "");
  await Promise.all(words.map(prepare));
  return JSON.stringify(words.map((word) =>
    pages(word).filter((each) => singular(each.words[0]) === singular(word)).map(({ about }) => about.page)));
}"""
SEARCH_BOXES = "input:is([type=search], [name=q]):not(.atlas-controls *)"


def search(page, url, text):
    page.goto(url)
    page.keyboard.press("/")
    page.keyboard.insert_text(text)
    return page.get_by_role("option")


@pytest.mark.parametrize("width", [1280, 390])
def test_every_kind_of_page_has_one_box_in_view(new_page, on_disk, width):
    page = new_page(viewport={"width": width, "height": 720})
    for path in ("index", "search", "manual/lookup", "reference/ops/aten.silu", "reference/results"):
        page.goto(f"{on_disk}{path}.html")
        expect(page.locator(SEARCH_BOXES)).to_have_count(1)
        expect(page.locator(SEARCH_BOXES)).to_be_in_viewport(ratio=1)


def test_a_name_comes_first_and_loads_no_full_text(page, on_disk):
    requests = []
    page.on("request", lambda request: requests.append(request.url))
    expect(search(page, f"{on_disk}manual/index.html", "add").locator("b").first).to_have_text("aten.add")
    page.get_by_role("combobox").fill("reduce_range")
    expect(page.locator("[data-match=text]").first).to_be_visible()
    assert {re.search(r"-(\w+)\.js", url)[1] for url in requests if "/_atlas/text/" in url} == {"pages", "r"}


@pytest.mark.parametrize(
    ("typed", "url"),
    [
        ("op set", "manual/op-sets.html"),
        ("how do I document my own backend?", "manual/your-backend.html"),
        ("before an upgrade", "manual/coverage.html#before-an-upgrade"),
        ("changes by release", "reference/changes.html"),
    ],
)
def test_a_topic_leads_to_its_page_or_heading(page, on_disk, typed, url):
    expect(search(page, f"{on_disk}index.html", typed).first).to_be_visible()
    assert on_disk + url in page.get_by_role("option").evaluate_all("all => all.slice(0, 3).map(each => each.href)")


@pytest.mark.pinned
@pytest.mark.parametrize("word", ["reduce_range", "CompositeImplicitAutograd"])
def test_a_word_finds_just_the_pages_that_hold_it(page, on_disk, full_site, word):
    holders = set()
    for path in full_site.folder.rglob("*.html"):
        article = path.read_bytes().partition(b"<article")[2].rpartition(b"</article>")[0]
        if word.encode() in article and re.search(rf"\b{word}\b".encode(), re.sub(rb"<[^>]*>", b" ", article)):
            holders.add(str(path.relative_to(full_site.folder)))
    first = search(page, f"{on_disk}index.html", word).first.get_attribute("href")
    assert unquote(first.removeprefix(on_disk).partition("#")[0]) in holders
    [found] = json.loads(page.evaluate(HOLDERS, [word.lower()]))
    assert set(map(unquote, found)) == holders


def test_no_kind_of_block_is_left_out_of_the_index(page, on_disk, full_site):
    page.goto(f"{on_disk}index.html")
    for path in ("ops/aten.silu", "python/torch.nn.-linear", "patterns/torch.nn.-linear", "legend"):
        article = full_site.page(f"reference/{path}").xpath("//article")[0]
        # What stands on every page, and what a picture repeats.
        for each in article.xpath(".//nav | .//svg | .//noscript | .//*[contains(@class, 'atlas-note')]"):
            each.drop_tree()
        for each in article.xpath(".//*[not(self::wbr or ancestor::pre)]"):
            each.text, each.tail = f" {each.text or ''}", f" {each.tail or ''}"
        words = sorted(set(re.findall(r"\b[a-z]\w{5,}", text_of(article).lower())))[::3]
        found = json.loads(page.evaluate(HOLDERS, words))
        assert [word for word, urls in zip(words, found, strict=True) if f"reference/{path}.html" not in urls] == []


@pytest.mark.pinned
def test_a_result_in_the_text_opens_at_its_word(page, served):
    search(page, f"{served}index.html", "CompositeImplicitAutograd")
    with page.expect_navigation():
        page.locator("[data-match=text][href*='/ops/']").first.click()
    expect(page.locator("article").get_by_text("CompositeImplicitAutograd").first).to_be_in_viewport()


def test_the_list_leads_to_all_results(page, served, full_site):
    options = search(page, f"{served}index.html", "pool")
    expect(options.last).to_contain_text("All results")
    page.keyboard.press("ArrowUp")
    page.keyboard.press("Enter")
    expect(page).to_have_url(f"{served}reference/results.html?q=pool")
    expect(page.get_by_role("region", name="In the text").locator("mark").first).to_contain_text(
        "pool", ignore_case=True
    )
    names = page.get_by_role("region", name="Names")
    while names.get_by_role("button").is_visible():
        names.get_by_role("button").click()
    wanted = {name for _, name in full_site.inventory() if re.fullmatch(r"aten\.\w*pool\w*", name)}
    assert len(wanted) > 12
    assert wanted <= set(names.locator("b").all_inner_texts())


def test_the_page_of_results_keeps_its_query_in_the_url(page, on_disk):
    page.goto(f"{on_disk}search.html?q=op+set")
    expect(page.locator("#search-results a").first).to_contain_text("Op sets")
    page.get_by_role("searchbox").fill("zzzzqqq")
    expect(page.get_by_role("status")).to_contain_text("no page has all those words")
    expect(page).to_have_url(f"{on_disk}search.html?q=zzzzqqq")


def test_a_link_to_the_front_page_may_bring_a_query(page, on_disk):
    page.goto(f"{on_disk}index.html?q=aten::silu")
    expect(page.get_by_role("option").first).to_contain_text("aten.silu")
