"""The user's code runs in every build and command, and the cache holds only what came about without it."""

import py_compile
from pathlib import Path

import pytest

from support.commands import ROOT, atlas, package_copy, python, refusal
from support.facts import live_facts
from torch_atlas.core.errors import AtlasError
from torch_atlas.core.project import Project
from torch_atlas.features.export.parts import TRACES
from torch_atlas.features.op_sets.parts import OP_SETS

COUNTED = """
import pathlib, torch
with pathlib.Path(__file__).with_name("imports").open("a") as imports:
    imports.write("x")
OPS, NUMBER = ["aten.sin"], 1
TABLE = {torch.ops.aten.silu.default: lambda x: x * x.sigmoid()}
"""
LATE_IMPORT = """
import torch
def silu(x):
    from helper import body
    return body(x)
TABLE = {torch.ops.aten.silu.default: silu}
"""
PLUG_IN = """
import os, torch
library = torch.library.Library("npu", "DEF")
def load():
    library.define(os.environ["NPU_OPERATOR"] + "(Tensor x) -> Tensor")
"""


def facts_of(folder, cache=None, **settings):
    return live_facts(Project(path=(str(folder),)).with_settings(**settings), cache)


def test_it_runs_once_for_each_build_and_leaves_nothing_in_the_cache(tmp_path):
    (tmp_path / "mine.py").write_text(COUNTED)
    for _ in range(2):
        facts = facts_of(tmp_path, tmp_path / "cache", op_sets={"a": "mine:OPS"})
        assert [each.text for _ in range(2) for each in facts.get(OP_SETS, "a").entries] == ["aten.sin"] * 2
    assert (tmp_path / "imports").read_text() == "xx"
    assert [b'"build":{' in path.read_bytes() for path in (tmp_path / "cache").iterdir()] == [True]


@pytest.mark.slow
def test_a_command_loads_a_table_once_for_all_that_it_asks(tmp_path):
    (tmp_path / "mine.py").write_text(COUNTED)
    found = atlas("op", "silu", "--table", "mine:TABLE", cwd=tmp_path).stdout
    assert "mine:TABLE" in found
    assert (tmp_path / "imports").read_text() == "x"


@pytest.mark.slow
def test_a_module_that_a_decomposition_imports_as_it_runs(tmp_path, monkeypatch):
    def trace():
        facts = facts_of(tmp_path, tables={"mine": "mine:TABLE"})
        return facts.get(TRACES, only=["aten.silu.default"]).entry("mine", "aten.silu.default")

    monkeypatch.delenv("PYTHONDONTWRITEBYTECODE", raising=False)
    (tmp_path / "mine.py").write_text(LATE_IMPORT)
    (tmp_path / "helper.py").write_text("import ctypes; body = lambda x: ctypes.string_at(0)")
    bytecode = Path(py_compile.compile(tmp_path / "helper.py"))
    compiled = bytecode.read_bytes()
    assert trace().outcome == "crashes"
    (tmp_path / "helper.py").write_text("body = lambda x: x * x.sigmoid()")
    assert trace().always == ("aten.mul.Tensor", "aten.sigmoid.default")
    assert {path: path.read_bytes() for path in tmp_path.rglob("*.pyc")} == {bytecode: compiled}


@pytest.mark.slow
def test_a_device_plug_in_counts_as_the_users_code(tmp_path):
    (tmp_path / "npu.py").write_text(PLUG_IN)
    (about := tmp_path / "npu-1.0.dist-info").mkdir()
    (about / "METADATA").write_text("Name: npu\nVersion: 1.0\n")
    (about / "entry_points.txt").write_text("[torch.backends]\nnpu = npu:load\n")
    for name in ("first", "second"):
        env = {"PYTHONPATH": str(tmp_path), "NPU_OPERATOR": name}
        assert f"npu.{name}.default" in atlas("op", f"npu.{name}", env=env).stdout


@pytest.mark.slow
def test_a_plug_in_has_no_share_in_what_is_cached_of_pytorchs_own_registries(tmp_path):
    (about := tmp_path / "npu-1.0.dist-info").mkdir()
    (about / "METADATA").write_text("Name: npu\nVersion: 1.0\n")
    (about / "entry_points.txt").write_text("[torch.backends]\nnpu = not_to_be_loaded:load\n")
    script = (
        "from support.facts import live_facts; from torch_atlas.features.quantization.fx.parts import PROBES\n"
        "print(*live_facts(fresh=True).get(PROBES, 'x86', ['torch.nn.ReLU']).targets)"
    )
    env = {"PYTHONPATH": f"{tmp_path}:{ROOT / 'tests'}", "TORCH_ATLAS_CACHE": str(tmp_path / "cache")}
    assert python("-c", script, env=env).stdout.split() == ["torch.nn.ReLU"]


@pytest.mark.slow
def test_a_new_version_of_the_package_extracts_again(tmp_path):
    package, env = package_copy(tmp_path)
    env |= {"TORCH_ATLAS_CACHE": str(tmp_path / "cache")}
    assert "torch.nn.Linear" in atlas("backend-config", "x86", env=env).stdout
    with (package / "features/quantization/patterns/extract/backends.py").open("a") as module:
        module.write("\nraise AtlasError('the new code ran')")
    assert "the new code ran" in refusal("backend-config", "x86", env=env)


def test_a_request_that_was_refused_is_not_made_again(tmp_path):
    (tmp_path / "mine.py").write_text(COUNTED)
    facts = facts_of(tmp_path, op_sets={"a": "mine:NUMBER"})
    for _ in range(2):
        with pytest.raises(AtlasError, match="is of type"):
            facts.get(OP_SETS, "a")
    assert (tmp_path / "imports").read_text() == "x"
