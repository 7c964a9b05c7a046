"""Whatever a user's registry is made from, a change to it shows."""

import os
import py_compile
import shutil
import site
from pathlib import Path

import pytest

from support.commands import ROOT, atlas, refusal
from torch_atlas.core.request import Project
from torch_atlas.store import cache as cache_module
from torch_atlas.store.cache import Cache
from torch_atlas.store.live import LiveFacts
from torch_atlas.store.parts import Parts

pytestmark = pytest.mark.slow

OP_SETS = """
from pathlib import Path
import tools.helper
HERE = Path(__file__).parent
def from_folder():
    return [path.name for path in (HERE / "kernels").iterdir()]
def from_file():
    return (HERE / "ops.txt").read_text().split()
def edits_itself():
    names = from_file()
    (HERE / "ops.txt").write_text("aten.cos")
    return names
"""
TABLE = """
import torch
def silu(x):
    from helper import body
    return body(x)
TABLE = {torch.ops.aten.silu.default: silu}
"""


def facts_of(folder, cache, **settings):
    """Also gives a list that stays empty unless something is extracted."""
    steps = []
    return LiveFacts(Project(path=(str(folder),), **settings), Parts(Cache(cache), steps.append)), steps


def op_set(folder, cache, function):
    facts, steps = facts_of(folder, cache, op_sets={"a": f"mine:{function}"})
    return sorted(each.text for each in facts.op_set("a").entries), bool(steps)


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "source/kernels").mkdir(parents=True)
    (tmp_path / "source/tools").mkdir()
    (tmp_path / "source/tools/helper.py").touch()
    (tmp_path / "source/mine.py").write_text(OP_SETS)
    (tmp_path / "source/ops.txt").write_text("aten.sin")
    return tmp_path / "source"


def test_a_new_file_in_a_folder_that_it_lists(folder, tmp_path):
    (folder / "kernels/aten.sin").touch()
    assert op_set(folder, tmp_path, "from_folder") == (["aten.sin"], True)
    # Python listed this one only to find a module.
    (folder / "tools/page.rst").touch()
    assert op_set(folder, tmp_path, "from_folder") == (["aten.sin"], False)
    (folder / "kernels/aten.cos").touch()
    assert op_set(folder, tmp_path, "from_folder") == (["aten.cos", "aten.sin"], True)
    assert op_set(folder, tmp_path, "from_file") == (["aten.sin"], True)


def test_a_data_file_of_an_installed_package(folder, tmp_path, monkeypatch):
    monkeypatch.setenv("PYTHONUSERBASE", str(tmp_path))
    installed = tmp_path / Path(site.getusersitepackages()).relative_to(site.getuserbase())
    installed.parent.mkdir(parents=True)
    folder.rename(installed)
    assert op_set(installed, tmp_path, "from_file") == (["aten.sin"], True)
    (installed / "ops.txt").write_text("aten.cos")
    assert op_set(installed, tmp_path, "from_file") == (["aten.cos"], True)


def test_a_file_that_changes_while_it_is_read(folder, tmp_path):
    assert op_set(folder, tmp_path, "edits_itself") == (["aten.sin"], True)
    assert op_set(folder, tmp_path, "edits_itself") == (["aten.cos"], True)


def test_a_module_that_a_decomposition_imports_as_it_runs(folder, monkeypatch):
    def trace():
        facts, steps = facts_of(folder, None, tables={"mine": "mine:TABLE"})
        return facts.traces(["aten.silu.default"]).overloads["aten.silu.default"].entries["mine"], bool(steps)

    monkeypatch.delenv("PYTHONDONTWRITEBYTECODE", raising=False)
    (folder / "mine.py").write_text(TABLE)
    (folder / "helper.py").write_text("import ctypes; body = lambda x: ctypes.string_at(0)")
    bytecode = Path(py_compile.compile(folder / "helper.py"))
    compiled = bytecode.read_bytes()
    assert trace()[0].outcome == "crashes"
    assert not trace()[1]
    (folder / "helper.py").write_text("body = lambda x: x * x.sigmoid()")
    assert trace()[0].always == ("aten.mul.Tensor", "aten.sigmoid.default")
    assert {path: path.read_bytes() for path in folder.rglob("*.pyc")} == {bytecode: compiled}


def test_a_new_version_of_the_package_extracts_again(tmp_path):
    package = shutil.copytree(ROOT / "ext/torch_atlas", tmp_path / "lib/torch_atlas")
    env = {"PYTHONPATH": str(package.parent), "TORCH_ATLAS_CACHE": str(tmp_path / "cache")}
    assert "torch.nn.Linear" in atlas("backend-config", "x86", env=env).stdout
    with (package / "features/quantization/extract/backends.py").open("a") as module:
        module.write("\nraise AtlasError('the new code ran')")
    assert "the new code ran" in refusal("backend-config", "x86", env=env)


def test_another_torch_has_another_fingerprint(tmp_path, monkeypatch):
    (tmp_path / "torch").mkdir()
    (tmp_path / "torch/__init__.py").write_text("raise ImportError")
    monkeypatch.syspath_prepend(os.fspath(tmp_path))
    fingerprints = set()
    for version in ("2.13.0", "2.14.0"):
        (tmp_path / "torch/version.py").write_text(f"__version__ = {version!r}")
        fingerprints.add(cache_module.torch_fingerprint())
    assert len(fingerprints) == 2
