"""Each overload's first example is the call that people write, and the others say how they differ from it."""

import inspect
import re

import pytest
import torch
import torch.nn.functional as F

from support.real_export import TENSOR, find, left_by_export
from torch_atlas.calls.call import labels_of
from torch_atlas.features.export.parts import TRACES

pytestmark = pytest.mark.pinned


@pytest.fixture(scope="module")
def exports(full_facts):
    traces = full_facts.get(TRACES)
    return {name: found for name in traces.targets if name.startswith("aten.") and (found := traces.exports(name))}


def arguments(inputs):
    """Tensors are given as their dtype and shape."""
    source = TENSOR.sub(lambda found: f"Tensor(('{found[1]}', {found[2]}))", inputs)
    names = {"Tensor": tuple, "torch": torch, "inf": float("inf")}
    return eval("{" + re.sub(r"\b(\w+)=", r"'\1': ", source) + "}", names)


def ours(found):
    """The first call that is no real model's."""
    return next((each.call for each in found if each.call.origin != "model"), None)


def share(exports, is_unusual):
    calls = {name: each[0].call for name, each in exports.items() if each[0].call is ours(each)}
    return sum(bool(is_unusual(name, call.text)) for name, call in calls.items()) / len(calls)


@pytest.mark.parametrize(
    ("name", "function", "same"),
    [
        ("native_layer_norm.default", F.layer_norm, ["eps"]),
        ("native_group_norm.default", F.group_norm, ["eps"]),
        ("native_batch_norm.default", F.batch_norm, ["training", "momentum", "eps"]),
        ("batch_norm.default", F.batch_norm, ["training", "momentum", "eps"]),
        ("instance_norm.default", F.instance_norm, ["use_input_stats", "momentum", "eps"]),
        ("native_dropout.default", F.dropout, ["p"]),
        ("dropout_.default", F.dropout, ["p"]),
        ("hardtanh_backward.default", F.hardtanh, ["min_val", "max_val"]),
        ("leaky_relu_backward.grad_input", F.leaky_relu, ["negative_slope"]),
        ("huber_loss_backward.default", F.huber_loss, ["delta"]),
        ("nll_loss_forward.default", F.nll_loss, ["ignore_index", "weight"]),
        ("poisson_nll_loss.default", F.poisson_nll_loss, ["log_input", "full", "eps"]),
    ],
)
def test_what_a_schema_demands_is_at_the_python_functions_default(exports, name, function, same):
    given, declared = arguments(ours(exports[f"aten.{name}"]).text), inspect.signature(function).parameters
    assert {each: given[each] for each in same} == {each: declared[each].default for each in same}


def test_a_convolution_is_a_plain_one_on_a_batch_of_images(exports):
    given = arguments(exports["aten.convolution.default"][0].call.text)
    assert len(given["input"][1]) == 4
    assert [set(given[each]) for each in ("stride", "padding", "dilation")] == [{1}, {0}, {1}]
    assert (given["groups"], given["transposed"]) == (1, False)


@pytest.mark.parametrize("name", ["dropout", "native_dropout", "alpha_dropout", "feature_dropout"])
def test_dropout_drops(exports, name):
    given = arguments(ours(exports[f"aten.{name}.default"]).text)
    assert (given["p"], given["train"]) == (0.5, True)


def test_a_default_that_does_nothing_gives_way(exports):
    def first(name):
        return arguments(exports[f"aten.{name}"][0].call.text)

    assert first("_to_copy.default")["dtype"] != torch.float32
    assert first("transpose.int")["dim0"] != first("transpose.int")["dim1"]
    assert {"min", "max"} & set(first("clamp.default"))
    assert {"start", "end"} & set(first("slice.Tensor"))


def test_few_first_examples_set_an_argument_that_has_a_default(exports):
    def sets_one(name, inputs):
        optional = {each.name for each in find(name)._schema.arguments if each.has_default_value()} - {"device"}
        return optional & set(re.findall(r"(\w+)=", inputs))

    assert not sets_one("aten.softplus.default", exports["aten.softplus.default"][0].call.text)
    assert share(exports, sets_one) < 0.025


def test_few_first_examples_have_an_odd_tensor(exports):
    def starts_oddly(name, inputs):
        found = TENSOR.search(inputs)
        return found and (found[3] or {0, 1} & set(eval(found[2])))

    assert share(exports, starts_oddly) < 0.015


def test_no_first_example_has_a_negative_epsilon_or_momentum(exports):
    assert [name for name, each in exports.items() if re.search(r"\b(eps|momentum|p)=-", each[0].call.text)] == []


def test_all_but_the_first_are_labelled_with_what_differs(exports):
    for name, (first, *others) in exports.items():
        assert not first.call.differs
        for other in others:
            assert other.call.differs, name
            for change in (each for each in other.call.differs if each.name):
                assert first.call.arguments.get(change.name) != other.call.arguments.get(change.name), name


@pytest.mark.parametrize(
    ("name", "differs", "leaves"),
    [
        ("batch_norm", "running_var=None, training=True", "aten._native_batch_norm_legit.no_stats"),
        ("dropout", "train=True", "aten.native_dropout.default"),
        ("silu", "float16", "aten._to_copy.default"),
        ("mse_loss", "reduction=2", "aten.sum.dim_IntList"),
        ("pad", "mode='reflect'", "aten.index.Tensor"),
        ("linear", "bias=None", "aten.mm.default"),
    ],
)
def test_arguments_that_change_what_export_leaves_are_tried(exports, name, differs, leaves):
    first, *others = exports[f"aten.{name}.default"]
    other = next(each for each in others if differs in labels_of(each.call.differs))
    assert (
        other.observation.operators
        == left_by_export(f"aten.{name}.default", other.call.text)
        != first.observation.operators
    )
    assert leaves in other.observation.operators


def test_questions_about_a_shape_are_also_exported_with_dynamic_shapes(exports):
    dynamic = {name: each[-1] for name, each in exports.items() if each[-1].call.dynamic}
    assert {"aten.sym_size.int", "aten.sym_numel.default", "aten.sym_stride.int"} <= set(dynamic)
    assert all(exports[name][0].observation.operators == () and ".sym_" in name for name in dynamic)
    assert dynamic["aten.sym_size.int"].observation.operators == ("aten.sym_size.int",)
