"""A cell of a grid, and a row of "Declared, and fails", lead to the evidence and the script of their own call."""

import pytest
from playwright.sync_api import expect

from support.browser import STILL, leaving
from torch_atlas.document.elements import Grid, Listing, Mark, PageRef, Table, walk
from torch_atlas.document.marks import MARKS, label_of
from torch_atlas.document.plain import plain
from torch_atlas.features.runtimes.records import RUNTIMES

NAMES = {each.title: name for name, each in RUNTIMES.items()}


def cited_cells(outlines, path):
    """Yield each cell of a page's grids as its row, column, layer, mark and note, and the fold that it leads to."""
    for grid in (each for each in outlines[path].tables if isinstance(each, Grid)):
        for row in grid.rows:
            for number, (layer, keys) in enumerate(zip(grid.layers, row.layers, strict=True)):
                notes = row.notes_in(number) or [""] * len(keys)
                places = row.evidence.places_in(number, len(keys))
                for column, key, note, place in zip(grid.columns, keys, notes, places, strict=False):
                    link = row.evidence.links[place] if place >= 0 else None
                    yield row, column, layer, grid.marks[key], note, link and outlines[link.path].folds[link.anchor]


def is_script(fold):
    return fold is not None and isinstance(fold.blocks[-1], Listing)


def is_observed(mark):
    return MARKS[mark.kind].evidence == "observed"


def call_of(described):
    """Leave out the name of the function, which its own page does not repeat."""
    return "with " + described.partition("with ")[2] if "with " in described else "the ordinary call"


@pytest.mark.parametrize("path", ["runtimes", "runtimes/python"])
def test_an_observed_mark_leads_to_a_script_for_its_runtime_and_a_declared_one_to_the_table(outlines, path):
    scripts = 0
    for row, runtime, _, mark, note, fold in cited_cells(outlines, path):
        if is_observed(mark) and not is_script(fold):
            # A variant that passes everywhere has no script.
            assert MARKS[mark.kind].tone == "good", (row.heading, runtime)
        elif is_observed(mark):
            call = plain(fold.summary).removeprefix("The script: ")
            assert is_script(fold) and f"runtime == {NAMES[runtime]!r}" in fold.blocks[-1].code, (row.heading, runtime)
            assert mark.kind != "partly" or call_of(call) in note.partition("\n")[0] or "with " not in call, note
            scripts += 1
        elif mark.kind != "unknown":
            assert isinstance(fold.blocks[0], Table), (row.heading, runtime)
    assert scripts > 1000


def test_a_row_that_fails_leads_to_its_script_and_its_message(outlines):
    pages = [each for path, each in outlines.items() if path.startswith("runtimes/")]
    rows = [(page, row) for page in pages for table in page.tables if "fails-" in table.name for row in table.rows]
    assert len(rows) > 50
    for page, row in rows:
        [(path, anchor)] = {(each.path, each.anchor) for cell in row.cells for each in cell if type(each) is PageRef}
        script = outlines[path].folds[anchor]
        said = plain(script.blocks[0].text)
        assert is_script(script) and page.title in said and plain(row.cells[2]) in said, row.key


def test_a_mark_of_a_pattern_leads_to_the_script_of_its_backend_and_its_mode_or_dtype(outlines):
    cells = [each for each in cited_cells(outlines, "matrix") if is_observed(each[3])]
    assert len(cells) > 1000
    for row, backend, layer, mark, _, fold in cells:
        said = plain(fold.summary)
        assert is_script(fold) and said.startswith(f"{backend}, {'' if layer == 'overall' else layer}"), row.key
        [own] = [each for each in fold.summary if isinstance(each, Mark)]
        sums_up = mark.kind in ("partly-quantized", "saturates") or "in some dtype or mode" in label_of(mark)
        assert sums_up or label_of(mark).removesuffix(", though not listed") == label_of(own), row.key


def test_a_mark_of_a_quantizer_leads_to_a_script_and_one_of_a_dtype_to_its_results(outlines):
    for path in (each for each in outlines if each.startswith("quantizers")):
        folds = {id(each[5]): each[5] for each in cited_cells(outlines, path) if is_observed(each[3])}
        assert folds and all(map(is_script, folds.values())), path
    for row in outlines["dtypes"].tables[0].rows:
        [link] = row.evidence.links
        assert link.anchor.partition("--")[0] == plain(row.heading)
        assert any(isinstance(each, Table) for each in walk([outlines[link.path].folds[link.anchor]]))


def followed(page, link):
    with leaving(page):
        link.press("Enter")
    page.evaluate(STILL)
    fold = page.locator("details:has(> :target)")
    expect(fold.locator("> summary")).to_be_in_viewport()
    expect(page.locator("details:not([open]):has(:target)")).to_have_count(0)
    return fold


@pytest.mark.pinned
@pytest.mark.parametrize(
    ("path", "cell", "code", "said"),
    [
        # The script is on the page of the Python name that makes the call, and is not that of the ordinary call.
        ("runtimes.html?q=aten.scatter_reduce.two", "[title^=fails]", "'mean')", "differs from eager by"),
        ("runtimes/python.html?q=torch.histc", "[title=raises]", "torch.histc(x", "ExecuTorch"),
        ("dtypes.html?q=aten.avg_pool3d.default", "[title=raises]", "not implemented for", "for 'Half'"),
        ("matrix.html?q=nn.Conv1d", "[title=quantized]", "prepare_fx", "Tried static"),
        ("quantizers/xnnpack.html?q=nn.Conv1d", "[title]", "prepare_pt2e", "static alone"),
        # A grid too small for filters.
        ("../manual/runtimes.html", "[title^=fails]", "'mean')", "differs from eager by"),
    ],
)
def test_all_evidence_opens_at_the_call_of_its_cell(desk, path, cell, code, said):
    page = desk.open(f"reference/{path}")
    page.locator(f".atlas-grid td{cell}").first.dispatch_event("click")
    expect(followed(page, page.get_by_text("All evidence"))).to_contain_text(code)
    expect(page.locator(".atlas-answer", has_text=said)).to_be_in_viewport(ratio=1)


@pytest.mark.pinned
def test_a_row_that_fails_opens_at_its_script(desk):
    page = desk.open("reference/runtimes/onnx.html?q=aten.scatter_reduce.two")
    fold = followed(page, page.locator("tbody tr", has_text="reduce='mean'").locator("th a").first)
    expect(fold.locator("> p")).to_contain_text("ONNX: ≠ differs from eager by")
    expect(fold.locator("pre")).to_contain_text("'mean')")
