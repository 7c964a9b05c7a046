"""Torch 2.16 has no torch.jit.trace. OpenVINO converts gru_cell when it is traced, and not when it is exported."""

import pytest
import torch
from msgspec.structs import replace

from support.commands import atlas_json
from support.facts import live_facts
from torch_atlas.core.catalog import Catalog
from torch_atlas.document.plain import plain
from torch_atlas.features.models.outlooks import Outlook
from torch_atlas.features.models.phrases import verdict_text
from torch_atlas.features.models.records import ExaminedModel
from torch_atlas.features.models.shipped import known_architectures
from torch_atlas.features.runtimes.sections import python_card
from torch_atlas.features.runtimes.subjects import of_name


@pytest.fixture(params=[True, False], ids=["with tracing", "without"])
def catalog(request, monkeypatch):
    facts = live_facts()
    monkeypatch.setattr(type(facts), "build", replace(facts.build, can_trace=request.param))
    return Catalog(facts)


def test_the_build_says_whether_torch_can_trace(facts):
    assert facts.build.can_trace == (torch.__version__ < "2.16.0.dev")


@pytest.mark.pinned
def test_a_pass_that_needs_tracing_names_the_torch_that_it_needs(catalog):
    result = of_name(catalog, "torch.gru_cell").cases[0].results["openvino"]
    needs = "" if catalog.facts.build.can_trace else " with torch before 2.16"
    assert (result.outcome, result.message) == ("matches", f"only when traced{needs}")
    bert = Outlook(catalog, "openvino", known_architectures(catalog)["transformers:bert"])
    assert f"It ran when traced{needs} and" in plain(verdict_text(bert))


@pytest.mark.pinned
def test_a_card_has_no_plain_tick_for_a_front_end_that_this_torch_lacks(catalog):
    cell, relu = (plain(next(python_card(catalog, name)).value) for name in ("torch.gru_cell", "torch.relu"))
    assert ("OpenVINO (torch before 2.16)" in cell) != catalog.facts.build.can_trace
    assert "OpenVINO" in relu and "before" not in relu


@pytest.mark.pinned
def test_a_script_takes_a_front_end_that_this_torch_has(catalog):
    relu = of_name(catalog, "torch.nn.functional.relu")
    assert ("example_input" in relu.script(relu.cases[0], "openvino").code) == catalog.facts.build.can_trace


@pytest.mark.pinned
def test_a_model_is_not_foreseen_to_work_through_a_front_end_that_this_torch_lacks(catalog):
    model = ExaminedModel(steps=of_name(catalog, "torch.gru_cell").cases[0].deployment.steps)
    assert Outlook(catalog, "openvino", model).verdict == ("works" if catalog.facts.build.can_trace else "fails")


@pytest.mark.pinned
@pytest.mark.parametrize("opening", ["AttributeError: ", "Couldn't get TorchScript module by tracing.\nException:\n"])
@pytest.mark.parametrize("name", ["trace", "script", "load"])
def test_the_error_says_that_torchscript_was_removed(opening, name):
    [answer] = atlas_json("op", f"{opening}module 'torch.jit' has no attribute '{name}'")["answers"]
    assert "from 2.16 on" in answer["text"] and "torch.export" in answer["cures"][0]["text"]
