"""Runs its argument once, and then a worker in a fork for each job.

A job is four file descriptors: the standard streams, and a socket. The socket brings the job's folder and environment,
and takes back its process id and later its exit status.
"""

# ruff: noqa: PTH123, SIM115
import contextlib
import importlib
import json
import os
import signal
import socket
import sys
import traceback

from torch_atlas.worker import serve


def run(streams, control):
    os.setsid()
    os.write(control, b"%d\n" % os.getpid())
    with open(control) as lines:
        job = json.loads(lines.readline())
    for number, stream in enumerate(streams):
        os.dup2(stream, number)
        os.close(stream)
    sys.stdin, sys.stdout = open(0, closefd=False), open(1, "w", closefd=False)
    os.chdir(job["cwd"])
    os.environ.clear()
    os.environ.update(job["env"])
    sys.dont_write_bytecode = bool(os.environ.get("PYTHONDONTWRITEBYTECODE"))
    importlib.invalidate_caches()
    try:
        serve.main()
    except BaseException:
        traceback.print_exc()


def run_and_report(streams, control):
    signal.signal(signal.SIGCHLD, signal.SIG_DFL)
    if (pid := os.fork()) == 0:
        run(streams, control)
        os._exit(1)
    for stream in streams:
        os.close(stream)
    os.write(control, b"%d\n" % os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1]))


def collect(*_):
    with contextlib.suppress(ChildProcessError):
        while os.waitpid(-1, os.WNOHANG)[0]:
            pass


def take_jobs(preload):
    exec(preload, {})
    signal.signal(signal.SIGCHLD, collect)
    with socket.socket(fileno=os.dup(0)) as jobs:
        while descriptors := socket.recv_fds(jobs, 1, 4)[1]:
            if os.fork() == 0:
                try:
                    jobs.close()
                    run_and_report(descriptors[:3], descriptors[3])
                finally:
                    os._exit(1)
            for each in descriptors:
                os.close(each)
    os._exit(0)


if __name__ == "__main__":
    take_jobs(sys.argv[1])
