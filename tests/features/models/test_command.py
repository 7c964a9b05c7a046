import pytest
import torch

from support.commands import atlas, atlas_json, refusal

MODELS = """
import torch

def small():
    return torch.nn.Sequential(torch.nn.SiLU(), torch.nn.SiLU(), torch.nn.Tanh()), (torch.randn(4),)

class Branches(torch.nn.Module):
    def forward(self, x):
        return x if x.sum() > 0 else -x

def branches():
    return Branches(), (torch.randn(4),)
"""


@pytest.mark.slow
def test_model_counts_operators_and_finds_the_way_out(small_file, tmp_path):
    (tmp_path / "models.py").write_text(MODELS)
    (tmp_path / "ops.txt").write_text("sigmoid\nas_strided\n")
    common = ["--op-set", "ops.txt", "--snapshot", small_file]
    found = atlas_json("model", "models:small", *common, cwd=tmp_path)
    assert found["operators"] == {"aten.mul.Tensor": 2, "aten.sigmoid.default": 2, "aten.tanh.default": 1}
    assert found["missing"] == ["aten.mul.Tensor", "aten.tanh.default"]
    assert found["submodules"]["aten.tanh.default"] == {"2": 1}

    class Windows(torch.nn.Module):
        def forward(self, x):
            return x.unfold(0, 2, 1)

    torch.export.save(torch.export.export(Windows(), (torch.randn(4),)), tmp_path / "m.pt2")
    assert "decomp entries of aten.unfold.default" in atlas("model", "m.pt2", *common, cwd=tmp_path).stdout
    assert "Export of models:branches failed. PyTorch says:" in refusal("model", "models:branches", cwd=tmp_path)
