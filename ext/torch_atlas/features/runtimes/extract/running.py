"""Puts each call through one runtime's own entry point, and compares the results with eager mode's."""

import os
import re
import tempfile
from contextlib import suppress
from functools import partial
from typing import IO, Any

import msgspec
import torch

from torch_atlas.calls.call import Call
from torch_atlas.core.events import Request
from torch_atlas.features.runtimes import scripts
from torch_atlas.features.runtimes.records import RUN, Deployment, RunRequest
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
_STAGES = {"": scripts.RUNNING}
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
_SOURCE_PLACE = re.compile(r"(Check|Exception from) .*:\d+:?$")
_LONGEST_REASON = 160
_COLOURS = re.compile(r"\x1b\[\d+m")


def extract(request: Request) -> Results:
    orders, notebook = msgspec.json.decode(request.options, type=list[RunRequest]), Notebook(request, Results)
    printed: list[str] = []
    source = scripts.RUNNERS[request.name]
    runner = Trial(torch=torch, __name__=__name__, print=lambda label, left: printed.append(left))
    with kept_for_good():
        runner.execute(source)
    patches.apply((*patches.FOR_EXPORT, *(patches.FOR_ONNX if request.name == "onnx" else ())))
    deployments = {each.calls[0].id: each.deployment for each in orders}

    def run(calls: list[Call], guard: Guard) -> list[Observation]:
        [call] = calls
        printed.clear()
        found = _try(Trial(**runner.variables), call, deployments[call.id], guard)
        has_run = found.outcome in ("matches", "runs", "not-run")
        return [Observation("falls-back", printed[0]) if printed and has_run else found]

    notebook.observe(RUN, [each.calls for each in orders], Observation, run, f"trying {request.name}")
    return notebook.survey(code={RUN: source})


def _try(trial: Trial, call: Call, deployment: Deployment, guard: Guard) -> Observation:
    trial.execute(scripts.setup(call, deployment))
    # What C++ writes to standard error would otherwise be lost in a worker.
    with tempfile.TemporaryFile("w+", errors="replace") as log:
        os.dup2(log.fileno(), 2)
        if failed := trial.failure_in(_STAGES, Observation, guard, _SECONDS, describe=partial(_message, log)):
            return failed
    if trial.variables["results"] is None:
        return Observation("converts")
    return Observation("runs") if deployment.random else _compared(trial)


def _compared(trial: Trial) -> Observation:
    try:
        trial.execute(scripts.COMPARING)
    except (ValueError, AssertionError, TypeError, AttributeError) as error:
        return Observation("differs", _difference(trial.variables) or error_text(error))
    except Exception as error:
        return Observation("not-run", f"It ran, but comparing it raised {error_text(error)}")
    pairs = zip(reversed(trial.variables["expected"]), reversed(trial.variables["results"]), strict=False)
    dtypes = {(ours.dtype, theirs.dtype) for ours, theirs in pairs if not ours.is_complex()}
    others = ", ".join(sorted(f"{theirs} for {ours}" for ours, theirs in dtypes if ours != theirs))
    return Observation("matches", others and f"but gives {others}".replace("torch.", ""))


def _difference(variables: dict[str, Any]) -> str:
    """Say how the results at which the script's comparison stopped differ."""
    with suppress(Exception):
        actual, expected = variables["results"], variables["expected"]
        if len(actual) >= len(expected):
            actual, expected = [variables["theirs"]], [variables["ours"]]
        if found := first_mismatch(actual, expected, rtol=scripts.RELATIVE, atol=scripts.ABSOLUTE, check_dtype=False):
            return _DIFFERENCES[found.aspect].format(**found._asdict())
    return ""


def _message(log: IO[str], raised: Exception) -> str:
    """Word a runtime's error in one line. ExecuTorch raises only a number, so the reason that it logs is added."""
    error = root_cause(raised)
    # OpenVINO puts its findings below lines that say where in its source it is.
    lines = [each for each in _COLOURS.sub("", str(error)).splitlines() if not _SOURCE_PLACE.match(each)]
    findings = [each.removeprefix("-- ") for each in lines if each.startswith("-- ") and not each.endswith(":")]
    plain = error_text(Exception("\n".join(findings or lines))).removeprefix("Exception")
    log.seek(0)
    reasons = _LOGGED_REASON.findall(log.read()) if _ERROR_CODE.search(str(raised)) else []
    said = unnumbered(type(error).__name__ + plain.partition(" (https://")[0])
    return " ".join([said, *(f"({each[:_LONGEST_REASON]})" for each in reasons[:1])])
