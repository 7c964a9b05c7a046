import pytest
from msgspec.structs import replace

from support.facts import stored_facts
from support.small import with_exports
from torch_atlas.core.catalog import Catalog
from torch_atlas.core.directive import DirectiveCall
from torch_atlas.core.errors import AtlasError
from torch_atlas.document.elements import Table, walk
from torch_atlas.document.plain import plain, plain_blocks
from torch_atlas.features.coverage.pages import embedded, pages
from torch_atlas.features.op_sets.records import OpSet, OpSetEntry
from torch_atlas.features.operators.records import Overload

ENTRIES = (
    OpSetEntry("silu.default", 2, fields={"Dtypes": "fp32, fp16", "Status": "<b>beta</b>"}),
    OpSetEntry("npu.fuse", 3, fields={"Since version": "1.2"}),
    OpSetEntry("silu.out", 4, supported=False),
)
CUSTOM = Overload("npu.fuse.default", "npu::fuse() -> ()", from_project=True, doc="Fuses two\n layers.\n\nIt is fast.")


@pytest.fixture
def catalog(small, facts):
    small = with_exports(small, facts, "export", ENTRIES)
    snapshot = replace(
        small,
        operators=replace(small.operators, overloads=(*small.operators.overloads, CUSTOM)),
        op_sets={"npu": OpSet("npu", ENTRIES), "own": OpSet("own", (OpSetEntry("as_strided"),))},
        tables=small.tables | {"own": replace(small.tables["decomp"], name="own")},
    )
    return Catalog(stored_facts(snapshot))


def shown(catalog, **options):
    blocks = embedded(catalog, DirectiveCall("coverage", ("npu",), options))
    tables = [each for each in walk(blocks) if isinstance(each, Table) and each.name]
    rows = {
        row.key: {column.key: plain(cell) for column, cell in zip(table.columns, row.cells, strict=True)}
        for table in tables
        for row in table.rows
    }
    return rows, plain_blocks(blocks)


def test_the_page_to_publish_has_the_op_sets_columns_and_no_to_do_list(catalog):
    rows, text = shown(catalog, show="supported")
    assert rows["aten.silu.default"]["dtypes"] == "fp32, fp16"
    assert rows["aten.silu.default"]["status-2"] == "<b>beta</b>"
    assert rows["npu.fuse.default"]["since-version"] == "1.2"
    assert rows["npu.fuse.default"]["docstring"] == "Fuses two layers.; It is fast."
    assert "aten.silu_.default" in rows
    assert not {"aten.silu.out", "aten.unfold.default"} & rows.keys()
    assert "missing" not in text and "implement next" not in text


def test_native_alone_and_everything(catalog):
    assert list(shown(catalog, show="native")[0]) == ["aten.silu.default", "npu.fuse.default"]
    assert "says that it is not supported" in shown(catalog)[0]["aten.silu.out"]["why"]
    with pytest.raises(AtlasError, match="all, supported, native"):
        shown(catalog, show="some")


def test_a_generated_page_uses_the_table_of_its_op_sets_name(catalog):
    leads = {page.path: plain(page.blocks[0].text) for page in pages(catalog) if page.parent == "op-sets"}
    assert "with the own table" in leads["op-sets/own"]
    assert "with the export table" in leads["op-sets/npu"]
