"""Runs jobs side by side in forks of the worker. To the store it looks as if they ran one after another."""

import os
import signal
import tempfile
import time
import traceback
from collections import deque
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import IO, NoReturn

from torch_atlas.core.machine import usable_cores
from torch_atlas.worker import progress

_POLL_SECONDS = 0.005


def _scratch_file() -> IO[bytes]:
    """Open a nameless file, in memory where the system allows, since the disk may be full."""
    if hasattr(os, "memfd_create"):
        return os.fdopen(os.memfd_create("torch-atlas"), "a+b", buffering=0)
    return tempfile.TemporaryFile("a+b", buffering=0)


class _Fork:
    def __init__(self, job: Callable[[], None]) -> None:
        # A file, since a full pipe would hold the fork up until its turn came.
        self._events = _scratch_file()
        self._relayed = 0
        self.exit_code: int | None = None
        self._pid = os.fork()
        if self._pid == 0:
            self._run(job)

    def _run(self, job: Callable[[], None]) -> NoReturn:
        try:
            progress.connect(self._events)
            job()
            os._exit(0)
        except BaseException:
            traceback.print_exc()
        finally:
            os._exit(1)

    def is_running(self) -> bool:
        if self.exit_code is None:
            ended, status = os.waitpid(self._pid, os.WNOHANG)
            self.exit_code = os.waitstatus_to_exitcode(status) if ended else None
        return self.exit_code is None

    def relay(self) -> None:
        file = self._events.fileno()
        news = os.pread(file, os.fstat(file).st_size - self._relayed, self._relayed)
        self._relayed += len(news)
        progress.write(news)


def run_side_by_side(jobs: Sequence[Callable[[], None]]) -> None:
    """Run each job in a fork of its own, one on each core, and send their events in the order of the jobs.

    If a fork dies, this process dies in the same way when that job's turn comes, so the store blames the right request.
    """
    waiting = deque(jobs)
    started: deque[_Fork] = deque()
    while waiting or started:
        if waiting and sum(fork.is_running() for fork in started) < usable_cores():
            started.append(_Fork(waiting.popleft()))
            continue
        # Asked first, so that nothing is written between the last relay and the end.
        is_running = started[0].is_running()
        started[0].relay()
        if is_running:
            time.sleep(_POLL_SECONDS)
        elif exit_code := started.popleft().exit_code:
            _die(exit_code)


def _die(exit_code: int) -> NoReturn:
    if exit_code < 0:
        # SIGKILL has no handler to take away.
        with suppress(OSError):
            signal.signal(-exit_code, signal.SIG_DFL)
        os.kill(os.getpid(), -exit_code)
    os._exit(abs(exit_code))
