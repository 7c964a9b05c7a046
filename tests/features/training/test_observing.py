import pytest
import torch
import torch.nn.functional as F

from torch_atlas.observe.extract.backward import observe_backward

pytestmark = pytest.mark.pinned


def floats(*shape):
    return torch.full(shape or (2, 3), 0.5)


class Once(torch.autograd.Function):
    @staticmethod
    def forward(ctx, x):
        return x * 2

    @staticmethod
    @torch.autograd.function.once_differentiable
    def backward(ctx, gradient):
        return gradient * 2


@pytest.mark.parametrize(
    ("function", "outcome", "operators", "second"),
    [
        (F.silu, "runs", ["silu_backward.default"], "runs"),
        # It saves its output, which autograd unpacks with detach.
        (torch.Tensor.relu_, "runs", ["threshold_backward.default"], "runs"),
        (lambda x: torch._foreach_neg_([x]) and None, "runs", ["neg.default"], "runs"),
        (lambda x: {"y": x + 1, "i": x.argmax()}, "runs", [], "runs"),
        (torch.floor, "runs", ["zeros_like.default"], "zero"),
        (F.hardsigmoid, "runs", ["hardsigmoid_backward.default"], "no-derivative"),
        (Once.apply, "runs", ["mul.Tensor"], "untracked"),
        (torch.argmax, "not-differentiable", [], "not-run"),
        (lambda x: x.detach().requires_grad_(), "not-differentiable", [], "not-run"),
        (torch.unique, "no-derivative", [], "not-run"),
        (lambda x: torch.sin(x, out=torch.empty(0)), "refused", [], "not-run"),
        (lambda x: torch.linalg.qr(x, mode="r"), "raises", [], "not-run"),
        (lambda x: x @ x, "not-run", [], "not-run"),
    ],
)
def test_each_outcome_is_told_from_the_others(function, outcome, operators, second):
    found = observe_backward(function, [x := floats()])
    assert (found.outcome, found.operators, found.second.outcome) == (
        outcome,
        tuple(f"aten.{e}" for e in operators),
        second,
    )
    assert bool(found.message) == (outcome in ("no-derivative", "refused", "raises", "not-run"))
    assert x.equal(floats()) and not x.requires_grad


def test_an_input_without_a_derivative_does_not_hide_the_others():
    found = observe_backward(torch.igamma, [floats(), floats()], names=["input", "other"])
    assert "aten.lgamma.default" in found.operators
    assert [(each.input, each.outcome) for each in found.without] == [("input", "no-derivative")]


def test_what_only_a_targets_gradient_needs_is_kept_apart():
    found = observe_backward(F.binary_cross_entropy, [floats(), floats()], names=["input", "target"])
    assert {*found.operators} - {*found.only_for["target"]} == {"aten.binary_cross_entropy_backward.default"}


def test_a_modules_parameters_get_the_gradient_and_keep_none():
    module, indices = torch.nn.Embedding(3, 2), torch.tensor([1])
    state = torch.get_rng_state()
    assert observe_backward(module, [indices], module.parameters()).operators == (
        "aten.embedding_dense_backward.default",
    )
    assert module.weight.grad is None and torch.get_rng_state().equal(state)
    assert observe_backward(torch.bitwise_not, [indices]).outcome == "no-input"


def test_the_statistics_that_a_norm_returns_get_no_gradient():
    found = observe_backward(lambda x: torch.native_group_norm(x, None, None, 2, 4, 3, 2, 1e-5), [floats(2, 4, 3)])
    assert found.operators == ("aten.native_group_norm_backward.default",)
