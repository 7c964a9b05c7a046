"""Runs a probe's script, explains a large error, and where it fails, tries other forms until one works."""

import math
from collections.abc import Sequence
from typing import Any

import torch
import torch.ao.quantization as tq
from msgspec.structs import replace

from torch_atlas.calls.call import Change
from torch_atlas.calls.patterns import seeded_model
from torch_atlas.features.quantization.fx.extract.scripts import TO_REFERENCE, Script
from torch_atlas.features.quantization.fx.extract.verdicts import kernel_verdict, reference_verdict
from torch_atlas.features.quantization.fx.probes import REFERENCE, FxObservation
from torch_atlas.features.quantization.patterns.extract.trial import PatternTrial
from torch_atlas.features.quantization.patterns.surveys import LOSSY_DB, NOISE_DB, TWICE_DB
from torch_atlas.observe.extract.comparing import decibels
from torch_atlas.worker.isolation import Guard
from torch_atlas.worker.messages import error_text
from torch_atlas.worker.public_names import public_name

_STAGE_SECONDS = 60
#: A kernel rounds in other ways than the simulation, which moves a large error by less than this.
_SAME_DB = 3
_FIXED_RANGE = "The input is given the fixed range of the output, which clips it."
_CALIBRATION = "The range from calibration is too wide or too narrow for this output."
SEVEN_BITS = Change("value", "quant_max", "127 for activations")
_SATURATION = "The kernel saturates on activations of eight bits, as x86 kernels do on a CPU without VNNI."


class FxTrial(PatternTrial):
    """Runs one script. ``config`` stands in for its recipe, which would build the same BackendConfig again."""

    def __init__(self, script: Script, config: Any) -> None:
        super().__init__(__name__="probe", config=config)
        self._script, self._clips_input = script, False
        self.execute(script.opening, script.selection)
        self.run_float_model(seeded_model(script.call), script.float_run)

    def observe(self, parts: int, guard: Guard, *, explain: bool) -> FxObservation:
        """Run and judge a pattern of ``parts`` operations. To ``explain`` a large error takes more runs."""
        if failure := self._failure(guard):
            return failure
        converted, expected, actual = (self.variables[name] for name in ("quantized", "expected", "actual"))
        is_simulated = self._script.engine == REFERENCE
        seen = reference_verdict(converted, parts) if is_simulated else kernel_verdict(converted, self._inputs, parts)
        classes = (type(each) for each in converted.modules())
        modules = (public_name(each) for each in classes if ".quantized." in each.__module__)
        seen = replace(seen, modules=tuple(dict.fromkeys(name for name in modules if "Packed" not in name)))
        if not isinstance(expected, torch.Tensor):
            return replace(seen, exact=expected == actual)
        if (ratio := decibels(actual, expected)) is None:
            return replace(seen, wrong=True, message="Its output does not have the form of the float model's.")
        if (seen := self.measured(seen)).exact or ratio >= LOSSY_DB:
            return seen
        seen = replace(seen, wrong=not ratio > NOISE_DB)
        return self._explained(seen, ratio, guard) if explain else seen

    def _failure(self, guard: Guard) -> FxObservation | None:
        def after(stage: str) -> None:
            if stage == "calibrate":
                self._clips_input = _clips_input(self.variables["prepared"], self._inputs())

        self.execute(self._script.mapping)
        # A task runs several scripts, and a crash must be laid to one of them.
        stages, label = self._script.stages, " ".join(self._script.pieces())
        return self.failure_in(
            stages, FxObservation, guard, _STAGE_SECONDS, label=label, describe=error_text, after=after
        )

    def _explained(self, seen: FxObservation, ratio: float, guard: Guard) -> FxObservation:
        simulated = decibels(self._simulation(guard), self.variables["expected"])
        if simulated is not None and simulated < ratio + _SAME_DB:
            seen = replace(seen, limit=_FIXED_RANGE if self._clips_input else _CALIBRATION)
        elif simulated is not None:
            figure = "equal to float" if math.isinf(simulated) else f"{simulated:.0f} dB from float"
            seen = replace(seen, wrong=True, fault=f"A fault of the lowering or the kernel: simulated, it is {figure}.")
        if seen.wrong and seen.error_db is not None and not self._repeats():
            return replace(seen, error_db=None, fault=f"{seen.fault} Its output differs from run to run.".strip())
        return seen

    def _simulation(self, guard: Guard) -> Any:
        """Return the output of the reference model, which has the same scales and zero points and computes in float."""
        if self._script.engine == REFERENCE:
            return self.variables["actual"]
        twin = FxTrial(self._script._replace(converter=TO_REFERENCE), self.variables["config"])
        return None if twin._failure(guard) else twin.variables["actual"]

    def _repeats(self) -> bool:
        """Say whether it gives the same output whatever is in freed memory, which a faulty kernel may read."""
        first = self.variables["actual"]
        for byte in (0, 85, 255):
            litter = [torch.full((first.numel() * size,), byte, dtype=torch.uint8) for size in (1, 4, 32) * 4]
            del litter
            if not torch.equal(first, self.variables["quantized"](*self._inputs())):
                return False
        return True

    def _inputs(self) -> list[Any]:
        return eval(f"[{self._script.arguments}]", self.variables)


