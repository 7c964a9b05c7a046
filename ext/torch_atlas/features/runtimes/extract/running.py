"""Puts each call through one runtime's own entry point, and compares the results with eager mode's."""

import io
import os
import re
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout, suppress
from functools import partial
from typing import IO, Any

import msgspec
import torch

from torch_atlas.calls.call import Call
from torch_atlas.core.events import Request
from torch_atlas.features.runtimes import scripts
from torch_atlas.features.runtimes.extract.reading import backend_module
from torch_atlas.features.runtimes.records import RUN, Deployment, RunOrder
from torch_atlas.observe.extract.comparing import first_mismatch
from torch_atlas.observe.extract.notebook import Notebook
from torch_atlas.observe.extract.trial import Trial
from torch_atlas.observe.observation import Observation
from torch_atlas.observe.report import Results
from torch_atlas.worker import patches
from torch_atlas.worker.interpreter import kept_for_good
from torch_atlas.worker.isolation import Guard
from torch_atlas.worker.messages import error_text, root_cause, unnumbered

_SECONDS = 90
_NOT_DELEGATED = re.compile(r"^Not delegated: (.*)", re.MULTILINE)
_DIFFERENCES = {
    "count": "{actual} results for {expected}",
    "shape": "shape {actual} for {expected}",
    "lost": "with {actual} for {expected}",
    "infinite": "where eager mode's result is not finite",
    "rounding": "by up to {actual}",
    "values": "by up to {actual}",
}
_ERROR_CODE = re.compile(r"error:? 0x")
_LOGGED_REASON = re.compile(r"^\[(?!cpuinfo)\w+\.\w+:\d+\] (?!dtype: |dim_order|\d|\])(.{10,})", re.MULTILINE)
_LONGEST_REASON = 160
_COLOURS = re.compile(r"\x1b\[\d+m")


def extract(request: Request) -> Results:
    orders, notebook = msgspec.json.decode(request.options, type=list[RunOrder]), Notebook(request, Results)
    backend, runner = backend_module(request.name), Trial(torch=torch, __name__=__name__)
    with kept_for_good():
        runner.execute(backend.RUN)
    patches.apply((*patches.FOR_EXPORT, *getattr(backend, "PATCHES", ())))
    deployments = {each.calls[0].id: each.deployment for each in orders}

    def run(calls: list[Call], guard: Guard) -> list[Observation]:
        return [_try(Trial(**runner.variables), call, deployments[call.id], guard) for call in calls]

    notebook.observe(RUN, [each.calls for each in orders], Observation, run, f"trying {request.name}")
    return notebook.survey(code={RUN: backend.RUN})


def _try(trial: Trial, call: Call, deployment: Deployment, guard: Guard) -> Observation:
    trial.execute(scripts.setup(call, deployment))
    with _native_log() as log, redirect_stdout(io.StringIO()) as printed:
        failed = trial.failure_in({"": scripts.RUNNING}, Observation, guard, _SECONDS, describe=partial(_message, log))
    if failed:
        return failed
    if trial.variables["results"] is None:
        return Observation("converts")
    result = Observation("runs") if deployment.random else _compared(trial)
    left = _NOT_DELEGATED.search(printed.getvalue())
    return Observation("falls-back", left[1]) if left and result.outcome != "differs" else result


@contextmanager
def _native_log() -> Iterator[IO[str]]:
    """Collect what C++ writes to standard error, which in a worker leads nowhere."""
    with tempfile.TemporaryFile("w+", errors="replace") as file:
        os.dup2(file.fileno(), 2)
        yield file


def _compared(trial: Trial) -> Observation:
    try:
        trial.execute(scripts.COMPARING)
    except (ValueError, AssertionError, TypeError, AttributeError) as error:
        return Observation("differs", _difference(trial.variables) or error_text(error))
    except Exception as error:
        return Observation("not-run", f"It ran, but comparing it raised {error_text(error)}")
    pairs = zip(reversed(trial.variables["expected"]), reversed(trial.variables["results"]), strict=False)
    others = {
        f"{theirs.dtype} for {ours.dtype}"
        for ours, theirs in pairs
        if ours.dtype != theirs.dtype and not ours.is_complex()
    }
    return Observation("matches", f"but gives {', '.join(sorted(others))}".replace("torch.", "") if others else "")


def _difference(variables: dict[str, Any]) -> str:
    """Say how the results at which the script's comparison stopped differ."""
    with suppress(Exception):
        has_too_few = len(variables["results"]) < len(variables["expected"])
        actual, expected = (
            (variables["results"], variables["expected"])
            if has_too_few
            else ([variables["theirs"]], [variables["ours"]])
        )
        if found := first_mismatch(actual, expected, rtol=scripts.RELATIVE, atol=scripts.ABSOLUTE, check_dtype=False):
            return _DIFFERENCES[found.aspect].format(**found._asdict())
    return ""


def _message(log: IO[str], raised: Exception) -> str:
    error = root_cause(raised)
    # OpenVINO puts its findings below lines that say where in its source it is.
    lines = [
        each
        for each in _COLOURS.sub("", str(error)).splitlines()
        if not re.match(r"(Check|Exception from) .*:\d+:?$", each)
    ]
    findings = [each.removeprefix("-- ") for each in lines if each.startswith("-- ") and not each.endswith(":")]
    plain = error_text(Exception("\n".join(findings or lines))).removeprefix("Exception")
    # ExecuTorch's runtime raises a number, and logs the reason.
    log.seek(0)
    reasons = _LOGGED_REASON.findall(log.read()) if _ERROR_CODE.search(str(raised)) else []
    said = unnumbered(type(error).__name__ + plain.partition(" (https://")[0])
    return " ".join([said, *(f"({each[:_LONGEST_REASON]})" for each in reasons[:1])])
