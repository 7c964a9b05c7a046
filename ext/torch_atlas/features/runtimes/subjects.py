"""Gathers all that is known of one overload, Python name or block of layers, on every runtime."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from msgspec.structs import replace

from torch_atlas.calls.call import Call, Change, Choice
from torch_atlas.core.catalog import Catalog, per_catalog
from torch_atlas.core.part import Only
from torch_atlas.document.elements import Listing, Target
from torch_atlas.features.python_api.callers import callers_of
from torch_atlas.features.python_api.index import CALLS, has_all_calls, observed_of
from torch_atlas.features.python_api.records import RECORDED
from torch_atlas.features.reports.records import Collected
from torch_atlas.features.runtimes.front_ends import by_front_end, deciding_probe, runner_name, verdict
from torch_atlas.features.runtimes.marks import UNKNOWN, declared_key, is_notable, summary_key
from torch_atlas.features.runtimes.parts import CASES, worth_trying
from torch_atlas.features.runtimes.records import CAPTURE, HALVES, Cases, Deployment, cast_to
from torch_atlas.features.runtimes.results import other_release, results_of, runners, tried_runtimes
from torch_atlas.features.runtimes.scripts import script
from torch_atlas.features.runtimes.standings import OWN_OP_SETS, Standing, built_in_standings
from torch_atlas.observe.observation import Observation
from torch_atlas.observe.report import Results
from torch_atlas.store.recorded import release_order, shipped_record

_ORDER = ("missing", "unknown", "reachable", "native")
_NOT_TRIED = "No call of it was tried."
#: The names of the groups of calls that have a mark of their own, besides each of HALVES.
DEPLOYED, TRAINING, OTHER_DTYPES = "", "training mode", "other dtypes"


class Case(NamedTuple):
    """This is a call as the runtimes were given it, with their results."""

    call: Call
    deployment: Deployment
    #: The overload, Python name or block whose call it is. That one's page has its script.
    owner: Target
    #: By runtime, what each front end made of it, and the result that speaks.
    front_ends: dict[str, dict[str, Observation]]
    results: dict[str, Observation]
    #: It is the ordinary call of another release, and so speaks on a runtime that was not given this one's.
    stands_in: bool = False

    @property
    def group(self) -> str:
        if dtype := cast_to(self.call):
            return dtype if dtype in HALVES else OTHER_DTYPES
        # A deployed model may use an operator's training flag, as an instance norm does.
        is_deployed = self.call.origin == "model" or any(
            each.endswith(".eval()") for each in self.call.members.values()
        )
        return TRAINING if self.deployment.is_training and not is_deployed else DEPLOYED

    @property
    def notable_on(self) -> list[str]:
        """List the runtimes on which a front end failed or fell back. Those where the call fails come first."""
        found = [name for name, each in self.front_ends.items() if any(map(is_notable, each.values()))]
        return sorted(found, key=lambda name: not self.results[name].fails)


@dataclass(frozen=True)
class RuntimeSupport:
    target: Target
    declared: dict[str, Standing]
    #: Every call that could be put into a model, in order.
    all_cases: Sequence[Case]
    runs: dict[str, Results]
    #: Why the ordinary call is not among them.
    reason: str = ""

    @cached_property
    def groups(self) -> dict[str, list[Case]]:
        """Sort the calls into those that are deployed, and the others. If all train, they stand for the target."""
        found: dict[str, list[Case]] = {name: [] for name in (DEPLOYED, *HALVES, TRAINING, OTHER_DTYPES)}
        for case in self.all_cases:
            found[case.group].append(case)
        if not found[DEPLOYED]:
            found[DEPLOYED], found[TRAINING] = found[TRAINING], []
        return found

    @property
    def cases(self) -> list[Case]:
        """List the calls that decide the target's mark, the ordinary one first."""
        return self.groups[DEPLOYED]

    @property
    def is_declared(self) -> bool:
        return any(each.status != "unknown" for each in self.declared.values())

    def script(self, case: Case, runtime: str = "") -> Listing:
        """Return a call's script for one runtime, or else for all. That one starts with a runtime that fails it."""
        chosen = runtime or next(iter(case.notable_on or case.results), "")
        runners = {}
        if chosen in case.front_ends:
            probe = deciding_probe(case.front_ends[chosen])
            runners[runner_name(chosen, probe)] = self.runs[chosen].code.get(probe, "")
        for name, runs in () if runtime else self.runs.items():
            runners |= {runner_name(name, probe): source for probe, source in runs.code.items()}
        return script(case.call, case.deployment, runners)

    def results(self, runtime: str, group: str = DEPLOYED) -> list[tuple[Case, Observation]]:
        return [(each, each.results[runtime]) for each in self.groups[group] if runtime in each.results]

    def failures(self, runtime: str) -> list[tuple[Case, Observation]]:
        return [pair for pair in self.results(runtime) if pair[1].fails]

    def observed_key(self, runtime: str, group: str = DEPLOYED) -> str:
        """Return the mark of a group of calls. There is none unless the first of them has a result."""
        results = self.results(runtime, group)
        if not results or (self.reason and group == DEPLOYED):
            return UNKNOWN
        has_first = results[0][0] is self.groups[group][0] or results[0][0].stands_in
        return summary_key([each for _, each in results]) if has_first else UNKNOWN

    def deciding_case(self, runtime: str, group: str = DEPLOYED) -> Case | None:
        """Return the call that gave the observed mark on this runtime, if there is a mark."""
        if self.observed_key(runtime, group) == UNKNOWN:
            return None
        (first, result), *others = self.results(runtime, group)
        return first if is_notable(result) else next((case for case, each in others if each.fails), first)

    def best_key(self, runtime: str) -> str:
        """Return the mark of what was observed, or else of what is declared."""
        observed = self.observed_key(runtime)
        return declared_key(self.declared[runtime]) if observed == UNKNOWN else observed

    def keys(self, columns: Sequence[str]) -> tuple[str, str]:
        """Return the declared marks of these runtimes, and the observed ones."""
        return "".join(declared_key(self.declared[each]) for each in columns), "".join(map(self.observed_key, columns))


