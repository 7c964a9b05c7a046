"""Gathers all that is known of one overload, or one Python name, on every runtime, and sums it up in marks."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from torch_atlas.calls.call import Call, Choice
from torch_atlas.core.catalog import Catalog, per_catalog
from torch_atlas.core.part import Only
from torch_atlas.document.elements import Listing, Mark, Target
from torch_atlas.document.marks import Style, new_mark
from torch_atlas.features.python_api.callers import callers_of
from torch_atlas.features.python_api.index import CALLS, has_all_calls, observed_of
from torch_atlas.features.python_api.records import RECORDED
from torch_atlas.features.runtimes.parts import CASES, RUNS, worth_trying
from torch_atlas.features.runtimes.records import EAGER_FALLBACK, RUN, Cases, Deployment
from torch_atlas.features.runtimes.scripts import script
from torch_atlas.features.runtimes.standings import OWN_OP_SETS, Standing, built_in_standings
from torch_atlas.observe.observation import Observation, Outcome
from torch_atlas.observe.report import Results

_SOME_FAIL = "A runtime took the ordinary call, and not all others."
_RANDOM = "A runtime ran it. Its results are random or unspecified, so we did not compare them."
_CONVERTS = Style("→", "converts", "observed", "good", "A converter took it. We could not run the result.")
_LEFT = Style("↷", "not delegated", "observed", "caution", "The delegate left it, or part of it, to other kernels.")
_EAGER = Style("◇", "eager fallback", "declared", "neutral", "The compiler calls the eager kernel for it.", "works")
_BY_TABLE = Style("↓", "decomposed", "declared", "good", "The runtime's table turns it into overloads that it lists.")
_UNLISTED = "The runtime lists neither it nor all that its table leaves."

UNKNOWN, PARTLY = "?", "p"
#: The marks go by the character that stands for each in a grid.
MARKS = {
    "m": Mark("matches"),
    PARTLY: new_mark("partly", Style("!", "fails for some arguments", "observed", "caution", _SOME_FAIL, "works")),
    "u": new_mark("uncompared", Style("≈", "runs", "observed", "good", _RANDOM)),
    "c": new_mark("converts", _CONVERTS),
    "b": new_mark("falls-back", _LEFT),
    "d": Mark("mismatch"),
    "x": Mark("raises"),
    "n": Mark("native"),
    "e": new_mark("eager-fallback", _EAGER),
    "r": new_mark("by-table", _BY_TABLE),
    "-": new_mark("unlisted", Style("–", "not listed", "declared", "caution", _UNLISTED)),
    UNKNOWN: Mark("unknown"),
}
OF_OUTCOME: dict[Outcome, str] = {
    "matches": "m",
    "runs": "u",
    "converts": "c",
    "falls-back": "b",
    "differs": "d",
    "raises": "x",
    "not-run": UNKNOWN,
}
_OF_STATUS = {"native": "n", "reachable": "r", "missing": "-", "unknown": UNKNOWN}
_ORDER = ("missing", "unknown", "reachable", "native")
_NOT_TRIED = "No call of it was tried."


def declared_key(standing: Standing) -> str:
    return "e" if standing.note == EAGER_FALLBACK else _OF_STATUS[standing.status]


class Case(NamedTuple):
    """This is a call as the runtimes were given it."""

    call: Call
    deployment: Deployment
    #: It is the call's id, which is kept since every runtime's results go by it.
    id: str
    #: The Python name whose call it is. An overload's own call has none.
    name: str = ""

    @property
    def key(self) -> str:
        return self.deployment.program


@dataclass(frozen=True)
class RuntimeSupport:
    #: The overload or the Python name.
    target: Target
    declared: dict[str, Standing]
    #: The ordinary call comes first.
    cases: Sequence[Case]
    runs: dict[str, Results]
    #: Why there is no case.
    reason: str = ""
    #: The ordinary call in other dtypes than float32. These decide no mark.
    retyped: Sequence[Case] = ()

    @property
    def is_declared(self) -> bool:
        return any(each.status != "unknown" for each in self.declared.values())

    def script(self, case: Case, runtimes: Iterable[str]) -> Listing:
        return script(case.call, case.deployment, {each: self.runs[each].code.get(RUN, "") for each in runtimes})

    def results_of(self, cases: Sequence[Case], runtime: str) -> list[tuple[Case, Observation]]:
        found = self.runs[runtime].observations.get(RUN, {}) if runtime in self.runs else {}
        return [(each, found[each.id]) for each in cases if each.id in found]

    def results(self, runtime: str) -> list[tuple[Case, Observation]]:
        """List the result of each call. There is none unless the typical call has one."""
        found = self.results_of(self.cases, runtime)
        return found if found and found[0][0] is self.cases[0] else []

    def failures(self, runtime: str) -> list[tuple[Case, Observation]]:
        return [pair for pair in self.results(runtime) if pair[1].fails]

    def observed_key(self, runtime: str) -> str:
        if not (results := self.results(runtime)):
            return UNKNOWN
        outcome = results[0][1].plain_outcome
        return PARTLY if outcome in ("matches", "runs", "converts") and self.failures(runtime) else OF_OUTCOME[outcome]

    def deciding_case(self, runtime: str) -> Case | None:
        """Return the call that gave the observed mark on this runtime, if there is a mark."""
        key = self.observed_key(runtime)
        return None if key == UNKNOWN else self.failures(runtime)[0][0] if key == PARTLY else self.cases[0]

    def best_key(self, runtime: str) -> str:
        """Return the mark of what was observed, or else of what is declared."""
        observed = self.observed_key(runtime)
        return declared_key(self.declared[runtime]) if observed == UNKNOWN else observed

    def keys(self, columns: Sequence[str]) -> tuple[str, str]:
        """Return the declared marks of these runtimes, and the observed ones."""
        return "".join(declared_key(self.declared[each]) for each in columns), "".join(map(self.observed_key, columns))


def op_set_names(catalog: Catalog) -> list[str]:
    """List the built-in op sets, and the user's where their coverage is at hand anyway."""
    return [*built_in_standings(catalog), *_own_op_sets(catalog)]


