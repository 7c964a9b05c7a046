"""The worker: reads its requests, answers them in order, and dies with its parent."""

import functools
import gc
import importlib
import itertools
import os
import pkgutil
import select
import signal
import traceback
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

import msgspec

from torch_atlas.core.errors import AtlasError, UserImportError
from torch_atlas.core.events import Rejection, Reply, Request
from torch_atlas.document.visible import visible_json
from torch_atlas.worker import progress, user_code
from torch_atlas.worker.forks import run_side_by_side
from torch_atlas.worker.interpreter import find_modules_by_file, kept_for_good
from torch_atlas.worker.progress import encoded

# Tracing makes millions of objects that stay alive, so frequent collections find nothing.
_OBJECTS_BETWEEN_COLLECTIONS = 100_000


class _RefusedError(Exception):
    """The store has been told why a request has no answer."""


def main() -> None:
    lines = os.fdopen(os.dup(0), "rb")
    stop_watching = _watch_parent()
    # What torch or the user's code prints or reads must not touch the store's pipes.
    progress.connect(os.fdopen(os.dup(1), "wb"))
    os.dup2(2, 1)
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    warnings.simplefilter("ignore")
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    find_modules_by_file()
    with suppress(_RefusedError):
        for line in lines:
            requests = msgspec.json.decode(line, type=list[Request])
            if requests[-1].torch_alone:
                os.environ["TORCH_DEVICE_BACKEND_AUTOLOAD"] = "0"
            for _, alike in itertools.groupby(requests, lambda request: request.loader):
                _load_and_answer(list(alike))
    stop_watching()
    # Tearing torch down takes a second and saves nothing.
    os._exit(0)


def _load_and_answer(requests: Sequence[Request]) -> None:
    """Answer requests that have one loader. Each of their processes is a fork, so this one can serve later ones too."""
    first = requests[0]
    with _refusing(first):
        user_code.search_in(first.project.path)
        with kept_for_good():
            importlib.import_module("torch")
        if first.loader:
            pkgutil.resolve_name(first.loader)(first.project)
    if first.loader:
        by_process = (list(each) for _, each in itertools.groupby(requests, lambda request: request.process))
        run_side_by_side([functools.partial(_answer, each) for each in by_process])
    else:
        _answer(requests)


def _answer(requests: Sequence[Request]) -> None:
    for request in requests:
        with _refusing(request):
            user_code.search_in(request.project.path)
            data = visible_json(encoded(pkgutil.resolve_name(request.extractor)(request)))
        progress.send(Reply(msgspec.Raw(data)))


@contextmanager
def _refusing(request: Request) -> Iterator[None]:
    """Tell the store why a request failed, and give up those that follow."""
    try:
        yield
    except AtlasError as error:
        progress.send(Rejection(str(error), error.module if isinstance(error, UserImportError) else ""))
        raise _RefusedError from error
    except Exception as error:
        progress.send(Rejection(_describe_fault(request, error)))
        raise _RefusedError from error


def _describe_fault(request: Request, error: Exception) -> str:
    frame = traceback.extract_tb(error.__traceback__)[-1]
    return (
        f"Extracting {request.label} failed with {type(error).__name__}: {error} "
        f"(at {Path(frame.filename).name}:{frame.lineno}). If `import torch` works in this environment, "
        "please report this to torch-atlas with your torch version."
    )


def _watch_parent() -> Callable[[], None]:
    """End this process and its workers when the store closes standard input, and return a way to stop watching."""
    # A process, not a thread: a kernel that hangs may hold the interpreter's lock.
    watcher = os.fork()
    if watcher == 0:
        os.close(1)
        os.close(2)
        # It hears of the closing alone, and leaves the requests in the pipe.
        (pipe := select.poll()).register(0, select.POLLHUP)
        pipe.poll()
        os.killpg(0, signal.SIGKILL)

    def stop() -> None:
        os.kill(watcher, signal.SIGKILL)
        os.waitpid(watcher, 0)

    return stop
