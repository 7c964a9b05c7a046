"""Runs batches of requests in child processes, one on each core, and leaves no process behind."""

import os
import queue
import signal
import subprocess
import sys
import threading
from collections import deque
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager, suppress
from typing import IO, TypeVar

import msgspec

from torch_atlas.core import limits
from torch_atlas.core.errors import AtlasError, UserImportError
from torch_atlas.core.events import Event, Noted, OnProgress, Progress, Rejection, Reply, Request, UserCode
from torch_atlas.core.files import PACKAGE
from torch_atlas.core.machine import usable_cores
from torch_atlas.core.part import Part
from torch_atlas.document.visible import visible

T = TypeVar("T")
#: It is told of the progress of a request, and of each observation that is made for it.
OnEvent = Callable[[Request, Progress | Noted], None]


# Loads this very copy of the package without leaving its folder ahead of everything else on sys.path.
_BOOTSTRAP = (
    "import sys; sys.path.insert(0, sys.argv.pop()); import torch_atlas; del sys.path[0]; "
    "from torch_atlas.worker.serve import main; main()"
)
# Results must not depend on set order, on the number of cores, or on a GPU that happens to be there.
_REPEATABLE = {"PYTHONHASHSEED": "0", "OMP_NUM_THREADS": "1", "MKL_NUM_THREADS": "1"}
ENVIRONMENT = _REPEATABLE | {"CUDA_VISIBLE_DEVICES": ""}
# Without the first, cuBLAS refuses deterministic mode. Without the second, macOS ends a fork that starts Metal.
_WITH_DEVICES = _REPEATABLE | {"CUBLAS_WORKSPACE_CONFIG": ":4096:8", "OBJC_DISABLE_INITIALIZE_FORK_SAFETY": "YES"}
_LOG_LINES = 12


def start_worker(requests: Sequence[Request]) -> subprocess.Popen[bytes]:
    """Start the process that is to be sent these requests. The tests put a fork that is ready for them in its place."""
    return subprocess.Popen(
        [sys.executable, "-P", "-c", _BOOTSTRAP, str(PACKAGE.parent)],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        env=os.environ | (_WITH_DEVICES if requests[-1].sees_devices else ENVIRONMENT),
        start_new_session=True,
    )


class Child:
    """Runs one process that answers requests in order. Closing it ends that process and all that it started."""

    def __init__(self, requests: Sequence[Request]) -> None:
        self._process = start_worker(requests)
        self._lines: queue.SimpleQueue[bytes] = queue.SimpleQueue()
        self._log: deque[bytes] = deque(maxlen=_LOG_LINES)
        self._readers = [
            _drain(self._process.stdout, self._lines.put),
            _drain(self._process.stderr, self._log.append),
        ]

    def close(self) -> None:
        self.kill()
        self._process.wait()
        with suppress(OSError):
            self._stdin.close()
        # Sphinx may fork next, which is safe only with no other thread.
        for reader in self._readers:
            reader.join(timeout=5)

    @property
    def _stdin(self) -> IO[bytes]:
        assert self._process.stdin is not None
        return self._process.stdin

    def kill(self) -> None:
        with suppress(OSError):
            os.killpg(self._process.pid, signal.SIGKILL)

    def answers(self, requests: Sequence[Request], on_event: OnEvent | None = None) -> Iterator[Reply]:
        # The pipe stays open afterwards: the child takes its closing as the sign that we are gone.
        with suppress(BrokenPipeError):
            self._stdin.write(msgspec.json.encode(requests) + b"\n")
            self._stdin.flush()
        for request in requests:
            yield self._next_answer(request, on_event)

    def _next_answer(self, request: Request, on_event: OnEvent | None) -> Reply:
        user_code = UserCode()
        silent_seconds = 0.0
        while True:
            try:
                line = self._lines.get(timeout=0.5)
            except queue.Empty:
                silent_seconds += 0.5
                if self._process.poll() is not None:
                    # A worker may still hold the pipe of a child that died.
                    self.kill()
                if user_code.what and silent_seconds >= limits.USER_CODE_SECONDS:
                    raise _error(
                        f"{user_code.what} took more than the limit of {limits.USER_CODE_SECONDS:g} seconds. "
                        "Move slow work out of it.",
                        user_code.module,
                    ) from None
                continue
            if not line.endswith(b"\n"):
                raise _error(self._death_notice(request, user_code.what), user_code.module)
            silent_seconds = 0.0
            match msgspec.json.decode(line, type=Event):
                case Reply() as answer:
                    return answer
                case Rejection(message, module):
                    raise _error(message, module)
                case UserCode() as running:
                    user_code = running
                case Progress() | Noted() as news if on_event:
                    on_event(request, news)

    def _death_notice(self, request: Request, user_code: str) -> str:
        status = self._process.wait()
        self.kill()
        self._readers[1].join(timeout=5)
        cause = f"signal {-status} ({signal.strsignal(-status)})" if status < 0 else f"exit status {status}"
        log = b"".join(self._log).decode(errors="replace").strip()
        subject = user_code or f"Extracting {request.label}"
        return f"{subject} ended the Python process with {cause}." + (f" Its last output:\n{log}" if log else "")


