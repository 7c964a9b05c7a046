import pytest
from playwright.sync_api import expect

SHOWN = "tbody tr:not([hidden])"


def first_cells(page):
    return page.locator(f"{SHOWN} th").all_text_contents()


def test_filters_count_rows_and_live_in_the_url(page, on_disk, full_site):
    page.goto(f"{on_disk}reference/operators.html")
    rows = full_site.rows("reference/operators")
    page.get_by_label("Filter").fill("pool")
    page.get_by_label("Core", exact=False).first.select_option("yes")
    expected = [row[0] for row in rows if "pool" in row[0] and row[2]]
    for _ in range(2):
        assert first_cells(page) == expected
        expect(page.locator("output")).to_have_text(f"{len(expected)} of {len(rows):,} operators")
        page.reload()


def test_a_long_result_is_shown_in_full_once_typing_stops(page, on_disk, full_site):
    page.goto(f"{on_disk}reference/operators.html")
    page.get_by_label("Filter").fill("aten.")
    expect(page.locator(SHOWN)).to_have_count(sum("aten." in row[0] for row in full_site.rows("reference/operators")))


def test_sorting_is_numeric_and_lives_in_the_url(page, on_disk):
    page.goto(f"{on_disk}reference/operators.html")
    for _ in range(2):
        page.get_by_label("Sort by Overloads").click()
    page.reload()
    counts = list(map(int, page.locator(f"{SHOWN} td:nth-child(2)").all_text_contents()))
    assert counts == sorted(counts, reverse=True)
    assert counts[0] > 9


@pytest.mark.pinned
def test_two_backends_can_be_compared(page, on_disk):
    page.goto(f"{on_disk}reference/matrix.html?compare=x86&with=fbgemm")
    assert [each.rstrip("↕") for each in page.locator("thead th:visible").all_text_contents()] == [
        "Pattern",
        "x86",
        "fbgemm",
    ]
    page.get_by_label("only where they differ").check()
    expect(page.locator("output")).to_have_text("30 of 242 patterns")


def test_the_header_and_first_column_stay_in_view(new_page, on_disk):
    page = new_page(viewport={"width": 375, "height": 700})
    page.goto(f"{on_disk}reference/matrix.html")
    frame = page.locator(".atlas-scroll")
    frame.evaluate("frame => frame.scrollTo(300, 2000)")
    assert frame.evaluate("frame => frame.scrollLeft") == 300
    assert page.locator("thead th").nth(3).bounding_box()["y"] == pytest.approx(frame.bounding_box()["y"], abs=2)
    assert page.locator("tbody th").first.bounding_box()["x"] == pytest.approx(frame.bounding_box()["x"], abs=2)


def test_a_link_into_a_folded_part_opens_it(page, on_disk):
    page.goto(f"{on_disk}reference/tables/decomp.html?q=aten.unfold.default")
    page.locator(f"{SHOWN} td a").first.click()
    expect(page.get_by_text("def unfold(").first).to_be_visible()
    expect(page.locator("details[open] .copybtn").first).to_be_attached()


def test_without_javascript_every_row_is_there(new_page, on_disk, full_site):
    page = new_page(java_script_enabled=False)
    page.goto(f"{on_disk}reference/matrix.html")
    assert page.locator("tbody tr:visible").count() == len(full_site.rows("reference/matrix")) > 200
