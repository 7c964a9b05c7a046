"""Puts each call through one runtime's own entry point, and compares the results with eager mode's."""

import io
import logging
import os
import re
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout
from functools import partial
from typing import Any

import msgspec
import torch

from torch_atlas.core.request import Request
from torch_atlas.features.decompositions.extract.exporting import unnumbered
from torch_atlas.features.runtimes.extract.reading import backend_module
from torch_atlas.features.support import scripts
from torch_atlas.features.support.records import Case, Result, Runs
from torch_atlas.worker import patches
from torch_atlas.worker.isolation import Guard, LostStepError, run_isolated
from torch_atlas.worker.memory import kept_for_good
from torch_atlas.worker.messages import error_text

_SECONDS = 90
_NOT_DELEGATED = re.compile(r"^Not delegated: (.*)", re.MULTILINE)
_DIFFERENCE = re.compile(r"[aA]bsolute difference: (\S+)")
_SHAPES = re.compile(r"'shape' do not match: torch.Size\((.*?)\) != torch.Size\((.*?)\)")
_ERROR_CODE = re.compile(r"error:? 0x")
_LOGGED_REASON = re.compile(r"^\[(?!cpuinfo)\w+\.\w+:\d+\] (?!dtype: |dim_order|\d|\])(.{10,})", re.MULTILINE)
_LONGEST_REASON = 160
_COLOURS = re.compile(r"\x1b\[\d+m")


def extract(request: Request) -> Runs:
    cases = msgspec.json.decode(request.options, type=dict[str, Case])
    logging.disable(logging.CRITICAL)
    backend = backend_module(request.name)
    namespace: dict[str, Any] = {"torch": torch, "__name__": __name__}
    with kept_for_good():
        exec(backend.RUN, namespace)
    patches.apply((*patches.FOR_EXPORT, *getattr(backend, "PATCHES", ())))
    results = run_isolated(partial(_try, namespace), list(cases.values()), f"trying {request.name}")
    lost = (
        Result("not-run", f"Preparing it {each.outcome}: {each}.") if isinstance(each, LostStepError) else each
        for each in results
    )
    return Runs(backend.RUN, dict(zip(cases, lost, strict=True)))


def _try(runner: dict[str, Any], case: Case, guard: Guard) -> Result:
    namespace = dict(runner)
    exec(scripts.setup(case), namespace)
    log: list[str] = []
    try:
        with guard.step("run", _SECONDS), _native_log(log), redirect_stdout(io.StringIO()) as printed:
            namespace["results"] = namespace["run"](namespace["model"], namespace["inputs"])
    except LostStepError as error:
        return (
            Result("raises", f"It {error.outcome}: {error}.")
            if error.outcome == "crashes"
            else Result("not-run", f"It was {error}.")
        )
    except Exception as error:
        # ExecuTorch's runtime raises a number, and logs the reason.
        reasons = _LOGGED_REASON.findall("".join(log)) if _ERROR_CODE.search(str(error)) else []
        return Result("raises", " ".join([_message(error), *(f"({each[:_LONGEST_REASON]})" for each in reasons[:1])]))
    if namespace["results"] is None:
        return Result("converts")
    result = Result("runs") if case.random else _compared(namespace)
    left = _NOT_DELEGATED.search(printed.getvalue())
    return Result("falls-back", left[1]) if left and result.outcome != "differs" else result


@contextmanager
def _native_log(log: list[str]) -> Iterator[None]:
    """Collects what C++ writes to standard error, which in a worker leads nowhere."""
    with tempfile.TemporaryFile("w+", errors="replace") as file:
        os.dup2(file.fileno(), 2)
        try:
            yield
        finally:
            file.seek(0)
            log.append(file.read())


def _compared(namespace: dict[str, Any]) -> Result:
    try:
        exec(scripts.COMPARING, namespace)
    except ValueError:
        return Result("differs", f"{len(namespace['results'])} results for {len(namespace['expected'])}")
    except (AssertionError, TypeError, AttributeError) as error:
        if shapes := _SHAPES.search(str(error)):
            return Result("differs", f"shape {shapes[1]} for {shapes[2]}")
        most = _DIFFERENCE.search(str(error))
        return Result("differs", f"by up to {float(most[1]):.2g}" if most else error_text(error))
    except Exception as error:
        return Result("not-run", f"It ran, but comparing it raised {error_text(error)}")
    pairs = zip(reversed(namespace["expected"]), reversed(namespace["results"]), strict=False)
    others = {
        f"{theirs.dtype} for {ours.dtype}"
        for ours, theirs in pairs
        if ours.dtype != theirs.dtype and not ours.is_complex()
    }
    return Result("matches", f"but gives {', '.join(sorted(others))}".replace("torch.", "") if others else "")


def _message(error: BaseException) -> str:
    """The innermost one. Exporters wrap it in others that only name their stage."""
    while error.__cause__ is not None and str(error.__cause__):
        error = error.__cause__
    # OpenVINO puts its findings below lines that say where in its source it is.
    lines = [
        each
        for each in _COLOURS.sub("", str(error)).splitlines()
        if not re.match(r"(Check|Exception from) .*:\d+:?$", each)
    ]
    findings = [each.removeprefix("-- ") for each in lines if each.startswith("-- ") and not each.endswith(":")]
    plain = error_text(Exception("\n".join(findings or lines))).removeprefix("Exception")
    return unnumbered(type(error).__name__ + plain.partition(" (https://")[0])
