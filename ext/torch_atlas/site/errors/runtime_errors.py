"""Leads what a converter or a runtime says to the call that fails there, and to its cure."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from typing import NamedTuple

from msgspec.structs import replace

from torch_atlas.core.answers import Answer, KnownError
from torch_atlas.core.catalog import Catalog, per_catalog
from torch_atlas.core.cures import Cure
from torch_atlas.core.grouping import by_key
from torch_atlas.core.names import operator_of
from torch_atlas.core.openings import FEWEST_TELLING, opening_of, recorded_error
from torch_atlas.core.spellings import NAME_AND_OVERLOAD, tidied
from torch_atlas.document.elements import Target
from torch_atlas.document.visible import cut
from torch_atlas.features.models.pages import runtime_id
from torch_atlas.features.models.records import ModelRun
from torch_atlas.features.models.shipped import known_architectures
from torch_atlas.features.operators.index import all_operators, all_overloads, functional_form
from torch_atlas.features.operators.usage import used_by
from torch_atlas.features.python_api.phrases import call_label
from torch_atlas.features.runtimes.cures.evidence import passes
from torch_atlas.features.runtimes.cures.library import advised_substitutes
from torch_atlas.features.runtimes.parts import RUNS
from torch_atlas.features.runtimes.records import cast_to
from torch_atlas.features.runtimes.sections import section_anchor
from torch_atlas.site.errors.runtime_calls import (
    RuntimeCall,
    calls_of,
    cures_of,
    raising_calls,
    runtimes_at_hand,
    script_of,
    versions_run,
    which_calls,
)
from torch_atlas.site.errors.verifiers import PAGE
from torch_atlas.site.errors.wordings.every import WORDINGS
from torch_atlas.site.errors.wordings.wording import (
    COREML,
    EXECUTORCH,
    IN_FLOAT32,
    ONNX,
    OPENVINO,
    TRY_DYNAMO,
    UPGRADE,
    Complainer,
    Wording,
    unless_another_raised,
)

#: Python and PyTorch word these themselves, so that any library may raise them.
_ANYONES = re.compile(
    r"(Index|Key|Attribute|Name)Error|object (is not|has no)|values to unpack|not supported between|int\(\) argument"
    r"|positional argument|keyword argument|Can't call numpy|Could not guard|Tracing (a list|failed)|is not in list"
    r"|aot_autograd expected|Cannot view a tensor|view size is not|shape '"
)
_OF_TRAINING = re.compile(r"^aten\.(native_dropout|bernoulli|_native_batch_norm_legit_functional|rrelu_with_noise)")
_MOST_MODELS = 2


class _FailedModel(NamedTuple):
    name: str
    runtime: str
    run: ModelRun


_Failure = RuntimeCall | _FailedModel


class _Sorted(NamedTuple):
    #: By the id of a wording, and then by its words.
    worded: dict[str, dict[tuple[str, ...], list[_Failure]]]
    #: Each with its message.
    others: list[tuple[str, _Failure]]


def _failures(catalog: Catalog) -> Iterator[tuple[str, _Failure]]:
    yield from ((each.result.message, each) for each in raising_calls(catalog))
    for name, model in known_architectures(catalog).items():
        for runtime, run in model.runs.items():
            if run.outcome == "raises":
                yield run.message, _FailedModel(name, runtime, run)


@per_catalog
def _sorted(catalog: Catalog) -> _Sorted:
    """Read each recorded message as if it had been pasted."""
    found = _Sorted(defaultdict(lambda: defaultdict(list)), [])
    for (runtime, message), failures in by_key(
        ((each.runtime, said), each) for said, each in _failures(catalog)
    ).items():
        text, wordings = (
            tidied(message),
            (each for each in WORDINGS if runtime in each.complainer.runtimes and not each.is_fallback),
        )
        read = [(each, words) for each in wordings for words in _ERRORS[each.id].words_in(text) if words]
        read = [(each, words if each.names == "words" else words[:1]) for each, words in read]
        for failure in failures:
            # Our harness adds operators of its own around a call with complex numbers.
            for wording, words in [pair for pair in read if operator_of(pair[1][0]) in _operators(failure)] or read:
                found.worded[wording.id][words].append(failure)
            found.others.extend([] if read else [(message, failure)])
    return found


def _operators(failure: _Failure) -> set[str]:
    steps = failure.deployment.steps if isinstance(failure, RuntimeCall) else ()
    return {operator_of(each.overload) for each in steps}


def _advice(texts: Iterable[str]) -> tuple[Cure, ...]:
    return tuple(map(Cure, texts))


def _answer(catalog: Catalog, subject: Target, runtime: str, line: str, cures: tuple[Cure, ...]) -> Answer:
    return Answer(subject.kind, subject.name, line, section_anchor(catalog, subject), runtime, cures)


def _recorded(
    catalog: Catalog, failures: Sequence[_Failure], cause: str, advice: Sequence[str], named: str = ""
) -> Iterator[Answer]:
    """Answer with each subject and runtime that failed so: first the one that is ``named``, and then the most used."""
    groups = by_key(((each.runtime, each.subject), each) for each in failures if isinstance(each, RuntimeCall))
    word = named.rpartition(".")[2].replace("_", "").lower()

    def place(runtime: str, subject: Target) -> tuple[object, ...]:
        is_twin = runtime in EXECUTORCH.runtimes[1:] and (EXECUTORCH.runtimes[0], subject) in groups
        is_named = subject.name == named or subject.name.lower() == f"aten.{word}"
        return is_twin, not is_named, -used_by(subject.name), subject.kind != "op", len(subject.name), subject.name

    for runtime, subject in sorted(groups, key=lambda key: place(*key)):
        calls = groups[runtime, subject]
        cures = cures_of(catalog, calls) or (*advised_substitutes(subject.name), *_advice(advice))
        yield _answer(catalog, subject, runtime, f"{_on(runtime, cause)} {which_calls(catalog, calls)}", cures)
    models = [each for each in failures if isinstance(each, _FailedModel)]
    # Where single calls show the fault, architectures are only examples.
    for name, runtime, run in sorted(models, key=lambda each: not each.run.cures)[: _MOST_MODELS if groups else None]:
        where = f", at {run.culprit.step.text}" if run.culprit else ""
        cures = tuple(Cure(each.text, each.script, each.checked) for each in run.cures) or _advice(advice)
        line = f"{_on(runtime, cause)} It stops this architecture{where}."
        yield Answer("model", name, line, runtime_id(name, runtime), runtime, cures)


def _on(runtime: str, cause: str) -> str:
    return cause + " This is with XNNPACK's partitioner." * (runtime == "xnnpack")


def _unrecorded(catalog: Catalog, wording: Wording, subject: Target) -> Answer | None:
    """Answer for an operator of which we never saw this message, with what it does in the version that we ran."""
    runtime, cause = wording.complainer.runtimes[0], _cause(wording)
    advice = *advised_substitutes(subject.name), *_advice(wording.advice)
    calls = [each for each in calls_of(catalog, runtime, subject, wording.probe) if not cast_to(each.call)]
    if not (calls and wording.if_it_passes):
        # With no substitute either, we know only what holds for any operator.
        return _answer(catalog, subject, runtime, cause, advice) if advised_substitutes(subject.name) else None
    version = versions_run(catalog, runtime)
    passing = next((each for each in calls if passes(each.result)), None)
    if passing is None:
        how, cures = (
            "gives other results" if calls[0].result.outcome == "differs" else "fails too",
            cures_of(catalog, calls),
        )
        if wording.if_it_passes == UPGRADE and not any(map(_is_lacking, calls)):
            how = "is there, and " + how.replace("too", "in another way")
            cures = tuple(replace(each, text=f"{UPGRADE.format(version=version)}, and {each.text}") for each in cures)
        advice = tuple(each for each in advice if each.text != TRY_DYNAMO)
        return _answer(catalog, subject, runtime, f"{cause} With {version} it {how}.", cures or advice)
    failing = [each for each in calls if each.result.fails and each.probe == passing.probe]
    cure = Cure(wording.if_it_passes.format(version=version), script_of(catalog, passing), checked=True)
    delegated = [each for each in calls_of(catalog, "xnnpack", subject)[:1] if each.result.outcome == "matches"]
    others = [Cure("lower it with XnnpackPartitioner", script_of(catalog, each), True) for each in delegated]
    line = f"{cause} With {version} it passes" + (f", though not {call_label(failing[0].call)}." if failing else ".")
    cures = cure, *others * (wording.complainer == EXECUTORCH), *cures_of(catalog, failing)[:1]
    return _answer(catalog, subject, runtime, line, cures)


def _untried_overload(catalog: Catalog, wording: Wording, overload: str) -> Answer | None:
    """Answer for an overload that we never saw pass, where another of its operator does."""
    runtime, subject = wording.complainer.runtimes[0], Target("op", operator_of(overload))
    passing = [each for each in calls_of(catalog, runtime, subject) if passes(each.result)]
    seen = {functional_form(catalog, step.overload) for each in passing for step in each.deployment.steps}
    if not passing or functional_form(catalog, overload) in seen:
        return None
    if (subject.name,) in _sorted(catalog).worded[wording.id]:
        return None
    line = f"{_cause(wording)} With {versions_run(catalog, runtime)} we saw other overloads pass, but not {{2}}."
    return _answer(catalog, subject, runtime, line, (*advised_substitutes(subject.name), *_advice(wording.advice)))


def _is_lacking(tried: RuntimeCall) -> bool:
    """Say whether a call failed for want of an operator, and not at its arguments."""
    return any(
        _ERRORS[each.id].words_in(tried.result.message)
        for each in WORDINGS
        if each.names != "words" and each.if_it_passes
    )


def _cause(wording: Wording) -> str:
    return f"{wording.complainer.title} {wording.cause}"


def _answers(wording: Wording, catalog: Catalog, words: tuple[str, ...]) -> list[Answer]:
    operator = operator_of(words[0]) if wording.names == "overload" else words[0]
    # A rule that fails may be listed with the operators around it, which are not at fault.
    is_blamed = wording.names != "words" and (wording.names != "list" or bool(wording.if_it_passes))
    found: list[Answer] = []
    if failures := _sorted(catalog).worded[wording.id].get(words):
        found += _recorded(catalog, failures, _cause(wording), wording.advice, operator)
    elif is_blamed and len(words) == 1 and operator in all_operators(catalog):
        found += filter(None, [_unrecorded(catalog, wording, Target("op", operator))])
    elif is_blamed and f"aten.{words[-1]}" in all_overloads(catalog):
        found += filter(None, [_untried_overload(catalog, wording, f"aten.{words[-1]}")])
    is_overload = wording.names == "overload" and words[0] in all_overloads(catalog)
    return [
        replace(
            each,
            name=words[0] if is_overload and each.name == operator else each.name,
            cures=tuple(dict.fromkeys((*_in_eval_mode(operator), *each.cures, *_general_advice(wording)))),
            is_guess=wording.is_guess,
        )
        for each in found
    ]


def _in_eval_mode(operator: str) -> tuple[Cure, ...]:
    return (Cure("call eval() on the model first, since training puts this operator in"),) * bool(
        _OF_TRAINING.search(operator)
    )


def _general_advice(wording: Wording) -> tuple[Cure, ...]:
    """Give the advice that follows our cures where a message names no operator of PyTorch's, and so fits any call."""
    return _advice(each for each in wording.advice[:1] if wording.names == "words" and each != IN_FLOAT32)


