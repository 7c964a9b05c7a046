"""Leads a message about a dtype to the operators that were seen to raise it, the dtypes that work, and a cast."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from difflib import SequenceMatcher
from itertools import product
from typing import NamedTuple

from torch_atlas.core.answers import Answer, KnownError
from torch_atlas.core.catalog import Catalog, per_catalog
from torch_atlas.core.names import operator_of
from torch_atlas.features.dtypes.records import DTYPES, OPERATOR_DTYPES, DtypeSupport, kernel_in
from torch_atlas.features.dtypes.sections import SECTION_ID, main_of, supports_of
from torch_atlas.features.dtypes.strip import cast_code, cast_for, working
from torch_atlas.features.operators.index import all_operators, all_overloads

#: The cure for a quantized tensor is not a cast.
_KERNEL = r"""["']?([\w.<>:]+)["']? not implemented for '?(?!Q)(\w+)"""
#: Any other message about a dtype is known by how it starts, up to where it gives a shape.
_OPENING = r"^(?:.*Error: )?(?=.* )(?=.*(?:[Tt]ype|[Ss]upport|[Ff]loat|[Cc]omplex|[Bb]ool|[Ii]nteg))([^{\[]{16,100})"
#: Any operator may say this of tensors whose dtypes differ.
_MISMATCH = re.compile(r"but found|same (dtype|type|scalar)|can't be cast|Promotion|^expected|^Expected|ASSERT")
#: As in "avg_pool3d bfloat16", or "does avg_pool3d run in half?"
_QUESTION = (
    r"^(?:[Dd]oes |[Cc]an )?`?(?:torch\.ops\.)?(?:aten(?:\.|::))?([\w.:]+)`? (?:[a-z]+ ){0,2}(?:torch\.)?"
    rf"(?:{'|'.join(DTYPES)}|half|double|[bf][fp]16|fp[0-9]+|float8|complex|dtypes?)(?: on (?:the )?(?:CPU|cpu))?\??$"
)
_VERBS = {"runs": "runs in", "some": "runs on some inputs in", "raises": "raises in", "not-run": "was not run in"}
_MOST_ANSWERS = 3
_MOST_LISTED = 10


class _Messages(NamedTuple):
    #: By kernel and then by dtype, the overloads that raised, the likeliest first.
    kernels: dict[str, dict[str, list[str]]]
    #: The same by the opening of a message.
    openings: dict[str, dict[str, list[str]]]


@per_catalog
def _messages(catalog: Catalog) -> _Messages:
    observed = catalog.facts.get(OPERATOR_DTYPES)
    found = _Messages(defaultdict(lambda: defaultdict(list)), defaultdict(lambda: defaultdict(list)))
    for name in observed.targets.keys() & all_overloads(catalog).keys():
        for result in observed.of(name).results:
            if result.plain_outcome not in ("raises", "some"):
                continue
            kernel = kernel_in(result.message)
            for each, dtype in product(filter(None, (kernel, *result.other_kernels)), result.dtypes):
                found.kernels[each][dtype].append(name)
            for dtype in () if kernel else result.dtypes:
                opening = re.search(_OPENING, observed.spelled(result.message, dtype))
                if opening and (not _MISMATCH.search(opening[1]) or _stem(name) in opening[1]):
                    found.openings[opening[1]][dtype].append(name)
    return found


def _stem(overload: str) -> str:
    return overload.split(".")[1].strip("_")


def _likeliest(catalog: Catalog, words: str, names: list[str]) -> list[str]:
    """List one overload of each operator: first those named like the words, then those that people call."""
    likeness = {stem: _likeness(stem, words) for stem in set(map(_stem, names))}

    def rank(name: str) -> tuple[object, ...]:
        overload = all_overloads(catalog)[name]
        is_plain = overload.variant == "functional" and name.startswith("aten.")
        return -likeness[_stem(name)], not is_plain, "._" in name or ".native_" in name, not overload.core, name

    by_stem: dict[str, str] = {}
    for name in sorted(names, key=rank):
        by_stem.setdefault(_stem(name), name)
    return list(by_stem.values())


def _likeness(stem: str, words: str) -> int:
    """Count the letters of an operator's name that the words have in a row, less those that they lack."""
    stem, words = (re.sub(r"native_|special_|linalg[_.]|[^a-z0-9]", "", each.lower()) for each in (stem, words))
    shared = len(stem) if stem in words else SequenceMatcher(None, stem, words).find_longest_match().size
    return 2 * shared - len(stem)


def _cure(support: DtypeSupport, dtype: str) -> str:
    runs = working(support)
    listed = ", ".join(runs[:_MOST_LISTED]) + (" and more" if len(runs) > _MOST_LISTED else "")
    target = cast_for(dtype, runs)
    cast = f" Cast its inputs with {cast_code(target)}." if target and dtype not in runs else ""
    other = support.result(dtype).other_arguments if dtype in runs else ""
    only = f" It raises only for some calls, as with {other}." if other else ""
    return (f"On the CPU it runs in {listed}." if runs else "") + cast + only


def _answers(catalog: Catalog, words: str, names: list[str], dtype: str, cause: str) -> Iterator[Answer]:
    observed, likeliest = catalog.facts.get(OPERATOR_DTYPES), _likeliest(catalog, words, names)
    others = " Other operators raise this too." if len(likeliest) > _MOST_ANSWERS else ""
    for name in likeliest[:_MOST_ANSWERS]:
        yield Answer("op", operator_of(name), f"{cause} {_cure(observed.of(name), dtype)}{others}", SECTION_ID)


def _for_kernel_and_dtype(catalog: Catalog, kernel: str, dtype: str) -> tuple[Answer, ...]:
    raised = _messages(catalog).kernels[kernel]
    if dtype in raised:
        return tuple(_answers(catalog, kernel, raised[dtype], dtype, "Its CPU kernel has no code for {2}."))
    cause = "In this torch, on the CPU, {2} did not raise this. The message may be from another release or device."
    return tuple(_answers(catalog, kernel, max(raised.values(), key=len), dtype, cause))


@per_catalog
def _kernel_answers(catalog: Catalog) -> dict[tuple[str, ...], tuple[Answer, ...]]:
    """Answer for each kernel and dtype. The commonest answer stands under the kernel alone, to keep the index small."""
    found: dict[tuple[str, ...], tuple[Answer, ...]] = {}
    cpp_names = catalog.facts.get(OPERATOR_DTYPES).cpp_names
    for kernel in sorted(_messages(catalog).kernels):
        answers = {cpp: _for_kernel_and_dtype(catalog, kernel, dtype) for dtype, cpp in cpp_names.items()}
        found[kernel,] = Counter(answers.values()).most_common(1)[0][0]
        found |= {(kernel, cpp): each for cpp, each in answers.items() if each != found[kernel,]}
    return found


def _for_opening(catalog: Catalog, words: tuple[str, ...]) -> Iterator[Answer]:
    # Much text has this form, and observing every operator for it would take minutes.
    is_at_hand = catalog.whole_site or catalog.facts.is_ready(OPERATOR_DTYPES)
    if is_at_hand and (raised := _messages(catalog).openings.get(words[0])):
        names = sorted({name for each in raised.values() for name in each})
        yield from _answers(catalog, words[0], names, min(raised), "It refuses this dtype.")


def _for_question(catalog: Catalog, words: tuple[str, ...]) -> Iterator[Answer]:
    name = next((each for each in (words[0], f"aten.{words[0]}") if each in all_operators(catalog)), None)
    if name is None or not (supports := supports_of(catalog, name)):
        return
    label, support = main_of(supports)
    if support.results:
        by_outcome: dict[str, list[str]] = defaultdict(list)
        for dtype, outcome in support.outcomes.items():
            by_outcome[outcome].append(dtype)
        said = [f"{verb} {', '.join(by_outcome[key])}" for key, verb in _VERBS.items() if key in by_outcome]
        which = "it" if label == "default" else f".{label}"
        yield Answer("op", name, f"On the CPU {which} {'; '.join(said)}.", SECTION_ID)


_UNSEEN_KERNEL = Answer(
    "page",
    "dtypes",
    "The kernel {1} has no code for {2}. No operator named it on the CPU, so it may belong to another device. "
    "Look up the function that your traceback ends in, and cast its inputs to a dtype that it lists.",
)
KNOWN_ERRORS = (
    KnownError(
        "dtype not implemented",
        _KERNEL,
        _kernel_answers,
        lambda catalog, words: _kernel_answers(catalog).get(words, ()),
        _UNSEEN_KERNEL,
    ),
    KnownError(
        "dtype refused",
        _OPENING,
        lambda catalog: [(each,) for each in sorted(_messages(catalog).openings)],
        _for_opening,
    ),
    KnownError(
        "dtypes",
        _QUESTION,
        lambda catalog: [(each.removeprefix("aten."),) for each in all_operators(catalog)],
        _for_question,
    ),
)
