"""Check that the recorded data agrees with itself and with what the installed torch declares.

Each rule yields a line for each fault. The exit status is 1 if there is one.
"""

from collections.abc import Callable, Iterator
from typing import Any

from torch_atlas.core.catalog import Catalog
from torch_atlas.core.feature import additions_of
from torch_atlas.core.part import Part
from torch_atlas.core.project import DEFAULT_TABLE, Project
from torch_atlas.document.elements import counted
from torch_atlas.feature_list import FEATURES, PARTS
from torch_atlas.features.dtypes.records import OPERATOR_DTYPES, PYTHON_DTYPES
from torch_atlas.features.export.parts import TRACES, entries_of
from torch_atlas.features.export.verdicts import advice
from torch_atlas.features.operators.index import all_overloads
from torch_atlas.features.python_api.index import CALLS
from torch_atlas.features.python_api.records import DECOMPOSED, FUNCTIONAL, RECORDED, TriedCall
from torch_atlas.features.runtimes.parts import CASES
from torch_atlas.features.training.index import BACKWARDS
from torch_atlas.observe.backward import BACKWARD, Backward
from torch_atlas.observe.report import AnySurvey, Survey
from torch_atlas.store.cache import Cache
from torch_atlas.store.live import LiveFacts
from torch_atlas.store.recorded import all_recordings, shipped_record
from torch_atlas.store.store import Store

Rule = Callable[[Catalog], Iterator[str]]


def _surveys(catalog: Catalog) -> Iterator[tuple[str, AnySurvey]]:
    parts: list[Part[Any]] = [each for each in catalog.facts.parts if each.recorded and issubclass(each.record, Survey)]
    for part in parts:
        for name in catalog.facts.names(part):
            yield f"{part.name} {name}".strip(), catalog.facts.get(part, name)


def _names_of_operators(catalog: Catalog) -> Iterator[tuple[str, TriedCall, str]]:
    """Yield each Python name whose typical call is just an overload of the same name, with both of those."""
    calls = catalog.facts.get(CALLS)
    for name in calls.targets:
        for typical in calls.of(name).calls[:1]:
            recorded = typical.operators(RECORDED) or ()
            if len(recorded) == 1 and recorded[0].split(".")[1] == name.rpartition(".")[2]:
                yield name, typical, recorded[0]


def names_agree_with_their_operators(catalog: Catalog) -> Iterator[str]:
    traces, backwards = catalog.facts.get(TRACES), catalog.facts.get(BACKWARDS)
    for name, typical, overload in _names_of_operators(catalog):
        left = typical.operators(DECOMPOSED)
        theirs = [None if each.error else each.operators for _, each in traces.exports(overload)]
        # Models reach an overload by several names, and may favour another form in each. Its page has to show that one.
        is_real = any(call.origin == "model" for call in (typical.call, *traces.calls_of(overload)))
        theirs = theirs if is_real else theirs[:1]
        # Where the empty table raises, the page says so, and the default one was not tried.
        if theirs and len(typical.export.stages) != FUNCTIONAL and left not in theirs:
            yield f"Export leaves {left} of {name}, and {theirs[0]} of {overload}."
        for _, backward in backwards.seen(BACKWARD, overload, Backward)[:1]:
            if {typical.backward.outcome, backward.outcome} == {"runs", "no-derivative"}:
                yield f"The backward of {name} gives {typical.backward.outcome}, and {overload}'s {backward.outcome}."


def declarations_agree_with_observations(catalog: Catalog) -> Iterator[str]:
    traces, dtypes = catalog.facts.get(TRACES), catalog.facts.get(OPERATOR_DTYPES)
    overloads = all_overloads(catalog)
    for name, choice in traces.targets.items():
        if name in overloads and "CPU" in overloads[name].dispatch_keys and not choice.runs_on_cpu:
            yield f"{name} has a kernel for the CPU, and is said not to run there."
        if not choice.runs_on_cpu and "runs" in dtypes.of(name).outcomes.values():
            yield f"{name} is said not to run on the CPU, and ran there in some dtype."
        if DEFAULT_TABLE in entries_of(catalog, name) and name in next(iter(traces.exports_to(name)), ()):
            entry = traces.entry(DEFAULT_TABLE, name)
            if not (entry.failures or name in entry.operators or advice(catalog, overloads[name], traces)):
                yield f"{name} is in the default table and export keeps it, and its page gives no reason."
        if opt_in := traces.opt_in(name):
            for each in opt_in.operators:
                if each in overloads and not overloads[each].core:
                    yield f"Opting in is said to take {name} to Core ATen, and leaves {each}."


