"""The worker: reads its requests, answers them in order, and dies with its parent."""

import gc
import importlib
import os
import pkgutil
import signal
import sys
import threading
import time
import traceback
import warnings
from collections.abc import Callable
from pathlib import Path

import msgspec

from torch_atlas.core.errors import AtlasError, UserImportError
from torch_atlas.core.events import Answer, Refusal
from torch_atlas.core.request import Request
from torch_atlas.worker import progress, user_code
from torch_atlas.worker.encoding import encoded
from torch_atlas.worker.memory import kept_for_good
from torch_atlas.worker.watching import dependencies, missing_modules

# Tracing makes millions of objects that stay alive, so frequent collections find nothing.
_OBJECTS_BETWEEN_COLLECTIONS = 100_000


def main() -> None:
    started = time.time()
    requests = msgspec.json.decode(sys.stdin.buffer.readline(), type=list[Request])
    stop_watching = _watch_parent()
    # What torch or the user's code prints or reads must not touch the store's pipes.
    progress.connect(os.fdopen(os.dup(1), "wb"))
    os.dup2(2, 1)
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    warnings.simplefilter("ignore")
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    for request in requests:
        try:
            data = _answer(request)
        except AtlasError as error:
            progress.send(Refusal(str(error), error.module if isinstance(error, UserImportError) else ""))
            break
        except Exception as error:
            progress.send(Refusal(_describe_fault(request, error)))
            break
        progress.send(Answer(msgspec.Raw(data), dependencies(started), missing_modules()))
    stop_watching()
    # Tearing torch down takes a second and saves nothing.
    os._exit(0)


def _answer(request: Request) -> bytes:
    user_code.search_in(request.project.path)
    with kept_for_good():
        importlib.import_module("torch")
    return encoded(pkgutil.resolve_name(request.extractor)(request))


def _describe_fault(request: Request, error: Exception) -> str:
    frame = traceback.extract_tb(error.__traceback__)[-1]
    return (
        f"Extracting {request.label} failed with {type(error).__name__}: {error} "
        f"(at {Path(frame.filename).name}:{frame.lineno}). If `import torch` works in this environment, "
        "please report this to torch-atlas with your torch version."
    )


def _watch_parent() -> Callable[[], None]:
    """End this process and its workers when the store's end of standard input closes. Returns how to stop that."""
    parent = os.dup(0)
    if not hasattr(os, "fork"):
        threading.Thread(target=lambda: (os.read(parent, 1), os._exit(1)), daemon=True).start()
        return lambda: None
    # A process, not a thread: a kernel that hangs may hold the interpreter's lock.
    watcher = os.fork()
    if watcher == 0:
        os.close(1)
        os.close(2)
        os.read(parent, 1)
        os.killpg(0, signal.SIGKILL)

    def stop() -> None:
        os.kill(watcher, signal.SIGKILL)
        os.waitpid(watcher, 0)

    return stop
