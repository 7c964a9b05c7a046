"""A user's own quantizer."""

import pytest

from support.commands import atlas_json, refusal, runtime_python

pytestmark = [pytest.mark.pinned, pytest.mark.slow]

MINE = """
import torch
from torchao.quantization.pt2e.observer import MinMaxObserver
from torchao.quantization.pt2e.quantizer import QuantizationAnnotation, QuantizationSpec, Quantizer

SPEC = QuantizationSpec(torch.int8, MinMaxObserver, -128, 127, torch.per_tensor_affine)

class OnlyGelu(Quantizer):
    def annotate(self, model):
        for node in model.graph.find_nodes(op="call_function", target=torch.ops.aten.gelu.default):
            node.meta["quantization_annotation"] = QuantizationAnnotation({node.args[0]: SPEC}, SPEC, _annotated=True)
        return model

    def validate(self, model):
        pass

BY_MODE = {"qat": OnlyGelu()}
NUMBER = 3
"""


def test_it_gets_a_table_of_what_it_quantizes(host):
    host.write("mine.py", MINE)
    host.settings["atlas_quantizers"] = {"npu": "mine:OnlyGelu"}
    host.page("npu", ".. atlas:quantizer:: npu\n   :rows: torch.nn.GELU torch.nn.Linear")
    site = host.build(executable=runtime_python("xnnpack"))
    assert {row[0]: row[1] for row in site.rows("npu")} == {"GELU": "◉", "Linear": "≈"}
    assert "from mine import OnlyGelu" in site.text("npu")


def test_a_dict_names_the_modes(tmp_path):
    (tmp_path / "mine.py").write_text(MINE)
    where = {"cwd": tmp_path, "executable": runtime_python("xnnpack")}
    [found] = atlas_json("quantizer", "mine:BY_MODE", "--pattern", "torch.nn.GELU", **where)["patterns"]
    assert (found["mode"], found["outcome"], found["graph"]) == ("qat", "quantized", "int8(gelu(int8(x)))")
    assert 25 < found["error_db"] < 55
    assert "It must give a Quantizer" in refusal("quantizer", "mine:NUMBER", **where)


def test_without_torchao_it_says_what_to_install(tmp_path):
    assert "pip install torchao" in refusal("quantizer", "mine:OnlyGelu", cwd=tmp_path)
