"""Starts the product's workers as forks of a process that has already imported torch, which saves seconds each time.

A fork has done what that worker would have done first, so the registries and the cache's entries are the same. The one
exception is the worker for models, which would load Inductor only after the user's module. A test of that order, or of
the start of a worker itself, asks for the fixture ``new_interpreters``.
"""

import atexit
import functools
import json
import os
import select
import socket
import subprocess
import sys
import threading
from pathlib import Path

from torch_atlas.core.files import PACKAGE
from torch_atlas.core.part import BUILD
from torch_atlas.store import child

start_interpreter = child.start_worker

_WITH_TORCH = """
import warnings
from torch_atlas.worker import serve
warnings.simplefilter("ignore")
with serve.kept_for_good():
    import torch
"""
_WITH_OPERATORS = f"""{_WITH_TORCH}
serve.find_modules_by_file()
from torch_atlas.worker import loading
loading._load_torch()
"""
#: Like every loader, the extractors of these parts load PyTorch's operators.
_LOADING = ("cases", "models", "python_dtypes", "runtime_exports", "runtimes")
#: Python and torch read these as they start.
_READ_AT_START = ("PYTHON", "TORCH_", "OMP_", "MKL_", "LD_")
_HEEDED_BY_A_FORK = {"PYTHONDONTWRITEBYTECODE", "TORCH_ATLAS_CACHE"}


class _Fork:
    """The part of ``subprocess.Popen`` that the store uses."""

    def __init__(self, server, job):
        (stdin, to_stdin), (from_stdout, stdout), (from_stderr, stderr) = os.pipe(), os.pipe(), os.pipe()
        ours, theirs = socket.socketpair()
        with ours, theirs:
            socket.send_fds(server, [b"."], [stdin, stdout, stderr, theirs.fileno()])
            ours.sendall(f"{json.dumps(job)}\n".encode())
            self._control = ours.makefile("rb", buffering=0)
        for each in (stdin, stdout, stderr):
            os.close(each)
        self.stdin, self.stdout, self.stderr = map(os.fdopen, (to_stdin, from_stdout, from_stderr), ("wb", "rb", "rb"))
        self.pid, self.returncode = int(self._control.readline()), None

    def poll(self):
        if self.returncode is None and select.select([self._control], [], [], 0)[0]:
            self.wait()
        return self.returncode

    def wait(self):
        if self.returncode is None:
            with self._control:
                self.returncode = int(self._control.readline())
        return self.returncode


@functools.cache
def _server(preload):
    """Return the socket on which it takes jobs. It ends when that closes."""
    ours, theirs = socket.socketpair()
    with theirs:
        command = [sys.executable, "-P", Path(__file__).with_name("fork_server.py"), preload]
        process = subprocess.Popen(command, stdin=theirs, cwd=PACKAGE, env=os.environ | child.ENVIRONMENT)
    atexit.register(lambda: (ours.shutdown(socket.SHUT_RDWR), process.wait()))
    return ours


def _start_conditions():
    """A server that loaded our code before an edit would put its results into the cache as those of the new code."""
    names = {name for name in os.environ if name.startswith(_READ_AT_START)} - _HEEDED_BY_A_FORK
    variables = {name: os.environ[name] for name in names}
    return variables, max(path.stat().st_ctime for path in PACKAGE.rglob("*.py"))


def install():
    """From now on a worker is a fork, unless a new interpreter would start differently than it does at present."""
    usual, lock = _start_conditions(), threading.Lock()

    def start_worker(requests):
        if _start_conditions() != usual:
            return start_interpreter(requests)
        first = next((each for each in requests if each.part != BUILD.name), requests[0])
        with lock:
            server = _server(_WITH_OPERATORS if first.loader or first.part in _LOADING else _WITH_TORCH)
        return _Fork(server, {"cwd": str(Path.cwd()), "env": os.environ | child.ENVIRONMENT})

    child.start_worker = start_worker
