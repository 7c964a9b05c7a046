"""Leads the messages of each mode to the calls that raised them, and answers questions about a name in a mode."""

import re
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import NamedTuple

from torch_atlas.core.answers import Answer, KnownError
from torch_atlas.core.catalog import Catalog, per_catalog
from torch_atlas.core.cures import Cure
from torch_atlas.core.grouping import by_key
from torch_atlas.core.openings import recorded_error
from torch_atlas.core.spellings import NAME, NAME_AND_OVERLOAD, TO_OPERATOR, Rewrite, tidied
from torch_atlas.document.elements import Target
from torch_atlas.document.visible import cut
from torch_atlas.features.modes.index import InMode, nondeterminism_of, of_name, of_overload
from torch_atlas.features.modes.pages import PAGE
from torch_atlas.features.modes.records import (
    CAPTURE_SETTINGS,
    CAPTURING,
    COMPILE,
    FORWARD_AD,
    JAGGED,
    META,
    MODE_RUNS,
    OUR_ARRANGEMENT,
    SPARSE_COO,
    SPARSE_CSR,
    VMAP,
    RunMode,
)
from torch_atlas.features.operators.index import all_operators, all_overloads
from torch_atlas.features.operators.usage import used_by
from torch_atlas.features.python_api.index import CALLS, all_names
from torch_atlas.features.python_api.phrases import call_label, subject_of
from torch_atlas.features.python_api.records import RECORDED
from torch_atlas.features.runtimes.cures.library import advised_substitutes

_MOST_SUBJECTS, _MOST_BLAMED = 8, 2
_CAPTURE = Cure(
    f"set {' and '.join(CAPTURE_SETTINGS)} in torch._dynamo.config",
    "\n".join(f"torch._dynamo.config.{each} = True" for each in CAPTURE_SETTINGS),
    checked=True,
)
_DENSE = "give it a dense tensor, with x.to_dense()"
_ADVICE = {
    VMAP: "write it with operators that vmap takes, or call it in a loop outside vmap",
    FORWARD_AD: "take the derivative with torch.autograd.functional.jvp, which uses the backward twice",
    META: "run this step on a real tensor, or give the operator a fake kernel with torch.library.register_fake",
    COMPILE: "move the call out of the compiled function",
    SPARSE_COO: _DENSE,
    SPARSE_CSR: _DENSE,
    JAGGED: "call it on x.values(), on each tensor of x.unbind(), or on x.to_padded_tensor(0.0)",
}
_PLAIN_ATTENTION = "run attention under torch.nn.attention.sdpa_kernel(SDPBackend.MATH)"
#: What to do under vmap, by a phrase of the message.
_UNDER_VMAP = {
    "running_mean or running_var": "call eval() on the model, or make the layer with track_running_stats=False",
    "dynamic shape": "keep the size of the result fixed, as with torch.where(mask, x, 0) in place of x[mask]",
    ".item()": "keep the value as a tensor, and choose with torch.where",
}
#: The words by which a question, or a traceback, speaks of each mode.
_WORDS = {
    VMAP: r"vmap|[Bb]atching rule|BatchedTensor|[Bb]atched tensor",
    FORWARD_AD: r"[Ff]orward.(?:mode.)?(?:AD|ad\b|auto)|jvp|jacfwd|tangent",
    META: r"\b[Mm]eta\b|_meta\b",
    COMPILE: r"[Gg]raph.break|\bbreaks?\b|[Cc]ompil|[Dd]ynamo|Explanation:",
    SPARSE_COO: r"[Ss]parse(?! ?(?:CSR|[Cc]sr))",
    SPARSE_CSR: r"[Ss]parse(?! COO)|CSR|\bcsr",
    JAGGED: r"[Jj]agged|[Nn]ested|\bNJT|\bNT\b|ragged",
}
_HOW = {VMAP: "under vmap", FORWARD_AD: "under forward AD", META: "on the meta device", COMPILE: "under torch.compile"}
_LOOPS = "vmap has no batching rule for it, or for an operator that it calls, and so loops over the samples."


def _how(mode: RunMode) -> str:
    return _HOW.get(mode, f"on {mode.title} tensors")


def _cures(mode: RunMode, name: str, can_be_captured: bool = False, message: str = "") -> tuple[Cure, ...]:
    if mode == VMAP and (advice := [Cure(text) for sign, text in _UNDER_VMAP.items() if sign in message]):
        return tuple(advice)
    if can_be_captured and mode == COMPILE:
        return (_CAPTURE,)
    if "attention" in name.lower() and mode in (VMAP, FORWARD_AD):
        return (Cure(_PLAIN_ATTENTION),)
    substitutes = advised_substitutes(name) if mode in (VMAP, FORWARD_AD) else ()
    return *substitutes, Cure(_ADVICE[mode])


def _in_mode(catalog: Catalog, name: str, mode: RunMode) -> InMode | None:
    """Return what a Python name or an overload did in a mode, or what the most used overload of an operator did."""
    if name in all_names(catalog):
        every = [of_name(catalog, name)]
    elif name in all_overloads(catalog):
        every = [of_overload(catalog, all_overloads(catalog)[name])]
    else:
        overloads = sorted(all_operators(catalog).get(name, ()), key=lambda each: -used_by(each.name))
        every = [of_overload(catalog, each) for each in overloads]
    return next((each for found in every for each in found if each.mode == mode and each.calls), None)


def _runs(catalog: Catalog, name: str, mode: RunMode) -> bool:
    found = _in_mode(catalog, name, mode)
    return bool(found and found.key == "r")


def _kind_of(name: str) -> str:
    return "api" if name.startswith("torch.") else "op"


