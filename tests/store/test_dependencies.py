"""Whatever a user's registry is made from, a change to it shows."""

import py_compile
import shutil
import site
import uuid
from pathlib import Path

import pytest

from support.commands import atlas, package_copy, refusal
from support.facts import live_facts
from torch_atlas.core.errors import AtlasError
from torch_atlas.core.project import Project
from torch_atlas.features.decompositions.parts import TRACES
from torch_atlas.features.op_sets.parts import OP_SETS
from torch_atlas.store.child import Child

MODULE = """
import importlib, sys
from pathlib import Path
import tools.helper
HERE = Path(__file__).parent
def from_folder():
    return [path.name for path in (HERE / "kernels").iterdir()]
def from_file():
    return (HERE / "ops.txt").read_text().split()
def from_outside():
    return (HERE.parent / "outside.txt").read_text().split()
def optional():
    try:
        return importlib.import_module((HERE / "wanted.txt").read_text()).NAMES
    except ImportError:
        return ["aten.abs"]
def from_own_path():
    sys.path.append(str(HERE.parent / "extra"))
    return optional()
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
    return live_facts(Project(path=(str(folder),), **settings), cache, steps.append), steps


def op_set(folder, cache, function):
    facts, steps = facts_of(folder, cache, op_sets={"a": f"mine:{function}"})
    return sorted(each.text for each in facts.get(OP_SETS, "a").entries), bool(steps)


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "source/kernels").mkdir(parents=True)
    (tmp_path / "source/tools").mkdir()
    (tmp_path / "source/tools/helper.py").touch()
    (tmp_path / "source/mine.py").write_text(MODULE)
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


@pytest.mark.slow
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


@pytest.mark.slow
def test_a_module_that_a_decomposition_imports_as_it_runs(folder, monkeypatch):
    def trace():
        facts, steps = facts_of(folder, None, tables={"mine": "mine:TABLE"})
        return facts.get(TRACES, only=["aten.silu.default"]).overloads["aten.silu.default"].entries["mine"], bool(steps)

    monkeypatch.delenv("PYTHONDONTWRITEBYTECODE", raising=False)
    (folder / "mine.py").write_text(f"{TABLE}# {uuid.uuid4()}")
    assert "No module named 'helper'" in trace()[0].failures[0].detail
    (folder / "helper.py").write_text("import ctypes; body = lambda x: ctypes.string_at(0)")
    bytecode = Path(py_compile.compile(folder / "helper.py"))
    compiled = bytecode.read_bytes()
    assert trace()[0].outcome == "crashes"
    assert not trace()[1]
    (folder / "helper.py").write_text("body = lambda x: x * x.sigmoid()")
    assert trace()[0].always == ("aten.mul.Tensor", "aten.sigmoid.default")
    assert {path: path.read_bytes() for path in folder.rglob("*.pyc")} == {bytecode: compiled}


@pytest.mark.parametrize(
    ("function", "module", "file"),
    [
        ("optional", "later", "source/later/__init__.py"),
        ("optional", "tools.later", "source/tools/later.py"),
        ("from_own_path", "later", "extra/later.py"),
    ],
)
def test_an_optional_module_appears(folder, tmp_path, function, module, file):
    (folder / "wanted.txt").write_text(module)
    assert op_set(folder, tmp_path, function) == (["aten.abs"], True)
    assert op_set(folder, tmp_path, function) == (["aten.abs"], False)
    (tmp_path / file).parent.mkdir(exist_ok=True)
    (tmp_path / file).write_text("NAMES = ['aten.cos']")
    assert op_set(folder, tmp_path, function) == (["aten.cos"], True)


def test_another_checkout_shares_an_entry_only_if_it_would_read_the_same(folder, tmp_path):
    twin = shutil.copytree(folder, tmp_path / "twin/source")
    assert op_set(folder, tmp_path, "from_file") == (["aten.sin"], True)
    assert op_set(twin, tmp_path, "from_file") == (["aten.sin"], False)
    (twin / "ops.txt").write_text("aten.cos")
    assert op_set(twin, tmp_path, "from_file") == (["aten.cos"], True)
    for checkout, name in ((folder, "aten.sin"), (twin, "aten.cos")):
        (checkout.parent / "outside.txt").write_text(name)
        assert op_set(checkout, tmp_path, "from_outside") == ([name], True)
    assert op_set(folder, tmp_path, "from_outside") == (["aten.sin"], False)


@pytest.mark.slow
def test_a_new_version_of_the_package_extracts_again(tmp_path):
    package, env = package_copy(tmp_path)
    env |= {"TORCH_ATLAS_CACHE": str(tmp_path / "cache")}
    assert "torch.nn.Linear" in atlas("backend-config", "x86", env=env).stdout
    with (package / "features/quantization/extract/backends.py").open("a") as module:
        module.write("\nraise AtlasError('the new code ran')")
    assert "the new code ran" in refusal("backend-config", "x86", env=env)


def test_the_worker_reports_a_missing_module_and_what_could_shadow_one(folder):
    (folder / "wanted.txt").write_text("later")
    with Child([OP_SETS.request("a", Project(op_sets={"a": "mine:optional"}, path=(str(folder),)))]) as child:
        [answer] = child.answers()
    assert "later" in answer.missing_modules
    assert answer.files[str(folder / "mine/__init__.py")] == ""


def test_a_request_that_was_refused_is_not_made_again(folder, tmp_path):
    facts, steps = facts_of(folder, tmp_path, op_sets={"a": "mine:HERE"})
    for _ in range(2):
        steps.clear()
        with pytest.raises(AtlasError, match="is of type"):
            facts.get(OP_SETS, "a")
    assert steps == []
