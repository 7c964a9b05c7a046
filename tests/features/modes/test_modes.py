"""What is recorded of each mode is what a plain call shows, and a question or a message leads to it."""

import warnings

import pytest
import torch
import torch.nn.functional as F

from support.commands import atlas, atlas_json
from support.facts import live_facts
from support.provoked import raised_by
from torch_atlas.features.modes.records import DETERMINISM, MODE_RUNS

pytestmark = pytest.mark.pinned


def modes_of(name):
    return atlas_json("api", name)["calls"][0]["modes"]


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("torch.sin", dict.fromkeys(["vmap", "forward_ad", "meta", "compile", "sparse_coo", "jagged"], "runs")),
        ("torch.isin", {"vmap": "loops", "forward_ad": "not-run", "meta": "runs", "compile": "runs"}),
        ("torch.unique", {"vmap": "raises", "meta": "raises", "compile": "breaks"}),
        ("F.grid_sample", {"forward_ad": "raises", "vmap": "runs"}),
        ("F.gelu", {"sparse_coo": "raises", "jagged": "runs"}),
        ("torch.topk", {"jagged": "raises"}),
        # It has a kernel for jagged tensors, which only refuses our sizes.
        ("Tensor.reshape", {"jagged": "not-run"}),
    ],
)
def test_the_modes_of_well_known_calls(name, expected):
    assert modes_of(name).items() >= expected.items()


@pytest.mark.pinned
def test_a_module_on_which_dynamo_gives_up_breaks_the_graph():
    # With fullgraph=True, plain torch raises "Attempted to wrap RNN, GRU, or LSTM".
    assert atlas_json("api", "nn.LSTM")["calls"][0]["modes"]["compile"] == "breaks"


def test_an_overload_that_loops_is_seen_to_although_its_warning_never_reaches_python():
    [overload] = atlas_json("op", "aten.isin.Tensor_Tensor")["overloads"]
    assert not torch._C._dispatch_has_kernel_for_dispatch_key("aten::isin.Tensor_Tensor", "FuncTorchBatched")
    assert overload["modes"]["vmap"] == "loops"


@pytest.mark.slow
def test_a_fresh_run_agrees_with_the_recording(facts, tmp_path):
    names = ["torch.nonzero", "torch.nn.functional.softmax", "torch.Tensor.item", "torch.bmm"]
    fresh = live_facts(cache=tmp_path, fresh=MODE_RUNS.name).get(MODE_RUNS, only=names).observations
    recorded = facts.get(MODE_RUNS).observations
    assert len(fresh) == len(recorded)
    assert {probe: {key: recorded[probe][key] for key in seen} for probe, seen in fresh.items()} == fresh


def looping():
    torch._C._functorch._set_vmap_fallback_warning_enabled(True)
    with warnings.catch_warnings(record=True, action="always") as warned:
        torch.vmap(torch.histc)(torch.ones(2, 3))
    return f"UserWarning: {warned[0].message}"


def with_tangent(function):
    return lambda: raised_by(lambda: torch.func.jvp(function, (torch.ones(1, 1, 2, 2),), (torch.ones(1, 1, 2, 2),)))


@pytest.mark.parametrize(
    ("message", "name", "said"),
    [
        (looping, "aten.histc", "once for each sample"),
        (with_tangent(lambda x: F.grid_sample(x, x, align_corners=False)), "aten.grid_sampler_2d", "no formula"),
        (lambda: raised_by(lambda: torch.ones(1, device="meta").item()), "aten.item", "on the meta device"),
        (lambda: raised_by(lambda: torch.vmap(torch.nonzero)(torch.ones(2, 2))), "aten.nonzero", "under vmap"),
        (lambda: "Batching rule not implemented for aten::sin. We could not", "aten.sin", "upgrade to torch 2.13"),
        (
            lambda: "adaptive_avg_pool2d_backward_cuda does not have a deterministic implementation",
            "aten.adaptive_avg_pool2d",
            "use avg_pool2d",
        ),
        (lambda: "Why is vmap over isin slow?", "aten.isin", "no batching rule"),
        (lambda: "Does unique break a compiled graph?", "torch.unique", "by default: a size"),
        (lambda: "does F.gelu break the graph", "torch.nn.functional.gelu", "does not break"),
        (lambda: "is histc deterministic?", "aten.histc", "when called on a CUDA tensor"),
    ],
)
def test_a_message_or_a_question_gets_its_answer_first(message, name, said):
    first = atlas_json("op", message())["answers"][0]
    assert first["name"] == name and said in first["text"]


def test_determinism_is_read_from_the_installed_torch(facts):
    entries = facts.get(DETERMINISM).entries
    listed = torch.use_deterministic_algorithms.__doc__.partition("In addition")[0]
    assert len(entries) == listed.count("* :")
    assert {each.raises for each in entries if each.name == "torch.nn.Conv2d"} == {False}
    assert {each.raises for each in entries if each.name == "torch.nn.AvgPool3d"} == {True}
    card = " ".join(atlas("op", "avg_pool3d").stdout.split())
    assert "not deterministic when attempting to differentiate a CUDA tensor" in card


def test_the_card_and_the_matrix_agree(full_site):
    assert "loops vmap" in full_site.text("reference/python/torch.isin")
    [row] = [line for line in full_site.download("modes", "csv").splitlines() if line.startswith('"torch.isin",')]
    assert "loops" in row
