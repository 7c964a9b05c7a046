import json

import torch

from support.commands import atlas, atlas_json, refusal
from support.real_export import operators_in

MODELS = """
import torch

class Wrapper:
    def __init__(self, op):
        self._op = op

MIXED = {torch.ops.aten.sigmoid: 1, Wrapper(torch.ops.aten.mul.Tensor): 2, "aten::abs.out": 3, len: 4}
"""


def test_check_fails_on_a_loss_and_names_it(small_file, tmp_path):
    (ops := tmp_path / "ops.txt").write_text("sigmoid\nas_strided\nnonsense\n")
    common = ["coverage", ops, "--table", "decomp", "--snapshot", small_file]
    earlier = atlas_json(*common)
    assert "aten.unfold.default" in earlier["reachable"]
    assert earlier["unrecognised"] == ["nonsense"]
    (tmp_path / "earlier.json").write_text(json.dumps(earlier), encoding="utf-16")
    atlas(*common, "--check", tmp_path / "earlier.json")
    ops.write_text("sigmoid\n")
    assert (
        "aten.unfold.default was reachable and is now missing"
        in atlas(*common, "--check", tmp_path / "earlier.json", status=1).stdout
    )
    assert "is not a result of coverage" in refusal(*common, "--check", ops)


def test_an_op_set_of_objects_and_its_printed_table(full_facts, tmp_path):
    (tmp_path / "models.py").write_text(MODELS)
    found = atlas_json("coverage", "models:MIXED", cwd=tmp_path)
    assert {"aten.sigmoid.default", "aten.mul.Tensor", "aten.abs.default"} <= set(found["native"])
    assert found["unrecognised"] == ["<len>"]
    assert "aten.silu.default" in set(found["reachable"]) & set(found["depends_on_input"])
    exec(atlas("coverage", "models:MIXED", "--python", cwd=tmp_path).stdout, scope := {})
    model = torch.nn.Sequential(torch.nn.SiLU(), torch.nn.Mish())
    program = torch.export.export(model, (torch.randn(4),)).run_decompositions(scope["table"])
    assert operators_in(program) == ("aten.mish.default", "aten.mul.Tensor", "aten.sigmoid.default")
