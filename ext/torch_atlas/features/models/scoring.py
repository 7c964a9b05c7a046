"""Holds foresight against really running the architectures, each with its own calls left out of the evidence."""

from collections.abc import Collection, Iterable, Iterator
from typing import NamedTuple

from torch_atlas.calls.architectures import real_architectures
from torch_atlas.calls.call import Call
from torch_atlas.core.catalog import Catalog
from torch_atlas.features.models.foresight import Foresight, ModelForecast
from torch_atlas.features.models.outlooks import verdict_of
from torch_atlas.features.models.records import ModelRun
from torch_atlas.features.models.shipped import known_architectures
from torch_atlas.features.python_api.index import CALLS
from torch_atlas.features.runtimes.parts import CASES
from torch_atlas.features.runtimes.results import calls_given

#: The architectures are left out in so many parts. With two, most of those that are much alike go together.
_PARTS = 2


class Scored(NamedTuple):
    name: str
    run: ModelRun
    forecast: ModelForecast

    @property
    def is_false_alarm(self) -> bool:
        return not self.run.fails and self.forecast.verdict == "fails"

    @property
    def is_missed(self) -> bool:
        return self.run.fails and self.forecast.verdict == "works"


def brought_by(names: Collection[str], calls: Iterable[tuple[str, Collection[Call]]]) -> Iterator[str]:
    """Yield the ids of the calls that we have only since these architectures make them, given each target's calls.

    A call knows how many architectures make it, and not which. So it goes if any form with that many is theirs alone.
    """
    known = real_architectures()
    theirs = {place for place, each in enumerate(known.architectures) if each.name in names}
    for target, listed in calls:
        usage = known.of(target)
        counts = {0, *(len(form.users) for form in usage.forms if theirs.issuperset(form.users))}
        is_theirs = bool(usage.users) and theirs.issuperset(usage.users)
        yield from (each.id for each in listed if is_theirs or (each.origin == "model" and each.used_by in counts))


def scores(catalog: Catalog, runtime: str) -> list[Scored]:
    """Score each architecture that really worked or failed on this runtime, in their order."""
    every, facts = known_architectures(catalog), catalog.facts
    runs = {name: each.runs[runtime] for name, each in every.items() if runtime in each.runs and each.steps}
    names = [name for name, run in runs.items() if verdict_of(run) != "unknown"]
    surveys = calls_given(facts, runtime, CASES), calls_given(facts, runtime, CALLS)
    calls = [(target, each.calls) for survey in surveys for target, each in survey.targets.items()]
    found: dict[str, Scored] = {}
    for part in (names[start::_PARTS] for start in range(_PARTS) if names):
        others = {name: each for name, each in every.items() if name not in part}
        foresight = Foresight(facts, runtime, others, left_out=set(brought_by(part, calls)))
        found |= {name: Scored(name, runs[name], foresight.of(every[name])) for name in part}
    return [found[name] for name in names]
