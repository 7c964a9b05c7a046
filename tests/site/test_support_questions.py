"""Where does it run?"""

import re

import pytest

from support.tables import WORKS

pytestmark = pytest.mark.pinned

ALL_SHOWN = """() => {
  document.querySelector(".atlas-paging button").click();
  return Object.fromEntries([...document.querySelectorAll(".atlas-grid tbody tr")].map((row) =>
    [row.cells[0].textContent, [...row.querySelectorAll("td:not([hidden])")].map((cell) => cell.title)]));
}"""


@pytest.mark.parametrize("query", ["scatter_reduce", "aten.scatter_reduce", 'x.scatter_reduce(0, i, y, reduce="mean")'])
def test_scatter_reduce_with_mean_converts_to_onnx_and_differs(desk, query):
    section = desk.look_up(query).locator("section:has(> h2:has-text('Where it runs'))")
    # Models call the method with that very argument.
    call = "for the ordinary call" if query.startswith("x.") else "[^:]*reduce='mean'"
    assert re.search(f"ONNX: ≠ differs from eager {call}", " ".join(section.inner_text().split()))
    assert section.locator("tbody td").first.get_attribute("title") == "native"


def test_a_runtimes_page_lists_what_it_declares_and_fails(full_site):
    failing = {row[0]: row[2] for row in full_site.rows("reference/runtimes/executorch-portable")}
    assert "not in Core ATen" in failing["aten.bitwise_left_shift.Tensor"]
    assert "executorch 1.4.1" in full_site.text("reference/runtimes/executorch-portable")


def test_the_matrix_compares_two_runtimes(desk):
    page = desk.open("reference/runtimes.html")

    def differing(one, other):
        page.locator(".atlas-controls label:text-matches('^Runtime') select").select_option(one)
        page.locator(".atlas-controls label:text-matches('^Compare with') select").select_option(other)
        return page.evaluate(ALL_SHOWN)

    page.get_by_label("only where they differ").evaluate("box => box.click()")
    rows = differing("ONNX", "XNNPACK")
    assert {"aten.cumsum.default", "aten.neg.default"} & rows.keys() == {"aten.cumsum.default"}
    rows = differing("XNNPACK", "Core ML")
    assert rows["aten.cumsum.default"] == ["falls back", "fails for some arguments"]
    # It matches on the one, and converts on the other.
    assert "aten.neg.default" not in rows
    assert [marks for marks in rows.values() if sorted(map(WORKS.get, marks), key=str) != [False, True]] == []


def test_only_a_higher_order_operator_speaks_of_subgraphs(full_site):
    said = {
        name: "top-level graph" in full_site.text(f"reference/ops/{name}") for name in ("aten.sin", "higher_order.cond")
    }
    assert said == {"aten.sin": False, "higher_order.cond": True}
