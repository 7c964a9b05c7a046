import json
import re

import pytest
import torch

from support.commands import ROOT, atlas, atlas_json, python, refusal
from support.real_export import operators_in
from torch_atlas.features.benchmarks.records import BENCHMARK_FILE
from torch_atlas.store.snapshot import SNAPSHOT

MODELS = """
import torch

def small():
    return torch.nn.Sequential(torch.nn.SiLU(), torch.nn.SiLU(), torch.nn.Tanh()), (torch.randn(4),)

class Branches(torch.nn.Module):
    def forward(self, x):
        return x if x.sum() > 0 else -x

def branches():
    return Branches(), (torch.randn(4),)

class Wrapper:
    def __init__(self, op):
        self._op = op

MIXED = {torch.ops.aten.sigmoid: 1, Wrapper(torch.ops.aten.mul.Tensor): 2, "aten::abs.out": 3, len: 4}
"""


def test_op_prints_the_promised_keys(small_file):
    default = atlas_json("op", "F.silu", "--snapshot", small_file)["overloads"][0]
    assert (default["name"], default["schema"]) == ("aten.silu.default", str(torch.ops.aten.silu.default._schema))
    assert (default["core"], default["tables"]) == (False, ["decomp", "export", "inductor"])
    assert "CPU" in default["dispatch_keys"]
    assert default["exports_to"][0] == ["aten.mul.Tensor", "aten.sigmoid.default"]
    assert "After export: aten.mul.Tensor, aten.sigmoid.default" in atlas("op", "silu", "--snapshot", small_file).stdout


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("op no_such_thing", "no operator called"),
        ("backend-config xnnpack", "Choose from: native, x86"),
        ("backend-config nowhere.module:config", "no module called 'nowhere'"),
        ("coverage absent.txt", "Cannot read the op set absent.txt"),
        ("diff 1.13 2.9", "no stored release called '1.13'"),
        ("diff absent.json 2.9", "Cannot read the snapshot absent.json"),
        ("coverage /dev/zero", "over the limit of 20 MB"),
        ("model absent.pt2", "no file called absent.pt2"),
    ],
)
def test_bad_input_gets_a_message_and_status_2(arguments, message):
    assert message in refusal(*arguments.split())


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


@pytest.mark.full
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


def test_diff_compares_releases_and_snapshots(small_file):
    changes = atlas_json("diff", "2.6", "2.13")["changes"]
    [entry] = [
        each for each in changes if (each["name"], each["subject"]) == ("aten.upsample_nearest2d.vec", "table:export")
    ]
    assert entry["old"] and entry["new"] is None
    assert atlas_json("diff", small_file, small_file)["changes"] == []


def test_snapshot_stores_all_the_facts(full_facts, tmp_path):
    atlas("snapshot", "-o", tmp_path / "all.json")
    snapshot = SNAPSHOT.read(tmp_path / "all.json")
    assert (snapshot.operators, snapshot.traces) == (full_facts.operators, full_facts.traces())
    assert atlas_json("diff", "installed", tmp_path / "all.json")["changes"] == []


@pytest.mark.slow
def test_bench_times_the_packed_weights_and_keeps_results_on_bad_input(tmp_path):
    path, engine = tmp_path / "results.json", torch.backends.quantized.supported_engines[0]
    atlas("bench", "-o", path, "--shapes", "8x64x32", "--engines", engine)
    [result] = BENCHMARK_FILE.read(path).results
    assert result.float32_weight_bytes == 64 * 32 * 4
    # Weights that never reach the packed ones are zeros, and leave nothing but the bias: about 0 dB.
    assert [(each.mode, each.weight_bytes, each.error_db > 25) for each in result.contenders] == [
        ("static", 2048, True),
        ("dynamic", 2048, True),
    ]
    stored = path.read_bytes()
    for option, value, message in [
        ("--engines", "cuda", "no engine called 'cuda'"),
        ("--shapes", "8x0x1", "is not a shape"),
        ("--shapes", "1x99999x99999", "over the limit"),
        ("--threads", "0", "Give a number"),
    ]:
        assert message in refusal("bench", "-o", path, option, value)
    assert path.read_bytes() == stored
