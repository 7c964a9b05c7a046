"""No edit to a backend lets a check pass on the strength of the cache."""

import random
import shutil
import subprocess
from pathlib import Path

import pytest
import torch

from support.commands import missing_tool
from support.facts import live_facts
from torch_atlas.core.catalog import Catalog
from torch_atlas.core.project import Project
from torch_atlas.features.coverage.analysis import STATUSES, Coverage
from torch_atlas.features.coverage.check import Earlier, check
from torch_atlas.features.op_sets.parts import OP_SETS

pytestmark = pytest.mark.slow

BACKEND = """
import importlib.util, os, pathlib, torch
import helper

aten, HERE = torch.ops.aten, pathlib.Path(__file__).parent
torch.ops.load_library(HERE / "kernels.so")
OPS = [
    *torch._C._dispatch_get_registrations_for_dispatch_key("PrivateUse2"),
    *(HERE / "ops.txt").read_text().split(),
    *["aten.trunc.default"] * (HERE / "marker").exists(),
    *["aten.ceil.default"] * (importlib.util.find_spec("optional") is None),
    *["aten.floor.default"] * (os.environ["ON_IMPORT"] == "0"),
]
TABLE = dict(torch.export.default_decompositions().items()) | {
    aten.neg.default: lambda x: helper.negated(x),
    aten.square.default: lambda x: x * x * int(os.environ["FACTOR"]),
    aten.deg2rad.default: lambda x: x * float((HERE / "constant.txt").read_text()),
    aten.reciprocal.default: lambda x: getattr(torch, os.environ["DIVISION"])(*helper.operands(x)),
}
"""
HELPER = """
import os, torch
def negated(x):
    return {negated}
def operands(x):
    return (torch.ones_like(x), x) if os.environ["DIVISION"] == "div" else (x * 1.0, -1)
"""
# It needs none of PyTorch's headers, which take a compiler half a minute.
LIBRARY = """
#include <stdint.h>
int aoti_torch_library_init_impl(const char*, const char*, const char*, uint32_t, void**);
int aoti_torch_library_impl(void*, const char*, void (*)(uint64_t*, uint64_t, uint64_t));
static void kernel(uint64_t* stack, uint64_t inputs, uint64_t outputs) {{}}
__attribute__((constructor)) static void add_kernels(void) {{
    void* library;
    aoti_torch_library_init_impl("aten", "PrivateUse2", __FILE__, __LINE__, &library);
    aoti_torch_library_impl(library, "cos", kernel);
    if ({has_sin}) aoti_torch_library_impl(library, "sin", kernel);
}}
"""
LISTED = "aten.mul.Tensor aten.div.Tensor aten.full_like.default"
#: Each edit breaks one overload, so the findings of a check say which edits it has noticed.
BREAKS = {
    "Python": "neg",
    "native library": "sin",
    "list of operators": "exp",
    "file that is only asked about": "trunc",
    "module that appears": "ceil",
    "variable read on import": "floor",
    "variable that changes values": "square",
    "file read by an entry": "deg2rad",
    "variable that changes the graph": "reciprocal",
}
OVERLOADS = {edit: f"aten.{name}.default" for edit, name in BREAKS.items()}


def write_backend(folder, edits, monkeypatch):
    (folder / "backend.py").write_text(BACKEND)
    (folder / "helper.py").write_text(HELPER.format(negated="x * 1" if "Python" in edits else "x * -1"))
    (folder / "kernels.c").write_text(LIBRARY.format(has_sin=int("native library" not in edits)))
    libraries = Path(torch.__file__).with_name("lib")
    compiler = shutil.which("g++") or missing_tool("g++ is not there")
    command = [compiler, "-x", "c", "-shared", "-fPIC", "kernels.c", f"-L{libraries}", "-ltorch_cpu", "-okernels.so"]
    subprocess.run(command, cwd=folder, check=True)
    (folder / "ops.txt").write_text(LISTED + " aten.exp.default" * ("list of operators" not in edits))
    (folder / "constant.txt").write_text("0.5" if "file read by an entry" in edits else repr(torch.pi / 180))
    for name, exists in (
        ("marker", "file that is only asked about" not in edits),
        ("optional.py", "module that appears" in edits),
    ):
        (folder / name).touch() if exists else (folder / name).unlink(missing_ok=True)
    monkeypatch.setenv("ON_IMPORT", "1" if "variable read on import" in edits else "0")
    monkeypatch.setenv("FACTOR", "2" if "variable that changes values" in edits else "1")
    monkeypatch.setenv("DIVISION", "pow" if "variable that changes the graph" in edits else "div")


def test_a_warm_check_finds_exactly_what_the_edits_broke(full_facts, tmp_path, monkeypatch):
    project = Project(path=(str(tmp_path),)).with_settings(
        tables={"mine": "backend:TABLE"}, op_sets={"mine": "backend:OPS"}
    )

    def coverage(edits):
        write_backend(tmp_path, edits, monkeypatch)
        facts = live_facts(project, tmp_path / "cache")
        return Coverage(Catalog(facts), facts.get(OP_SETS, "mine"), "mine", OVERLOADS.values())

    sound = coverage(())
    earlier = Earlier(**{status: sound.names(status) for status in STATUSES})
    assert sorted([*earlier.native, *earlier.reachable]) == sorted(OVERLOADS.values())
    earlier.depends_on_input += (name for name, each in sound.standings.items() if each.exceptions)
    assert check(sound, earlier).failures == []

    # Every edit is made once and taken back once, each time beside other ones.
    shuffled = random.Random(0).sample(list(BREAKS), len(BREAKS))
    for edits in (shuffled[:4], shuffled[2:7], shuffled[6:], []):
        failures = " ".join(check(coverage(edits), earlier).failures)
        assert {edit for edit, overload in OVERLOADS.items() if overload in failures} == set(edits), failures
