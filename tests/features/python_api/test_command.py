import pytest
import torch

from support.commands import ROOT, atlas, atlas_json, refusal
from torch_atlas.core.catalog import Catalog
from torch_atlas.core.errors import UnknownNameError
from torch_atlas.features.python_api.command import name_for_query


@pytest.mark.parametrize(
    ("query", "name"),
    [
        ("F.unfold", "torch.nn.functional.unfold"),
        ("torch.Tensor.unfold", "torch.Tensor.unfold"),
        (" nn.LayerNorm(8) ", "torch.nn.LayerNorm"),
        ("LayerNorm", "torch.nn.LayerNorm"),
        ("linalg.norm", "torch.linalg.norm"),
        ("x.view(2, -1)", "torch.Tensor.view"),
        ("gelu", "torch.nn.functional.gelu"),
        ("sum", "torch.sum"),
    ],
)
def test_it_takes_a_name_as_people_write_it(facts, query, name):
    assert name_for_query(Catalog(facts), query) == name


@pytest.mark.parametrize("query", ["torch.view", "F.sum", "aten.add", "np.sum", ""])
def test_it_does_not_pass_off_another_name(facts, query):
    with pytest.raises(UnknownNameError, match="There is no public function"):
        name_for_query(Catalog(facts), query)


def test_json_has_the_ordinary_call_first_and_its_text_runs():
    found = atlas_json("api", "F.unfold")
    first = found["calls"][0]
    assert found["name"] == "torch.nn.functional.unfold"
    assert first["operators"] == ["aten.im2col.default"]
    assert "aten.index.Tensor" in first["exports_to"]
    assert eval(first["call"], {"torch": torch}).dim() == 3


def test_a_name_that_was_not_run_says_why():
    assert "we do not guess a call" in " ".join(atlas("api", "torch.save").stdout.split())


def test_bad_input_names_the_cure():
    assert "Did you mean torch.nn.LayerNorm" in refusal("api", "nn.LayerNrom")
    assert "Make it again" in refusal("api", "F.relu", "--snapshot", ROOT / "tests/store/data/snapshot-1.json")


@pytest.mark.parametrize("name", ["eig", "lstsq", "matrix_rank"])
def test_a_function_that_was_removed_says_so(name):
    assert "is now removed" in " ".join(atlas("api", f"torch.{name}").stdout.split())
