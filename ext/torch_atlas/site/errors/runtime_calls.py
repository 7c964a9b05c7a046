"""Holds every call that a runtime was given, and says of one that failed for which arguments, and what cures it."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from torch_atlas.calls.call import Call
from torch_atlas.core.catalog import Catalog, per_catalog
from torch_atlas.core.cures import Cure
from torch_atlas.core.facts import Facts
from torch_atlas.core.grouping import by_key
from torch_atlas.document.elements import Target, counted
from torch_atlas.features.python_api.index import CALLS
from torch_atlas.features.python_api.phrases import call_label, subject_of
from torch_atlas.features.runtimes.cures.evidence import cures_on, passes
from torch_atlas.features.runtimes.front_ends import TRACING_TORCH
from torch_atlas.features.runtimes.parts import CASES, RUNS
from torch_atlas.features.runtimes.phrases import BLOCKS_PATH
from torch_atlas.features.runtimes.records import EXPORTED, HALVES, PORTABLE, RUN, RUNTIMES, Deployment, cast_to
from torch_atlas.features.runtimes.results import calls_given, other_release
from torch_atlas.features.runtimes.scripts import script
from torch_atlas.features.runtimes.written import BLOCKS
from torch_atlas.observe.observation import Observation

_OTHER_FRONT_END = {
    RUN: f"convert it traced, with torch.jit.trace of {TRACING_TORCH}",
    EXPORTED: "convert it as an exported program, and not traced",
}
_MOST_CURES = 3


class RuntimeCall(NamedTuple):
    """This is one call through one front end of a runtime."""

    runtime: str
    probe: str
    key: str
    call: Call
    deployment: Deployment
    result: Observation
    #: The operator, the Python name or the page that the call is about.
    subject: Target


class _Runs(NamedTuple):
    #: The calls of each subject, by runtime. The ordinary call comes first.
    by_subject: dict[tuple[str, Target], list[RuntimeCall]]
    failures: list[RuntimeCall]


def runtimes_at_hand(catalog: Catalog) -> list[str]:
    # A command that observes afresh does not spend hours on a message.
    return [each for each in catalog.facts.names(RUNS) if catalog.whole_site or catalog.facts.is_ready(RUNS, each)]


@per_catalog
def _runs(catalog: Catalog) -> _Runs:
    facts, found = catalog.facts, _Runs(defaultdict(list), [])
    for alike in by_key((other_release(facts, each), each) for each in runtimes_at_hand(catalog)).values():
        _add_calls(found, facts, alike)
    return found


def _add_calls(found: _Runs, facts: Facts, runtimes: Sequence[str]) -> None:
    """Add the results of some runtimes that were all given the calls of one release."""
    python, cases = calls_given(facts, runtimes[0], CALLS), calls_given(facts, runtimes[0], CASES)
    observed = [(name, *pair) for name in runtimes for pair in facts.get(RUNS, name).observations.items()]
    targets = [*python.targets.items(), *cases.targets.items()]
    calls = {(target, call.id): call for target, each in targets for call in each.calls}
    for (target, key), call in sorted(calls.items(), key=lambda pair: (bool(pair[1].differs), -pair[1].used_by)):
        deployment = cases.deployment(call)
        overloads = [each.overload for each in deployment.steps]
        subject = Target("page", BLOCKS_PATH) if target in BLOCKS else subject_of(target, overloads)
        for runtime, probe, results in observed:
            if (result := results.get(key)) and (result.fails or passes(result)):
                each = RuntimeCall(runtime, probe, key, call, deployment, result, subject)
                found.by_subject[runtime, subject].append(each)
                found.failures.extend([each] * (result.outcome == "raises"))


def raising_calls(catalog: Catalog) -> list[RuntimeCall]:
    return _runs(catalog).failures


def calls_of(catalog: Catalog, runtime: str, subject: Target, probe: str = "") -> list[RuntimeCall]:
    found = _runs(catalog).by_subject.get((runtime, subject), [])
    return [each for each in found if each.probe == probe] if probe else found


def versions_run(catalog: Catalog, runtime: str) -> str:
    """Name the versions of a runtime's packages that we ran, and that of torch if the runtime is in it."""
    environment = catalog.facts.get(RUNS, runtime).environment
    own = [name for name in RUNTIMES[runtime].packages if name not in ("numpy", "torchao", "onnx")]
    named = [f"{name} {environment.packages[name]}" for name in own if name in environment.packages]
    return ", ".join([*[f"torch {environment.torch.partition('+')[0]}"] * (runtime in ("onnx", "inductor")), *named])