def summaries_agree_with_their_details(catalog: Catalog) -> Iterator[str]:
    traces = catalog.facts.get(TRACES)
    for name in traces.targets:
        for table in entries_of(catalog, name):
            entry = traces.entry(table, name)
            if (entry.outcome == "runs") != bool(entry.graphs):
                yield f"The entry of {name} in {table} {entry.outcome}, with {counted(len(entry.graphs), 'graph')}."
            if bool(entry.comparison.differed) != bool(entry.comparison.smallest):
                yield f"The entry of {name} in {table} counts differences without an example, or the reverse."
    calls = catalog.facts.get(CALLS)
    for name in calls.targets:
        for call, export, _ in calls.of(name).calls:
            if (export.outcome == "runs") != (len(export.stages) > DECOMPOSED):
                yield f"The export of {call.text} {export.outcome}, after {counted(len(export.stages), 'stage')}."
    for dtypes in map(catalog.facts.get, (OPERATOR_DTYPES, PYTHON_DTYPES)):
        for name in dtypes.targets:
            for result in dtypes.of(name).results:
                if result.outcome == "some" and not result.other_call:
                    yield f"{name} runs on some inputs in {result.dtypes[0]}, and does not say on which."
                if result.fails and not result.message:
                    yield f"{name} fails in {result.dtypes[0]} without a message."


def environments_agree(catalog: Catalog) -> Iterator[str]:
    """A page shows one outcome for a call, so two shipped reports of one device must not give two."""
    for label, survey in _surveys(catalog):
        outcomes: dict[tuple[str, str, str], str] = {}
        for report in survey.reports:
            for probe, seen in report.observations.items():
                for key, each in seen.items():
                    first = outcomes.setdefault((report.environment.device, probe, key), each.outcome)
                    if first != each.outcome:
                        yield f"{label}: call {key} {first} under {probe} in one report, and {each.outcome} in another."


def marks_lead_to_calls(catalog: Catalog) -> Iterator[str]:
    def ids(survey: AnySurvey) -> set[str]:
        return {call.id for each in survey.targets.values() for call in each.calls}

    # These parts choose calls that others observe too.
    shared = ids(catalog.facts.get(TRACES)) | ids(catalog.facts.get(CALLS)) | ids(catalog.facts.get(CASES))
    # A runtime may have been given those of another release.
    for part in (CALLS, CASES):
        own = ids(shipped_record(part, torch=catalog.facts.build.version))
        shared = shared.union(*(ids(each) - own for each in all_recordings(part)))
    for label, survey in _surveys(catalog):
        every = shared | ids(survey)
        for probe, seen in survey.observations.items():
            for key, each in seen.items():
                if key not in every:
                    yield f"{label}: {probe} has a result for {key}, which is no call."
                if each.fails and not (each.message or getattr(each, "failures", ())):
                    yield f"{label}: call {key} {each.outcome} under {probe}, without a message."


RULES: tuple[Rule, ...] = (
    names_agree_with_their_operators,
    declarations_agree_with_observations,
    summaries_agree_with_their_details,
    environments_agree,
    marks_lead_to_calls,
)


def main() -> int:
    catalog = Catalog(LiveFacts(PARTS, Project(), Store(Cache(None))), additions_of(FEATURES), whole_site=True)
    if catalog.facts.exact.recording(TRACES) is None:
        print("No data is recorded for the installed torch, so there is nothing to check.")
        return 0
    faults = [line for rule in RULES for line in rule(catalog)]
    print(*faults, f"The recorded data has {counted(len(faults), 'fault')}.", sep="\n")
    return 1 if faults else 0


if __name__ == "__main__":
    raise SystemExit(main())
