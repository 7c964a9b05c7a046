"""Reports, the one function that merges them, and the record of a part that is observed."""

from collections.abc import Callable, Collection, Iterable
from functools import cached_property
from typing import Any, Generic, NamedTuple, Self, TypeVar

import msgspec
from msgspec.structs import replace

from torch_atlas.calls.call import Call, Choice
from torch_atlas.core.environment import Environment
from torch_atlas.core.record import Record
from torch_atlas.observe.observation import Observation

C = TypeVar("C", bound=Choice)
S = TypeVar("S")
T = TypeVar("T", bound=Observation)


class Report(Record, Generic[S], frozen=True):
    """Holds all that was observed in one environment. It has results only, so nothing in it is ever run."""

    environment: Environment = Environment("")
    #: By the probe's name, and then by call id.
    observations: dict[str, dict[str, S]] = {}

    def only(self, wanted: Callable[[str, str], bool]) -> "Report[S]":
        """Keep the observations for whose probe and call id ``wanted`` holds."""
        probes = self.observations.items()
        kept = {probe: {key: each for key, each in seen.items() if wanted(probe, key)} for probe, seen in probes}
        return Report(self.environment, {probe: seen for probe, seen in kept.items() if seen})


def merged(reports: Iterable[Report[S]]) -> tuple[Report[S], ...]:
    """Make one report for each environment. Within one, a later observation of a call replaces an earlier one."""
    found: dict[bytes, Report[S]] = {}
    for report in (each for each in reports if any(each.observations.values())):
        key = msgspec.json.encode(report.environment, order="sorted")
        earlier = found.pop(key, Report()).observations
        later = {probe: earlier.get(probe, {}) | seen for probe, seen in report.observations.items()}
        found[key] = Report(report.environment, earlier | later)
    return tuple(found.values())


class Seen(NamedTuple, Generic[T]):
    """Pairs a call with what one probe observed of it."""

    call: Call
    observation: T


class Survey(Record, Generic[C, S], frozen=True, dict=True, gc=True):
    """Holds the calls of some targets, and the reports on them. Of several reports on a call, the last speaks."""

    #: It is empty in a part that observes the calls of another.
    targets: dict[str, C] = {}
    reports: tuple[Report[S], ...] = ()
    #: The Python that its probes ran besides the calls themselves, each piece under a name.
    code: dict[str, str] = {}

    @cached_property
    def observations(self) -> dict[str, dict[str, S]]:
        """Give the observation that speaks for each probe and call id."""
        reports = merged(Report(observations=each.observations) for each in self.reports)
        return reports[0].observations if reports else {}

    @property
    def environment(self) -> Environment:
        """Give the environment of the first report, which is where most was observed."""
        return self.reports[0].environment if self.reports else Environment("")

    def calls_of(self, target: str) -> tuple[Call, ...]:
        return self.targets[target].calls if target in self.targets else ()

    def find(self, probe: str, call: Call, kind: type[T]) -> T | None:
        found = self.observations.get(probe, {}).get(call.id)
        return found if isinstance(found, kind) else None

    def seen(self, probe: str, target: str, kind: type[T]) -> list[Seen[T]]:
        """List those of a target's calls that this probe has observed, in their order."""
        if target not in self._ids:
            self._ids[target] = {call.id: call for call in self.calls_of(target)}
        found = self.observations.get(probe, {})
        return [Seen(call, each) for key, call in self._ids[target].items() if isinstance(each := found.get(key), kind)]

    @cached_property
    def _ids(self) -> dict[str, dict[str, Call]]:
        return {}

    def merged(self, later: Self) -> Self:
        """Add a later survey's targets and reports to these."""
        targets = {name: self.targets.get(name, each).merged(each) for name, each in later.targets.items()}
        return replace(
            self if self.reports else later,
            targets=dict(sorted((self.targets | targets).items())),
            reports=merged((*self.reports, *later.reports)),
            code=self.code | later.code,
        )

    def restricted(self, targets: Iterable[str]) -> Self:
        """Keep only these targets, and what was observed of their calls."""
        wanted = set(targets)
        kept = {name: each for name, each in self.targets.items() if name in wanted}
        return replace(self.about({call.id for each in kept.values() for call in each.calls}), targets=kept)

    def about(self, ids: Collection[str]) -> Self:
        """Keep only what was observed of the calls that have these ids."""
        return replace(self, reports=merged(each.only(lambda probe, key: key in ids) for each in self.reports))

    def observed_in(self, environment: Environment) -> Self:
        """Say where its observations were made, which the worker leaves to the store."""
        return replace(self, reports=merged(Report(environment, each.observations) for each in self.reports))


class Results(Survey[Choice, Observation], frozen=True):
    """Is the record of a probe that finds out no more than an outcome and a message."""


AnySurvey = Survey[Any, Any]
