import pytest
import torch

from support.commands import atlas, atlas_json
from support.real_export import operators_in

MODELS = """
import torch

class Wrapper:
    def __init__(self, op):
        self._op = op

MIXED = {torch.ops.aten.sigmoid: 1, Wrapper(torch.ops.aten.mul.Tensor): 2, "aten::abs.out": 3, len: 4}
"""


@pytest.mark.slow
def test_an_op_set_of_objects_and_its_printed_table(full_facts, tmp_path):
    (tmp_path / "models.py").write_text(MODELS)
    found = atlas_json("coverage", "models:MIXED", cwd=tmp_path)
    assert {"aten.sigmoid.default", "aten.mul.Tensor", "aten.abs.default"} <= set(found["native"])
    assert found["unrecognised"] == ["<len>"]
    assert "aten.silu.default" in set(found["reachable"]) & set(found["depends_on_input"])
    exec(atlas("coverage", "models:MIXED", "--python", cwd=tmp_path).stdout, scope := {})
    model = torch.nn.SiLU()
    program = torch.export.export(model, (torch.randn(4),)).run_decompositions(scope["table"])
    assert operators_in(program) == ("aten.mul.Tensor", "aten.sigmoid.default")


def test_an_escape_in_an_entry_does_not_reach_the_terminal(small_file, tmp_path):
    (ops := tmp_path / "ops.txt").write_text("sigmoid\nred\x1b[31m")
    assert r"red\x1b[31m" in atlas("coverage", ops, "--snapshot", small_file).stdout
    assert r"red\x1b[31m" in atlas("coverage", ops, "--snapshot", small_file, "--python").stderr
