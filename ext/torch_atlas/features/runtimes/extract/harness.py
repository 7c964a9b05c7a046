"""Puts a call through one of a runtime's own entry points, and compares the results with eager mode's."""

import os
import re
import tempfile
import traceback
from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import IO, Any

import torch

from torch_atlas.calls.call import Call
from torch_atlas.document.elements import counted
from torch_atlas.features.runtimes import scripts
from torch_atlas.features.runtimes.records import CAPTURE, CONTROL, Deployment, RunRequest, TensorKind
from torch_atlas.features.runtimes.runners import FrontEnd, front_ends_of
from torch_atlas.features.runtimes.written import BLOCKS
from torch_atlas.observe.extract.comparing import first_mismatch
from torch_atlas.observe.extract.runtime_errors import runtime_error_text
from torch_atlas.observe.extract.trial import Trial
from torch_atlas.observe.observation import Observation
from torch_atlas.worker import patches
from torch_atlas.worker.build import can_trace
from torch_atlas.worker.interpreter import kept_for_good
from torch_atlas.worker.isolation import Guard
from torch_atlas.worker.messages import error_text, root_cause

_SECONDS = 180
_NOT_IN_THIS_TORCH = "This torch does not run it in eager mode:"
_QUOTED = re.compile(r"'\w+'")


def harnesses(runtime: str, orders: Sequence[RunRequest]) -> dict[str, "Harness"]:
    """Prepare this process for a runtime, and return the harness of each of its front ends."""
    # The calls run in forks, which a pool of compilers would not follow.
    os.environ["TORCHINDUCTOR_COMPILE_THREADS"] = "1"
    # The exporter to ONNX looks once for the operators that are registered, and a preamble may register some.
    Trial(torch=torch).execute(*sorted({call.preamble for each in orders for call in each.calls}))
    deployments = {call.id: each.deployment for each in orders for call in each.calls}
    front_ends = front_ends_of(runtime, can_trace=can_trace())
    found = {probe: Harness(front_end, deployments) for probe, front_end in front_ends.items()}
    patches.apply((*patches.FOR_EXPORT, *patches.FOR_CPU_EXPORT, *(patches.FOR_ONNX * (runtime == "onnx"))))
    return found


