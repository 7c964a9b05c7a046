"""Holds what the records of FX's probes and of PT2E's have in common."""

from functools import cached_property
from typing import Any, Self, TypeVar

from msgspec.structs import replace

from torch_atlas.calls.call import Choice
from torch_atlas.calls.patterns import seeded_model
from torch_atlas.core.digests import digest
from torch_atlas.core.foreign_code import Vocabulary
from torch_atlas.observe.observation import Observation
from torch_atlas.observe.report import Report, Survey, merged

C = TypeVar("C", bound=Choice)

#: An output is lossy below the first, and mostly noise at the second. Eight bits usually give 30 to 40 dB.
LOSSY_DB, NOISE_DB = 20, 6
#: So many decibels less are twice the error.
TWICE_DB = 6


class Measured(Observation, frozen=True):
    """Says also how far a quantized model's output is from that of the float model."""

    #: The signal to noise ratio. None if there was no output, or if it was ``exact``.
    error_db: float | None = None
    exact: bool = False
    #: It is from a CPU without VNNI. This is not stored: its survey fills it in, from the report that holds it.
    lacked_vnni: bool = False

    @property
    def is_quantized(self) -> bool:
        return self.outcome in ("quantized", "fused")

    @property
    def may_saturate(self) -> bool:
        """Say whether it ran kernels whose result may depend on VNNI."""
        return False


S = TypeVar("S", bound=Measured)
NOT_STORED = "It is not among the stored probes."


def piece_name(code: str) -> str:
    """Name a piece of a script by its content, so that all surveys have the same name for it."""
    return digest(code.encode(errors="replace"))[:8]


def _lacked_vnni(report: Report[Any]) -> bool:
    return report.environment.cpu_features.get("vnni") is False


class PatternSurvey(Survey[C, S], frozen=True):
    """Holds what one backend config or quantizer did. Its targets are patterns, and its calls are their models.

    Where results depend on VNNI, a report from a CPU with it speaks, and one without it holds the results that differ.
    """

    name: str = ""

    @property
    def depends_on_vnni(self) -> bool:
        """Say whether its kernels are those of oneDNN or FBGEMM, which saturate on a CPU without VNNI."""
        return False

    @property
    def has_both_ways(self) -> bool:
        return self.depends_on_vnni and len(set(map(_lacked_vnni, self.reports))) == 2

    @cached_property
    def observations(self) -> dict[str, dict[str, S]]:
        reports = sorted(self.reports, key=lambda each: not (self.depends_on_vnni and _lacked_vnni(each)))
        return Survey[C, S](reports=tuple(reports)).observations

    def with_vnni(self) -> Self:
        """Leave out what was observed without VNNI, if that matters."""
        return replace(self, reports=tuple(each for each in self.reports if not self._differs(each)))

    def without_vnni(self) -> Self:
        """Return the survey as a CPU without VNNI observes it."""
        if not self.has_both_ways:
            return self
        reports = sorted(self.reports, key=_lacked_vnni)
        return replace(self, reports=merged(Report(reports[-1].environment, each.observations) for each in reports))

    def _differs(self, report: Report[S]) -> bool:
        return self.depends_on_vnni and _lacked_vnni(report)

    @cached_property
    def shown(self) -> dict[str, dict[str, S]]:
        """Give the observations by call id and then by probe, each with its twin from a CPU without VNNI."""
        found: dict[str, dict[str, S]] = {}
        for report in sorted(self.reports, key=self._differs):
            for probe, key, seen in (
                (probe, *each) for probe, of in report.observations.items() for each in of.items()
            ):
                of_call = found.setdefault(key, {})
                if self._differs(report):
                    seen = replace(seen, lacked_vnni=True)
                    if probe in of_call and not of_call[probe].lacked_vnni:
                        seen = replace(of_call[probe], without_vnni=seen)
                of_call[probe] = seen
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
