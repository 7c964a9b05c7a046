"""Leads the messages of each mode to the calls that raised them."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from torch_atlas.core.answers import Answer, KnownError
from torch_atlas.core.catalog import Catalog, per_catalog
from torch_atlas.core.cures import Cure
from torch_atlas.core.grouping import by_key
from torch_atlas.core.openings import recorded_error
from torch_atlas.core.spellings import NAME, NAME_AND_OVERLOAD, TO_OPERATOR, Rewrite, tidied
from torch_atlas.document.elements import Target
from torch_atlas.features.modes.advice import ADVICE, WORDS, cures_in, how_in, in_mode
from torch_atlas.features.modes.pages import PAGE
from torch_atlas.features.modes.records import (
    CAPTURING,
    COMPILE,
    FORWARD_AD,
    JAGGED,
    META,
    MODE_RUNS,
    OUR_ARRANGEMENT,
    VMAP,
    RunMode,
)
from torch_atlas.features.operators.index import all_operators, all_overloads
from torch_atlas.features.operators.usage import used_by
from torch_atlas.features.python_api.index import CALLS
from torch_atlas.features.python_api.phrases import call_label, subject_of
from torch_atlas.features.python_api.records import RECORDED
from torch_atlas.features.runtimes.cures.library import advised_substitutes

_MOST_SUBJECTS, _MOST_BLAMED = 8, 2


def _runs(catalog: Catalog, name: str, mode: RunMode) -> bool:
    found = in_mode(catalog, name, mode)
    return bool(found and found.key == "r")


class _Raised(NamedTuple):
    mode: RunMode
    subject: Target
    label: str
    message: str
    can_be_captured: bool


class _Lack(NamedTuple):
    """This is a message that names the operator which lacks something for a mode."""

    label: str
    mode: RunMode
    pattern: str
    cause: str


_LACKS = (
    _Lack(
        "vmap loops",
        VMAP,
        rf"not yet implemented the batching rule for {NAME_AND_OVERLOAD}",
        "vmap has no batching rule for {1}, and so runs it once for each sample. The result is right, and slow.",
    ),
    _Lack(
        "no batching rule",
        VMAP,
        rf"Batching rule not implemented for {NAME_AND_OVERLOAD}",
        "vmap has no batching rule for {1}, and cannot loop over it either.",
    ),
    _Lack(
        "no forward AD",
        FORWARD_AD,
        rf"Trying to use forward AD with {NAME} that does not support it",
        "{1} has no formula for forward AD.",
    ),
    _Lack(
        "no meta kernel",
        META,
        r"(aten::[\w.]+): attempted to run this operator with Meta tensors",
        "{1} has no kernel for the meta device, mostly because the size of its result depends on data.",
    ),
    _Lack(
        "no jagged kernel", JAGGED, r"NotImplementedError: (aten\.\w+\.\w+)$", "{1} has no kernel for jagged tensors."
    ),
)


@per_catalog
def _raised(catalog: Catalog) -> list[_Raised]:
    """List what each Python call raised or warned in each mode, unless a command would have to observe it all first."""
    if not (catalog.whole_site or catalog.facts.recording(MODE_RUNS)):
        return []
    python, seen = catalog.facts.get(CALLS), catalog.facts.get(MODE_RUNS).observations
    found: list[_Raised] = []
    for name in python.targets:
        for tried in python.of(name).calls:
            key, subject = tried.call.id, subject_of(name, tried.operators(RECORDED) or ())
            is_captured = key in seen.get(CAPTURING, {}) and seen[CAPTURING][key].outcome == "runs"
            results = ((mode, seen.get(mode.name, {}).get(key)) for mode in ADVICE)
            # The dispatcher's message has an answer of its own.
            said = [
                (mode, each.message)
                for mode, each in results
                if each and (each.outcome in ("raises", "falls-back") or each.stage == OUR_ARRANGEMENT)
            ]
            said = [pair for pair in said if "Could not run '" not in pair[1]]
            label = call_label(tried.call) if said and tried.call.differs else ""
            found += (_Raised(mode, subject, label, message, is_captured) for mode, message in said)
    return found


def _answers_of(raised: Sequence[_Raised], cause: str, named: str = "", is_guess: bool = False) -> Iterator[Answer]:
    groups = by_key((each.subject, each) for each in raised)
    for subject in sorted(groups, key=lambda each: (each.name != named, -used_by(each.name), each.name))[
        :_MOST_SUBJECTS
    ]:
        first = min(groups[subject], key=lambda each: bool(each.label))
        line = cause + f" We saw it for {first.label}." * bool(first.label)
        cures = cures_in(first.mode, subject.name, first.can_be_captured, first.message)
        yield Answer(subject.kind, subject.name, line, cures=cures, is_guess=is_guess)


def _lacking(lack: _Lack) -> KnownError:
    @per_catalog
    def by_words(catalog: Catalog) -> dict[tuple[str, ...], list[_Raised]]:
        raised = by_key((each.message, each) for each in _raised(catalog) if each.mode == lack.mode)
        return by_key(
            (words[:1], one) for said, each in raised.items() for words in error.words_in(tidied(said)) for one in each
        )

    def answers(catalog: Catalog, words: tuple[str, ...]) -> Iterator[Answer]:
        if words[:1] in by_words(catalog):
            yield from _answers_of(by_words(catalog).get(words, ()), lack.cause, words[0])
        elif not _runs(catalog, words[0], lack.mode):
            return
        elif len(words) == 1:
            release = catalog.facts.release_observed(MODE_RUNS)
            line = f"The torch that said this lacks it for {{1}}. In torch {release} it runs {how_in(lack.mode)}."
            yield Answer("op", words[0], line, cures=(Cure(f"upgrade to torch {release}", checked=True),))
        elif not _runs(catalog, f"aten.{words[1]}", lack.mode):
            yield Answer("op", words[0], lack.cause.replace("{1}", "aten.{2}"), cures=(Cure(ADVICE[lack.mode]),))

    def words(catalog: Catalog) -> Iterator[tuple[str, ...]]:
        yield from (*by_words(catalog), *((name,) for name in all_operators(catalog)))
        if NAME_AND_OVERLOAD in lack.pattern:
            named = (each for each in all_overloads(catalog).values() if each.variant != "out")
            yield from (
                (each.operator, each.name.removeprefix("aten.")) for each in named if not each.name.endswith(".default")
            )

    otherwise = Answer("page", PAGE, lack.cause, cures=(Cure(ADVICE[lack.mode]),), is_guess=lack.mode == JAGGED)
    error = KnownError(lack.label, lack.pattern, words, answers, otherwise, rewrites=TO_OPERATOR)
    return error


def _by_opening(mode: RunMode) -> KnownError:
    def messages(catalog: Catalog) -> Iterator[tuple[str, _Raised]]:
        worded = re.compile("|".join(each.pattern for each in _LACKS))
        return (
            (each.message, each) for each in _raised(catalog) if each.mode == mode and not worded.search(each.message)
        )

    def answers(catalog: Catalog, raised: Sequence[_Raised], is_short: bool) -> Iterator[Answer]:
        cause = "It breaks the graph of torch.compile." if mode == COMPILE else f"It raises this {how_in(mode)}."
        is_unsure = is_short or not re.search(WORDS[mode], raised[0].message)
        # Unless the traceback shows one of many calls that raise it, what holds for any is the better answer.
        if is_shared := len({each.subject for each in raised}) > _MOST_BLAMED:
            said = f"Several calls raise this {how_in(mode)}. The traceback shows which one it is."
            cures = cures_in(mode, "", all(each.can_be_captured for each in raised), raised[0].message)
            yield Answer("page", PAGE, cause if mode == COMPILE else said, cures=cures, is_guess=is_unsure)
        yield from _answers_of(raised, cause, is_guess=is_unsure or is_shared)

    return recorded_error(mode.title, messages, answers, WORDS[mode])


def _for_kernel(catalog: Catalog, words: tuple[str, ...]) -> Iterator[Answer]:
    if words[0] in all_operators(catalog) and words[0].startswith("aten."):
        pooling = Cure("use avg_pool2d or max_pool2d where the sizes divide, with their quotient as the kernel")
        cures = *[pooling] * ("adaptive" in words[0]), *advised_substitutes(words[0]), *_NOT_DETERMINISTIC.cures
        yield Answer("op", words[0], _NOT_DETERMINISTIC.line, cures=cures)


_NOT_DETERMINISTIC = Answer(
    "page",
    PAGE,
    "torch.use_deterministic_algorithms is on, and this kernel has no form whose results are the same on every run.",
    cures=(Cure("run this step on the CPU"), Cure("pass warn_only=True, and accept that it varies")),
)
_DETERMINISM_ERRORS = (
    KnownError(
        "not deterministic",
        r"(?<![\w.])(?:aten::)?(\w+)(?: CUDA| with [\w ]{1,30}|\(\))? does not have a deterministic implementation",
        lambda catalog: [(name,) for name in all_operators(catalog)],
        _for_kernel,
        _NOT_DETERMINISTIC,
        "deterministic implementation",
        (Rewrite("^cunn_"),),
        "kernel",
    ),
    KnownError(
        "not deterministic",
        r"is not deterministic because it uses (CuBLAS)",
        otherwise=Answer(
            "page",
            PAGE,
            "torch.use_deterministic_algorithms is on, and cuBLAS varies unless it has a fixed workspace.",
            cures=(Cure("set CUBLAS_WORKSPACE_CONFIG=:4096:8 before the process starts"),),
        ),
    ),
)


KNOWN_ERRORS = (*map(_lacking, _LACKS), *map(_by_opening, ADVICE), *_DETERMINISM_ERRORS)