class Harness:
    """Runs calls through one front end, and lays a failure on a call only if the same passes without it."""

    def __init__(self, front_end: FrontEnd, deployments: dict[str, Deployment]) -> None:
        self._front_end, self._deployments = front_end, deployments
        self._printed: dict[str, Any] = {}
        self._runner = Trial(torch=torch, __name__=__name__, print=self._printed.__setitem__)
        with kept_for_good():
            self._runner.execute(front_end.source)
        self._controls: dict[tuple[TensorKind, str], Observation] = {}

    def observe(self, calls: list[Call], guard: Guard, cure: str = "") -> list[Observation]:
        """Run one call. ``cure`` is Python that changes the model first."""
        [call] = calls
        deployment = self._deployments[call.id]
        found = self._try(call, deployment, guard, cure)
        if found.fails:
            if refusal := _eager_refusal(call, deployment, guard):
                return [refusal]
            kinds = (TensorKind(), *deployment.boundary)
            return [next(filter(None, (self._excuse(found, kind, guard) for kind in kinds)), found)]
        if found.stage:
            return [found]
        partitions, left = self._printed.pop("Partitions:", None), ", ".join(self._printed.values())
        cut = counted(partitions, "partition") if partitions and call.target in BLOCKS else ""
        if left:
            return [Observation("falls-back", f"{left}; the rest is in {cut}" if cut else left)]
        return [Observation(found.outcome, f"in {cut}") if cut else found]

    def _excuse(self, failed: Observation, kind: TensorKind, guard: Guard) -> Observation | None:
        """Say so if a model that only passes on such a tensor fails too."""
        copied = self._control(kind, "x.clone()", guard)
        # A runtime may refuse no more than an output that is an input, which says nothing of other failures.
        is_alike = _QUOTED.sub("", copied.message) == _QUOTED.sub("", failed.message)
        if copied.fails and (is_alike or self._control(kind, "x.reshape(1, -1)", guard).fails):
            said = f"A model that only passes on a {kind.text} tensor fails too: {copied.message}"
            return Observation("not-run", said, CONTROL)
        return None

    def _control(self, kind: TensorKind, expression: str, guard: Guard) -> Observation:
        if (kind, expression) not in self._controls:
            made = f"torch.ones({(2,) * kind.rank}, dtype=torch.{kind.dtype})"
            deployment = Deployment(boundary=(kind,))
            if getattr(torch, kind.dtype).is_complex:
                deployment = Deployment(boundary=(kind,), complex_inputs=(0,), complex_results="plain")
            self._controls[kind, expression] = self._try(Call("", {}, expression, {"x": made}), deployment, guard)
        return self._controls[kind, expression]

    def _try(self, call: Call, deployment: Deployment, guard: Guard, cure: str = "") -> Observation:
        trial, raised = Trial(**self._runner.variables), list[bool]()
        try:
            trial.execute(scripts.setup(call, deployment))
        except Exception as error:
            return Observation("not-run", f"{_NOT_IN_THIS_TORCH} {error_text(error)}", CONTROL)
        self._printed.clear()
        label = f"{call.id} {self._front_end.traces}"

        def described(log: IO[str], error: Exception) -> str:
            raised.append(_is_torchs(root_cause(error)))
            return runtime_error_text(error, log)

        # What C++ writes to standard error would otherwise be lost in a worker.
        with tempfile.TemporaryFile("w+", errors="replace") as log:
            os.dup2(log.fileno(), 2)
            step = partial(trial.failure_in, kind=Observation, guard=guard, seconds=_SECONDS, label=label)
            if failed := step({"": scripts.running(cure)}, describe=partial(described, log)):
                refused = step({CAPTURE: self._front_end.capture}) if any(raised) else None
                is_alike = refused and refused.message.partition(":")[0] == failed.message.partition(":")[0]
                return Observation("not-run", refused.message, CAPTURE) if refused and is_alike else failed
        if trial.variables["results"] is None:
            return Observation("converts")
        return Observation("runs") if deployment.random else _compared(trial, deployment)


def _eager_refusal(call: Call, deployment: Deployment, guard: Guard) -> Observation | None:
    """Say so if eager mode fails too, as it may on a call of another release."""
    stages = {CONTROL: f"{scripts.setup(call, deployment)}\nmodel(*inputs)"}
    failed = Trial(torch=torch, __name__=__name__).failure_in(stages, Observation, guard, _SECONDS, label=call.id)
    return failed and Observation("not-run", f"{_NOT_IN_THIS_TORCH} {failed.message}", CONTROL)


def _is_torchs(error: BaseException) -> bool:
    """Say whether an error arose in PyTorch, and not in a runtime or in the exporter to ONNX."""
    places = [Path(frame.f_code.co_filename) for frame, _ in traceback.walk_tb(error.__traceback__)]
    home = Path(torch.__file__).parent
    return not places or (places[-1].is_relative_to(home) and not places[-1].is_relative_to(home / "onnx"))


def _compared(trial: Trial, deployment: Deployment) -> Observation:
    try:
        trial.execute(scripts.comparing(deployment))
    except (ValueError, AssertionError, TypeError, AttributeError) as error:
        return Observation("differs", _difference(trial.variables, deployment) or error_text(error))
    except Exception as error:
        return Observation("not-run", f"It ran, but comparing it raised {error_text(error)}")
    pairs = zip(reversed(trial.variables["expected"]), reversed(trial.variables["results"]), strict=False)
    others = {f"{theirs.dtype} for {ours.dtype}" for ours, theirs in pairs if ours.dtype != theirs.dtype}
    return Observation("matches", f"but gives {', '.join(sorted(others))}".replace("torch.", "") if others else "")


def _difference(variables: dict[str, Any], deployment: Deployment) -> str:
    """Say how the results at which the script's comparison stopped differ."""
    with suppress(Exception):
        actual, expected = variables["results"], variables["expected"]
        if len(actual) >= len(expected):
            actual, expected = [variables["theirs"]], [variables["ours"]]
        if found := first_mismatch(actual, expected, **scripts.tolerances(deployment), check_dtype=False):
            return found.words
    return ""
