"""Gives the results of a built-in runtime and of a runner's report alike, and the calls that they are about."""

from typing import TypeVar

from torch_atlas.core.facts import Facts
from torch_atlas.core.part import Only, Part
from torch_atlas.features.reports import index as reports
from torch_atlas.features.reports.records import Collected
from torch_atlas.features.runtimes.parts import CASES, RUNS
from torch_atlas.features.runtimes.records import RUN, RUNTIMES
from torch_atlas.features.runtimes.runners import OWN_RUNNER
from torch_atlas.observe.report import Report, Results
from torch_atlas.store.recorded import nearest_release, shipped_record

R = TypeVar("R")

#: The last three are pages beside those of the runtimes.
_TAKEN = (*RUNTIMES, "python", "blocks", "cures")


def runners(facts: Facts) -> dict[str, Collected]:
    return reports.runner_reports(facts, _TAKEN)


def tried_runtimes(facts: Facts) -> tuple[str, ...]:
    """List the runtimes and the runners to which calls were given."""
    return (*facts.names(RUNS), *runners(facts))


def results_of(facts: Facts, runtime: str, only: Only = None) -> Results:
    if report := runners(facts).get(runtime):
        return Results(reports=(Report(observations={RUN: report.by_runner}),), code={RUN: OWN_RUNNER.source})
    return facts.get(RUNS, runtime, only)


def other_release(facts: Facts, runtime: str) -> str:
    """Name the recorded release whose calls a runtime was given, unless those are the calls that the pages show."""
    if report := runners(facts).get(runtime):
        torch = report.calls_of
    elif recording := facts.recording(RUNS, runtime):
        torch = recording.torch
    else:
        return ""
    theirs, ours = nearest_release(CASES, torch=torch), facts.recording(CASES)
    return "" if ours and nearest_release(CASES, torch=ours.torch) == theirs else theirs


def calls_given(facts: Facts, runtime: str, part: Part[R], only: Only = None) -> R:
    """Return the record of a part that holds calls, as it was when the runtime was given them."""
    release = other_release(facts, runtime)
    record: R = shipped_record(part, torch=release) if release else facts.get(part, only=only)
    return record
