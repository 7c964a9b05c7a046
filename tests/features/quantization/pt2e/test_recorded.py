"""The recorded results, against the quantizers themselves."""

import pytest

from support.commands import atlas_json, refusal
from support.quantizer_scripts import assert_reproduced, cells_that_ran, outputs_of
from support.sampling import THOROUGH, drawn
from torch_atlas.document.marks import label_of
from torch_atlas.features.quantization.pt2e.outcomes import answer, other_ways
from torch_atlas.features.quantization.pt2e.parts import QUANTIZERS

pytestmark = pytest.mark.pinned

SATURATING = "int8 kernel, saturates without VNNI"


@pytest.mark.parametrize("name", ["x86-inductor", "xnnpack"])
def test_nine_cells_in_ten_are_observed(facts, name):
    cells = [cell for each in facts.get(QUANTIZERS, name).patterns.values() for *_, cell in each.each_cell()]
    assert sum(cell.outcome != "not-run" for cell in cells) >= 0.9 * len(cells) > 600


# Each follows from the annotators in that quantizer's source.
@pytest.mark.parametrize(
    ("name", "pattern", "mode", "expected"),
    [
        ("x86-inductor", "torch.nn.Conv1d", "static", "stays float"),
        ("x86-inductor", "torch.nn.Conv2d", "static", SATURATING),
        ("x86-inductor", "torch.nn.Linear+torch.nn.GELU", "static", SATURATING),
        ("x86-inductor", "torch.nn.functional.linear", "static", "stays float"),
        ("xnnpack", "torch.nn.MaxPool2d", "static", "beside quantized layers"),
        ("xnnpack", "torch.nn.GRUCell", "static", "stays float"),
        ("xnnpack-per-channel", "torch.nn.Conv2d", "static", "int8 kernel"),
        ("cadence", "torch.nn.LSTM", "static", "partly quantized"),
        ("cadence", "torch.nn.functional.scaled_dot_product_attention", "static", "partly quantized"),
        ("xpu-inductor", "torch.nn.SiLU", "static", "beside quantized layers"),
        ("xpu-inductor", "torch.nn.functional.silu", "static", "stays float"),
        ("x86-inductor", "torch.nn.Conv2d", "dynamic", "float kernel"),
        ("x86-inductor", "torch.nn.RMSNorm", "static", "stays float"),
        ("xnnpack", "torch.nn.Conv1d", "qat", "int8 kernel"),
        ("xnnpack", "torch.nn.Linear", "dynamic", "float kernel"),
        ("xnnpack-per-channel", "torch.nn.Linear", "dynamic", "int8 kernel"),
        ("arm-inductor", "torch.nn.Linear", "static", "quantized graph"),
        ("embedding", "torch.nn.Embedding", "weight-only", "quantized graph"),
        ("embedding", "torch.nn.Linear", "weight-only", "stays float"),
    ],
)
def test_known_results(facts, name, pattern, mode, expected):
    quantizer = facts.get(QUANTIZERS, name)
    assert label_of(answer(quantizer.patterns[pattern].cells[mode])[0]) == expected


@pytest.mark.parametrize(
    ("name", "pattern", "way", "expected"),
    [
        ("x86-inductor", "torch.nn.functional.linear", "strict", SATURATING),
        ("xnnpack", "torch.nn.functional.max_pool2d", "bare", "raises when lowered, between layers"),
    ],
)
def test_another_way_to_run_it_is_shown_where_its_mark_differs(facts, name, pattern, way, expected):
    [other] = (each for each in other_ways(facts.get(QUANTIZERS, name).patterns[pattern]) if each.way == way)
    assert label_of(answer(other.cells["static"])[0]) == expected


@pytest.mark.parametrize("name", ["x86-inductor", "xnnpack", "xnnpack-per-channel"])
def test_whatever_is_quantized_is_lowered_in_each_place(facts, name):
    cells = [cell for each in facts.get(QUANTIZERS, name).patterns.values() for *_, cell in each.each_cell()]
    assert {bool(cell.lowered) for cell in cells if cell.is_quantized} == {True}


@pytest.mark.slow
def test_the_script_of_a_page_gives_its_outcome(facts):
    quantizers = [facts.get(QUANTIZERS, name) for name in facts.names(QUANTIZERS)]
    cells = cells_that_ran(quantizers)
    # Inductor's first compilation and a QAT of convolutions each take half a minute.
    quick = [each for each in cells if each[2] != "qat" and not (each[0] == "x86-inductor" and each[-1].lowered)]
    lowered = [each for each in quick if each[-1].lowered]
    sample = [*drawn(cells if THOROUGH else quick, 4, 40), *drawn(lowered, 1, 10)]
    for (*_, cell), output in zip(sample, outputs_of(quantizers, sample), strict=True):
        assert_reproduced(cell, output)


def test_the_command_needs_no_torchao():
    found = atlas_json("quantizer", "x86-inductor", "--pattern", "torch.nn.Conv[12]d")["patterns"]
    static = {each["name"]: (each["outcome"], each["int8_kernel"]) for each in found if each["mode"] == "static"}
    assert static == {"torch.nn.Conv1d": ("float", None), "torch.nn.Conv2d": ("quantized", True)}
    assert all(each.keys() >= {"name", "mode", "outcome", "wrong", "error_db", "detail"} for each in found)
    assert "x86-inductor" in refusal("quantizer", "x86_inductor")
