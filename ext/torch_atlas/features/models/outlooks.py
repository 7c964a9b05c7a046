"""Foresees how a model fares on a runtime, from its registry and from the calls that were tried one at a time."""

from collections.abc import Collection, Iterable
from typing import NamedTuple

from torch_atlas.core.catalog import Catalog
from torch_atlas.document.elements import Code, Text, counted, joined, text
from torch_atlas.document.phrases import first_few
from torch_atlas.document.visible import cut
from torch_atlas.features.models.precedents import Failure, Precedents
from torch_atlas.features.models.records import ExportedModel
from torch_atlas.features.operators.phrases import some
from torch_atlas.features.runtimes.front_ends import by_front_end, verdict
from torch_atlas.features.runtimes.parts import CASES, RUNS
from torch_atlas.features.runtimes.records import DEPLOYMENT, EAGER_FALLBACK, RUNTIMES
from torch_atlas.features.runtimes.standings import Standings
from torch_atlas.observe.exports import Export, GraphStep
from torch_atlas.observe.observation import Observation

_MOST_NAMED = 4
_LONGEST_DETAIL = 90


class Outlook(NamedTuple):
    """This is how a model is likely to fare on one runtime."""

    runtime: str
    line: Text
    #: Something is missing, or is known to fail.
    is_blocked: bool
    data: dict[str, object]
    #: The overloads whose calls in this model are known to fail.
    failing: frozenset[str]
    #: What is neither known to work nor known to fail.
    doubts: tuple[str, ...]


def outlooks_of(catalog: Catalog, model: ExportedModel) -> list[Outlook]:
    return [_outlook(catalog, runtime, model.steps, prepared) for runtime, prepared in model.for_runtimes.items()]


def _precedents(catalog: Catalog, runtime: str, overloads: Collection[str]) -> Precedents:
    facts = catalog.facts
    if runtime not in facts.names(RUNS):
        return Precedents([])
    deployments = facts.get(CASES, only=overloads).observations.get(DEPLOYMENT, {})
    runs = facts.get(RUNS, runtime, overloads)
    seen = ((each, by_front_end(runs, key)) for key, each in deployments.items())
    tried = {each.program: (each.steps, verdict(results)) for each, results in seen if results}
    return Precedents([tried[program] for program in sorted(tried)])


def _outlook(catalog: Catalog, runtime: str, steps: Collection[GraphStep], prepared: Export) -> Outlook:
    standings, recorded = Standings(catalog, runtime), {step.overload for step in steps}
    precedents = _precedents(catalog, runtime, {*recorded, *prepared.operators})

    def left_of(overloads: Iterable[str]) -> set[str]:
        if RUNTIMES[runtime].skips_table:
            return set(overloads)
        return {each for name in overloads for each in standings.left(name, recorded).operators}

    # A registry may lack what the runtime handles in a pass of its own.
    taken, listed = precedents.taken & recorded, standings.resolved.overloads
    served = listed | taken | left_of(taken)
    unlisted = [each for each in prepared.operators if each not in served]
    missing = [each for each in unlisted if not standings.takes_unlisted(each, recorded)]
    untried = [step for step in steps if not precedents.was_tried(step)]
    # What the table makes of an overload that was not tried itself may have been.
    made = left_of(step.overload for step in untried).intersection(prepared.operators) - recorded - precedents.taken
    inner = precedents.failures([GraphStep(each) for each in sorted(made)])
    failures = [*precedents.failures(steps), *(each for each in inner if each.always)]
    eager = [each for each in prepared.operators if each in listed and standings.of(each).note == EAGER_FALLBACK]
    eager += [each for each in unlisted if each not in missing and standings.declared.falls_back]
    fallback, is_tried = RUNTIMES[runtime].fallback, RUNTIMES[runtime].tried
    # That float32 works says little of another dtype.
    retyped = [each.text for each in untried if is_tried and each.dtype]
    others = len(untried) - len(retyped)
    findings = [
        text("its table raises ", Code(prepared.error)) if prepared.error else None,
        text("missing ", some(missing), fallback and f" (it {fallback})") if missing else None,
        _failures_text("known to fail", [each for each in failures if each.always]),
        _failures_text("fails for some inputs", [each for each in failures if not each.always]),
        text("not tried in this dtype: ", first_few(map(Code, retyped), _MOST_NAMED)) if retyped else None,
    ]
    remarks = [
        text("the eager kernel serves ", some(eager)) if eager else None,
        f"{counted(others, 'call')} not tried with these arguments" if is_tried and others else None,
        None if is_tried else "declared only",
    ]
    line = joined([joined(findings, "; ") or "nothing is known against it", *remarks], "; ")
    data: dict[str, object] = {
        "missing": missing,
        "fails": list(map(_failure_record, failures)),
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


def _failure_record(failure: Failure) -> dict[str, object]:
    step, result, always = failure
    return {"call": step.text, "outcome": result.plain_outcome, "detail": result.message, "always": always}


def _failures_text(label: str, failures: list[Failure]) -> Text:
    def one(step: GraphStep, result: Observation) -> Text:
        verb = "differs " if result.outcome == "differs" else ""
        return text(Code(step.text), f" ({verb}{cut(result.message, _LONGEST_DETAIL)})")

    named = first_few((one(each.step, each.result) for each in failures), _MOST_NAMED)
    return named and text(f"{label}: ", named)