def op_set_names(catalog: Catalog) -> list[str]:
    """List the built-in op sets, the user's where their coverage is at hand anyway, and the runners."""
    return list(dict.fromkeys([*built_in_standings(catalog), *_own_op_sets(catalog), *runners_of(catalog)]))


@per_catalog
def runners_of(catalog: Catalog) -> dict[str, Collected]:
    return runners(catalog.facts)


def _declared(catalog: Catalog, overload: str, only: Only) -> dict[str, Standing]:
    found = {name: each.of(overload, only) for name, each in built_in_standings(catalog).items()}
    found |= {name: standing_of(overload) for name, standing_of in _own_op_sets(catalog).items()}
    # A runner declares nothing, unless an op set has its name.
    return found | {name: Standing("unknown") for name in runners_of(catalog) if name not in found}


@per_catalog
def _own_op_sets(catalog: Catalog) -> dict[str, Callable[[str], Standing]]:
    return dict(catalog.additions(OWN_OP_SETS, None)) if catalog.whole_site else {}


class _Evidence(NamedTuple):
    cases: Cases
    runs: dict[str, Results]
    can_trace: bool
    #: The releases whose calls some runtime was given in the place of these.
    other_releases: Sequence[str] = ()

    def of_every_release(self, owner: Target, calls: Iterable[Call]) -> list[Case]:
        """Also give the calls that only another release has for the target, if a runtime was given those."""
        found = self.of(owner, calls)
        for release in self.other_releases if found else ():
            cases, known = shipped_record(CASES, torch=release), {each.call.id for each in found}
            theirs = list(cases.calls_of(owner.name))
            if owner.kind == "api":
                theirs = [each.call for each in worth_trying(shipped_record(CALLS, torch=release).of(owner.name))]
            label = Change("words", value=f"the arguments of torch {release}")
            new = (replace(call, differs=(*call.differs, label)) for call in theirs if call.id not in known)
            for case in (each for each in self._replace(cases=cases).of(owner, new) if each.results):
                is_ordinary = case.call.id == theirs[0].id
                found.insert(1 if is_ordinary else len(found), case._replace(stands_in=is_ordinary))
        return found

    def of(self, owner: Target, calls: Iterable[Call]) -> list[Case]:
        found = []
        for call in calls:
            if (deployment := self.cases.deployment(call)).outcome == "runs":
                key, exports = call.id, owner.kind == "op" or not self.can_trace
                seen = ((name, by_front_end(each, key, exported_first=exports)) for name, each in self.runs.items())
                front_ends = {name: each for name, each in seen if each}
                results = {name: verdict(each, can_trace=self.can_trace) for name, each in front_ends.items()}
                found.append(Case(call, deployment, owner, front_ends, results))
        return found

    def refusal(self, call: Call) -> str:
        """Say why no runtime was given a call, if none was."""
        if (found := self.cases.deployment(call)).stage == CAPTURE:
            return f"torch.export itself refuses the ordinary call, so no runtime got it: {found.message}"
        return "" if found.outcome == "runs" else found.message or _NOT_TRIED


