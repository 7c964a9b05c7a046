"""Executes one script step by step, and judges what came of it."""

import functools
import math
from types import CodeType
from typing import Any

import torch
from msgspec.structs import replace

from torch_atlas.features.quantization.extract.probing.kernels import Kernel, kernels_run_by, operands_of_last_step
from torch_atlas.features.quantization.extract.probing.models import CannotProbeError
from torch_atlas.features.quantization.extract.probing.scripts import Script
from torch_atlas.features.quantization.probes import Observation
from torch_atlas.worker.isolation import Guard, LostStepError
from torch_atlas.worker.messages import error_text

_STEP_SECONDS = 60
_NOISE_DB = 6


class Trial:
    """``config`` stands in for the script's recipe, which would build the same BackendConfig again."""

    def __init__(self, script: Script, config: Any) -> None:
        self._script = script
        self._names: dict[str, Any] = {"__name__": "probe", "config": config}
        self._execute(script.opening, script.selection)
        try:
            self._execute(script.model.code, script.float_run)
        except Exception as error:
            raise CannotProbeError(f"Our float model for this pattern does not run: {error_text(error)}") from error

    @property
    def model(self) -> Any:
        return self._names["model"]

    @property
    def returns_tensor(self) -> bool:
        return isinstance(self._names["expected"], torch.Tensor)

    def observe(self, parts: int, guard: Guard) -> Observation:
        """``parts`` is the number of operations in the pattern."""
        self._execute(self._script.mapping)
        for step, source in self._script.steps.items():
            try:
                with guard.step(step, _STEP_SECONDS):
                    self._execute(source)
            except LostStepError as lost:
                return Observation("raises", f"It {lost.outcome}: {lost}.", step)
            except Exception as error:
                return Observation("raises", error_text(error), step)
        return _with_error(self._judge(parts), self._names["expected"], self._names["actual"])

    def _judge(self, parts: int) -> Observation:
        # A run of its own: recording can change the path that a composite operator takes, and must cause no "raises".
        kernels = kernels_run_by(self._names["quantized"], self._inputs())
        if kernels:
            return verdict(kernels, parts)
        operands = operands_of_last_step(self._names["quantized"], self._inputs())
        if any(each.is_quantized for each in operands):
            return Observation("quantized", "It takes a quantized tensor and needs no kernel.")
        return Observation("float", "It takes a float tensor and needs no kernel.")

    def _inputs(self) -> list[Any]:
        return eval(f"[{self._script.model.arguments}]", self._names)

    def _execute(self, *sources: str) -> None:
        for source in sources:
            exec(_compiled(source), self._names)


def verdict(kernels: list[Kernel], parts: int) -> Observation:
    """The first kernel decides between quantized and float: it is the one that the dtype config describes."""
    working = [kernel for kernel in kernels if not kernel.view] or kernels
    ran = Observation(
        "quantized",
        kernels=tuple(dict.fromkeys(kernel.name for kernel in working if kernel.quantized)),
        float_kernels=tuple(dict.fromkeys(kernel.name for kernel in working if not kernel.quantized)),
    )
    if not working[0].quantized:
        return replace(ran, outcome="float", detail="Only a later part runs quantized." if ran.kernels else "")
    if ran.float_kernels:
        return replace(ran, detail="A later part runs in float.")
    if parts > 1:
        return replace(ran, outcome="fused") if len(working) == 1 else replace(ran, detail="Its parts run apart.")
    return ran


def _with_error(observation: Observation, expected: Any, actual: Any) -> Observation:
    if not isinstance(expected, torch.Tensor):
        return replace(observation, exact=expected == actual)
    if not isinstance(actual, torch.Tensor) or actual.is_quantized or actual.shape != expected.shape:
        return replace(observation, detail="Its output does not have the form of the float model's.")
    if torch.equal(expected, actual):
        return replace(observation, exact=True)
    decibels = (20 * torch.log10(expected.double().norm() / (expected.double() - actual.double()).norm())).item()
    # The figure itself is left out: such output may be uninitialised memory, and differ from run to run.
    if not decibels > _NOISE_DB or not math.isfinite(decibels):
        return replace(observation, wrong=True, detail="Its output bears no likeness to the float model's.")
    return replace(observation, error_db=round(decibels, 1) + 0.0)


@functools.lru_cache(maxsize=256)
def _compiled(source: str) -> CodeType:
    return compile(source, "<probe>", "exec", dont_inherit=True)