# Messages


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
            results = ((mode, seen.get(mode.name, {}).get(key)) for mode in _ADVICE)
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
        cures = _cures(first.mode, subject.name, first.can_be_captured, first.message)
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
            line = f"The torch that said this lacks it for {{1}}. In torch {release} it runs {_how(lack.mode)}."
            yield Answer("op", words[0], line, cures=(Cure(f"upgrade to torch {release}", checked=True),))
        elif not _runs(catalog, f"aten.{words[1]}", lack.mode):
            yield Answer("op", words[0], lack.cause.replace("{1}", "aten.{2}"), cures=(Cure(_ADVICE[lack.mode]),))

    def words(catalog: Catalog) -> Iterator[tuple[str, ...]]:
        yield from (*by_words(catalog), *((name,) for name in all_operators(catalog)))
        if NAME_AND_OVERLOAD in lack.pattern:
            named = (each for each in all_overloads(catalog).values() if each.variant != "out")
            yield from (
                (each.operator, each.name.removeprefix("aten.")) for each in named if not each.name.endswith(".default")
            )

    otherwise = Answer("page", PAGE, lack.cause, cures=(Cure(_ADVICE[lack.mode]),), is_guess=lack.mode == JAGGED)
    error = KnownError(lack.label, lack.pattern, words, answers, otherwise, rewrites=TO_OPERATOR)
    return error


def _by_opening(mode: RunMode) -> KnownError:
    def messages(catalog: Catalog) -> Iterator[tuple[str, _Raised]]:
        worded = re.compile("|".join(each.pattern for each in _LACKS))
        return (
            (each.message, each) for each in _raised(catalog) if each.mode == mode and not worded.search(each.message)
        )

    def answers(catalog: Catalog, raised: Sequence[_Raised], is_short: bool) -> Iterator[Answer]:
        cause = "It breaks the graph of torch.compile." if mode == COMPILE else f"It raises this {_how(mode)}."
        is_unsure = is_short or not re.search(_WORDS[mode], raised[0].message)
        # Unless the traceback shows one of many calls that raise it, what holds for any is the better answer.
        if is_shared := len({each.subject for each in raised}) > _MOST_BLAMED:
            said = f"Several calls raise this {_how(mode)}. The traceback shows which one it is."
            cures = _cures(mode, "", all(each.can_be_captured for each in raised), raised[0].message)
            yield Answer("page", PAGE, cause if mode == COMPILE else said, cures=cures, is_guess=is_unsure)
        yield from _answers_of(raised, cause, is_guess=is_unsure or is_shared)

    return recorded_error(mode.title, messages, answers, _WORDS[mode])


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


# Questions

#: Each word of a short question may be the name. These are names too, and seldom meant so.
_ANY_WORD = (
    r"(?<![\w.:])(?!(?:to|all|any|mode|tensor|device|data|size|set|full|it|is|a|graph|forward|sparse|meta|nested|cuda|cpu"
    rf"|(?:torch\.)?(?:func\.)?(?:vmap|compile|jvp|grad))(?![\w.])){NAME}"
)


def _question(label: str, words: str, line: Callable[[Catalog, str], Answer | None]) -> KnownError:
    def answers(catalog: Catalog, found: tuple[str, ...]) -> Iterator[Answer]:
        is_known = found[0] in all_names(catalog) or found[0] in all_operators(catalog)
        yield from filter(None, [line(catalog, found[0])] if is_known else [])

    def names(catalog: Catalog) -> list[tuple[str, ...]]:
        return [
            (name,) for name in (*all_operators(catalog), *all_names(catalog)) if name.startswith(("aten.", "torch."))
        ]

    needs = (
        rf"^(?=[\w .,?`'-]{{1,100}}$)(?!.*(?:does not|cannot|is not|not (?:impl|supp)))(?=.* ).*(?<![\w])(?:{words})"
    )
    return KnownError(label, _ANY_WORD, names, answers, needs=needs, reads="name")


def _about_mode(mode: RunMode, catalog: Catalog, name: str) -> Answer | None:
    if not (found := _in_mode(catalog, name, mode)):
        return None
    reason = cut(found.first.message.partition(" Explanation")[0]).rstrip(".")
    lines = {
        "runs": "It does not break the graph of torch.compile." if mode == COMPILE else f"It runs {_how(mode)}.",
        "loops": _LOOPS,
        "breaks": "It breaks the graph of torch.compile by default: "
        + ("a size or a number that it gives depends on the data." if found.can_be_captured else f"{reason}."),
        "raises": f"It raises {_how(mode)}" + (f": {reason}." if mode in _HOW else "."),
    }
    line = lines[found.outcome]
    if other := found.exception:
        line += f" It {InMode(mode, [other]).outcome} for {call_label(other.call)}."
    cures = () if found.outcome == "runs" else _cures(mode, name, found.can_be_captured)
    return Answer(_kind_of(name), name, line, cures=cures)


def _about_determinism(catalog: Catalog, name: str) -> Answer:
    said = [
        f"PyTorch lists {each.name} as not deterministic{f' {each.condition}'.rstrip()}. "
        f"With torch.use_deterministic_algorithms it then {'raises' if each.raises else 'is'}."
        for each in nondeterminism_of(catalog, name)
    ]
    unlisted = "PyTorch's list of what is not deterministic does not name it. It may still call something on that list."
    return Answer(_kind_of(name), name, " ".join(said) or unlisted)


KNOWN_ERRORS = (
    *map(_lacking, _LACKS),
    *map(_by_opening, _ADVICE),
    *_DETERMINISM_ERRORS,
    *(_question(mode.title, words, partial(_about_mode, mode)) for mode, words in _WORDS.items()),
    _question("determinism", r"(?:[Nn]on-?)?[Dd]eterminis|[Rr]eproducib", _about_determinism),
)
