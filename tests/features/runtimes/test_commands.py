import shutil

import pytest
import torch

from support.commands import ROOT, atlas, atlas_json, refusal
from torch_atlas.features.runtimes.records import RUNTIMES

pytestmark = pytest.mark.pinned


def test_op_keeps_declared_and_observed_apart():
    [two] = atlas_json("op", "aten.scatter_reduce.two")["overloads"]
    assert list(two["op_sets"]) == list(RUNTIMES)
    onnx, vulkan = two["op_sets"]["onnx"], two["op_sets"]["vulkan"]
    assert (onnx["declared"], onnx["outcome"], vulkan["declared"], vulkan["outcome"]) == (
        "native",
        "matches",
        "missing",
        "not-run",
    )
    wrong = {"reduce='mean'" in each["differs"] for each in onnx["other_calls"] if each["outcome"] == "differs"}
    assert wrong == {True}


@pytest.mark.slow
def test_model_foresees_failures_with_no_runtime_installed(tmp_path):
    shutil.copy(ROOT / "scripts/sample_models.py", tmp_path)
    found = atlas_json("model", "sample_models:graph_network", cwd=tmp_path)["op_sets"]
    assert list(found) == list(RUNTIMES)
    assert [(each["call"], each["outcome"]) for each in found["onnx"]["fails"]] == [
        ("aten.scatter_reduce.two(2-D, reduce='mean')", "differs")
    ]
    assert found["executorch-portable"]["missing"] == ["aten.scatter_reduce.two"]
    targets = "sample_models:cnn", "sample_models:graph_network"
    printed = " ".join(atlas("model", *targets, "--op-set", "onnx", "--check", cwd=tmp_path, status=1).stdout.split())
    assert "aten.linear.default" in printed, "ONNX keeps it whole"
    assert printed.count("onnx: nothing is known against it") == printed.count("onnx: known to fail") == 1


@pytest.mark.slow
def test_a_check_fails_on_a_known_failure_with_any_table_and_says_what_it_leaves_open(tmp_path):
    shutil.copy(ROOT / "scripts/sample_models.py", tmp_path)
    check = "model", "sample_models:graph_network", "--op-set", "onnx", "--check"
    printed = atlas(*check, "--table", "export", cwd=tmp_path, status=1).stdout
    assert "Missing from onnx\n-----------------\nNothing." in printed
    done = atlas("model", "sample_models:cnn", "--op-set", "mps", "--check", "--json", cwd=tmp_path)
    assert "does not settle all of sample_models:cnn: mps is declared only" in done.stderr


UNLISTED = """
import torch

@torch.library.custom_op("mine::twice", mutates_args=())
def twice(x: torch.Tensor) -> torch.Tensor:
    return 2 * x

twice.register_fake(torch.empty_like)

class Spectral(torch.nn.Module):
    def forward(self, x):
        return twice(torch.fft.irfft(torch.fft.rfft(x)))

def spectral():
    return Spectral(), (torch.randn(8),)

def layers():
    model = torch.nn.Sequential(torch.nn.Conv2d(2, 2, 1), torch.nn.Softplus(), torch.nn.Mish())
    return model, (torch.randn(1, 2, 3, 3),)
"""


@pytest.mark.slow
def test_what_a_runtime_takes_without_listing_it_is_no_alarm(tmp_path):
    (tmp_path / "unlisted.py").write_text(UNLISTED)
    said = " ".join(atlas("model", "unlisted:spectral", "--op-set", "inductor", "--check", cwd=tmp_path).stdout.split())
    assert "Nothing." in said
    assert all(each in said.partition("the eager kernel serves")[2] for each in ("_fft_c2r", "mine.twice"))
    # convert_model has rules for softplus and mish, which the list of the torch.compile backend lacks.
    found = atlas_json("model", "unlisted:layers", "--op-set", "openvino", "--check", cwd=tmp_path)
    assert found["op_sets"]["openvino"]["missing"] == []
    assert "aten.conv2d.default" in found["operators"].keys() - found["missing"]


@pytest.mark.slow
def test_coverage_uses_the_runtimes_own_table_and_a_file_of_that_name_wins(tmp_path):
    found = atlas_json("coverage", "xnnpack", cwd=tmp_path)
    assert {"aten.hardswish.default", "aten.permute.default"} <= set(found["native"])
    assert ("aten.silu.default" in found["reachable"], found["blocked_by"]["aten.cumsum.default"]) == (
        True,
        ["aten.cumsum.default"],
    )
    exec(found["python"], made := {})
    assert {"aten.silu.default", "aten.hardswish.default"} & set(map(str, made["table"])) == {"aten.silu.default"}
    (tmp_path / "xnnpack").write_text("aten.relu.default\n")
    assert "kept = set()" in atlas("coverage", "xnnpack", "--python", cwd=tmp_path).stdout


def test_an_old_snapshot_says_that_it_has_none():
    assert "Make it again" in refusal("coverage", "onnx", "--snapshot", ROOT / "tests/store/data/snapshot-1.json")


@pytest.mark.slow
def test_directives_show_built_in_op_sets(host):
    host.page("matrix", ".. atlas:support-matrix::\n   :rows: aten.cumsum torch.nn.Linear\n   :columns: xnnpack onnx")
    host.page("native", ".. atlas:coverage:: vulkan\n   :show: native\n   :rows: aten.relu")
    site = host.build()
    rows = {name: cells for name, *cells in site.rows("matrix")}
    assert rows["aten.cumsum.default: observed"] == ["↷", "✓"]
    assert "↷ falls back" in site.text("matrix")
    assert "onnxruntime 1.32.0" in site.text("matrix")
    assert site.rows("native") == [["aten.relu.default"]]


@pytest.mark.slow
def test_float32_does_not_speak_for_another_dtype(tmp_path):
    (tmp_path / "spectra.py").write_text(
        "import torch\n"
        "class Size(torch.nn.Module):\n    def forward(self, x): return x.abs()\n"
        "real, imaginary, double = (\n"
        "    (Size(), (torch.randn(4, dtype=each),)) for each in (torch.float32, torch.complex64, torch.float64)\n)\n"
    )
    targets = "spectra:real", "spectra:imaginary", "spectra:double"
    printed = " ".join(atlas("model", *targets, "--op-set", "executorch-portable", cwd=tmp_path).stdout.split())
    lines = [each[:52] for each in printed.split("executorch-portable: ")[1:]]
    expected = "nothing is known", "known to fail: aten.abs.default(complex64)", "not tried in this dtype: aten.abs"
    assert [start for line in lines for start in expected if line.startswith(start)] == list(expected)


@pytest.mark.slow
@pytest.mark.parametrize("runtime", RUNTIMES)
def test_each_built_in_op_set_has_a_coverage_whose_table_gives_its_result(runtime):
    found = atlas_json("coverage", runtime)
    exec(found["python"], made := {})
    name, image = "aten.upsample_nearest2d.vec", torch.randn(1, 2, 4, 4)
    program = torch.export.export(torch.nn.Upsample(scale_factor=2.0), (image,))
    if made["table"] is not None:
        program = program.run_decompositions(made["table"])
    assert (name in {str(node.target) for node in program.graph.nodes}) == (name in found["exports"][name]["operators"])
