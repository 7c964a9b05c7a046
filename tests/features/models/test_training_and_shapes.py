from collections import Counter

import pytest
import torch
from torch._decomp import core_aten_decompositions
from torch._functorch.aot_autograd import aot_module

from support import trainees
from support.commands import ROOT, atlas, atlas_json, refusal
from torch_atlas.observe.extract.dimensions import export_dynamic
from torch_atlas.worker import compat, patches

pytestmark = [pytest.mark.slow, pytest.mark.pinned]

HERE = {"cwd": ROOT / "tests/support"}
OP_SET = ("silu", "silu_backward", "linear", "convolution", "as_strided", "relu")


def aten(*names):
    return {f"aten.{name}" if "." in name else f"aten.{name}.default" for name in names}


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    (ops := tmp_path_factory.mktemp("ops") / "ops.txt").write_text("\n".join(OP_SET))
    targets = [f"trainees:{name}" for name in ("cnn", "tokens", "windows", "hooked_output", "hooked_weight")]
    found = atlas_json("model", *targets, "--backward", "--op-set", ops, "--check", status=1, **HERE)
    return {target.partition(":")[2]: each for target, each in found["models"].items()}


@pytest.fixture(scope="module")
def dynamic(tmp_path_factory):
    # With no op set named, each model would also go through the table of every runtime.
    (ops := tmp_path_factory.mktemp("ops") / "ops.txt").write_text("sin")
    targets = [f"trainees:{name}" for name in ("cnn", "lstm", "tokens", "branching")]
    found = atlas_json("model", *targets, "--dynamic", "--op-set", ops, **HERE)
    return {target.partition(":")[2]: each for target, each in found["models"].items()}


def test_a_training_step_is_what_aot_autograd_traces(trained):
    module, inputs = trainees.cnn()
    table = {op: each for op, each in core_aten_decompositions().items() if str(op) not in aten(*OP_SET)}
    graphs = []
    traced = aot_module(module.train(), lambda graph, _: graphs.append(graph) or graph, decompositions=table)
    traced(*inputs).sum().backward()
    theirs = {str(node.target) for graph in graphs for node in graph.graph.nodes if "aten" in str(node.target)}
    found = trained["cnn"]
    assert {*found["operators"]} == theirs
    assert Counter(found["forward"]) + Counter(found["backward"]) == found["operators"]
    assert {*found["forward"]} >= aten("_native_batch_norm_legit_functional", "max_pool2d_with_indices", "silu")
    assert {*found["backward"]}.isdisjoint(aten("max_pool2d_with_indices", "convolution", "silu"))
    assert found["submodules"]["aten.convolution_backward.default"] == {"0": 1}


def test_each_half_is_judged_against_the_op_set(trained):
    found = trained["cnn"]
    assert {*found["missing_backward"]} == {*found["backward"]} - aten("silu_backward")
    assert {*found["missing_forward"]} == {*found["forward"]} - aten("silu", "convolution")
    assert found["opened"] == ["aten.linear.default"]


def test_an_autograd_functions_own_backward_counts(trained):
    found = trained["tokens"]
    assert "aten.erf.default" in found["backward"] and "aten.round.default" in found["forward"]
    assert found["gradients"] == {"parameters": 2, "unreached": ["unused.weight"], "inputs": []}
    assert found["submodules"]["aten.index_put.default"] == {"embed": 1}


@pytest.mark.parametrize("name", ["hooked_output", "hooked_weight"])
def test_what_a_hook_does_to_a_gradient_counts(trained, name):
    assert trained[name]["backward"]["aten.erf.default"] == 1
    assert "aten.erf.default" in trained[name]["missing_backward"]


def test_a_model_with_no_parameter_passes_the_gradient_to_its_input(trained):
    found = trained["windows"]
    assert found["gradients"]["inputs"] == ["x"]
    assert {*found["forward"]} == aten("relu", "unfold")
    assert "decomp entries of aten.unfold.default" in found["ways_out"]["aten.unfold.default"]


