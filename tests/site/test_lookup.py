import pytest
from playwright.sync_api import expect

from support.lookup_cases import CASES, NO_ENGINE
from torch_atlas.core.lookup import Lookup
from torch_atlas.feature_list import OBJECT_TYPES

RESULTS = "[role=option] b"


@pytest.fixture
def box(page, served):
    page.goto(f"{served}reference/ops/aten.abs.html")
    page.keyboard.press("/")
    page.wait_for_function("window.atlasIndex")
    return page.get_by_role("combobox")


def test_python_ranks_every_case_as_the_browser_does(page, box, full_site):
    lookup = Lookup(full_site.inventory(), {kind: each.matching for kind, each in OBJECT_TYPES.items()})
    for query, first, _ in CASES:
        names = [hit.name for hit in lookup.search(query)]
        assert next(iter(names), None) == first
        box.fill(query)
        # The box lets an operator stand for its default overload.
        listed = names[:1] + [name for name in names[1:] if name.removesuffix(".default") not in set(names) - {name}]
        assert page.locator(RESULTS).all_inner_texts() == listed[:12], query


def test_the_script_takes_its_rules_from_the_index(page, served, full_site):
    index = (full_site.folder / "_atlas/lookup-index.js").read_text()
    rule = 'atlasRules.rewrites.push({pattern: "^swish$", replacement: "silu"});'
    page.route("**/lookup-index.js", lambda route: route.fulfill(body=index + rule, content_type="text/javascript"))
    page.goto(f"{served}index.html")
    page.get_by_role("combobox").fill("swish")
    expect(page.locator(RESULTS).first).to_have_text("aten.silu")


def test_a_message_gives_its_operator_and_engine_with_their_verdicts(page, box):
    box.fill(NO_ENGINE)
    expect(page.locator(RESULTS)).to_have_text(["quantized.conv2d_prepack", "none"])
    expect(page.get_by_role("option").last).to_contain_text("no engine is selected")
    box.fill("silu")
    expect(page.get_by_role("option").first).to_contain_text("not core · export leaves mul.Tensor, sigmoid")


def test_it_works_by_keyboard_under_a_sub_path(page, box, served):
    page.keyboard.type("silu")
    page.keyboard.press("Escape")
    expect(page.get_by_role("listbox")).to_be_hidden()
    for key in ("ArrowDown", "ArrowDown", "Enter"):
        page.keyboard.press(key)
    expect(page).to_have_url(f"{served}reference/ops/aten.silu_.html")


def test_sphinx_search_finds_objects(page, served):
    page.goto(f"{served}search.html?q=aten.hardswish")
    expect(page.locator("#search-results a[href*='ops/aten.hardswish.html']").first).to_be_visible()
