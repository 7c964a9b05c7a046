"""How a model is likely to fare on a runtime, going by the calls that were tried one at a time."""

from collections.abc import Collection, Iterator, Sequence

from torch_atlas.core.catalog import Catalog
from torch_atlas.document.elements import Code, Piece, Text, counted, joined, text
from torch_atlas.document.phrases import and_more
from torch_atlas.document.visible import cut
from torch_atlas.features.coverage.explanations import some
from torch_atlas.features.models.records import ExportedModel, Prepared
from torch_atlas.features.models.slots import Outlook
from torch_atlas.features.runtimes.known import RUNTIMES
from torch_atlas.features.runtimes.records import EAGER_FALLBACK
from torch_atlas.features.runtimes.standings import Standings
from torch_atlas.features.support.evidence import Evidence, Failure, has_other_dtype, overload_of
from torch_atlas.features.support.parts import CASES, RUNS

_MOST_NAMED = 4
_LONGEST_DETAIL = 90


def outlooks(catalog: Catalog, model: ExportedModel) -> Iterator[Outlook]:
    for runtime, prepared in model.for_runtimes.items():
        yield _outlook(catalog, runtime, model.steps, prepared)


def _evidence(catalog: Catalog, runtime: str, overloads: Collection[str]) -> Evidence:
    facts = catalog.facts
    if runtime not in facts.names(RUNS):
        return Evidence([])
    cases, results = facts.get(CASES, only=overloads).cases, facts.get(RUNS, runtime, overloads).results
    return Evidence([(cases[key].steps, result) for key, result in results.items() if key in cases])


def _outlook(catalog: Catalog, runtime: str, steps: Collection[str], prepared: Prepared) -> Outlook:
    standings, recorded = Standings(catalog, runtime), set(map(overload_of, steps))
    evidence = _evidence(catalog, runtime, {*recorded, *prepared.operators})
    # A registry may lack what the runtime handles in a pass of its own.
    shown_to_work = {
        each for name in evidence.taken & recorded for each in (name, *(standings.left(name, recorded)[0] or ()))
    }
    missing = [
        each for each in prepared.operators if each not in standings.resolved.overloads and each not in shown_to_work
    ]
    # What the table makes of an overload that was not tried itself may have been.
    untried = [step for step in steps if not evidence.was_tried(step)]
    made = {
        each
        for step in untried
        for each in standings.left(overload_of(step), recorded)[0] or ()
        if each in prepared.operators
    }
    failures = [
        *evidence.failures(steps),
        *(each for each in evidence.failures(sorted(made - recorded - evidence.taken)) if each.always),
    ]
    eager = [
        each
        for each in prepared.operators
        if each in standings.resolved.overloads and standings.of(each).note == EAGER_FALLBACK
    ]
    fallback, is_tried = RUNTIMES[runtime].fallback, RUNTIMES[runtime].tried
    # That float32 works says little of another dtype.
    retyped = [each for each in untried if is_tried and has_other_dtype(each)]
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
            {"call": each.step, "outcome": each.result.outcome, "detail": each.result.detail, "always": each.always}
            for each in failures
        ],
        "untried": untried if is_tried else None,
        "error": prepared.error or None,
    }
    failing = frozenset(overload_of(each.step) for each in failures if each.always)
    doubts = [f"{each.step} fails for some inputs" for each in failures if not each.always]
    if not is_tried:
        doubts.append(f"{runtime} is declared only, and no call was tried on it")
    elif untried:
        doubts.append(f"{counted(len(untried), 'call')} not tried on {runtime} with these arguments")
    return Outlook(runtime, line, bool(prepared.error or missing or failing), data, failing, tuple(doubts))


def _failures_text(label: str, failures: list[Failure]) -> Text:
    def one(failure: Failure) -> Text:
        detail = failure.result.detail
        said = cut(detail, _LONGEST_DETAIL)
        return text(Code(failure.step), f" ({'differs ' * (failure.result.outcome == 'differs')}{said})")

    return text(f"{label}: ", _named(list(map(one, failures)))) if failures else ()


def _named(items: Sequence[Piece]) -> Text:
    return text(joined(items[:_MOST_NAMED]), and_more(len(items), _MOST_NAMED))
