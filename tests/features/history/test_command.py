import pytest

from support.commands import atlas_json, refusal
from support.edits import with_tag, without_operator
from support.facts import SNAPSHOT

UPSAMPLE = "aten.upsample_nearest3d.default"


def test_diff_compares_releases():
    changes = atlas_json("diff", "2.6", "2.13")["changes"]
    [entry] = [
        each for each in changes if (each["name"], each["subject"]) == ("aten.upsample_nearest2d.vec", "table:export")
    ]
    assert entry["old"] and entry["new"] is None


def test_diff_finds_just_what_was_changed_in_a_snapshot(small, small_file, tmp_path):
    SNAPSHOT.write(tmp_path / "new.json", with_tag(without_operator(small, "aten.unfold"), "aten.silu_", "core"))
    assert atlas_json("diff", small_file, tmp_path / "new.json")["changes"] == [
        {"name": "aten.silu_.default", "subject": "core", "old": False, "new": True},
        {"name": "aten.unfold.default", "subject": "exists", "old": True, "new": False},
    ]


def test_a_long_step_lists_what_the_single_steps_do():
    changes = atlas_json("diff", "2.6", "2.13")["changes"]
    [change] = [each for each in changes if (each["name"], each["subject"]) == (UPSAMPLE, "export")]
    assert change["new"] == [UPSAMPLE]


def test_two_patches_of_one_release_are_refused():
    assert "one record for each minor release" in refusal("diff", "2.9.0", "2.9.1")


@pytest.mark.pinned
@pytest.mark.slow
def test_diff_and_coverage_give_the_same_verdicts_and_models_narrow_them(full_facts, tmp_path):
    # What 2.6 made of upsampling, and an overload that other decompositions pass through.
    names = "_to_copy.default add.Tensor arange.start_step index.Tensor mul.Tensor unsqueeze.default t.default"
    (tmp_path / "ops.txt").write_text("\n".join(names.split()))
    (tmp_path / "nets.py").write_text(
        "import torch\ndef up(): return torch.nn.Upsample(scale_factor=2), (torch.randn(1, 1, 2, 2),)"
    )
    common = ["diff", "2.6", "2.13", "--op-set", "ops.txt"]
    found, coverage = atlas_json(*common, cwd=tmp_path), atlas_json("coverage", "ops.txt", cwd=tmp_path)
    assert found["verdicts"][UPSAMPLE] == {"old": "reachable", "new": "missing"}
    judged = {name: each["new"] for name, each in found["verdicts"].items() if name.startswith("aten.")}
    assert [name for name, status in judged.items() if name not in coverage[status]] == []
    for needed, sources in found["add"].items():
        assert all(needed in coverage["blocked_by"][each] for each in sources if each in judged)
    assert list(atlas_json(*common, "--model", "nets:up", cwd=tmp_path)["add"]) == ["aten.upsample_nearest2d.vec"]
