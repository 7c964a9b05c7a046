import pytest
from playwright.sync_api import expect

from support.lookup_cases import CASES, NO_ENGINE

RESULTS = "[role=option] b"


@pytest.fixture
def box(page, served):
    page.goto(f"{served}reference/ops/aten.abs.html")
    page.keyboard.press("/")
    page.wait_for_function("window.atlasIndex")
    return page.get_by_role("combobox")


def test_every_spelling_puts_the_right_name_first(page, box):
    found = []
    for query, _, _ in CASES:
        box.fill(query)
        found.append(next(iter(page.locator(RESULTS).all_inner_texts()), None))
    assert found == [expected for _, expected, _ in CASES]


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