def test_a_saved_program_with_both_flags_and_a_table_of_the_users(tmp_path):
    shapes = ({0: torch.export.Dim("batch", max=64)},)
    program = torch.export.export(torch.nn.Linear(3, 2), (torch.ones(4, 3),), dynamic_shapes=shapes)
    torch.export.save(program, file := tmp_path / "m.pt2")
    shown = atlas("model", file, "--backward", "--dynamic", "--table", "trainees:table", **HERE).stdout
    forward, backward = " ".join(shown.split()).split("Backward ---")
    assert "aten.sinh.default" in forward and "aten.cosh.default" in backward
    assert "input.shape[0] Is: dynamic, at most 64 input.shape[1] Is: fixed at 3" in backward


@pytest.mark.parametrize(
    ("name", "said"), [("flooring", "derivative for aten::floor_divide"), ("detached", "has nothing to train")]
)
def test_a_model_that_cannot_be_trained_is_refused(name, said):
    assert said in refusal("model", f"trainees:{name}", "--backward", **HERE)


def states(model):
    return [(each["state"], each["reason"], each["operator"]) for each in model["dimensions"]]


def test_an_lstm_unrolls_its_sequence(dynamic):
    found = dynamic["lstm"]
    assert states(found) == [
        ("dynamic", "unknown", ""),
        ("fixed", "unrolled", "aten.lstm.input"),
        ("fixed", "check", ""),
    ]
    assert found["added"] == ["aten.sym_size.int"]


def test_a_weight_fixes_the_channels_and_limits_the_image(dynamic):
    found = dynamic["cnn"]
    assert [each["state"] for each in found["dimensions"]] == ["dynamic", "fixed", "limited", "limited"]
    assert "aten.conv2d.default needs it to fit 0.weight" in found["dimensions"][1]["why"]
    [condition] = found["conditions"]
    assert "aten.linear.default needs it to fit 5.weight" in condition["why"]
    exported = export_dynamic(*trainees.cnn()).module()
    fitting, too_tall = torch.ones(5, 3, 9, 8), torch.ones(5, 3, 10, 8)
    assert eval(condition["text"], {"input": fitting}) and exported(fitting).shape == (5, 2)
    assert not eval(condition["text"], {"input": too_tall})
    with pytest.raises((AssertionError, RuntimeError)):
        exported(too_tall)


def test_a_size_of_one_a_bound_and_a_tie(dynamic):
    batch, length, tied, _ = dynamic["tokens"]["dimensions"]
    assert (batch["name"], batch["state"], batch["reason"]) == ("batch_tokens.shape[0]", "fixed", "example")
    assert (length["state"], length["most"]) == ("dynamic", 16)
    assert (tied["equals"], tied["operator"]) == ("batch_tokens.shape[1]", "aten.mul.Tensor")
    assert "Rounding.apply(x * scale)" in tied["why"]


def test_a_size_that_the_users_own_branch_rules_out_limits_the_dimension(dynamic):
    found = dynamic["branching"]
    assert [each["text"] for each in found["conditions"]] == ["x.shape[0] != 7"]
    assert [(each["state"], each["most"]) for each in found["dimensions"]] == [
        ("limited", None),
        ("dynamic", 100),
        ("dynamic", None),
    ]
    with pytest.raises((AssertionError, RuntimeError), match="7"):
        export_dynamic(*trainees.branching()).module()(torch.randn(7, 4, 5))


def test_an_integer_operand_needs_its_dtype_and_an_index_or_a_mask_does_not(tmp_path):
    rows = "".join(f"{name},fp32\n" for name in ("add.Tensor", "gt.Scalar", "where.self", "index.Tensor", "_to_copy"))
    (ops := tmp_path / "ops.csv").write_text(f"op,dtypes\n{rows}arange.start_step,int64\n")
    found = atlas_json("model", "trainees:promoting", "--op-set", ops, "--check", status=1, **HERE)
    assert {*found["missing"]} <= aten("_assert_tensor_metadata")
    assert {*found["missing_dtypes"]} == aten("add.Tensor", "_to_copy")


def test_the_pass_that_a_training_step_skips_is_still_in_torch():
    assert all(callable(compat.private(each.module, each.name)) for each in patches.FOR_TRAINING_STEPS)
