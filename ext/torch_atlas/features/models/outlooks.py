"""How a model is likely to fare on a runtime, going by the calls that were tried one at a time."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Sequence
from typing import NamedTuple

from msgspec.structs import replace

from torch_atlas.core.catalog import Catalog
from torch_atlas.document.elements import Code, Piece, Text, counted, joined, text
from torch_atlas.document.phrases import and_more
from torch_atlas.document.visible import cut
from torch_atlas.features.models.records import ExportedModel
from torch_atlas.features.operators.phrases import some
from torch_atlas.features.runtimes.parts import CASES, RUNS
from torch_atlas.features.runtimes.records import DEPLOYMENT, EAGER_FALLBACK, RUN, RUNTIMES
from torch_atlas.features.runtimes.standings import Standings
from torch_atlas.observe.exports import Export, GraphStep
from torch_atlas.observe.observation import Observation

#: The steps of a call, and its result.
Tried = Collection[tuple[Collection[GraphStep], Observation]]


class Failure(NamedTuple):
    step: GraphStep
    result: Observation
    #: No call like it passed.
    always: bool


def _in_any_rank(step: GraphStep) -> GraphStep:
    return replace(step, rank=None)


def _with_any_arguments(step: GraphStep) -> GraphStep:
    return GraphStep(step.overload)


class _Blame:
    """Lays each failed call on those of its steps that pass nowhere. ``alike`` says which steps count as one."""

    def __init__(self, tried: Tried, alike: Callable[[GraphStep], GraphStep]) -> None:
        self.alike = alike
        self.passed = {
            alike(step)
            for steps, result in tried
            if not result.fails and result.plain_outcome != "not-run"
            for step in steps
        }
        #: With each failure, the other steps that it may take.
        self._failed: dict[GraphStep, list[tuple[frozenset[GraphStep], Observation]]] = defaultdict(list)
        for steps, result in sorted(tried, key=lambda pair: len(pair[0])):
            own = frozenset(map(alike, steps))
            suspects = own - self.passed
            is_explained = any(not others for step in suspects for others, _ in self._failed[step])
            for step in (suspects or own) if result.fails and not is_explained else ():
                self._failed[step].append(((suspects or own) - {step}, result))

    def failure(self, step: GraphStep, among: Collection[GraphStep]) -> Observation | None:
        present = set(map(self.alike, among))
        return next((result for others, result in self._failed.get(self.alike(step), ()) if others <= present), None)


class Evidence:
    def __init__(self, tried: Tried) -> None:
        self._levels = [_Blame(tried, alike) for alike in (lambda step: step, _in_any_rank, _with_any_arguments)]
        self._tried = {
            _in_any_rank(step) for steps, result in tried if result.plain_outcome != "not-run" for step in steps
        }
        #: A delegate that left a call to others has not shown that it can do it.
        self.taken = {
            step.overload
            for steps, result in tried
            if result.plain_outcome in ("matches", "runs", "converts")
            for step in steps
        }

    def failures(self, steps: Collection[GraphStep]) -> Iterator[Failure]:
        """The calls that are most like a step decide."""
        for step in steps:
            for level in self._levels:
                has_passed = level.alike(step) in level.passed
                result = level.failure(step, steps)
                # That other words fail says nothing of these, unless none works.
                if result and not (has_passed and level.alike is _with_any_arguments):
                    yield Failure(step, result, not has_passed)
                if result or has_passed:
                    break

    def was_tried(self, step: GraphStep) -> bool:
        return _in_any_rank(step) in self._tried


_MOST_NAMED = 4
_LONGEST_DETAIL = 90


class Outlook(NamedTuple):
    """How a model is likely to fare on one runtime."""

    runtime: str
    line: Text
    #: Something is missing, or is known to fail.
    is_blocked: bool
    data: dict[str, object]
    #: The overloads whose calls in this model are known to fail.
    failing: frozenset[str]
    #: What is neither known to work nor known to fail.
    doubts: tuple[str, ...]


def outlooks_of(catalog: Catalog, model: ExportedModel) -> Iterator[Outlook]:
    for runtime, prepared in model.for_runtimes.items():
        yield _outlook(catalog, runtime, model.steps, prepared)


def _evidence(catalog: Catalog, runtime: str, overloads: Collection[str]) -> Evidence:
    facts = catalog.facts
    if runtime not in facts.names(RUNS):
        return Evidence([])
    deployments = facts.get(CASES, only=overloads).observations.get(DEPLOYMENT, {})
    results = facts.get(RUNS, runtime, overloads).observations.get(RUN, {})
    tried = {each.program: (each.steps, results[key]) for key, each in deployments.items() if key in results}
    return Evidence([tried[program] for program in sorted(tried)])


def _outlook(catalog: Catalog, runtime: str, steps: Collection[GraphStep], prepared: Export) -> Outlook:
    standings, recorded = Standings(catalog, runtime), {step.overload for step in steps}
    evidence = _evidence(catalog, runtime, {*recorded, *prepared.operators})
    # A registry may lack what the runtime handles in a pass of its own.
    shown_to_work = {
        each for name in evidence.taken & recorded for each in (name, *standings.left(name, recorded).operators)
    }
    missing = [
        each for each in prepared.operators if each not in standings.resolved.overloads and each not in shown_to_work
    ]
    # What the table makes of an overload that was not tried itself may have been.
    untried = [step for step in steps if not evidence.was_tried(step)]
    made = {
        each
        for step in untried
        for each in standings.left(step.overload, recorded).operators
        if each in prepared.operators
    }
    failures = [
        *evidence.failures(steps),
        *(
            each
            for each in evidence.failures([*map(GraphStep, sorted(made - recorded - evidence.taken))])
            if each.always
        ),
    ]
    eager = [
        each
        for each in prepared.operators
        if each in standings.resolved.overloads and standings.of(each).note == EAGER_FALLBACK
    ]
    fallback, is_tried = RUNTIMES[runtime].fallback, RUNTIMES[runtime].tried
    # That float32 works says little of another dtype.
    retyped = [each.text for each in untried if is_tried and each.dtype]
    others = len(untried) - len(retyped)
    findings = [
        text("its table raises ", Code(prepared.error)) if prepared.error else None,
        text("missing ", some(missing), fallback and f" (it {fallback})") if missing else None,
        _failures_text("known to fail", [each for each in failures if each.always]),
        _failures_text("fails for some inputs", [each for each in failures if not each.always]),
        text("not tried in this dtype: ", _named(list(map(Code, retyped)))) if retyped else None,
    ]
    remarks = [
        text("the eager kernel serves ", some(eager)) if eager else None,
        f"{counted(others, 'call')} not tried with these arguments" if is_tried and others else None,
        None if is_tried else "declared only",
    ]
    line = joined([joined(findings, "; ") or "nothing is known against it", *remarks], "; ")
    data: dict[str, object] = {
        "missing": missing,
        "fails": [
            {
                "call": each.step.text,
                "outcome": each.result.plain_outcome,
                "detail": each.result.message,
                "always": each.always,
            }
            for each in failures
        ],
        "untried": [each.text for each in untried] if is_tried else None,
        "error": prepared.error or None,
    }
    failing = frozenset(each.step.overload for each in failures if each.always)
    doubts = [f"{each.step.text} fails for some inputs" for each in failures if not each.always]
    if not is_tried:
        doubts.append(f"{runtime} is declared only, and no call was tried on it")
    elif untried:
        doubts.append(f"{counted(len(untried), 'call')} not tried on {runtime} with these arguments")
    return Outlook(runtime, line, bool(prepared.error or missing or failing), data, failing, tuple(doubts))


def _failures_text(label: str, failures: list[Failure]) -> Text:
    def one(failure: Failure) -> Text:
        detail = failure.result.message
        said = cut(detail, _LONGEST_DETAIL)
        return text(Code(failure.step.text), f" ({'differs ' * (failure.result.plain_outcome == 'differs')}{said})")

    return text(f"{label}: ", _named(list(map(one, failures)))) if failures else ()


def _named(items: Sequence[Piece]) -> Text:
    return text(joined(items[:_MOST_NAMED]), and_more(len(items), _MOST_NAMED))
