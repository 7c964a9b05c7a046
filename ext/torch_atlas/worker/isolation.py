"""Runs tasks in forked workers, so that a crash or a hang costs one step of one task.

A task marks each risky call as a named step. When a worker dies in a step, the task starts again in a new worker, where
that step raises ``LostStepError`` instead of running. Tasks must therefore be repeatable, and keep no state between
them. Time limits count CPU time, and time asleep, but not time spent waiting for a core.
"""

import faulthandler
import gc
import hashlib
import itertools
import mmap
import os
import pickle
import resource
import signal
import sys
import time
import traceback
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from multiprocessing.connection import Connection, Pipe, wait
from pathlib import Path
from typing import Any, Literal, NoReturn, TypeVar

from torch_atlas.core.machine import usable_cores
from torch_atlas.worker import progress

Task = TypeVar("Task")
R = TypeVar("R")

STEP_SECONDS = 4.0
#: For a task's own work between its steps.
_TASK_SECONDS = 120.0
#: Where the system does not say whether a process sleeps, a step may take this many times its limit on the clock.
_CLOCK_ALLOWANCE = 15
_EXTRA_MEMORY = 1 << 30
_MOST_WORKERS = 8
_POLL_SECONDS = 0.25
_NO_STEP = bytes(16)
#: The bytes of a step with its time limit, and of a worker's last words.
_STEP_BYTES, _WORDS_BYTES = 24, 1000
#: A worker whose memory is not watched makes way for a new one after so many tasks, in case it leaks.
_MOST_UNWATCHED_TASKS = 250

#: A ``capped`` task may take a gigabyte. One that is ``large``, such as a user's whole model, gets a worker of its own
#: and all that it asks for. ``free`` ones share workers that have no cap, since a GPU's driver reserves terabytes.
Memory = Literal["capped", "large", "free"]


class LostStepError(Exception):
    """This step killed a worker, or had to be killed."""

    def __init__(self, outcome: Literal["crashes", "hangs"], detail: str) -> None:
        super().__init__(outcome, detail)
        self.outcome = outcome
        self.detail = detail

    def __str__(self) -> str:
        return self.detail


class _StepInProgress:
    """Holds what a worker is doing, in memory that its parent can read after its death."""

    def __init__(self) -> None:
        self._memory = mmap.mmap(-1, _STEP_BYTES + _WORDS_BYTES)

    def write(self, step: bytes, seconds: float) -> None:
        self._memory[:_STEP_BYTES] = step + round(seconds * 1000).to_bytes(8)

    def read(self) -> tuple[bytes, float]:
        return self._memory[:16], int.from_bytes(self._memory[16:_STEP_BYTES]) / 1000

    @property
    def last_words(self) -> str:
        return self._memory[_STEP_BYTES:].rstrip(b"\0").decode(errors="ignore")

    @last_words.setter
    def last_words(self, words: str) -> None:
        self._memory[_STEP_BYTES:] = words.encode(errors="replace")[:_WORDS_BYTES].ljust(_WORDS_BYTES, b"\0")


class Guard:
    """Lets a task mark its steps."""

    def __init__(self, status: _StepInProgress, lost: dict[bytes, LostStepError]) -> None:
        self._status = status
        self._lost = lost
        self._enter(_NO_STEP, _TASK_SECONDS)

    @contextmanager
    def step(self, name: str, seconds: float = STEP_SECONDS) -> Iterator[None]:
        """Mark a risky step. Its name must be unique in the task, and the same on each run. The innermost is blamed."""
        step = hashlib.blake2b(name.encode(errors="replace"), digest_size=16).digest()
        if step in self._lost:
            raise self._lost[step]
        outer = self._status.read()
        self._enter(step, seconds)
        try:
            yield
        except Exception:
            self._enter(*outer)
            raise
        # Not in a finally clause: sys.exit() ends the worker, and the step must then take the blame.
        self._enter(*outer)

    def give_up(self, reason: str) -> NoReturn:
        """End a worker that the step at hand has left unfit for more. The step counts as a crash, for this reason."""
        self._status.last_words = reason
        os._exit(1)

    def _enter(self, step: bytes, seconds: float) -> None:
        self._status.write(step, seconds)
        # The signal's default action ends the process, even inside a loop in C++.
        signal.setitimer(signal.ITIMER_PROF, seconds)


class _Worker:
    def __init__(self, run: Callable[[int, Guard], object], others: Sequence["_Worker"], memory: Memory) -> None:
        self.status = _StepInProgress()
        self.pipe, theirs = Pipe()
        self.task = -1
        self.tasks_done = 0
        self._watched = _NO_STEP
        self._asleep = 0.0
        self.pid = os.fork()
        if self.pid == 0:
            # With no copy of the parent's ends left open, a worker sees its pipe close when the parent dies.
            for worker in (self, *others):
                worker.pipe.close()
            _serve(run, theirs, self.status, memory)
        theirs.close()

    def start(self, task: int, lost: dict[bytes, LostStepError]) -> None:
        self.task, self._asleep = task, 0.0
        with suppress(OSError):  # A worker that has died is noticed when its answer is read.
            self.pipe.send((task, lost))

    def overslept(self, elapsed: float) -> bool:
        step, seconds = self.status.read()
        if step != self._watched:
            self._watched, self._asleep = step, 0.0
            return False
        try:
            state = Path(f"/proc/{self.pid}/stat").read_bytes().rpartition(b")")[2].split()[0]
            self._asleep += elapsed if state == b"S" else 0
        except (OSError, IndexError):
            self._asleep += elapsed / _CLOCK_ALLOWANCE
        return 0 < seconds < self._asleep

    def stop(self) -> int:
        """End the process if it still runs, and return its exit code."""
        os.kill(self.pid, signal.SIGKILL)
        self.pipe.close()
        return os.waitstatus_to_exitcode(os.waitpid(self.pid, 0)[1])


