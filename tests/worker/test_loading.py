"""The shortcuts that the worker takes while it loads torch change no answer."""

import inspect
import json
import sys

import pytest
import torch
from torch._export import utils as export_utils

from torch_atlas.worker import patches
from torch_atlas.worker.interpreter import find_modules_by_file


def test_a_frame_and_a_code_object_lead_to_their_module(monkeypatch):
    monkeypatch.setattr(inspect, "getmodule", inspect.getmodule)
    find_modules_by_file()
    assert inspect.getmodule(json.loads.__code__, json.__file__) is json
    assert inspect.getmodule(inspect.currentframe(), __file__) is sys.modules[__name__]
    assert inspect.getmodule(json.JSONDecoder) is json.decoder
    assert inspect.getmodule(compile("1", "<nowhere>", "eval"), "<nowhere>") is None


@pytest.mark.pinned
def test_composites_are_searched_for_again_only_when_there_is_a_new_one(monkeypatch):
    [patch], searches = patches.FOR_TABLES, []
    monkeypatch.setattr(export_utils, patch.name, patch.replacement(lambda: searches.append(None)))
    export_utils._collect_all_valid_cia_ops()
    assert len(searches) == 1
    with torch.library._scoped_library("loading_test", "DEF") as library:
        library.define("same(Tensor x) -> Tensor")
        library.impl("same", torch.clone, "CompositeImplicitAutograd")
        getattr(export_utils, patch.name)()
    assert len(searches) == 2
