import json

import pytest

from support.commands import atlas, atlas_json, refusal
from support.facts import SNAPSHOT
from support.small import with_exports
from torch_atlas.features.op_sets.records import OpSetEntry

BACKEND = """
import torch
aten = torch.ops.aten

@torch.library.custom_op("gate::twice", mutates_args=())
def twice(x: torch.Tensor) -> torch.Tensor:
    return x * 2

twice.register_fake(lambda x: torch.empty_like(x))
KERNELS = {aten.sigmoid.default, aten.mul.Tensor, aten.add.Tensor}
TABLE = dict(torch.export.default_decompositions().items()) | {
    aten.erfinv.default: lambda x: x * 2,
    aten.ceil.default: lambda x: -(-x).floor(),
    aten.sinh.default: lambda x: x.copy_((x.exp() - (-x).exp()) / 2) if x.dtype == torch.float32 else x.sinh(),
    aten.acosh.default: lambda x: (x + (x * x - 1).sqrt()).log().nan_to_num(),
    aten.i0.default: lambda x: x.no_such_method(),
    torch.ops.gate.twice.default: lambda x: x + x + x,
}
"""


@pytest.fixture(scope="module")
def snapshot(small, facts, tmp_path_factory):
    """The small one, with the exports that settle each op set of these tests through the table ``decomp``."""
    listed = ("sigmoid", "sigmoid.default", "as_strided", "as_strided.default", "sigmoid as_strided")
    file = tmp_path_factory.mktemp("gate") / "snapshot.json"
    SNAPSHOT.write(file, with_exports(small, facts, "decomp", *(map(OpSetEntry, each.split()) for each in listed)))
    return file


@pytest.fixture
def gate(snapshot, tmp_path):
    """Stores the result for one op-set file, and checks another against it."""
    common = ["coverage", tmp_path / "ops.csv", "--table", "decomp", "--snapshot", snapshot]

    def run(before, after, status, edit=lambda earlier: earlier):
        (tmp_path / "ops.csv").write_text(f"op,dtypes\n{before}")
        (tmp_path / "earlier.json").write_text(json.dumps(edit(atlas_json(*common))), encoding="utf-16")
        (tmp_path / "ops.csv").write_text(f"op,dtypes\n{after}")
        return atlas(*common, "--check", tmp_path / "earlier.json", status=status).stdout.splitlines()

    return run


def test_an_unchanged_result_passes(gate):
    assert gate("sigmoid,fp32", "sigmoid,float32", 0)[0].endswith("earlier.json is still true.")


def test_a_loss_and_a_gain_each_fail(gate):
    assert "aten.unfold.default was reachable and is now missing" in gate("sigmoid,\nas_strided,", "sigmoid,", 1)
    assert "aten.unfold.default was missing and is now reachable" in gate("sigmoid,", "sigmoid,\nas_strided,", 1)


def test_the_json_of_a_check_tells_losses_from_gains(snapshot, tmp_path):
    common = ["coverage", ops := tmp_path / "ops.txt", "--table", "decomp", "--snapshot", snapshot]
    ops.write_text("sigmoid.default\n")
    (earlier := tmp_path / "earlier.json").write_text(json.dumps(atlas_json(*common)))
    ops.write_text("as_strided.default\n")
    found = atlas_json(*common, "--check", earlier, status=1)
    lost, gained = ({sentence.split()[0] for sentence in found[key]} for key in ("lost", "gained"))
    assert "aten.sigmoid.default" in lost - gained
    assert "aten.as_strided.default" in gained - lost


def test_other_dtypes_fail(gate):
    assert gate("sigmoid.default,fp32 fp16", "sigmoid.default,fp32", 1) == [
        "aten.sigmoid.default took float16, float32 and now takes float32"
    ]


def test_an_operator_that_is_gone_fails_only_if_it_was_supported(gate):
    def with_gone(status):
        return lambda earlier: earlier | {status: [*earlier[status], "tiny.gone.default"]}

    assert gate("sigmoid,", "sigmoid,", 1, with_gone("native")) == ["tiny.gone.default was native and is now absent"]
    gate("sigmoid,", "sigmoid,", 0, with_gone("missing"))


def test_fewer_or_more_inputs_fail(gate):
    def partly(earlier):
        return earlier | {"depends_on_input": ["aten.unfold.default"]}

    assert "aten.unfold.default was reachable for some inputs and is now reachable" in gate(
        *["as_strided,"] * 2, 1, partly
    )


def test_a_row_that_names_nothing_fails_even_if_it_did_before(gate):
    [line] = gate(*["sigmoid,\nsigmiod,"] * 2, 1)
    assert line.startswith("Not counted: sigmiod on line 3")


def test_another_file_is_refused(small_file, tmp_path):
    (ops := tmp_path / "ops.txt").write_text("sigmoid")
    assert "is not a result of coverage" in refusal("coverage", ops, "--snapshot", small_file, "--check", ops)


def test_a_result_from_before_real_export_is_refused_with_its_cure(small_file, tmp_path):
    (ops := tmp_path / "ops.txt").write_text("sigmoid")
    (old := tmp_path / "old.json").write_text('{"native": [], "reachable": [], "missing": [], "through": {}}')
    assert f"`--json > {old}`" in refusal("coverage", ops, "--snapshot", small_file, "--check", old)


@pytest.mark.slow
def test_a_decomposition_that_differs_from_eager_fails(full_facts, tmp_path):
    (tmp_path / "gated.py").write_text(BACKEND)
    common = ["coverage", "gated:KERNELS", "--table", "gated:TABLE"]
    (tmp_path / "earlier.json").write_text(atlas(*common, "--json", cwd=tmp_path).stdout)
    found = atlas_json(*common, "--check", "earlier.json", cwd=tmp_path, status=1)
    assert found["lost"] == found["gained"] == found["changed"] == []
    assert [each.split()[3:5] for each in found["differs_from_eager"]] == [
        ["aten.erfinv.default", "differs"],
        ["aten.i0.default", "raises"],
        ["aten.sinh.default", "makes"],
        ["gate.twice.default", "differs"],
    ]
    not_finite, raising = (each for each in found["unchecked"] if "acosh" in each)
    assert not_finite.endswith("they differ only where a result is infinite or not a number.")
    assert "raises for self=bool" in raising


@pytest.mark.slow
def test_an_example_that_eager_mode_refuses_is_an_error(full_facts, tmp_path):
    (tmp_path / "given.py").write_text(
        "import torch\nEXAMPLES = {'aten.mm.default': (torch.ones(2, 3), torch.ones(2, 3))}"
    )
    (tmp_path / "ops.txt").write_text("mm")
    message = refusal("coverage", "ops.txt", "--examples", "given:EXAMPLES", cwd=tmp_path)
    assert "aten.mm.default refuses an example" in message