def _words(wording: Wording, catalog: Catalog) -> Iterator[tuple[str, ...]]:
    yield from _sorted(catalog).worded[wording.id]
    if wording.names != "words":
        yield from ((name,) for name in (all_overloads if wording.names == "overload" else all_operators)(catalog))
    if NAME_AND_OVERLOAD in wording.pattern:
        # ExecuTorch has kernels only for out= overloads, and no exporter meets those.
        is_out = wording.complainer == EXECUTORCH
        overloads = (each for each in all_overloads(catalog).values() if (each.variant == "out") == is_out)
        yield from ((each.operator, each.name.removeprefix("aten.")) for each in overloads)


def _known_error(wording: Wording) -> KnownError:
    runtime, advice = wording.complainer.runtimes[0], _advice(wording.advice)
    return KnownError(
        wording.complainer.title,
        wording.pattern,
        partial(_words, wording),
        partial(_answers, wording),
        Answer("page", PAGE, _cause(wording), wording.id, runtime, advice, wording.is_guess),
        wording.needs,
        wording.rewrites,
        "list" if wording.names == "list" else "words",
        wording.is_fallback,
    )


@per_catalog
def _openings(catalog: Catalog) -> set[tuple[str, ...]]:
    """Return the openings of all that any runtime raised, without finding the call of each."""
    reports = (catalog.facts.get(RUNS, each).observations for each in runtimes_at_hand(catalog))
    results = [each for probes in reports for seen in probes.values() for each in seen.values()]
    results += (run for model in known_architectures(catalog).values() for run in model.runs.values())
    return set(map(opening_of, {each.message for each in results if each.outcome == "raises"}))


