"""Defines the parts that hold each runtime's registry, its exports, the calls that it is given and its results."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from itertools import chain

import msgspec

from torch_atlas.calls.architectures import real_architectures
from torch_atlas.calls.call import Call
from torch_atlas.core.part import Names, Only, OtherParts, Part
from torch_atlas.core.project import DEFAULT_TABLE
from torch_atlas.features.export.parts import TORCHS_TRACES, TRACES
from torch_atlas.features.export.traces import Traces
from torch_atlas.features.op_sets.resolving import overloads_for
from torch_atlas.features.operators.index import Speller
from torch_atlas.features.operators.records import OPERATORS, Overload
from torch_atlas.features.python_api.index import CALLS
from torch_atlas.features.python_api.records import RECORDED, PythonCalls, TriedCall, TriedName
from torch_atlas.features.runtimes.records import (
    RUNTIMES,
    CaseRequest,
    Cases,
    Declared,
    LoweringRequest,
    RunnerRuns,
    RunRequest,
    cast_to,
    program_of,
)
from torch_atlas.features.runtimes.written import BLOCKS, QUANTIZING
from torch_atlas.observe.exports import Export, Exports, RuntimeTable
from torch_atlas.observe.foreign import checked_calls
from torch_atlas.observe.report import Results, Seen

_EXTRACT = "torch_atlas.features.runtimes.extract"
TRIED = tuple(name for name, each in RUNTIMES.items() if each.tried)

DECLARED = Part(
    "runtimes",
    Declared,
    f"{_EXTRACT}.reading:extract",
    Names("built-in op set", "", tuple(RUNTIMES)),
    recorded=True,
    requires=lambda name: RUNTIMES[name].packages,
)


def deciding_export(traces: Traces, overload: str) -> Seen[Export] | None:
    """Return the typical call's export, or the dynamic one for a question about a shape, which else vanishes."""
    return min(traces.exports(overload), key=lambda each: not each.call.dynamic, default=None)


def _is_as_by_default(result: Export, lowering: RuntimeTable, overloads: frozenset[str], shared: set[str]) -> bool:
    """Say whether a runtime's table has the default entry, or none, wherever the default export asked for one."""
    if result.met or result.error:
        return False
    unlisted = (*result.operators, *result.seen)
    asserts = lowering.drops_assertions and any("assert" in each or "constrain" in each for each in result.operators)
    return shared.issuperset(result.applied) and overloads.isdisjoint(unlisted) and not asserts


def _to_export(parts: OtherParts, only: Only) -> str:
    traces = parts.get(TORCHS_TRACES, only=only)
    names = [name for name in traces.targets if name.startswith("aten.") and (only is None or name in only)]
    results = [found for name in names if (found := deciding_export(traces, name))]
    orders = {}
    for runtime in parts.names(DECLARED):
        if (lowering := parts.get(DECLARED, runtime).lowering).decomposes:
            table = lowering.overloads, set(lowering.entries.get(DEFAULT_TABLE, ()))
            others = (call.plain for call, each in results if not _is_as_by_default(each, lowering, *table))
            orders[runtime] = LoweringRequest(lowering, tuple(others))
    return msgspec.json.encode(orders).decode()


#: What each runtime's table leaves of the deciding call of each overload, where default export does not tell.
RUNTIME_EXPORTS = Part(
    "runtime_exports",
    Exports,
    f"{_EXTRACT}.reading:extract_exports",
    packages=TRACES.packages,
    recorded=True,
    needs=_to_export,
)


def reaches_runtimes(overload: Overload) -> bool:
    # Export removes an out= form before any runtime sees it.
    return overload.variant != "out" and (overload.name.startswith("aten.") or overload.name in QUANTIZING)


