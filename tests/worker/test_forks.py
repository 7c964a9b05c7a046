"""Parts that share a loader are answered by forks of one worker."""

import json
from contextlib import closing

import pytest

from support.facts import live_facts
from torch_atlas.core.errors import AtlasError
from torch_atlas.core.events import Request
from torch_atlas.core.machine import usable_cores
from torch_atlas.core.project import Project
from torch_atlas.features.dtypes.records import OPERATOR_DTYPES
from torch_atlas.features.export.parts import TRACES
from torch_atlas.features.training.index import BACKWARDS
from torch_atlas.observe.backward import BACKWARD, Backward
from torch_atlas.store.child import Child

pytestmark = pytest.mark.slow

JOBS = """
import ctypes, pathlib, time

HERE, SEEN = pathlib.Path(__file__).parent, []

def load(project):
    with (HERE / "loads").open("a") as loads:
        loads.write("x")

def note(request):
    SEEN.append(request.name)
    (HERE / f"{request.name} ran").touch()
    return SEEN

def wait_for_b(request):
    deadline = time.monotonic() + 60
    while not (HERE / "b ran").exists():
        assert time.monotonic() < deadline
        time.sleep(0.01)
    return note(request)

def crash(request):
    ctypes.string_at(0)
"""
OWN_OPERATOR = """
import pathlib, torch

with pathlib.Path(__file__).with_name("loads").open("a") as loads:
    loads.write("x")
library = torch.library.Library("mine", "DEF")
for overload, schema in (("twice", "(Tensor x) -> Tensor"), ("twice.again", "(Tensor x) -> Tensor")):
    library.define(overload + schema)
    library.impl(overload, lambda x: x * 2, "CompositeImplicitAutograd")
"""


@pytest.mark.skipif(usable_cores() < 2, reason="it needs two cores")
def test_forks_run_at_once_and_apart_and_answer_in_order(tmp_path):
    (tmp_path / "jobs.py").write_text(JOBS)
    project = Project(path=(str(tmp_path),))
    jobs = ("a", "wait_for_b", "one"), ("b", "note", "two"), ("c", "note", "two"), ("d", "crash", "three")
    requests = [
        Request("job", f"jobs:{function}", name, project=project, process=process, loader="jobs:load")
        for name, function, process in jobs
    ]
    with closing(Child(requests)) as child:
        stream = child.answers(requests)
        answers = [next(stream) for _ in "abc"]
        with pytest.raises(AtlasError, match="Extracting job d ended the Python process with signal 11"):
            next(stream)
    assert [json.loads(bytes(each.data)) for each in answers] == [["a"], ["b"], ["b", "c"]]
    assert (tmp_path / "loads").read_text() == "x"


def test_all_that_is_observed_of_a_users_operator_comes_from_one_load(tmp_path):
    (tmp_path / "mine.py").write_text(OWN_OPERATOR)
    facts = live_facts(Project(imports=("mine",), path=(str(tmp_path),)), tmp_path / "cache")
    facts.prepare(names := ["mine.twice.default", "mine.twice.again"])
    for name in names:
        assert facts.get(TRACES, only=[name]).exports_to(name) == (("aten.mul.Tensor",),)
        [(_, backward), *_] = facts.get(BACKWARDS, only=[name]).seen(BACKWARD, name, Backward)
        assert backward.operators == ("aten.mul.Tensor",)
        assert facts.get(OPERATOR_DTYPES, only=[name]).of(name).outcomes["float32"] == "runs"
    # One load finds the operator, and one observes it.
    assert (tmp_path / "loads").read_text() == "xx"
