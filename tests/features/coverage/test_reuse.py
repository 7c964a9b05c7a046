"""An edit to one decomposition exports again only the calls that met it."""

import uuid

import pytest

from support.facts import live_facts
from torch_atlas.core.catalog import Catalog
from torch_atlas.core.project import Project
from torch_atlas.features.coverage.analysis import Coverage
from torch_atlas.features.op_sets.records import OpSet, OpSetEntry

pytestmark = pytest.mark.slow

MODULE = """
import os, time, torch
aten = torch.ops.aten

def note(name):
    with open(os.environ["RAN"], "a") as log:
        print(name, file=log)

def helper(x):
    return x.{helper}()

def tanh(x):
    note("tanh")
    return helper(x)

def erf(x):
    note("erf")
    return x.sigmoid()

def sinh(x):
    raise ValueError("not today")

TABLE = dict(torch.export.default_decompositions().items()) | {{
    aten.tanh.default: tanh, aten.erf.default: erf, aten.sinh.default: sinh, aten.cosh.default: lambda x: os.abort()
}}
"""
ABOUT = [f"aten.{name}.default" for name in ("tanh", "tanh_", "erf", "sinh", "cosh", "silu")]


def test_an_edit_observes_again_what_depends_on_it(full_facts, tmp_path, monkeypatch):
    module = f"backend_{uuid.uuid4().hex}"
    monkeypatch.setenv("RAN", str(log := tmp_path / "ran.txt"))

    def run(helper, *names):
        log.write_text("")
        (tmp_path / f"{module}.py").write_text(MODULE.format(helper=helper))
        facts = live_facts(Project(tables={"mine": f"{module}:TABLE"}, path=(str(tmp_path),)))
        op_set = OpSet("mine", tuple(map(OpSetEntry, ("sigmoid", "mul", *names))))
        return Coverage(Catalog(facts), op_set, "mine", ABOUT).standings, set(log.read_text().split())

    found, ran = run("sigmoid")
    assert ran == {"tanh", "erf"}
    assert [found[name].status for name in ABOUT] == ["reachable"] * 3 + ["unknown"] * 2 + ["reachable"]
    assert "not today" in found["aten.sinh.default"].reason
    assert "SIGABRT" in found["aten.cosh.default"].reason
    found, ran = run("exp")
    assert ran == {"tanh"}
    assert found["aten.tanh_.default"].blockers == ("aten.exp.default",)
    found, ran = run("exp", "exp")
    assert ran == set()
    assert found["aten.tanh_.default"].status == "reachable"
