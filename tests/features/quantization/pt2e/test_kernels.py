import pytest
from msgspec.structs import replace

from torch_atlas.document.marks import label_of
from torch_atlas.features.quantization.pt2e.outcomes import answer
from torch_atlas.features.quantization.pt2e.records import Converted, Lowered

TWO = ("Conv2d(8, 8, 1)",) * 2
QCONV, CONV = ("qconv", "uint8"), ("aten.convolution.default", "float32")


@pytest.mark.parametrize(
    ("outcome", "neighbours", "kernels", "expected"),
    [
        ("quantized", (), [QCONV], True),
        ("quantized", (), [CONV], False),
        ("quantized", (), [("prims.convert_element_type.default", "int8"), CONV], False),
        ("quantized", TWO, [QCONV, ("qmaxpool2d", "uint8"), QCONV], True),
        ("float", TWO, [QCONV, ("aten.tanh.default", "float32"), QCONV], False),
        ("quantized", TWO, [QCONV, CONV, QCONV], False),
        ("quantized", ("Identity()", TWO[0]), [CONV, QCONV], False),
        # A delegate's partitions come in any order.
        ("float", TWO, [QCONV, QCONV, CONV], False),
        ("fused", TWO, [QCONV, QCONV], True),
        ("fused", TWO, [CONV, CONV], False),
        ("float", TWO, [QCONV, QCONV], False),
    ],
)
def test_a_neighbours_kernel_does_not_count(outcome, neighbours, kernels, expected):
    cell = Converted(outcome, neighbours=neighbours, lowered=Lowered("runs", kernels=tuple(kernels)))
    assert cell.runs_in_int8 is expected


def test_without_a_lowering_it_is_unknown():
    assert Converted("quantized").runs_in_int8 is None
    assert Converted("quantized", lowered=Lowered("raises", "RuntimeError", kernels=(QCONV,))).runs_in_int8 is None


def test_what_the_compiler_takes_apart_is_not_fused():
    whole = Lowered("runs", kernels=(QCONV,))
    apart = Lowered("runs", kernels=(("qlinear", "uint8"), ("aten.tanh.default", "float32")))
    assert [Converted("fused", lowered=each).is_fused for each in (None, whole, apart)] == [True, True, False]


FLOAT = Converted("float", exact=True)
INT8 = Converted("quantized", error_db=40, lowered=Lowered("runs", error_db=40, kernels=(QCONV,)))
NOT_LOWERED = Lowered("raises", "IndexError")


@pytest.mark.parametrize(
    ("alone", "between", "expected"),
    [
        (INT8, INT8, "int8 kernel"),
        (INT8, Converted(), "int8 kernel"),
        (FLOAT, INT8, "beside quantized layers"),
        (FLOAT, replace(FLOAT, lowered=NOT_LOWERED), "raises when lowered, between layers"),
        (INT8, replace(INT8, lowered=NOT_LOWERED), "raises when lowered, between layers"),
        (replace(INT8, lowered=NOT_LOWERED), INT8, "raises when lowered"),
        (INT8, replace(INT8, lowered=replace(INT8.lowered, error_db=2)), "wrong output, between layers"),
        (FLOAT, replace(INT8, error_db=12), "lossy, only beside quantized layers"),
    ],
)
def test_the_worse_place_is_never_hidden(alone, between, expected):
    assert label_of(answer({"alone": alone, "between": between})[0]) == expected