def _serve(run: Callable[[int, Guard], object], pipe: Connection, status: _StepInProgress, memory: Memory) -> NoReturn:
    try:
        _confine(memory)
        at_start = _mapped_memory()
        for done in itertools.count(1):
            task, lost = pipe.recv()
            try:
                answer = pickle.dumps((run(task, Guard(status, lost)), ""))
            except Exception:
                answer = pickle.dumps((None, traceback.format_exc()))
            pipe.send_bytes(answer)
            # A library that leaks would in the end fail for want of memory. The next task then goes to a new worker.
            has_grown = memory == "capped" and _mapped_memory() - at_start >= _EXTRA_MEMORY / 2
            if has_grown or memory == "large" or (memory == "free" and done == _MOST_UNWATCHED_TASKS):
                break
    finally:
        os._exit(1)


def _confine(memory: Memory) -> None:
    """Silence the worker, and turn an absurd allocation into an error."""
    faulthandler.disable()
    # A function of the user's may import one of their modules.
    sys.dont_write_bytecode = True
    signal.signal(signal.SIGPROF, signal.SIG_DFL)
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    nowhere = os.open(os.devnull, os.O_RDWR)
    for stream in (0, 1, 2):
        os.dup2(nowhere, stream)
    if memory == "capped" and (mapped := _mapped_memory()):
        with suppress(OSError, ValueError):
            resource.setrlimit(resource.RLIMIT_AS, (mapped + _EXTRA_MEMORY, resource.getrlimit(resource.RLIMIT_AS)[1]))


def _mapped_memory() -> int:
    """Return the size of this process's address space in bytes, or 0 where the system does not say."""
    with suppress(OSError, ValueError):
        return int(Path("/proc/self/statm").read_text().split()[0]) * mmap.PAGESIZE
    return 0


def _loss(exit_code: int, overslept: bool, seconds: float) -> LostStepError:
    if overslept or exit_code == -signal.SIGPROF:
        return LostStepError("hangs", f"stopped after {seconds:g} seconds")
    cause = signal.Signals(-exit_code).name if -exit_code in signal.valid_signals() else "a call to exit"
    return LostStepError("crashes", f"the process was ended by {cause}")


def run_isolated(
    work: Callable[[Task, Guard], R],
    tasks: Sequence[Task],
    what: str,
    cores: int | None = None,
    on_result: Callable[[R], None] = lambda result: None,
    *,
    memory: Memory = "capped",
) -> list[R | LostStepError]:
    """Return the result of each task, in order. A task that dies outside its steps gives the error as its result.

    Workers inherit ``work`` and ``tasks``; only results are pickled. An exception in ``work`` is raised here.
    """
    results: dict[int, Any] = {}
    lost: dict[int, dict[bytes, LostStepError]] = {}
    waiting = deque(range(len(tasks)))
    workers: list[_Worker] = []

    def run(task: int, guard: Guard) -> R:
        return work(tasks[task], guard)

    def give_next(worker: _Worker) -> None:
        task = waiting.popleft()
        worker.start(task, lost.get(task, {}))

    def bury(worker: _Worker, overslept: bool) -> None:
        workers.remove(worker)
        exit_code = worker.stop()
        step, seconds = worker.status.read()
        words = worker.status.last_words
        loss = LostStepError("crashes", words) if words else _loss(exit_code, overslept, seconds)
        # An earlier task may have damaged the worker's memory, so only a crash in a new worker counts.
        if words or loss.outcome == "hangs" or not worker.tasks_done:
            if step == _NO_STEP:
                results[worker.task] = loss
                return
            lost.setdefault(worker.task, {})[step] = loss
        waiting.appendleft(worker.task)

    def collect(worker: _Worker) -> None:
        try:
            result, error = worker.pipe.recv()
        except (EOFError, OSError):
            return bury(worker, overslept=False)
        if error:
            raise RuntimeError(f"A worker failed while {what}:\n{error}")
        results[worker.task] = result
        on_result(result)
        worker.tasks_done += 1
        if waiting:
            give_next(worker)
        else:
            workers.remove(worker)
            worker.stop()

    # A worker's collections would otherwise walk, and so copy, all that the parent has loaded.
    gc.freeze()
    polled = time.monotonic()
    try:
        while waiting or workers:
            while waiting and len(workers) < (cores or min(usable_cores(), _MOST_WORKERS)):
                workers.append(_Worker(run, workers, memory))
                give_next(workers[-1])
            ready = wait([worker.pipe for worker in workers], _POLL_SECONDS)
            for worker in [worker for worker in workers if worker.pipe in ready]:
                collect(worker)
            if time.monotonic() - polled >= _POLL_SECONDS:
                polled = time.monotonic()
                progress.report(len(results), len(tasks), what)
                for worker in [worker for worker in workers if worker.overslept(_POLL_SECONDS)]:
                    bury(worker, overslept=True)
    finally:
        for worker in workers:
            worker.stop()
    progress.report(len(tasks), len(tasks), what)
    return [results[task] for task in range(len(tasks))]


def unprepared(lost: LostStepError) -> str:
    """Say why nothing was observed where a task was lost outside its steps, which is no fault of the call."""
    return f"Preparing it {lost.outcome}: {lost}."
