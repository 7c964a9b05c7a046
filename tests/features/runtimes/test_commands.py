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
@pytest.mark.parametrize("runtime", RUNTIMES)
def test_each_built_in_op_set_has_a_coverage_whose_table_gives_its_result(runtime):
    found = atlas_json("coverage", runtime)
    exec(found["python"], made := {})
    name, image = "aten.upsample_nearest2d.vec", torch.randn(1, 2, 4, 4)
    program = torch.export.export(torch.nn.Upsample(scale_factor=2.0), (image,))
    if made["table"] is not None:
        program = program.run_decompositions(made["table"])
    assert (name in {str(node.target) for node in program.graph.nodes}) == (name in found["exports"][name]["operators"])
