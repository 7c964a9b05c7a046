import json

import pytest
import torch
from msgspec.structs import replace
from torch._functorch.aot_autograd import aot_function

from support.facts import live_facts, observed_now, stored_facts
from torch_atlas.core.catalog import Catalog
from torch_atlas.core.feature import additions_of
from torch_atlas.core.project import Project
from torch_atlas.document.elements import Fields, walk
from torch_atlas.document.plain import plain
from torch_atlas.feature_list import FEATURES
from torch_atlas.features.export.parts import TRACES
from torch_atlas.features.training.index import BACKWARDS, Backwards
from torch_atlas.observe.backward import BACKWARD, Backward
from torch_atlas.site.operator_pages.pages import blocks

pytestmark = pytest.mark.pinned

SAMPLE = [f"aten.{each}" for each in ("linear.default", "igamma.default", "hardsigmoid_.default", "cumsum.out")]
OWN = """
import torch

@torch.library.custom_op("mine::full", mutates_args=())
def full(x: torch.Tensor) -> torch.Tensor:
    return x.sin()

full.register_autograd(lambda ctx, gradient: gradient.erf())
torch.library.define("mine::dropped", "(Tensor x) -> Tensor")
torch.library.impl("mine::dropped", "CPU", lambda x: x.detach().sin())

@torch.library.custom_op("mine::picky", mutates_args=())
def picky(x: torch.Tensor, n: int) -> torch.Tensor:
    return x.sin()

picky.register_autograd(
    lambda ctx, gradient: (gradient.erf() if ctx.is_positive else gradient.cos(), None),
    setup_context=lambda ctx, inputs, output: setattr(ctx, "is_positive", bool((inputs[0] > 0).all())),
)
EXAMPLES = {"mine.picky.default": [(torch.ones(2), 1), (-torch.ones(2), 1)]}
"""


def shown(facts, overload):
    found = walk(blocks(Catalog(facts, additions_of(FEATURES)), overload))
    return {label: plain(value) for block in found if isinstance(block, Fields) for label, value in block.pairs}


@pytest.mark.slow
def test_the_recording_is_what_a_fresh_run_gives(facts):
    assert observed_now(BACKWARDS, only=SAMPLE).by_overload() == facts.get(BACKWARDS).by_overload(SAMPLE)


def test_the_ordinary_call_is_the_one_that_was_exported(facts):
    traces = facts.get(TRACES)
    both = {name: calls[0].call for name, calls in facts.get(BACKWARDS).by_overload().items() if traces.exports(name)}
    assert len(both) > 2000
    # A real call may do nothing or have no gradient, and then another stands in.
    others = [name for name, call in both.items() if call.id != traces.exports(name)[0].call.id]
    assert len(others) < len(both) / 10
    assert not {"aten.linear.default", "aten.convolution.default", "aten.gelu.default"} & set(others)


@pytest.mark.parametrize("name", ["gelu", "tanh", "softplus", "hardswish", "log1p", "erfinv"])
def test_it_agrees_with_aot_autograd(facts, name):
    graphs = []
    traced = aot_function(getattr(torch.ops.aten, name).default, lambda graph, _: graphs.append(graph) or graph)
    traced(torch.rand(3, requires_grad=True)).sum().backward()
    called = {str(node.target) for node in graphs[1].graph.nodes if node.op == "call_function"}
    ordinary = facts.get(BACKWARDS).seen(BACKWARD, f"aten.{name}.default", Backward)[0]
    assert {*ordinary.observation.operators} == called - {"aten.detach.default"}


@pytest.mark.parametrize(
    ("overload", "label", "said"),
    [
        ("linear.default", "Backward needs", "for the gradient of bias also sum.dim_IntList"),
        ("batch_norm.default", "Backward needs", "raises if a gradient is required of running_mean or running_var"),
        ("argmax.default", "Backward needs", "its output is not differentiable"),
        ("bitwise_not.default", "Backward needs", "no floating-point tensor"),
        ("clone.default", "Backward needs", "No operator: the gradient passes through"),
        ("cudnn_convolution.default", "Backward needs", "not run"),
        ("relu.default", "Backward after export", "threshold_backward decomposes into le.Scalar"),
        ("grid_sampler_2d.default", "Second derivative", "runs"),
        ("_pdist_forward.default", "Second derivative", "the derivative for '_pdist_backward' is not implemented"),
        ("mish_backward.default", "In the backward of", "aten.mish.default"),
    ],
)
def test_what_an_overloads_section_says(facts, overload, label, said):
    assert said in shown(facts, f"aten.{overload}")[label]


def test_a_snapshot_without_the_part_says_that_it_was_not_observed(small):
    found = shown(stored_facts(replace(small, backwards=Backwards())), "aten.silu.default")
    assert found["Backward needs"] == "not run It was not observed."
    assert "Second derivative" not in found


def test_the_json_of_an_operator(full_site):
    [silu, out] = json.loads((full_site.folder / "_atlas/ops/aten.silu.json").read_text())["overloads"]
    assert (silu["backward"], silu["second_derivative"]) == (["aten.silu_backward.default"], "runs")
    assert (out["backward"], out["derivative"]) == ([], "refused")


@pytest.mark.slow
def test_a_users_operators_are_observed(tmp_path):
    (tmp_path / "mine.py").write_text(OWN)
    facts = live_facts(Project(imports=("mine",), examples="mine:EXAMPLES", path=(str(tmp_path),)))
    found = facts.get(
        BACKWARDS, only=["mine.picky.default", "mine.full.default", "mine.dropped.default", "aten.silu.default"]
    ).by_overload()
    assert found["mine.full.default"][0].observation.operators == ("aten.erf.default",)
    # PyTorch only warns of this one.
    assert found["mine.dropped.default"][0].observation.outcome == "no-derivative"
    assert found["aten.silu.default"][0].observation.operators == ("aten.silu_backward.default",)
    # Its second example is the same call with other values, and must not overwrite the result of the first.
    assert [each.observation.operators for each in found["mine.picky.default"]] == [("aten.erf.default",)]
