from support.made_up import catalog_of
from torch_atlas.features.export.overviews import producers
from torch_atlas.features.operators.records import Overload

VARIANTS = (
    Overload("aten.square.default", "", siblings=("aten.square.out", "aten.square_.default")),
    Overload("aten.square.out", "", "out", siblings=("aten.square.default",)),
    Overload("aten.square_.default", "", "inplace", siblings=("aten.square.default",)),
)


def test_the_reverse_index_folds_variants():
    found = producers(
        catalog_of({"square": ["mul"], "square.out": ["mul copy_"], "square_": ["square copy_"]}, *VARIANTS)
    )
    assert found == {"aten.mul.default": {"export": ["aten.square.default"]}}
