import os
import subprocess
import sys
import time
from pathlib import Path

import pytest

from support.commands import python
from torch_atlas.core import limits
from torch_atlas.core.errors import AtlasError
from torch_atlas.core.project import Project
from torch_atlas.features.export.parts import TABLES
from torch_atlas.features.op_sets.parts import OP_SETS
from torch_atlas.features.quantization.patterns.parts import BACKENDS, REGISTRIES
from torch_atlas.store.child import run_once

as_the_product_starts_it = pytest.mark.usefixtures("new_interpreters")


def wait_for(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.1)


def is_alive(pid):
    try:
        os.kill(int(pid), 0)
    except ProcessLookupError:
        return False
    # In a container nothing may be there to collect an orphan that has ended.
    status = Path(f"/proc/{pid}/status")
    return not (status.exists() and "zombie" in status.read_text())


def importing(folder, code):
    (folder / "mine.py").write_text(code)
    return REGISTRIES, REGISTRIES.request("", Project(imports=("mine",), path=(str(folder),)))


@pytest.mark.slow
def test_no_process_outlives_a_parent_that_is_killed(tmp_path):
    code = "import os, pathlib, time\nos.fork()\npathlib.Path(f'{os.getpid()}.pid').touch()\ntime.sleep(300)"
    (tmp_path / "mine.py").write_text(code)
    parent = subprocess.Popen([sys.executable, "-m", "torch_atlas", "backend-config", "mine:config"], cwd=tmp_path)
    wait_for(lambda: len(list(tmp_path.glob("*.pid"))) == 2)
    pids = [path.stem for path in tmp_path.glob("*.pid")]
    assert all(map(is_alive, pids))
    parent.kill()
    parent.wait()
    wait_for(lambda: not any(map(is_alive, pids)))


@pytest.mark.slow
@as_the_product_starts_it
def test_no_process_outlives_a_request_that_succeeds(tmp_path):
    code = "import pathlib, subprocess\npid = subprocess.Popen(['sleep', '300']).pid\n"
    run_once(*importing(tmp_path, f"{code}pathlib.Path(__file__).with_name('pid').write_text(str(pid))"))
    wait_for(lambda: not is_alive((tmp_path / "pid").read_text()))


@pytest.mark.slow
@as_the_product_starts_it
def test_the_order_of_a_users_set_does_not_follow_our_hash_seed(tmp_path, monkeypatch):
    (tmp_path / "mine.py").write_text("ORDER = [''.join(set('abcdefghijklmnop'))]")
    request = OP_SETS.request("a", Project(path=(str(tmp_path),)).with_settings(op_sets={"a": "mine:ORDER"}))
    results = []
    for seed in "12":
        monkeypatch.setenv("PYTHONHASHSEED", seed)
        results.append(run_once(OP_SETS, request))
    assert results[0] == results[1]


@pytest.mark.slow
@as_the_product_starts_it
def test_a_slow_import_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "USER_CODE_SECONDS", 1)
    with pytest.raises(AtlasError, match="importing mine took more than the limit of 1 seconds"):
        run_once(*importing(tmp_path, "import time; time.sleep(20)"))


NESTED = "('relu', " * 40 + "'relu'" + ")" * 40


@pytest.mark.parametrize(
    ("part", "code", "limit"),
    [
        (TABLES, "dict.fromkeys(range(100_001), len)", "100,000 entries"),
        (OP_SETS, "['aten.sin'] * 100_001", "100,000 entries"),
        (BACKENDS, "{'configs': [{'pattern': str(number)} for number in range(100_001)]}", "100,000 patterns"),
        (BACKENDS, f"{{'configs': [{{'pattern_complex_format': {NESTED}}}]}}", "32 levels"),
    ],
    ids=["table", "op set", "patterns", "depth"],
)
def test_a_registry_past_a_limit_is_refused(tmp_path, part, code, limit):
    (tmp_path / "mine.py").write_text(f"REGISTRY = {code}")
    project = Project(path=(str(tmp_path),)).with_settings(**{part.names.field: {"a": "mine:REGISTRY"}})
    with pytest.raises(AtlasError, match=f"over the limit of {limit}"):
        run_once(part, part.request("a", project))


@as_the_product_starts_it
def test_a_crash_names_the_part_and_the_cause(tmp_path):
    with pytest.raises(AtlasError, match="importing mine ended the Python process with signal 11"):
        run_once(*importing(tmp_path, "print('noise'); import ctypes; ctypes.string_at(0)"))


@pytest.mark.slow
def test_two_commands_may_share_a_cold_cache(tmp_path):
    command = [sys.executable, "-m", "torch_atlas", "backend-config", "x86"]
    env = {"TORCH_ATLAS_CACHE": str(tmp_path)}
    both = [subprocess.Popen(command, stdout=subprocess.PIPE, text=True, env=os.environ | env) for _ in range(2)]
    outputs = {each.communicate()[0] for each in both}
    assert outputs == {python(*command[1:], env=env).stdout}
    assert "torch.nn.Linear" in outputs.pop()