def _error(message: str, module: str) -> AtlasError:
    return UserImportError(visible(message), module) if module else AtlasError(visible(message))


def _drain(pipe: IO[bytes] | None, keep: Callable[[bytes], None]) -> threading.Thread:
    """Pass on each line of a pipe, and then an empty one."""
    assert pipe is not None

    def read() -> None:
        with pipe:
            for line in pipe:
                keep(line)
        keep(b"")

    reader = threading.Thread(target=read, daemon=True)
    reader.start()
    return reader


def run_once(
    part: Part[T],
    request: Request,
    progress: OnProgress | None = None,
    noted: Callable[[Noted], None] = lambda news: None,
) -> T:
    """Answer one request, with no cache and no recorded data."""

    def report(request: Request, news: Progress | Noted) -> None:
        if isinstance(news, Noted):
            noted(news)
        elif progress:
            progress(news)

    with closing(Child([request])) as child:
        [answer] = child.answers([request], report)
    return msgspec.json.decode(answer.data, type=part.record)


# Each child holds a copy of torch.
_MOST_CHILDREN = 4


class Pool:
    def __init__(self, progress: OnProgress | None) -> None:
        self._progress = progress
        #: The children that have run a loader and wait for more, by the key of their batch. None if none may wait.
        self._waiting: dict[Hashable, Child] | None = None

    @contextmanager
    def keeping_children(self) -> Iterator[None]:
        """Let a child that has loaded torch and the user's code serve later batches too, until the block ends."""
        self._waiting = {}
        try:
            yield
        finally:
            waiting, self._waiting = self._waiting, None
            for child in waiting.values():
                child.close()

    def answer_all(
        self,
        batches: Mapping[Hashable, Sequence[Request]],
        answered: Callable[[Request, Reply], None],
        refused: Callable[[Request, AtlasError], None],
        noted: Callable[[Request, Noted], None],
    ) -> None:
        """Answer every batch. The first error ends the others' work, and is raised."""
        # Imported here because a warm cache answers faster than it loads.
        from concurrent.futures import ThreadPoolExecutor, as_completed

        total = sum(map(len, batches.values()))
        finished: list[Request] = []
        working: list[Child] = []
        stopping = threading.Event()
        lock = threading.Lock()

        def report(step: Progress) -> None:
            if self._progress:
                with lock:
                    self._progress(step)

        def hear(request: Request, news: Progress | Noted) -> None:
            return noted(request, news) if isinstance(news, Noted) else report(news)

        def serve(key: Hashable, batch: Sequence[Request]) -> None:
            with lock:
                if stopping.is_set():
                    return
                working.append(child := (self._waiting or {}).pop(key, None) or Child(batch))
            answers = child.answers(batch, hear)
            for request in batch:
                try:
                    answer = next(answers)
                except AtlasError as error:
                    # A child that we killed says nothing about its request.
                    if not stopping.is_set():
                        refused(request, error)
                    raise
                answered(request, answer)
                finished.append(request)
                report(Progress(len(finished), total, "reading torch"))
            with lock:
                working.remove(child)
            if self._waiting is not None and batch[-1].loader and not stopping.is_set():
                self._waiting[key] = child
            else:
                child.close()

        report(Progress(0, total, "reading torch"))
        with ThreadPoolExecutor(min(usable_cores(), _MOST_CHILDREN)) as threads:
            try:
                for future in as_completed([threads.submit(serve, *each) for each in batches.items()]):
                    future.result()
            finally:
                with lock:
                    stopping.set()
                    for child in working:
                        child.kill()
                threads.shutdown()
                for child in working:
                    child.close()
