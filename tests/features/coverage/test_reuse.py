"""The calls that meet the user's entries are exported in every run, and the others once."""

import json
import logging

import msgspec
import pytest

from support.facts import live_facts
from torch_atlas.calls.call import Call
from torch_atlas.core.catalog import Catalog
from torch_atlas.core.project import Project
from torch_atlas.features.coverage import extract
from torch_atlas.features.coverage.analysis import Coverage
from torch_atlas.features.coverage.records import TABLE_EXPORTS, ExportRequest
from torch_atlas.features.op_sets.records import OpSet, OpSetEntry
from torch_atlas.observe.exports import WHOLE_TABLE
from torch_atlas.observe.extract.notebook import Notebook
from torch_atlas.store.child import Child
from torch_atlas.worker.isolation import LostStepError

pytestmark = pytest.mark.slow

MODULE = """
import os, torch
aten = torch.ops.aten

def helper(x):
    return x.{helper}()

def tanh(x):
    return helper(x)

def erf(x):
    return x.sigmoid()

def sinh(x):
    raise ValueError("not today")

TABLE = dict(torch.export.default_decompositions().items()) | {{
    aten.tanh.default: tanh, aten.erf.default: erf, aten.sinh.default: sinh, aten.cosh.default: lambda x: os.abort()
}}
"""
ABOUT = [f"aten.{name}.default" for name in ("tanh", "tanh_", "erf", "sinh", "cosh", "silu", "silu_", "linear")]


def test_only_what_meets_the_users_entries_is_exported_again(full_facts, tmp_path, monkeypatch):
    orders, answers = [], Child.answers

    def noting_answers(child, requests, progress):
        orders.extend(json.loads(each.options) for each in requests if each.part == "table_exports")
        return answers(child, requests, progress)

    monkeypatch.setattr(Child, "answers", noting_answers)

    def run(helper):
        orders.clear()
        (tmp_path / "backend.py").write_text(MODULE.format(helper=helper))
        facts = live_facts(
            Project(path=(str(tmp_path),)).with_settings(tables={"mine": "backend:TABLE"}), tmp_path / "cache"
        )
        op_set = OpSet("mine", tuple(map(OpSetEntry, ("sigmoid", "mul", "silu", "t"))))
        standings = Coverage(Catalog(facts), op_set, "mine", ABOUT).standings
        return standings, {order["table"]: {call["target"] for call in order["calls"]} for order in orders}

    found, ran = run("sigmoid")
    # The empty name stands for PyTorch's entries alone.
    assert (ran["mine"], ran[""]) == (set(ABOUT[:5]), {"aten.linear.default"})
    assert [found[name].status for name in ABOUT[:7]] == ["reachable"] * 3 + ["unknown"] * 2 + ["native", "reachable"]
    assert "not today" in found["aten.sinh.default"].reason
    assert "SIGABRT" in found["aten.cosh.default"].reason
    found, ran = run("exp")
    assert ran == {"mine": set(ABOUT[:5])}
    assert found["aten.tanh_.default"].blockers == ("aten.exp.default",)


def test_a_batch_that_was_lost_holds_for_no_other_table(monkeypatch):
    monkeypatch.setattr(extract, "live_tables", lambda project: {})
    monkeypatch.setattr(extract.patches, "apply", lambda patches: None)
    monkeypatch.setattr(logging, "disable", lambda level: None)
    monkeypatch.setattr(Notebook, "run", lambda self, work, tasks, what: [LostStepError("crashes", "")] * len(tasks))
    wanted = ExportRequest("", {WHOLE_TABLE: "one"}, (Call("aten.silu.default", {"self": "f32[2]"}),))
    found = extract.extract(TABLE_EXPORTS.request("", Project(), msgspec.json.encode(wanted).decode()))
    [(_, export)] = found.holding_for(wanted.calls, wanted.versions).values()
    assert export.outcome == "not-run"
    assert found.holding_for(wanted.calls, {WHOLE_TABLE: "another"}) == {}
