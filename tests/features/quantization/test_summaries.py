"""What the pages that sum up many cells say: the move to PT2E, the matrix, the lists and the cards."""

import pytest

from torch_atlas.calls.patterns import Pattern
from torch_atlas.core.catalog import Catalog
from torch_atlas.core.feature import additions_of
from torch_atlas.document.elements import Grid, Table, text, walk
from torch_atlas.document.marks import MARKS
from torch_atlas.document.plain import plain
from torch_atlas.feature_list import FEATURES
from torch_atlas.features.quantization.fx import backends, matrix, pattern_pages
from torch_atlas.features.quantization.patterns.index import pattern_index
from torch_atlas.features.quantization.pt2e import moving, pattern_sections, quantizer_pages

pytestmark = pytest.mark.pinned


@pytest.fixture(scope="module")
def catalog(facts):
    return Catalog(facts, additions_of(FEATURES), whole_site=True)


def tables_of(page):
    return [each for each in walk(page.blocks) if isinstance(each, Table | Grid)]


@pytest.fixture(scope="module")
def changes(catalog):
    return {
        (backend, row.key.removeprefix("torch.nn."), mode): (plain(row.cells[1]), plain(row.cells[-1]))
        for backend, table in zip(("x86", "qnnpack"), tables_of(*moving.pages(catalog)), strict=True)
        for row in table.rows
        for mode in row.facets["Mode"]
    }


@pytest.mark.parametrize(
    ("backend", "pattern", "mode", "change", "cure"),
    [
        ("qnnpack", "LayerNorm", "static", "lost", ""),
        ("qnnpack", "Linear", "dynamic", "lost", "is_per_channel=True"),
        ("qnnpack", "Conv3d", "static", "lost", ""),
        ("qnnpack", "MaxPool2d", "static", "lost when alone", ""),
        ("x86", "functional.linear", "static", "lost", "export(strict=True)"),
        ("x86", "Linear+torch.nn.GELU", "static", "gained", ""),
    ],
)
def test_what_changes_in_the_move(changes, backend, pattern, mode, change, cure):
    found, new = changes[backend, pattern, mode]
    assert (found, new.partition(" with ")[2]) == (change, cure)


@pytest.mark.parametrize("pattern", ["Identity", "Flatten", "Dropout", "GRUCell", "Conv2d"])
def test_nothing_is_gained_where_no_new_kernel_runs(changes, pattern):
    assert [key for key, (change, _) in changes.items() if key[1] == pattern and change == "gained"] == []


def test_what_computes_nothing_is_not_lost(changes):
    assert {key[1] for key in changes}.isdisjoint({"Identity", "functional.dropout", "torch.Tensor.view"})


def test_the_matrix_the_list_and_the_counts_agree(catalog):
    [grid] = tables_of(*matrix.pages(catalog))
    *_, summary, not_running = (tables_of(page)[0] for page in backends.pages(catalog))
    configs = pattern_index(catalog).configs
    for place, (backend, counts) in enumerate(zip(grid.columns, summary.rows, strict=True)):
        marks = {row.key: grid.marks[row.layers[0][place]] for row in grid.rows if backend in configs[row.key]}
        tones = {key: MARKS[mark.kind].tone for key, mark in marks.items()}
        short = {key for key, tone in tones.items() if tone in ("caution", "bad")}
        assert short == {row.key for row in not_running.rows if row.facets["Backend"] == (backend,)}
        good, unknown = (list(tones.values()).count(each) for each in ("good", "neutral"))
        assert [int(plain(each)) for each in counts.cells[1:5]] == [len(marks), good, len(short), unknown]
    of_x86 = {row.key for row in not_running.rows if row.facets["Backend"] == ("x86",)}
    assert {"torch.nn.ConvTranspose2d+torch.nn.BatchNorm2d", "torch.ao.nn.qat.Embedding"} <= of_x86


@pytest.mark.parametrize(
    ("pattern", "said"),
    [
        ("torch.nn.Linear", "quantized, saturates without VNNI (static) onednn"),
        ("torch.nn.ConvTranspose2d+torch.nn.BatchNorm2d", "but raises (QAT)"),
        ("torch.nn.LayerNorm", "quantized (static, though not listed) x86, fbgemm, qnnpack"),
        ("torch.nn.functional.conv2d", "With the required arguments alone, on native, it raises"),
    ],
)
def test_a_card_hides_nothing_of_fx(catalog, pattern, said):
    facts = pattern_pages.card_facts(catalog, pattern_index(catalog).all[pattern])
    assert said in " ".join(plain(text(each.value)) for each in facts)


def test_a_card_tells_of_the_worst_place(catalog):
    [fact] = pattern_sections.of_pattern(catalog, Pattern("torch.nn.functional.max_pool2d"))
    assert "but raises when lowered, between layers with the required arguments alone" in plain(fact.value)


def test_the_matrices_open_on_the_most_used(catalog):
    patterns = pattern_index(catalog).all
    for page in (*matrix.pages(catalog), *quantizer_pages.matrix_pages(catalog)):
        first = [row.key for row in tables_of(page)[0].rows[:40]]
        counts = [len(patterns[key].users) for key in first]
        assert counts == sorted(counts, reverse=True)
        assert "torch.nn.Linear" in first[:5]
