"""Holds what the records of FX's probes and of PT2E's have in common."""

from functools import cached_property
from typing import TypeVar

from torch_atlas.calls.call import Choice
from torch_atlas.calls.patterns import seeded_model
from torch_atlas.core.digests import digest
from torch_atlas.core.foreign_code import Vocabulary
from torch_atlas.observe.observation import Observation
from torch_atlas.observe.report import Survey

C = TypeVar("C", bound=Choice)
S = TypeVar("S")

#: An output is lossy below the first, and mostly noise at the second. Eight bits usually give 30 to 40 dB.
LOSSY_DB, NOISE_DB = 20, 6


class Measured(Observation, frozen=True):
    """Says also how far a quantized model's output is from that of the float model."""

    #: The signal to noise ratio. None if there was no output, or if it was ``exact``.
    error_db: float | None = None
    exact: bool = False

    @property
    def is_quantized(self) -> bool:
        return self.outcome in ("quantized", "fused")


NOT_STORED = "It is not among the stored probes."


def piece_name(code: str) -> str:
    """Name a piece of a script by its content, so that all surveys have the same name for it."""
    return digest(code.encode(errors="replace"))[:8]


class PatternSurvey(Survey[C, S], frozen=True):
    """Holds what one backend config or quantizer did. Its targets are patterns, and its calls are their models."""

    name: str = ""

    @cached_property
    def results(self) -> dict[str, dict[str, S]]:
        """Give the observations by pattern and then by probe, since a probe is put to one call of a pattern."""
        targets = {call.id: name for name, each in self.targets.items() for call in each.calls}
        found: dict[str, dict[str, S]] = {name: {} for name in self.targets}
        for probe, seen in (each for report in self.reports for each in report.observations.items()):
            for key in seen.keys() & targets.keys():
                found[targets[key]][probe] = seen[key]
        return found

    def models(self) -> dict[str, str]:
        """Write the model of each call, under the call's id."""
        return {call.id: seeded_model(call) for each in self.targets.values() for call in each.calls if call.expression}

    @cached_property
    def pieces(self) -> dict[str, str]:
        """Give all that its scripts are made of. Code that is under a call's id takes the place of that model."""
        return self.models() | self.code

    def foreign_models(self, vocabulary: Vocabulary) -> dict[str, str]:
        """Return the models that we would not write, commented out. The calls stay, as their results may be shown."""
        return {key: found for key, each in self.models().items() if (found := vocabulary.checked(each)) != each}
