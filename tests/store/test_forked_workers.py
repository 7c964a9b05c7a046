"""The other tests start their workers as forks. These check that a fork stands for the real thing."""

import subprocess
from contextlib import closing

import pytest

from support import forks
from torch_atlas.core.project import Project
from torch_atlas.features.export.parts import TABLES
from torch_atlas.features.op_sets.parts import OP_SETS
from torch_atlas.features.operators.records import OPERATORS
from torch_atlas.store import child

MODULE = """
import sys, torch
LOADED = [name for name in ("torch._dynamo", "torch._inductor.lowering", "pytest") if name in sys.modules] + ["sin"]
torch.library.define("mine::op", "(Tensor x) -> Tensor")
TABLE = {torch.ops.mine.op.default: torch.sin}
"""


@pytest.mark.slow
@pytest.mark.parametrize("wanted", [[(OP_SETS, "a")], [(OPERATORS, ""), (TABLES, "a")]], ids=["torch", "operators"])
def test_a_fork_gives_the_answers_of_a_new_interpreter(tmp_path, monkeypatch, wanted):
    (tmp_path / "mine.py").write_text(MODULE)
    project = Project(("mine",), path=(str(tmp_path),)).with_settings(
        tables={"a": "mine:TABLE"}, op_sets={"a": "mine:LOADED"}
    )

    def answers(*, forked):
        requests = [part.request(name, project) for part, name in wanted]
        with closing(child.Child(requests)) as worker:
            assert isinstance(worker._process, subprocess.Popen) != forked
            return list(worker.answers(requests))

    of_fork = answers(forked=True)
    monkeypatch.setattr(child, "start_worker", forks.start_interpreter)
    assert of_fork == answers(forked=False)