def _declared(catalog: Catalog, overload: str, only: Only) -> dict[str, Standing]:
    found = {name: each.of(overload, only) for name, each in built_in_standings(catalog).items()}
    return found | {name: standing_of(overload) for name, standing_of in _own_op_sets(catalog).items()}


@per_catalog
def _own_op_sets(catalog: Catalog) -> dict[str, Callable[[str], Standing]]:
    return dict(catalog.additions(OWN_OP_SETS, None)) if catalog.whole_site else {}


def _runs(catalog: Catalog, only: Only) -> dict[str, Results]:
    facts = catalog.facts
    return {name: facts.get(RUNS, name, only) for name in facts.names(RUNS) if name in built_in_standings(catalog)}


def _deployed(cases: Cases, calls: Iterable[Call], name: str = "") -> list[Case]:
    return [Case(call, found, call.id, name) for call in calls if (found := cases.deployment(call)).outcome == "runs"]


@per_catalog
def _calls_of_one_overload(catalog: Catalog) -> dict[str, dict[str, list[Call]]]:
    found: dict[str, dict[str, list[Call]]] = defaultdict(lambda: defaultdict(list))
    for name in (every := catalog.facts.get(CALLS)).targets:
        for tried in worth_trying(every.of(name)):
            if len(recorded := tried.operators(RECORDED) or ()) == 1:
                found[recorded[0]][name].append(tried.call)
    return found


@per_catalog
def _subjects(catalog: Catalog) -> dict[str, RuntimeSupport]:
    return {}


def of_overload(catalog: Catalog, overload: str, beside: Collection[str] = ()) -> RuntimeSupport:
    """Gather an overload's own typical call, and the calls of the first Python name that is just this overload."""
    if overload not in (known := _subjects(catalog)):
        only = None if catalog.whole_site else {overload, *beside}
        cases = catalog.facts.get(CASES, only=only)
        own = cases.targets.get(overload, Choice())
        found, retyped = _deployed(cases, own.calls[:1]), _deployed(cases, own.calls[1:])
        if has_all_calls(catalog) and (by_name := _calls_of_one_overload(catalog).get(overload)):
            name = next((each.name for each in callers_of(catalog, overload) if each.name in by_name), min(by_name))
            found += _deployed(cases, by_name[name], name)
        refusal = cases.deployment(own.calls[0]).message if own.calls else own.reason
        reason = "" if found else refusal or _NOT_TRIED
        declared = _declared(catalog, overload, only)
        known[overload] = RuntimeSupport(Target("op", overload), declared, found, _runs(catalog, only), reason, retyped)
    return known[overload]


def of_name(catalog: Catalog, name: str) -> RuntimeSupport:
    """Gather a Python name's calls. What is declared for it is what is declared for the overloads that it records."""
    if name not in (known := _subjects(catalog)):
        observed, only = observed_of(catalog, name), None if catalog.whole_site else [name]
        cases = catalog.facts.get(CASES, only=only)
        calls = [each.call for each in worth_trying(observed)]
        found = _deployed(cases, calls, name) if _deployed(cases, calls[:1]) else []
        recorded = observed.calls[0].operators(RECORDED) if observed.calls else None
        parts = [_declared(catalog, each, only and recorded) for each in recorded or ()]
        declared = {
            each: Standing("unknown") if recorded is None else _together([part[each] for part in parts])
            for each in op_set_names(catalog)
        }
        reason = "" if found or not calls else cases.deployment(calls[0]).message or _NOT_TRIED
        known[name] = RuntimeSupport(Target("api", name), declared, found, _runs(catalog, only), reason)
    return known[name]


def _together(standings: Sequence[Standing]) -> Standing:
    if not standings:
        return Standing("reachable")
    worst = min(standings, key=lambda each: (_ORDER.index(each.status), not each.note))
    lacking = tuple(sorted({name for each in standings for name in each.lacking}))
    return worst._replace(left=worst.left if len(standings) == 1 else (), lacking=lacking)
