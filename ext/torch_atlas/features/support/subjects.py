"""All that is known of one overload, or of one Python name, on every runtime."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from msgspec.structs import replace

from torch_atlas.core.catalog import Catalog, per_catalog
from torch_atlas.core.part import Only
from torch_atlas.document.elements import Target
from torch_atlas.features.api.callers import callers_of
from torch_atlas.features.api.index import has_all_calls, observed_of
from torch_atlas.features.api.parts import CALLS
from torch_atlas.features.api.records import RECORDED, Call
from torch_atlas.features.coverage.analysis import project_coverages
from torch_atlas.features.runtimes.standings import Standing, built_in_standings
from torch_atlas.features.support.marks import OF_OUTCOME, PARTLY, UNKNOWN, declared_key
from torch_atlas.features.support.parts import CASES, RUNS, text_of, worth_trying
from torch_atlas.features.support.records import FAILURES, Case, Result, Runs, key_of

_ORDER = ("missing", "unknown", "reachable", "native")
_NOT_TRIED = "No call of it was tried."


class Trial(NamedTuple):
    key: str
    case: Case
    #: The Python name whose call it is. Empty for an overload's own ordinary call.
    name: str = ""
    differs: tuple[str, ...] = ()


@dataclass(frozen=True)
class Subject:
    #: The overload or the Python name.
    target: Target
    declared: dict[str, Standing]
    #: The ordinary call comes first.
    trials: Sequence[Trial]
    runs: dict[str, Runs]
    #: Why there is no trial.
    reason: str = ""
    #: The ordinary call in other dtypes than float32. These decide no mark.
    retyped: Sequence[Trial] = ()

    @property
    def is_declared(self) -> bool:
        return any(each.status != "unknown" for each in self.declared.values())

    def retyped_results(self, runtime: str) -> list[tuple[Trial, Result]]:
        found = self.runs[runtime].results if runtime in self.runs else {}
        return [(each, found[each.key]) for each in self.retyped if each.key in found]

    def results(self, runtime: str) -> list[tuple[Trial, Result]]:
        found = self.runs[runtime].results if runtime in self.runs else {}
        if not self.trials or self.trials[0].key not in found:
            return []
        return [(each, found[each.key]) for each in self.trials if each.key in found]

    def failures(self, runtime: str) -> list[tuple[Trial, Result]]:
        return [pair for pair in self.results(runtime) if pair[1].outcome in FAILURES]

    def observed_key(self, runtime: str) -> str:
        if not (results := self.results(runtime)):
            return UNKNOWN
        outcome = results[0][1].outcome
        return PARTLY if outcome in ("matches", "runs", "converts") and self.failures(runtime) else OF_OUTCOME[outcome]

    def keys(self, columns: Sequence[str]) -> tuple[str, str]:
        """Declared, and observed."""
        return "".join(declared_key(self.declared[each]) for each in columns), "".join(map(self.observed_key, columns))


def op_set_names(catalog: Catalog) -> list[str]:
    """The built-in ones, and the user's where their coverage is at hand anyway."""
    return [*built_in_standings(catalog), *(project_coverages(catalog) if catalog.whole_site else ())]


def _declared(catalog: Catalog, overload: str, only: Only) -> dict[str, Standing]:
    found = {name: each.of(overload, only) for name, each in built_in_standings(catalog).items()}
    for name, coverage in project_coverages(catalog).items() if catalog.whole_site else ():
        own = coverage.standings.get(overload)
        found[name] = Standing(own.status, lacking=own.blockers) if own else Standing("unknown")
    return found


def _runs(catalog: Catalog, only: Only) -> dict[str, Runs]:
    facts = catalog.facts
    return {name: facts.get(RUNS, name, only) for name in facts.names(RUNS) if name in built_in_standings(catalog)}


def _trial(cases: dict[str, Case], name: str, call: Call) -> Trial | None:
    """With this name's own text: the case may hold that of another, which gives the same graph."""
    case = cases.get(key := key_of(call))
    return Trial(key, replace(case, call=text_of(call)), name, call.differs) if case else None


@per_catalog
def _calls_of_one_overload(catalog: Catalog) -> dict[str, dict[str, list[Call]]]:
    found: dict[str, dict[str, list[Call]]] = defaultdict(lambda: defaultdict(list))
    for name, observed in catalog.facts.get(CALLS).names.items():
        for call in worth_trying(observed):
            if len(recorded := call.operators(RECORDED) or ()) == 1:
                found[recorded[0]][name].append(call)
    return found


@per_catalog
def _subjects(catalog: Catalog) -> dict[str, Subject]:
    return {}


def of_overload(catalog: Catalog, overload: str, beside: Collection[str] = ()) -> Subject:
    """Its own ordinary call, and the calls of the first Python name that is just this overload."""
    if overload not in _subjects(catalog):
        only = None if catalog.whole_site else {overload, *beside}
        cases = catalog.facts.get(CASES, only=only)
        key = cases.overloads.get(overload, "")
        trials = [Trial(key, cases.cases[key])] if key in cases.cases else []
        if has_all_calls(catalog) and (by_name := _calls_of_one_overload(catalog).get(overload)):
            name = next((each.name for each in callers_of(catalog, overload) if each.name in by_name), min(by_name))
            trials += filter(None, (_trial(cases.cases, name, call) for call in by_name[name]))
        reason = "" if trials else cases.reasons.get(key or overload, _NOT_TRIED)
        in_dtypes = cases.other_dtypes.get(overload, {})
        retyped = [Trial(each, cases.cases[each], differs=(dtype,)) for dtype, each in in_dtypes.items()]
        declared = _declared(catalog, overload, only)
        _subjects(catalog)[overload] = Subject(
            Target("op", overload), declared, trials, _runs(catalog, only), reason, retyped
        )
    return _subjects(catalog)[overload]


def of_name(catalog: Catalog, name: str) -> Subject:
    """What is declared for it is what is declared for the overloads that export records."""
    if name not in _subjects(catalog):
        observed, only = observed_of(catalog, name), None if catalog.whole_site else [name]
        cases = catalog.facts.get(CASES, only=only)
        found = [_trial(cases.cases, name, call) for call in worth_trying(observed)]
        trials = [each for each in found if each] if found and found[0] else []
        recorded = observed.calls[0].operators(RECORDED) if observed.calls else None
        parts = [_declared(catalog, each, only and recorded) for each in recorded or ()]
        declared = {
            each: Standing("unknown") if recorded is None else _together([part[each] for part in parts])
            for each in op_set_names(catalog)
        }
        reason = "" if trials or not observed.calls else cases.reasons.get(key_of(observed.calls[0]), _NOT_TRIED)
        _subjects(catalog)[name] = Subject(Target("api", name), declared, trials, _runs(catalog, only), reason)
    return _subjects(catalog)[name]


def _together(standings: Sequence[Standing]) -> Standing:
    if not standings:
        return Standing("reachable")
    worst = min(standings, key=lambda each: (_ORDER.index(each.status), not each.note))
    return Standing(
        worst.status,
        worst.left if len(standings) == 1 else (),
        tuple(sorted({name for each in standings for name in each.lacking})),
        worst.note,
    )
