import ctypes
import mmap
import sys
import time

import pytest

from torch_atlas.worker.isolation import LostStepError, run_isolated


def spin():
    while True:
        pass


ACTIONS = {
    "fine": lambda: None,
    "segfault": lambda: ctypes.string_at(0),
    "exit": sys.exit,
    "spin": spin,
    "sleep": lambda: time.sleep(99),
}


def work(action, guard):
    try:
        with guard.step("risky", seconds=0.4):
            ACTIONS[action]()
    except LostStepError as lost:
        return lost.outcome
    return "done"


def test_a_crash_or_a_hang_costs_one_step():
    tasks = ["fine", "segfault", "fine", "exit", "spin", "sleep", "fine"]
    assert run_isolated(work, tasks, "") == ["done", "crashes", "done", "crashes", "hangs", "hangs", "done"]


def test_a_fault_of_our_own_is_not_hidden():
    with pytest.raises(RuntimeError, match="KeyError"):
        run_isolated(work, ["no such action"], "testing")


def test_a_leak_fails_no_later_task():
    leaked = []

    def leak(task, guard):
        leaked.append(mmap.mmap(-1, 300 << 20))
        return task

    assert run_isolated(leak, range(8), "", cores=1) == list(range(8))