def _clips_input(prepared: Any, inputs: list[Any]) -> bool:
    """Say whether an input has values outside a fixed range that its observer gives it."""
    placeholders = (node for node in prepared.graph.nodes if node.op == "placeholder")
    for node, values in zip(placeholders, inputs, strict=True):
        for layer in (prepared.get_submodule(user.target) for user in node.users if user.op == "call_module"):
            for each in (each for each in layer.modules() if isinstance(each, tq.FixedQParamsObserver)):
                steps = values / each.scale + each.zero_point
                if steps.min() < each.quant_min - 1 or steps.max() > each.quant_max + 1:
                    return True
    return False


class Attempts:
    def __init__(self, config: Any) -> None:
        self._config = config
        # A fused module and the pattern that makes it have one script, which is run once.
        self._answers: dict[tuple[object, ...], tuple[FxObservation, bool]] = {}

    def until_one_works(self, scripts: Sequence[Script], parts: int, guard: Guard) -> FxObservation:
        """Observe the first script, with retries if one does better. The pattern has ``parts`` operations."""
        first = self._observe(scripts[0], parts, guard, explain=True)
        if first.works and (parts == 1 or first.outcome == "fused"):
            return first
        warnings: list[FxObservation] = []
        for script in scripts[1:]:
            retry = self._observe(script, parts, guard, explain=False)
            if _is_better(retry, first):
                if first.fault and SEVEN_BITS in script.differs:
                    first = replace(first, fault="", limit=_SATURATION, wrong=(first.error_db or 0) <= NOISE_DB)
                return replace(first, retries=(*warnings, retry))
            # Another way to write the call is worth a warning. Another setup that fails too is not.
            if not script.differs and retry.plain_outcome == first.plain_outcome == "raises":
                warnings.append(retry)
        return first

    def _observe(self, script: Script, parts: int, guard: Guard, *, explain: bool) -> FxObservation:
        if (key := (explain, *script.pieces().values())) not in self._answers:
            trial = FxTrial(script, self._config)
            returns_tensor = isinstance(trial.variables["expected"], torch.Tensor)
            self._answers[key] = trial.observe(parts, guard, explain=explain), returns_tensor
        seen, returns_tensor = self._answers[key]
        pieces = tuple(script.pieces(returns_tensor=returns_tensor))
        return replace(seen, script=pieces, differs=(*script.call.differs, *script.differs))


def _is_better(retry: FxObservation, first: FxObservation) -> bool:
    is_close = retry.exact or (retry.error_db is not None and retry.error_db >= LOSSY_DB)
    if not (retry.works and is_close):
        return False
    if first.works:
        return retry.outcome == "fused"
    if retry.error_db is None or first.error_db is None or first.outcome == "float":
        return True
    # A form that gains less has only slipped over the line.
    return retry.error_db >= first.error_db + TWICE_DB
