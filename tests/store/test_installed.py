import os
import sys
from importlib.machinery import PathFinder
from types import SimpleNamespace
from unittest.mock import MagicMock

import numpy
import pytest
import torch

from torch_atlas.core.errors import AtlasError
from torch_atlas.store.installed import Installed


@pytest.fixture
def made_up_torch(tmp_path):
    (tmp_path / "torch/lib").mkdir(parents=True)
    (tmp_path / "torch/__init__.py").write_text("raise ImportError")
    (tmp_path / "torch/version.py").write_text("__version__ = '7.0.0'; git_version = 'Unknown'")
    return tmp_path / "torch"


def test_it_names_what_an_import_would_give_though_torch_is_mocked(monkeypatch):
    monkeypatch.setitem(sys.modules, "torch", MagicMock())
    found = Installed().provenance(["numpy", "not-installed"])
    assert (found.torch, found.packages) == (torch.__version__, {"numpy": numpy.__version__})


def test_two_builds_of_one_version_are_told_apart(made_up_torch, monkeypatch):
    monkeypatch.syspath_prepend(os.fspath(made_up_torch.parent))
    one = Installed().torch
    (made_up_torch / "lib/libtorch_cpu.so").write_text("another library")
    assert (one.torch, one.commit) == ("7.0.0", "")
    assert Installed().torch != one


def test_a_torch_installed_in_editable_mode_is_found(made_up_torch, monkeypatch):
    finder = SimpleNamespace(find_spec=lambda name, path: PathFinder.find_spec(name, [str(made_up_torch.parent)]))
    with monkeypatch.context() as patch:
        patch.setattr(sys, "path", [])
        with pytest.raises(AtlasError, match="PyTorch is not installed"):
            Installed().provenance([])
        patch.setattr(sys, "meta_path", [*sys.meta_path, finder])
        assert Installed().torch.torch == "7.0.0"


@pytest.mark.parametrize("file", ["version.py", "decompositions.py", "lib/libtorch_cpu.so"])
def test_an_edit_to_a_checkout_of_torch_changes_the_caches_key(made_up_torch, monkeypatch, file):
    monkeypatch.syspath_prepend(os.fspath(made_up_torch.parent))
    before = Installed().digest([])
    assert Installed().digest([]) == before != Installed().digest(["numpy"])
    with (made_up_torch / file).open("a") as edited:
        edited.write("\n# An edit.")
    assert Installed().digest([]) != before
