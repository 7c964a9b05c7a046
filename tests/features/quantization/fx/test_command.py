import re

import pytest

from support.commands import ROOT, atlas, atlas_json, python, refusal


def test_the_dump_is_sorted_stable_and_spares_a_foreign_file(tmp_path):
    python(ROOT / "scripts/dump_backend_config.py", cwd=tmp_path)
    dump = (tmp_path / "default_backend_config.txt").read_text()
    assert dump == atlas("backend-config", "native", env={"TORCH_ATLAS_CACHE": str(tmp_path / "cold")}).stdout
    assert not re.search(r"0x[0-9a-f]{6}", dump)
    names = re.findall(r"^[a-z(]\S*$", dump, re.MULTILINE)
    assert (
        names.index("torch.nn.Conv1d")
        < names.index("torch.nn.Conv1d+torch.nn.BatchNorm1d")
        < names.index("torch.nn.Conv2d")
    )
    (tmp_path / "mine.txt").write_text("mine")
    assert "did not write it" in refusal("backend-config", "native", "-o", tmp_path / "mine.txt")


def test_observe_adds_outcomes(small_file):
    found = atlas_json("backend-config", "x86", "--observe", "--snapshot", small_file)["patterns"]
    static = next(each for each in found if each["name"] == "torch.nn.Linear")["dtype_configs"][0]
    expected = {"input": "quint8", "output": "quint8", "weight": "qint8", "bias": "float32", "dynamic": False}
    assert static.items() >= (expected | {"outcome": "quantized"}).items()
    assert "quantized.linear" in static["detail"]


@pytest.mark.pinned
def test_json_tells_wrong_output_from_a_limit_and_gives_the_form_that_works():
    found = {each["name"]: each for each in atlas_json("backend-config", "x86", "--observe")["patterns"]}
    bag, sigmoid, linear = (
        found[f"torch.nn.{name}"]["dtype_configs"][0] for name in ("EmbeddingBag", "Sigmoid", "Linear")
    )
    assert [(each["outcome"], each["wrong"], bool(each["limit"])) for each in (bag, sigmoid, linear)] == [
        ("quantized", True, False),
        ("quantized", False, True),
        ("quantized", False, False),
    ]
    assert [(each["departures"], each["wrong"]) for each in bag["retries"]] == [(['mode="sum"'], False)]
    assert list(found["torch.nn.Linear"]["ordinary"]) == ["static", "dynamic", "qat"]