def script_of(catalog: Catalog, tried: RuntimeCall, cure: str = "", probe: str = "") -> str:
    """Return the whole script of a call. The site has those on its pages."""
    if catalog.whole_site:
        return ""
    runner = catalog.facts.get(RUNS, tried.runtime).code.get(probe or tried.probe, "")
    return script(tried.call, tried.deployment, {tried.runtime: runner}, cure).code


def which_calls(catalog: Catalog, failures: Sequence[RuntimeCall]) -> str:
    """Say for which of a subject's calls a runtime fails so, and name one for which it does not fail."""
    first, keys = failures[0], {each.key for each in failures}
    others = [each for each in calls_of(catalog, first.runtime, first.subject, first.probe) if each.key not in keys]
    passing = next((each for each in others if passes(each.result)), None)
    if first.subject.kind == "page":
        return f"It fails for these layers: {first.call.target}."
    if not passing:
        return "No call of it that we tried passes." if others or keys - {first.key} else "It fails for our one call."
    more = f" and {counted(len(keys) - 1, 'other call')}" if len(keys) > 1 else ""
    return f"It fails for {call_label(first.call)}{more}, and passes for {call_label(passing.call)}."


def cures_of(catalog: Catalog, failures: Sequence[RuntimeCall]) -> tuple[Cure, ...]:
    """List what made one of these calls pass. Changes of argument and of setting come first."""
    found: dict[str, tuple[int, Cure]] = {}
    for failure in failures:
        for rank, text, passed, change in _changes(catalog, failure):
            if text not in found:
                found[text] = rank, Cure(text, script_of(catalog, passed, change), checked=True)
    return tuple(cure for _, cure in sorted(found.values(), key=lambda pair: pair[0]))[:_MOST_CURES]


def _changes(catalog: Catalog, failure: RuntimeCall) -> Iterator[tuple[int, str, RuntimeCall, str]]:
    """Yield each cure of a call: its rank, its words, the call that then passed, and the script that changed it."""
    passing = [each for each in calls_of(catalog, failure.runtime, failure.subject) if passes(each.result)]
    if dtype := cast_to(failure.call):
        twins = [each for each in passing if (each.probe, each.call.target) == (failure.probe, failure.call.target)]
        for to in ("", *[HALVES[0]] * (dtype == HALVES[1])):
            for twin in [each for each in twins if _computes_in(each, to)][:1]:
                yield 0, f"cast its inputs to {to or 'float32'}, and its result back", twin, ""
    for each in (each for each in passing if each.key == failure.key and each.probe != failure.probe):
        yield 1, _OTHER_FRONT_END[each.probe], each, ""
    if failure.runtime == PORTABLE:
        delegated = calls_of(catalog, "xnnpack", failure.subject)
        for each in (each for each in delegated if each.key == failure.key and passes(each.result)):
            yield 1, "lower it with XnnpackPartitioner", each, ""
    for remedy, run in cures_on(catalog, failure.runtime).get(failure.key, ()):
        is_other_way = bool(remedy.substitute and run.front_end and run.front_end != failure.probe)
        text = remedy.text + f", and {_OTHER_FRONT_END[EXPORTED]}" * is_other_way
        yield remedy.rank, text, failure._replace(probe=run.front_end or RUN), remedy.script


def _computes_in(tried: RuntimeCall, dtype: str) -> bool:
    """Say whether a call is one that we cast to this dtype or, with none, whether it is all in float32."""
    return cast_to(tried.call) == dtype and (bool(dtype) or not any(each.dtype for each in tried.deployment.steps))
