"""Runs a call, and where it fails, other forms of it until one works."""

from collections.abc import Sequence
from dataclasses import replace as changed
from typing import Any, NamedTuple

from msgspec.structs import replace

from torch_atlas.features.quantization.fx.extract.accuracy import as_saturated
from torch_atlas.features.quantization.fx.extract.scripts import Script
from torch_atlas.features.quantization.fx.extract.trial import Trial
from torch_atlas.features.quantization.fx.probes import LOSSY_DB, Observation
from torch_atlas.worker.isolation import Guard

SEVEN_BITS = "quant_max=127 for activations"
#: Half the error. A form that gains less has only slipped over the line.
_CURE_DB = 6


class ScriptedObservation(NamedTuple):
    observation: Observation
    snippets: tuple[str, ...] = ()


class Attempts:
    def __init__(self, config: Any) -> None:
        self._config = config
        # A fused module and the pattern that makes it have one script.
        self._answers: dict[tuple[Script, bool], ScriptedObservation] = {}

    def until_one_works(self, scripts: Sequence[Script], parts: int, guard: Guard) -> list[ScriptedObservation]:
        """The first alone, unless another does better. ``parts`` is the number of operations in the pattern."""
        first = self._observe(scripts[0], parts, guard, explain=True)
        if first.observation.works and (parts == 1 or first.observation.outcome == "fused"):
            return [first]
        warnings: list[ScriptedObservation] = []
        for script in scripts[1:]:
            retry = self._observe(script, parts, guard, explain=False)
            if _is_better(retry.observation, first.observation):
                if first.observation.fault and SEVEN_BITS in script.model.departures:
                    first = first._replace(observation=as_saturated(first.observation))
                return [first, *warnings, retry]
            # Another way to write the call is worth a warning. Another setup that fails too is not.
            is_same_setup = changed(script, model=scripts[0].model) == scripts[0]
            if is_same_setup and retry.observation.outcome == first.observation.outcome == "raises":
                warnings.append(retry)
        return [first]

    def _observe(self, script: Script, parts: int, guard: Guard, *, explain: bool) -> ScriptedObservation:
        if (script, explain) not in self._answers:
            trial = Trial(script, self._config)
            snippets = script.snippets(returns_tensor=trial.returns_tensor)
            observation = replace(trial.observe(parts, guard, explain=explain), departures=script.model.departures)
            self._answers[script, explain] = ScriptedObservation(observation, snippets)
        return self._answers[script, explain]


def _is_better(retry: Observation, first: Observation) -> bool:
    is_close = retry.exact or (retry.error_db is not None and retry.error_db >= LOSSY_DB)
    if not (retry.works and is_close):
        return False
    if first.works:
        return retry.outcome == "fused"
    if retry.error_db is None or first.error_db is None or first.outcome == "float":
        return True
    return retry.error_db >= first.error_db + _CURE_DB