def _in_its_own_words(complainer: Complainer, *, is_guess: bool) -> KnownError:
    """Know a runtime's other messages by their openings. Those that others may raise too give only a guess."""

    def messages(catalog: Catalog) -> Iterator[tuple[str, tuple[str, _Failure]]]:
        theirs = by_key(pair for pair in _sorted(catalog).others if pair[1].runtime in complainer.runtimes)
        for message, failures in theirs.items():
            if is_guess == bool(_ANYONES.search(message) or len(opening_of(message)) < FEWEST_TELLING):
                yield from ((message, (message, each)) for each in failures)

    def answers(catalog: Catalog, found: Sequence[tuple[str, _Failure]], is_short: bool) -> Iterator[Answer]:
        said = cut(found[0][0].partition(": ")[2], 90)
        cause = (
            f"If {complainer.title} raised this, the call may be this one."
            if is_guess
            else f"{complainer.title} refuses the call: {said.rstrip('.')}."
        )
        advice = "call it with other arguments, or write it with other operators"
        every = _recorded(catalog, [failure for _, failure in found], cause, [advice])
        return (replace(each, is_guess=is_guess) for each in every)

    needs = unless_another_raised(complainer) * is_guess
    return recorded_error(
        complainer.title, messages, answers, needs, lambda catalog, words: words in _openings(catalog)
    )


_ERRORS = {each.id: _known_error(each) for each in WORDINGS}
KNOWN_ERRORS = (
    *_ERRORS.values(),
    *(
        _in_its_own_words(each, is_guess=guess)
        for guess in (False, True)
        for each in (ONNX, EXECUTORCH, COREML, OPENVINO)
    ),
)
