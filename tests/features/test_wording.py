"""What holds for the text of every page: its counts add up, and no word of ours is doubled."""

import re

import pytest

from torch_atlas.calls.call import EVAL_MODE, Change
from torch_atlas.core.catalog import Catalog
from torch_atlas.core.feature import additions_of, pages_of
from torch_atlas.document.elements import Folded, Grid, Paragraph, Table, _texts, walk
from torch_atlas.document.marks import MARKS
from torch_atlas.document.plain import plain
from torch_atlas.feature_list import FEATURES
from torch_atlas.features.python_api.phrases import with_text

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def pages(full_facts):
    catalog = Catalog(full_facts, additions_of(FEATURES), whole_site=True)
    return {page.path: page for page in pages_of(FEATURES, catalog)}


def blocks(page, kind):
    return [each for each in walk(page.blocks) if isinstance(each, kind)]


def numbers(page, opening):
    """The whole numbers in the first paragraph that has these words."""
    said = next(text for each in blocks(page, Paragraph) if opening in (text := plain(each.text)))
    return [int(each.replace(",", "")) for each in re.findall(r"(?<![\d.])\d+(?:,\d{3})*(?!\d|\.\d)", said)]


def test_the_kinds_of_missing_derivatives_add_up_to_their_table(pages):
    [table] = blocks(pages["derivatives"], Table)
    _, *kinds = numbers(pages["derivatives"], "with gradients")
    assert sum(kinds) == len(table.rows)
    labels = "derivative", "derivative for one input", "second derivative"
    assert kinds == [len({each.key for each in table.rows if label in each.facets["Has no"]}) for label in labels]


def test_exported_and_other_overloads_add_up_to_aten(pages):
    [table] = (each for each in blocks(pages["trace-coverage"], Table) if each.name == "not-exported")
    whole, _, exported, *causes = numbers(pages["trace-coverage"], "can run on a CPU")
    assert whole - exported == sum(causes) == len(table.rows)


def test_twins_and_others_add_up_to_torchscripts_overloads(pages):
    page = pages["operators/torchscript"]
    whole, twins, others = numbers(page, "interpreter has")
    assert twins == len(blocks(page, Table)[0].rows)
    assert others == sum(len(each.blocks[0].code.splitlines()) for each in blocks(page, Folded)) == whole - twins


def test_the_tables_of_a_release_add_up_to_its_changes(pages):
    releases = [page for path, page in pages.items() if re.fullmatch(r"changes/\d+\.\d+", path)]
    assert releases
    for page in releases:
        rows = sum(len(each.rows) for each in blocks(page, Table) if each.unit == "changes")
        assert sum(numbers(page, "From torch")) == rows, page.path


def test_a_table_that_counts_overloads_or_operators_has_each_once(pages):
    tables = [(path, each) for path, page in pages.items() for each in blocks(page, Table)]
    counting = [(path, each) for path, each in tables if each.unit in ("overloads", "operators", "patterns", "names")]
    assert counting
    assert [path for path, each in counting if len({row.cells[0] for row in each.rows}) != len(each.rows)] == []


def test_no_page_doubles_a_word_or_a_stop(pages):
    doubled = re.compile(r"(?i)\b(with|without|for|of|on|in|the|and|to|is) +\1\b(?!\W*=)|\bfor with\b|\w[!?]\.(?!\.)")
    notes = (note for page in pages.values() for grid in blocks(page, Grid) for note in notes_of(grid))
    texts = {text for page in pages.values() for block in walk(page.blocks) for text in _texts(block)}
    lines = {*map(plain, texts), *notes, *(page.description for page in pages.values())}
    assert sorted(filter(doubled.search, lines))[:5] == []


def notes_of(grid):
    return {note for each in grid.rows for layer in each.notes for note in layer}


def test_how_a_call_differs_reads_as_a_phrase():
    assert plain(with_text([Change("added", "attn_mask")])) == "with attn_mask"
    assert plain(with_text([EVAL_MODE])) == "in eval mode"
    changes = EVAL_MODE, Change("value", "dim", "1"), Change("added", "bias")
    assert plain(with_text(changes)) == "with dim=1, bias in eval mode"


def test_a_failure_on_a_runtime_names_that_runtime_and_does_not_blame_pytorch(pages):
    [grid] = blocks(pages["runtimes"], Grid)
    failed = [
        (runtime, note)
        for each in grid.rows
        for runtime, key, note in zip(grid.columns, each.layers[0], each.notes[0], strict=True)
        if grid.marks[key].kind == "raises"
    ]
    assert failed
    assert [note for runtime, note in failed if not note.startswith(f"On {runtime}, ")] == []
    assert "PyTorch" not in MARKS["raises"].meaning
