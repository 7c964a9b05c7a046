import re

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
