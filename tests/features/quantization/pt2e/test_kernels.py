import pytest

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
