"""Where does it run?"""

import re

import pytest

pytestmark = pytest.mark.pinned


@pytest.mark.parametrize("query", ["scatter_reduce", "aten.scatter_reduce", 'x.scatter_reduce(0, i, y, reduce="mean")'])
def test_scatter_reduce_with_mean_converts_to_onnx_and_differs(page, on_disk, query):
    page.goto(f"{on_disk}index.html")
    with page.expect_navigation():
        page.keyboard.press("/")
        page.keyboard.insert_text(query)
        page.keyboard.press("Enter")
    section = page.locator("section:has(> h2:has-text('Where it runs'))")
    assert re.search(
        r"ONNX: ≠ differs from eager by up to [\d.]+ .*with reduce='mean'", " ".join(section.inner_text().split())
    )
    assert section.locator("tbody td").first.get_attribute("title") == "native"


def test_a_runtimes_page_lists_what_it_declares_and_fails(full_site):
    failing = {row[0]: row[2] for row in full_site.rows("reference/runtimes/executorch-portable")}
    assert "not in Core ATen" in failing["aten.bitwise_left_shift.Tensor"]
    assert "executorch 1.4.1" in full_site.text("reference/runtimes/executorch-portable")


def test_the_matrix_compares_two_runtimes(page, on_disk):
    page.goto(f"{on_disk}reference/runtimes.html")
    page.get_by_role("combobox", name=re.compile("^Runtime")).select_option("ONNX")
    page.get_by_role("combobox", name=re.compile("^Compare with")).select_option("XNNPACK")
    page.get_by_label("only where they differ").check()
    rows = page.locator(".atlas-grid tbody tr:visible").evaluate_all(
        "rows => rows.map(row => [...row.cells].map(cell => cell.title || cell.textContent))"
    )
    assert [row for row in rows if row[1] == row[3]] == []
    assert {"aten.cumsum.default", "aten.abs.default"} & {row[0] for row in rows} == {"aten.cumsum.default"}


def test_only_a_higher_order_operator_speaks_of_subgraphs(full_site):
    said = {
        name: "top-level graph" in full_site.text(f"reference/ops/{name}") for name in ("aten.sin", "higher_order.cond")
    }
    assert said == {"aten.sin": False, "higher_order.cond": True}
