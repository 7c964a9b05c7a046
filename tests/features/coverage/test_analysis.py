"""Verdicts that are known from PyTorch's own export."""

import re

import pytest
import torch

from support.real_export import operators_in
from torch_atlas.calls.architectures import real_architectures
from torch_atlas.core.catalog import Catalog
from torch_atlas.document.plain import plain
from torch_atlas.features.coverage.analysis import Coverage
from torch_atlas.features.coverage.architectures import Plan, overloads_by_architecture
from torch_atlas.features.coverage.explanations import explanation
from torch_atlas.features.coverage.recipe import table_in_python
from torch_atlas.features.op_sets.records import OpSet, OpSetEntry
from torch_atlas.features.operators.index import all_overloads

pytestmark = [pytest.mark.pinned, pytest.mark.slow]

SMALL = "add.Tensor addmm.default mul.Tensor permute.default sigmoid.default _to_copy.default reshape.default"
STANDINGS = [
    ("core", "upsample_nearest2d.default", "missing", "export keeps it"),
    ("core", "silu_backward.default", "missing", ""),
    ("core", "lstm.input", "reachable", ""),
    ("core", "upsample_bilinear2d.default", "reachable", ""),
    ("core", "batch_norm.default", "reachable", ""),
    ("core", "cudnn_grid_sampler.default", "unknown", "no kernel for it"),
    ("small", "silu_.default", "reachable", "becomes mul.Tensor, sigmoid"),
    ("small", "add_.Tensor", "reachable", "becomes add.Tensor"),
    ("small", "sym_size.int", "missing", "only with dynamic shapes"),
    ("small", "native_layer_norm.default", "missing", "it is decomposed in decomp, inductor"),
    ("small", "argmax.default", "missing", "no table decomposes it"),
    ("small", "reshape.default", "native", "export does not keep it whole, and then needs view"),
]


def coverage_of(facts, names, about=None):
    return Coverage(Catalog(facts), OpSet("mine", tuple(map(OpSetEntry, names))), "export", about)


@pytest.fixture(scope="module")
def core(full_facts):
    names = [name for name, each in all_overloads(Catalog(full_facts)).items() if each.core]
    return coverage_of(full_facts, names, [f"aten.{name}" for op_set, name, *_ in STANDINGS if op_set == "core"])


@pytest.fixture(scope="module")
def small(full_facts):
    return coverage_of(full_facts, SMALL.split())


@pytest.mark.parametrize(("op_set", "name", "status", "why"), STANDINGS)
def test_standing(request, op_set, name, status, why):
    coverage = request.getfixturevalue(op_set)
    assert coverage.standings[f"aten.{name}"].status == status
    assert why in plain(explanation(coverage, f"aten.{name}"))


def test_a_verdict_that_other_arguments_overturn_says_which(full_facts, core):
    no_stats = "aten._native_batch_norm_legit.no_stats"
    found = coverage_of(full_facts, core.native - {no_stats}, ["aten.batch_norm.default"])
    assert found.standings["aten.batch_norm.default"].status == "reachable"
    assert no_stats in found.standings["aten.batch_norm.default"].blockers
    assert "running_mean=None" in plain(explanation(found, "aten.batch_norm.default"))


def test_what_a_step_unlocks_lacks_nothing_else(small):
    unlocks = Plan(small).unlocks
    assert "aten.conv2d.default" in unlocks["aten.convolution.default"]
    # It needs a division and a clamp.
    assert not any("aten.hardswish.default" in gained for gained in unlocks.values())


def test_with_no_operator_each_architecture_needs_what_its_own_export_left(full_facts):
    plan = Plan(coverage_of(full_facts, []))
    assert plan.needs == [each for each in overloads_by_architecture(decomposed=True) if each]
    steps = plan.next_steps()
    assert (plan.complete, steps[0].completes) == (0, 0)
    assert steps[0].needed_by > 0.9 * len(plan.needs)
    written = {each.overload for each in steps}
    assert sum(each.completes for each in steps) == sum(each <= written for each in plan.needs) > 0


def test_an_overload_that_is_kept_whole_spares_what_it_would_become(full_facts):
    usage = real_architectures().usage
    convolutions = [name for name in usage if re.match(r"aten\.conv(_transpose)?\dd", name)]
    needed = frozenset().union(*Plan(coverage_of(full_facts, convolutions, usage)).needs)
    assert usage["aten.convolution.default"].decomposed and not usage["aten.convolution.default"].direct
    assert ("aten.convolution.default" in needed, "aten.addmm.default" in needed) == (False, True)


@pytest.mark.parametrize(
    ("names", "model", "shape", "left"),
    [
        (
            SMALL,
            [torch.nn.Linear(4, 4), torch.nn.SiLU()],
            (2, 4),
            "addmm.default mul.Tensor permute.default sigmoid.default",
        ),
        ("mean.dim", [torch.nn.AdaptiveAvgPool2d(1)], (1, 2, 4, 4), "mean.dim"),
        ("linear.default", [torch.nn.Linear(4, 4)], (2, 4), "linear.default"),
    ],
)
def test_the_printed_table_leaves_only_the_op_set(full_facts, names, model, shape, left):
    exec(table_in_python(coverage_of(full_facts, names.split())), scope := {})
    program = torch.export.export(torch.nn.Sequential(*model), (torch.randn(shape),))
    assert operators_in(program.run_decompositions(scope["table"])) == tuple(f"aten.{each}" for each in left.split())
