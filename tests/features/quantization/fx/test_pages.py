import pytest

from support.commands import ROOT
from torch_atlas.core.catalog import Catalog
from torch_atlas.core.directive import DirectiveCall
from torch_atlas.core.errors import AtlasError
from torch_atlas.core.project import BUILTIN_BACKENDS
from torch_atlas.document.elements import Card, Grid, Listing, Mark, inlines, walk
from torch_atlas.document.marks import label_of
from torch_atlas.document.plain import plain
from torch_atlas.feature_list import PARTS
from torch_atlas.features.quantization.fx import matrix, pattern_pages
from torch_atlas.features.quantization.fx.parts import PROBES
from torch_atlas.store.snapshot import read_snapshot

pytestmark = pytest.mark.pinned


@pytest.fixture(scope="module")
def catalog(facts):
    return Catalog(facts, whole_site=True)


@pytest.fixture(scope="module")
def pages(catalog):
    return {page.target.name: page for page in pattern_pages.pages(catalog)}


def card(page):
    assert isinstance(page.blocks[0], Card)
    return {term.label: plain(value, full_names=True) for term, value in page.blocks[0].facts}


def words(blocks):
    return " ".join(each for each in inlines(blocks) if isinstance(each, str))


@pytest.mark.parametrize(
    ("pattern", "lowered"),
    [
        ("torch.nn.Conv2d+torch.nn.BatchNorm2d+torch.nn.ReLU", "quantized.conv2d_relu.new in"),
        ("torch.nn.Conv1d+torch.nn.BatchNorm1d", "torch.ao.nn.quantized.Conv1d (static, QAT)"),
        ("torch.nn.Linear", "torch.ao.nn.quantized.dynamic.Linear (dynamic)"),
        ("torch.nn.functional.conv2d", "quantized.conv2d.new"),
    ],
)
def test_a_page_opens_with_what_it_is_lowered_to_and_every_backend(pages, pattern, lowered):
    fields = card(pages[pattern])
    assert lowered in fields["FX lowers it to"]
    assert [name for name in BUILTIN_BACKENDS if name not in fields["FX backends"]] == []


def test_only_a_pattern_that_ran_claims_an_observation(pages):
    ran = {name: any(isinstance(each, Listing) for each in walk(page.blocks)) for name, page in pages.items()}
    # A call that no backend lists and that stays float has no script.
    said = {name: words(page.blocks) for name, page in pages.items()}
    assert [name for name in pages if ran[name] and "Observed on" not in said[name]] == []
    unscripted = (pages[name] for name in pages if not ran[name] and "Observed on" in said[name])
    assert all(Mark("float") in inlines(page.blocks) for page in unscripted)
    assert set(ran.values()) == {True, False}


def grid_of(catalog, **options):
    [grid] = (each for each in matrix.embedded(catalog, DirectiveCall("", (), options)) if isinstance(each, Grid))
    return grid


def labels(grid, layer):
    place = grid.layers.index(layer)
    return {row.key: [label_of(grid.marks[key]) for key in row.layers[place]] for row in grid.rows}


def test_a_cell_is_the_ordinary_call_and_tells_of_what_else_fails(catalog):
    grid = grid_of(catalog, columns="qnnpack x86 tensorrt", observed="")
    overall = labels(grid, "overall")
    assert overall["torch.nn.LSTM"][:2] == ["not in every dtype or mode", "quantized"]
    assert labels(grid, "dynamic float16")["torch.nn.LSTM"][:2] == ["raises", "quantized"]
    assert overall["torch.nn.functional.conv2d"] == ["not in every dtype or mode", "quantized", "declared"]
    assert overall["torch.nn.EmbeddingBag"][:2] == ["wrong output", "wrong output"]
    [row] = (each for each in grid.rows if each.key == "torch.nn.functional.conv2d")
    assert plain(row.heading) == "F.conv2d"
    assert "quantized.conv2d" in row.notes[0][1]


def test_the_directive_keeps_its_options(catalog):
    grid = grid_of(catalog, rows="torch.nn.LSTM torch.nn.Linear+torch.nn.Tanh", columns="ONEDNN differences x86")
    assert grid.columns == ("onednn", "differences", "x86")
    assert labels(grid, "any dtype") == {
        "torch.nn.Linear+torch.nn.Tanh": ["declared", "alike", "not listed"],
        "torch.nn.LSTM": ["declared", "differs", "declared"],
    }
    with pytest.raises(AtlasError, match="no column called 'x68'"):
        grid_of(catalog, columns="x68")


def test_the_probes_of_a_format_1_snapshot_are_shown_with_a_caveat():
    facts = read_snapshot(ROOT / "tests/store/data/snapshot-1.json", PARTS)
    probed = {name for backend in facts.names(PROBES) for name in facts.get(PROBES, backend).targets}
    pages = [page for page in pattern_pages.pages(Catalog(facts)) if page.target.name in probed]
    assert pages
    for page in pages:
        assert "from an older snapshot" in words(page.blocks)
    [row] = grid_of(Catalog(facts), observed="").rows
    assert "from an older snapshot" in row.notes[0][0]
