"""Runs a script, and where it fails, other forms of it until one works."""

from collections.abc import Sequence
from typing import Any

import torch
from msgspec.structs import replace

from torch_atlas.calls.call import Change
from torch_atlas.features.quantization.fx.extract.scripts import Script
from torch_atlas.features.quantization.fx.extract.trial import FxTrial
from torch_atlas.features.quantization.fx.probes import FxObservation
from torch_atlas.features.quantization.patterns.surveys import LOSSY_DB, NOISE_DB
from torch_atlas.worker.isolation import Guard

SEVEN_BITS = Change("value", "quant_max", "127 for activations")
_SATURATION = "The kernel saturates on activations of eight bits, as x86 kernels do on a CPU without VNNI."
#: Half the error. A form that gains less has only slipped over the line.
_CURE_DB = 6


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
    return retry.error_db >= first.error_db + _CURE_DB
