"""Gives one result for a call that went through a runtime's two front ends."""

from collections.abc import Mapping

from msgspec.structs import replace

from torch_atlas.features.runtimes.marks import is_taken
from torch_atlas.features.runtimes.records import EXPORTED, RUN
from torch_atlas.observe.observation import Observation
from torch_atlas.observe.report import Results

#: What is done to a model for each probe of a runtime that has two.
WAYS = {RUN: "traced", EXPORTED: "exported"}
TRACING_TORCH = "torch before 2.16"


def way_of(probe: str, *, can_trace: bool) -> str:
    """Say how a model went through a front end, and what that takes if the reader's torch cannot do it."""
    return WAYS[probe] + f" with {TRACING_TORCH}" * (probe == RUN and not can_trace)


def by_front_end(runs: Results, call_id: str, *, exported_first: bool = False) -> dict[str, Observation]:
    """Return a call's result under each probe. The recommended one is first, but an overload is met by exporting."""
    probes = (EXPORTED, RUN) if exported_first else (RUN, EXPORTED)
    return {probe: found for probe in probes if (found := runs.observations.get(probe, {}).get(call_id))}


def deciding_probe(results: Mapping[str, Observation]) -> str:
    """Choose the first front end, unless it gave nothing and the other did. A wrong result is never passed over."""
    first, *others = results
    for other in others:
        is_rescued = results[first].plain_outcome == "raises" and is_taken(results[other])
        if is_rescued or results[first].plain_outcome == "not-run":
            return other
    return first


def verdict(results: dict[str, Observation], *, can_trace: bool = True) -> Observation:
    """Return the result that speaks for a call. If it passed only through one front end, it says through which."""
    found = results[probe := deciding_probe(results)]
    if len(results) > 1 and is_taken(found) and any(each.fails for each in results.values()):
        only = f"only when {way_of(probe, can_trace=can_trace)}"
        return replace(found, message=", ".join(filter(None, [only, found.message])))
    return found


def runner_name(runtime: str, probe: str) -> str:
    """Return the argument with which a script chooses this front end."""
    return runtime if probe == RUN else f"{runtime}-{WAYS[probe]}"
