"""Executes one script step by step, and judges what came of it."""

import functools
from dataclasses import replace as changed
from types import CodeType
from typing import Any

import torch
import torch.ao.quantization as tq
from msgspec.structs import replace

from torch_atlas.calls.extract.patterns.models import CannotProbeError
from torch_atlas.features.quantization.fx.extract.accuracy import Simulation, with_error
from torch_atlas.features.quantization.fx.extract.kernels import Kernel, kernels_run_by, operands_of_last_step
from torch_atlas.features.quantization.fx.extract.reference import reference_verdict
from torch_atlas.features.quantization.fx.extract.scripts import TO_REFERENCE, Script
from torch_atlas.features.quantization.fx.probes import REFERENCE, Observation
from torch_atlas.worker.isolation import Guard, LostStepError
from torch_atlas.worker.messages import error_text
from torch_atlas.worker.public_names import public_name

_STEP_SECONDS = 60


class Trial:
    """``config`` stands in for the script's recipe, which would build the same BackendConfig again."""

    def __init__(self, script: Script, config: Any) -> None:
        self._script = script
        self._names: dict[str, Any] = {"__name__": "probe", "config": config}
        self._clips_input = False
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

    def observe(self, parts: int, guard: Guard, *, explain: bool) -> Observation:
        """``parts`` is the number of operations in the pattern. To ``explain`` a large error takes more runs."""
        if failure := self._run(guard):
            return failure
        converted = self._names["quantized"]
        seen = reference_verdict(converted, parts) if self._script.engine == REFERENCE else self._judge(parts)
        classes = (type(each) for each in converted.modules())
        modules = (public_name(each) for each in classes if ".quantized." in each.__module__)
        seen = replace(seen, modules=tuple(dict.fromkeys(name for name in modules if "Packed" not in name)))
        expected, actual = self._names["expected"], self._names["actual"]
        seen = with_error(seen, expected, actual, lambda: self._simulation(guard) if explain else None)
        if explain and seen.wrong and seen.error_db is not None and not self._repeats():
            return replace(seen, error_db=None, fault=f"{seen.fault} Its output differs from run to run.".strip())
        return seen

    def _repeats(self) -> bool:
        """A kernel may read uninitialised memory, so each run finds other bytes in what was freed."""
        first = self._names["actual"]
        for byte in (0, 85, 255):
            litter = [torch.full((first.numel() * size,), byte, dtype=torch.uint8) for size in (1, 4, 32) * 4]
            del litter
            if not torch.equal(first, self._names["quantized"](*self._inputs())):
                return False
        return True

    def _run(self, guard: Guard) -> Observation | None:
        """What it raised, if anything."""
        self._execute(self._script.mapping)
        for step, source in self._script.steps.items():
            try:
                # A task runs several scripts, and a crash must be laid to one of them.
                with guard.step(f"{step} {self._script}", _STEP_SECONDS):
                    self._execute(source)
            except LostStepError as lost:
                return Observation("raises", f"It {lost.outcome}: {lost}.", step)
            except Exception as error:
                return Observation("raises", error_text(error), step)
            if step == "calibrate":
                self._clips_input = _clips_input(self._names["prepared"], self._inputs())
        return None

    def _simulation(self, guard: Guard) -> Simulation | None:
        twin = self
        if self._script.engine != REFERENCE:
            twin = Trial(changed(self._script, converter=TO_REFERENCE), self._names["config"])
            if twin._run(guard):
                return None
        return Simulation(twin._names["actual"], self._clips_input)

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


def _clips_input(prepared: Any, inputs: list[Any]) -> bool:
    """Whether an input has values outside a fixed range that its observer gives it."""
    placeholders = (node for node in prepared.graph.nodes if node.op == "placeholder")
    for node, values in zip(placeholders, inputs, strict=True):
        for layer in (prepared.get_submodule(user.target) for user in node.users if user.op == "call_module"):
            for each in (each for each in layer.modules() if isinstance(each, tq.FixedQParamsObserver)):
                steps = values / each.scale + each.zero_point
                if steps.min() < each.quant_min - 1 or steps.max() > each.quant_max + 1:
                    return True
    return False


@functools.lru_cache(maxsize=256)
def _compiled(source: str) -> CodeType:
    return compile(source, "<probe>", "exec", dont_inherit=True)