def worth_trying(observed: TriedName) -> Iterator[TriedCall]:
    """Leave out the calls that differ only in their backward, or in strides, which no runtime takes."""
    yield from observed.calls[:1]
    for each in observed.calls[1:]:
        kinds = {change.kind for change in each.call.differs}
        is_another = each.export.stages != observed.calls[0].export.stages or "value" in kinds
        # Models may use a name on positions alone, and a delegate take it in float32 alone.
        is_in_float = "dtype" in kinds and each.call.id == observed.working_id
        if each.call.origin == "model" or is_in_float or (is_another and "strides" not in kinds):
            yield each


def _observed(parts: OtherParts, only: Only) -> list[TriedName]:
    """Return what was observed of the Python names among ``only``, which may hold overloads too."""
    names = None if only is None else sorted(name for name in only if name.startswith("torch."))
    tried = parts.get(CALLS, only=names) if names != [] else PythonCalls()
    return [tried.of(name) for name in (tried.targets if names is None else names)]


def _to_deploy(parts: OtherParts, only: Only) -> str:
    """Ask for the Python calls, and for the overloads that are core, that models use, or that a runtime declares.

    One that is only declared is left out if a Python call is just that.
    """
    observed, groups = _observed(parts, only), defaultdict[str, list[Call]](list)
    for call, export, _ in (tried for each in observed for tried in worth_trying(each)):
        groups[program_of(call, export.graph)].insert(0, call.plain)
    stood_for = {each.calls[0].operators(RECORDED) for each in observed if each.calls}
    overloads = list(filter(reaches_runtimes, parts.get(OPERATORS).overloads))
    if only is None:
        speller = Speller([each.name for each in overloads])
        lists = (parts.get(DECLARED, name).op_set for name in TRIED if not RUNTIMES[name].only_real)
        declared = {name for listed in lists for entry in listed.entries for name in overloads_for(entry, speller)}
        declared &= {each.name for each in overloads if each.variant == "functional" and (each.name,) not in stood_for}
        wanted = {*declared, *real_architectures().usage, *QUANTIZING, *BLOCKS}
        wanted |= {each.name for each in overloads if each.core}
    else:
        wanted = set(only)
    targets = (name for name in (*(each.name for each in overloads), *BLOCKS) if name in wanted)
    return msgspec.json.encode(CaseRequest(groups, tuple(targets))).decode()


CASES = Part(
    "cases",
    Cases,
    f"{_EXTRACT}.cases:extract",
    packages=CALLS.packages,
    recorded=True,
    needs=_to_deploy,
    checked=checked_calls,
)


def run_requests(parts: OtherParts, only: Only, is_wanted: Callable[[Call], bool] = bool) -> list[RunRequest]:
    """List each program that the runtimes are given, with its calls."""
    cases = parts.get(CASES, only=only)
    observed = _observed(parts, only)
    python = [tried.call for each in observed for tried in worth_trying(each)]
    own = [cases.calls_of(name) for name in (cases.targets if only is None else sorted(only))]
    # A name's other real forms are among those of its overloads.
    real = [first.call for each in observed for first in each.calls[:1] if first.call.used_by]
    real += (call for calls in own for call in calls if calls[0].origin in ("model", "written") and not cast_to(call))
    real_programs = {cases.deployment(call).program for call in real}
    orders: dict[str, RunRequest] = {}
    for call in filter(is_wanted, chain(python, *own)):
        if (found := cases.deployment(call)).outcome == "runs":
            order = orders.setdefault(found.program, RunRequest(found, [], found.program in real_programs))
            order.calls.insert(0, call.plain)
    return list(orders.values())


RUNS = Part(
    "runs",
    Results,
    f"{_EXTRACT}.running:extract",
    Names("runtime", "", TRIED),
    recorded=True,
    needs=lambda parts, only: msgspec.json.encode(run_requests(parts, only)).decode(),
    # Inductor needs a compiler and half an hour, so it too is observed only on request.
    requires=lambda name: RUNTIMES[name].packages or ("torch",),
    checked=checked_calls,
)

RUNNER_RUNS = Part("runner", RunnerRuns, f"{_EXTRACT}.own_runner:extract")