def _evidence(catalog: Catalog, only: Only) -> _Evidence:
    return _all_evidence(catalog) if only is None else _read_evidence(catalog, only)


def _read_evidence(catalog: Catalog, only: Only) -> _Evidence:
    facts = catalog.facts
    names = [name for name in tried_runtimes(facts) if name in {*built_in_standings(catalog), *runners_of(catalog)}]
    releases = sorted({other_release(facts, name) for name in names} - {""}, key=release_order)
    runs = {name: results_of(facts, name, only) for name in names}
    return _Evidence(facts.get(CASES, only=only), runs, facts.build.can_trace, releases)


@per_catalog
def _all_evidence(catalog: Catalog) -> _Evidence:
    return _read_evidence(catalog, None)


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
    """Gather an overload's own calls, and those of the first Python name that is just this overload."""
    if overload not in (known := _subjects(catalog)):
        only, target = None if catalog.whole_site else {overload, *beside}, Target("op", overload)
        evidence = _evidence(catalog, only)
        own = evidence.cases.targets.get(overload, Choice())
        found = evidence.of_every_release(target, own.calls)
        if has_all_calls(catalog) and (by_name := _calls_of_one_overload(catalog).get(overload)):
            name = next((each.name for each in callers_of(catalog, overload) if each.name in by_name), min(by_name))
            # The name's real forms are among the overload's own already.
            has_real = any(each.call.origin == "model" for each in found)
            calls = (call for call in by_name[name] if not (has_real and call.origin == "model"))
            found += evidence.of(Target("api", name), calls)
        reason = "" if found else evidence.refusal(own.calls[0]) if own.calls else own.reason or _NOT_TRIED
        known[overload] = RuntimeSupport(target, _declared(catalog, overload, only), found, evidence.runs, reason)
    return known[overload]


def of_name(catalog: Catalog, name: str) -> RuntimeSupport:
    """Gather a Python name's calls. What is declared for it is what is declared for the overloads that it records.

    If it is just one overload, that one's calls in 16 bits are its own too. If it also has its name, and so takes its
    arguments, so are the real calls that fail.
    """
    if name not in (known := _subjects(catalog)):
        observed, only = observed_of(catalog, name), None if catalog.whole_site else [name]
        evidence, target = _evidence(catalog, only), Target("api", name)
        calls = [each.call for each in worth_trying(observed)]
        found = evidence.of_every_release(target, calls)
        recorded = observed.calls[0].operators(RECORDED) if observed.calls else None
        if recorded and len(recorded) == 1 and calls[0].origin == "model":
            theirs = evidence.of(Target("op", recorded[0]), evidence.cases.calls_of(recorded[0]))
            found += (each for each in theirs if each.group in HALVES)
            if name.rpartition(".")[2] == recorded[0].split(".")[1]:
                found += _failing_real_cases(theirs, found)
        parts = [_declared(catalog, each, only and recorded) for each in recorded or ()]
        lists = () if recorded is None else {*built_in_standings(catalog), *_own_op_sets(catalog)}
        declared = {
            each: _together([part[each] for part in parts]) if each in lists else Standing("unknown")
            for each in op_set_names(catalog)
        }
        known[name] = RuntimeSupport(
            target, declared, found, evidence.runs, evidence.refusal(calls[0]) if calls else ""
        )
    return known[name]


def _failing_real_cases(cases: Iterable[Case], known: Sequence[Case]) -> list[Case]:
    """Choose the real calls that fail on a runtime on which none of the ``known`` calls does."""
    shown = {name for each in known if each.group == DEPLOYED for name, result in each.results.items() if result.fails}
    real = (each for each in cases if each.call.origin == "model" and each.call.differs and each.group == DEPLOYED)
    return [each for each in real if any(result.fails and name not in shown for name, result in each.results.items())]


def of_block(catalog: Catalog, title: str) -> RuntimeSupport:
    evidence, target = _evidence(catalog, None), Target("block", title)
    return RuntimeSupport(target, {}, evidence.of(target, evidence.cases.calls_of(title)), evidence.runs)


def _together(standings: Sequence[Standing]) -> Standing:
    if not standings:
        return Standing("reachable")
    worst = min(standings, key=lambda each: (_ORDER.index(each.status), not each.note))
    lacking = tuple(sorted({name for each in standings for name in each.lacking}))
    return worst._replace(left=worst.left if len(standings) == 1 else (), lacking=lacking)
