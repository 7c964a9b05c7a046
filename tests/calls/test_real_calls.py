"""The recorded calls lead with those that real architectures make."""

import inspect
import re

import pytest
import torch

from support.real_export import TENSOR
from torch_atlas.calls.architectures import real_architectures
from torch_atlas.calls.call import TRAINING_MODE, UNEVEN_SIZES
from torch_atlas.calls.scripts import self_contained
from torch_atlas.features.export.parts import TRACES
from torch_atlas.features.python_api.index import CALLS
from torch_atlas.features.runtimes.parts import worth_trying
from torch_atlas.features.training.index import BACKWARDS

pytestmark = pytest.mark.pinned


@pytest.fixture(scope="module")
def calls(facts):
    return facts.get(CALLS)


@pytest.fixture(scope="module")
def traces(full_facts):
    return full_facts.get(TRACES)


def value_of(source):
    return eval(source, {"torch": torch})


def test_the_typical_call_is_the_commonest_real_form(calls, traces):
    used = {name: each.forms for name, each in real_architectures().usage.items() if each.forms}
    found = {name: calls.calls_of(name) or traces.calls_of(name) for name in used}
    typical = {name: each[0] for name, each in found.items() if each}
    assert len(typical) > 0.9 * len(used) > 200
    others = {name for name, call in typical.items() if call.used_by < len(used[name][0].users)}
    # The search for examples loses this one's real forms, though runtimes get them.
    assert others <= {"aten._native_batch_norm_legit.no_stats"}
    tied = {name for name, forms in used.items() if forms[1:] and len(forms[1].users) == len(forms[0].users)}
    for name, call in (each for each in typical.items() if each[0] not in tied | others):
        given = (*used[name][0].arguments.args, *used[name][0].arguments.kwargs.values())
        shapes = [
            list(each.shape)
            for each in torch.utils._pytree.tree_leaves(list(map(value_of, given)))
            if torch.is_tensor(each)
        ]
        theirs = [list(value_of(each).shape) for each in call.inputs.values()]
        theirs += [] if call.expression else [value_of(each[1]) for each in TENSOR.findall(call.text)]
        assert sorted(theirs) == sorted(shapes), name


def test_a_real_mask_of_attention_leaves_something_of_every_row(calls):
    mask = calls.calls_of("torch.nn.functional.scaled_dot_product_attention")[0].inputs["attn_mask"]
    assert all(value_of(mask).any(-1).all() for _ in range(50))


def test_real_calls_come_before_ours_and_each_says_how_it_differs(calls):
    for name, choice in calls.targets.items():
        is_real = [each.origin == "model" for each in choice.calls]
        assert is_real == sorted(is_real, reverse=True) and sum(is_real) <= 5, name
        labels = [each.differs for each in choice.calls]
        assert labels[:1] in ([], [()]) and len(set(labels)) == len(labels), name


@pytest.mark.parametrize("name", ["convolution", "native_layer_norm"])
def test_a_name_that_no_model_calls_takes_the_form_of_its_operator(calls, traces, name):
    ours, theirs = calls.calls_of(f"torch.{name}")[0], traces.calls_of(f"aten.{name}.default")[0]
    assert (ours.origin, ours.used_by, theirs.used_by > 0) == ("model", 0, True)
    shapes = [value_of(each[1]) for each in TENSOR.findall(theirs.text)]
    assert [list(value_of(each).shape) for each in ours.inputs.values()] == shapes


def test_no_typical_call_is_one_that_nobody_writes(calls, traces):
    typical = {name: each.calls[0] for name, each in (calls.targets | traces.targets).items() if each.calls}
    for name, call in typical.items():
        if re.search(r"convolution", name) and (stride := call.arguments.get("stride")):
            assert len(value_of(stride)) > 1, name
        if re.search(r"soft(max|min)$|softmax\.(default|int)", name):
            assert call.arguments.get("dim") != "0", name
        if re.search(r"\.am(ax|in)\b", name) and not name.startswith("prims."):
            assert "dim" in call.arguments, name
    assert value_of(typical["torch.nn.GroupNorm"].inputs["x"]).dim() > 2


@pytest.mark.parametrize("name", ["BatchNorm2d", "Dropout", "LSTM", "MultiheadAttention", "RReLU", "AlphaDropout"])
def test_a_module_that_its_mode_changes_is_deployed_first_and_trained_for_its_backward(calls, name):
    tried = calls.of(f"torch.nn.{name}")
    [training] = [each.call for each in tried.calls if each.call.differs == (TRAINING_MODE,)]
    layers = tried.calls[0].call, training, tried.working.call
    assert [value_of(each.members["layer"]).training for each in layers] == [False, True, True]


@pytest.mark.parametrize("name", ["Linear", "LayerNorm", "InstanceNorm2d"])
def test_a_module_that_ignores_its_mode_is_left_as_it_is_made(calls, name):
    assert value_of(calls.calls_of(f"torch.nn.{name}")[0].members["layer"]).training


def test_dropout_is_shown_dropping_and_its_backward_is_that_of_training(calls, traces, full_facts):
    assert "aten.native_dropout.default" in {
        each for left in traces.exports_to("aten.dropout.default") for each in left
    }
    for name in ("torch.nn.Dropout", "torch.nn.functional.dropout"):
        assert "aten.mul.Tensor" in calls.of(name).working.backward.operators
    [(call, backward), *_] = full_facts.get(BACKWARDS).by_overload(["aten.dropout.default"])["aten.dropout.default"]
    assert (call.arguments["train"], backward.operators) == ("True", ("aten.mul.Tensor",))
    assert [each.name for each in call.differs if each.starts_training] == ["train"]


def test_a_call_on_positions_or_masks_does_not_hide_the_backward(calls):
    for name in ("Tensor.__getitem__", "Tensor.to", "Tensor.cumsum", "cumsum", "where", "Tensor.expand"):
        assert calls.of(f"torch.{name}").working.backward.outcome == "runs", name


def test_each_adaptive_pool_goes_to_the_runtimes_with_sizes_that_do_not_divide(calls):
    names = [f"torch.nn.{each}" for each in dir(torch.nn) if re.fullmatch(r"Adaptive...Pool\dd", each)]
    functions = inspect.getmembers(torch.nn.functional, callable)
    names += [f"torch.nn.functional.{each}" for each, _ in functions if each.startswith("adaptive_")]
    assert len(names) == 15
    for name in names:
        [call] = [each.call for each in worth_trying(calls.of(name)) if UNEVEN_SIZES in each.call.differs]
        [result, *_] = torch.utils._pytree.tree_leaves(value_of(self_contained(call)))
        assert value_of(call.inputs["x"]).shape[-1] % result.shape[-1], name
