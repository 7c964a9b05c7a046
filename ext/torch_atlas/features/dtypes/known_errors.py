"""Leads a message about a dtype to the operators that were seen to raise it, the dtypes that work, and a cast."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from functools import cache
from itertools import product

from msgspec.structs import replace

from torch_atlas.core.answers import Answer, KnownError
from torch_atlas.core.catalog import Catalog, Slot, per_catalog
from torch_atlas.core.cures import Cure
from torch_atlas.core.grouping import by_key
from torch_atlas.core.names import operator_of
from torch_atlas.core.openings import recorded_error
from torch_atlas.features.dtypes.advice import Refusing, all_refusing, casting, distinct, indices_by_operator
from torch_atlas.features.dtypes.arguments import TRIED
from torch_atlas.features.dtypes.records import DTYPES, OPERATOR_DTYPES, kernel_in
from torch_atlas.features.dtypes.sections import SECTION_ID, main_of, supports_of
from torch_atlas.features.dtypes.strip import working
from torch_atlas.features.operators.index import all_operators, all_overloads
from torch_atlas.features.operators.usage import used_by

#: The cure for a quantized tensor is not a cast. Old releases name the tensor's class.
_DTYPE = r"'?(?:torch\.(?:cuda\.)?|C(?:PU|UDA))?(?!Q)([A-Z]\w*?)(?:Tensor|Type)?\b"
#: CUDA's kernels end their name so where they mean an index.
_KERNEL = rf"""["']?([\w.<>:]+?)(?=(?:_index)?["']? not implemented for {_DTYPE})(_index)?"""
_ABOUT_DTYPES = re.compile(r"[Tt]ype|[Ss]upport|[Ff]loat|[Cc]omplex|[Bb]ool|[Ii]nteg|Long|long")
#: Any operator may say this of tensors whose dtypes differ.
_MISMATCH = re.compile(r"but found|same (dtype|type|scalar)|can't be cast|Promotion|: expected|: Expected|ASSERT")
_MOST_ANSWERS, _MOST_CALLS, _MOST_LISTED = 3, 30, 10
#: An operator that a kernel's name suggests has an answer of its own for these.
_GUESSED_FOR = DTYPES[:13]
#: Each kernel that lacks a dtype on a reported device, with that dtype and the answers.
DEVICE_KERNELS = Slot[None, tuple[str, str, tuple[Answer, ...]]]()


@per_catalog
def _kernels(catalog: Catalog) -> dict[str, dict[str, list[str]]]:
    """Give, by kernel and then by dtype, the overloads that raised."""
    observed = catalog.facts.get(OPERATOR_DTYPES)
    found: dict[str, dict[str, list[str]]] = defaultdict(lambda: defaultdict(list))
    for name in sorted(observed.targets.keys() & all_overloads(catalog).keys()):
        for result in observed.of(name).results:
            if result.plain_outcome in ("raises", "some"):
                kernels = filter(None, (kernel_in(result.message), *result.other_kernels))
                for each, dtype in product(kernels, result.dtypes):
                    found[each.removesuffix("_index")][dtype].append(name)
    return found


def _stem(overload: str) -> str:
    return overload.split(".")[1].strip("_")


def likeliest_for(catalog: Catalog, words: str, names: list[str]) -> list[str]:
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


@cache
def _likeness(stem: str, words: str) -> int:
    """Count the letters of an operator's name that the words have in a row, less those that they lack."""
    stem, words = (re.sub(r"native_|special_|linalg[_.]|[^a-z0-9]", "", each.lower()) for each in (stem, words))
    shared = len(stem) if stem in words else SequenceMatcher(None, stem, words).find_longest_match().size
    return 2 * shared - len(stem)


def _answers(
    catalog: Catalog, words: str, raised: Sequence[tuple[str, str]], cause: str, most: int = _MOST_ANSWERS
) -> Iterator[Answer]:
    """Answer for the likeliest of the overloads that raised, each of which is given with its dtype."""
    observed, dtypes = catalog.facts.get(OPERATOR_DTYPES), by_key(raised)
    likeliest = likeliest_for(catalog, words, list(dtypes))
    others = " Other operators raise this too." if len(likeliest) > _MOST_ANSWERS else ""
    for name in likeliest[:most]:
        support, dtype = observed.of(name), min(dtypes[name], key=lambda each: (*DTYPES, each).index(each))
        # With a number for an operand, an overload may run in a dtype only because that is promoted.
        alike = [working(observed.of(each)) for each in dtypes if operator_of(each) == operator_of(name)]
        runs = [each for each in working(support) if all(each in theirs or not theirs for theirs in alike)]
        listed = ", ".join(runs[:_MOST_LISTED]) + (" and more" if len(runs) > _MOST_LISTED else "")
        other = support.result(dtype).other_arguments if dtype in runs else ""
        said = [
            cause,
            runs and f"On the CPU it runs in {listed}.",
            other and f"It raises only for some calls, as with {other}.",
        ]
        line = " ".join(each for each in said if each and isinstance(each, str)) + others
        yield Answer("op", operator_of(name), line, SECTION_ID, cures=() if dtype in runs else casting(dtype, runs))


def _for_kernel_and_dtype(catalog: Catalog, kernel: str, dtype: str) -> tuple[Answer, ...]:
    raised, cause = _kernels(catalog)[kernel], "Its CPU kernel has no code for {2}."
    release = catalog.facts.release_observed(OPERATOR_DTYPES)
    if dtype not in raised:
        torch = f"torch {release}" if catalog.facts.stand_in(OPERATOR_DTYPES) else "this torch"
        cause = f"In {torch}, on the CPU, {{2}} did not raise this. The message may be from another release or device."
    names = raised.get(dtype) or max(raised.values(), key=len)
    answers = _answers(catalog, kernel, [(name, dtype) for name in names], cause)
    upgrade = () if dtype in raised else (Cure(f"upgrade to torch {release}"),)
    return tuple(replace(each, cures=each.cures or upgrade) for each in answers)


@per_catalog
def _reported_kernels(catalog: Catalog) -> dict[str, list[tuple[str, tuple[Answer, ...]]]]:
    return by_key((kernel, (dtype, answers)) for kernel, dtype, answers in catalog.additions(DEVICE_KERNELS, None))


@per_catalog
def _kernel_answers(catalog: Catalog, kernel: str) -> dict[tuple[str, ...], tuple[Answer, ...]]:
    """Answer for a kernel in each dtype. The commonest answer is under the kernel alone, to keep the index small."""
    found: dict[tuple[str, ...], tuple[Answer, ...]] = {}
    cpp_names, on_cpu = catalog.facts.get(OPERATOR_DTYPES).cpp_names, _kernels(catalog).get(kernel, {})
    if on_cpu:
        answers = {cpp: _for_kernel_and_dtype(catalog, kernel, dtype) for dtype, cpp in cpp_names.items()}
        found[kernel,] = Counter(answers.values()).most_common(1)[0][0]
        found |= {(kernel, cpp): each for cpp, each in answers.items() if each != found[kernel,]}
    reported = _reported_kernels(catalog).get(kernel, ())
    return found | {(kernel, cpp_names[dtype]): each for dtype, each in reported if dtype in cpp_names.keys() - on_cpu}


def _kernel_words(catalog: Catalog) -> Iterator[tuple[str, ...]]:
    for kernel in sorted({*_kernels(catalog), *_reported_kernels(catalog)}):
        yield from _kernel_answers(catalog, kernel)
    cpp_names = catalog.facts.get(OPERATOR_DTYPES).cpp_names
    spelled = [cpp_names[each] for each in _GUESSED_FOR if each in cpp_names]
    for name in (each for each in all_operators(catalog) if _is_guessed(each) and _guess(catalog, each)):
        yield from ((name,), *((name, each) for each in spelled))
        yield from ((name, each, "_index") for each in spelled if name in indices_by_operator(catalog))


def _for_kernel(catalog: Catalog, words: tuple[str, ...]) -> Sequence[Answer]:
    if words[0] in all_operators(catalog):
        return _guess(catalog, *words) if _is_guessed(words[0]) else ()
    return _kernel_answers(catalog, words[0]).get(words, ())


def _is_guessed(operator: str) -> bool:
    """Say whether a kernel's name may lead to an operator. That of a backward leads to its forward."""
    return operator.startswith("aten.") and "_backward" not in operator and "_foreach" not in operator


@per_catalog
def _dtypes_of(catalog: Catalog, operator: str) -> tuple[list[str], tuple[str, ...]]:
    """Return the dtypes in which an operator ran on the CPU, and those that are declared for CUDA."""
    supports = supports_of(catalog, operator)
    support = main_of(supports)[1] if supports else None
    return (working(support), support.declared.dtypes.get("CUDA", ())) if support else ([], ())


def _guess(catalog: Catalog, operator: str, cpp_name: str = "", is_of_index: str = "") -> tuple[Answer, ...]:
    """Answer for an operator that the name of an unknown kernel suggests."""
    runs, declared = _dtypes_of(catalog, operator)
    dtype = next((key for key, each in catalog.facts.get(OPERATOR_DTYPES).cpp_names.items() if each == cpp_name), "")
    if not runs or (cpp_name and dtype not in _GUESSED_FOR):
        return ()
    line = "A guess from the kernel's name, which we never saw."
    release = catalog.facts.release_observed(OPERATOR_DTYPES)
    indices = [
        each
        for each in indices_by_operator(catalog).get(operator, ())
        if dtype in each.argument.refused or dtype not in TRIED
    ]
    if is_of_index:
        line += " That kernel reads a target or an index, which may not be {2}."
        cures = tuple(each.cure(catalog) for each in indices)
        return (Answer("op", operator, line, SECTION_ID, cures=cures, is_guess=True),) if cures else ()
    cures = casting(dtype, [each for each in runs if each in declared or not declared]) if dtype else ()
    if dtype in runs and dtype in declared:
        line += f" Torch {release} runs it in {{2}} on the CPU, and its tests declare that for CUDA."
        cures = Cure(f"upgrade to torch {release}"), *cures
    elif dtype in runs:
        line += f" Torch {release} runs it in {{2}} on the CPU, and its tests do not declare that for CUDA."
        cures = *cures, Cure(f"run it on the CPU, with torch {release}", checked=True)
    elif dtype:
        line += (
            f" In torch {release} it raises for {{2}} on the CPU"
            + ", but is declared for CUDA" * (dtype in declared)
            + "."
        )
    else:
        line += " Its page lists the dtypes that it takes."
    if "int" in dtype:
        cures = (
            *(each.cure(catalog, f"if it is {each.argument.name} that has this dtype, ") for each in indices),
            *cures,
        )
    return (Answer("op", operator, line, SECTION_ID, cures=cures, is_guess=True),)


_Raiser = Refusing | tuple[str, str, str]


def _messages(catalog: Catalog) -> Iterator[tuple[str, _Raiser]]:
    """Yield the messages that name no kernel, each with an argument, or with its overload and dtype."""
    for each in all_refusing(catalog):
        said = dict.fromkeys(each.argument.refused.values())
        yield from ((message, each) for message in said if not kernel_in(message) and _ABOUT_DTYPES.search(message))
    # Much text has this form, and observing every operator for it would take minutes.
    if not (catalog.whole_site or catalog.facts.is_ready(OPERATOR_DTYPES)):
        return
    observed = catalog.facts.get(OPERATOR_DTYPES)
    for name in sorted(observed.targets.keys() & all_overloads(catalog).keys()):
        for result in (each for each in observed.of(name).results if each.plain_outcome in ("raises", "some")):
            is_own = not _MISMATCH.search(result.message) or _stem(name) in result.message
            if is_own and not kernel_in(result.message) and _ABOUT_DTYPES.search(result.message):
                spelled = ((observed.spelled(result.message, dtype), dtype) for dtype in result.dtypes)
                yield from ((message, (name, dtype, message)) for message, dtype in spelled)


def _for_message(catalog: Catalog, raisers: Sequence[_Raiser], is_short: bool) -> Iterator[Answer]:
    arguments = distinct(each for each in raisers if isinstance(each, Refusing))
    whole = [each for each in raisers if not isinstance(each, Refusing)]
    # Where all the data has to change, one argument alone is the lesser answer.
    arguments = [each for each in arguments if not (whole and each.argument.is_data)]
    by_subject = by_key((each.subject, each) for each in arguments)
    subjects = sorted(by_subject, key=lambda each: (-used_by(each.name), each.name))
    others = " Other calls raise this too." * (len(subjects) > _MOST_ANSWERS)
    # Unless the traceback shows one of these calls, what holds for any is the better answer.
    if is_shared := bool(others) and all(each.argument.is_data for each in arguments):
        yield _MIXED
    for subject in subjects[:_MOST_CALLS]:
        found = sorted(distinct(by_subject[subject], by_name=True), key=lambda each: each.argument.is_data)
        argument = found[0].argument
        line = f"Its argument {argument.name} has a dtype that it refuses. It takes {', '.join(argument.accepted)}."
        line = "Its tensors, or its input and its weights, differ in dtype." if argument.is_data else line
        cures = tuple(each.cure(catalog) for each in found[:2] if each.argument.is_data == argument.is_data)
        yield Answer(subject.kind, subject.name, line + others, SECTION_ID, cures=cures, is_guess=is_short or is_shared)
    # A kernel may give the dtype of a complex number's parts, and real data is far commoner.
    whole = [each for each in whole if "omplex" in each[2] or not each[1].startswith("complex")] or whole
    if whole:
        message, raised = whole[0][2], [each[:2] for each in whole]
        answers = list(_answers(catalog, message, raised, "It refuses this dtype.", _MOST_CALLS))
        # Of many operators that the message does not name, only the traceback can tell which it is.
        is_many = len(answers) > _MOST_ANSWERS
        yield from (replace(each, is_guess=is_many and _stem(each.name) not in message) for each in answers)


_MIXED = Answer(
    "page",
    "dtypes",
    "The tensors of one call differ in dtype, and it promotes none of them. Mostly that is an input and the weights.",
    cures=(Cure("cast the input to the dtype of the weights, as with x.float()", "x = x.float()", checked=True),),
)
_NOT_LONG = Answer(
    "page",
    "dtypes",
    "A call wants int64 where it got {1}. Either a target or an index is not int64, or an integer input met weights.",
    cures=(
        Cure("for a target or an index, cast it with target.long()", "target = target.long()", checked=True),
        Cure("for the input of a layer, cast it with x.float()", "x = x.float()", checked=True),
    ),
)
_NOT_AN_INDEX = Answer(
    "page",
    "dtypes",
    "An index has a dtype that the call refuses. int64 always serves.",
    cures=(Cure("cast the index with index.long()", "index = index.long()", checked=True),),
)
_NOT_A_MASK = Answer(
    "page",
    "dtypes",
    "A mask has a dtype that the call refuses. It has to be bool, or for attention else the dtype of the query.",
    cures=(
        Cure("cast a mask of zeros and ones with mask.bool()", "mask = mask.bool()", checked=True),
        Cure("cast a mask that is added with mask.to(query.dtype)", "mask = mask.to(query.dtype)", checked=True),
    ),
)
#: Other releases and devices word these otherwise than we recorded them.
_ELSEWHERE = {
    r"Expected dtype [\w/ ]+ for index|tensors used as indices must be|for argument #\d '(?:index|indices)'"
    r"|argument #\d '(?:index|indices)' to have": _NOT_AN_INDEX,
    r"Expected attn_mask dtype|only supports boolean masks|for argument #\d 'mask'|expected mask dtype"
    r"|invalid dtype for bias|expected condition to be a boolean": _NOT_A_MASK,
    r"(?:must|to|should) have the same (?:dtype|type|scalar)|[Ee]xpected (?:object of )?(?:scalar type|dtype) "
    r"[\w:]+ (?:for \S+ )?but|Found dtype \w+ but expected|source and destination dtypes match"
    r"|to have the same type as|Expected \S+(?:dtype|scalar_type)\(\) == \S+(?:dtype|scalar_type)\(\)": _MIXED,
}
_CONVOLVING = Answer(
    "op",
    "aten.convolution",
    "Its input is {1}, and its weights are {2}. They have to agree in dtype and in device.",
    SECTION_ID,
    cures=(Cure("give the input those of the weights, with x.to(layer.weight)", "x = x.to(layer.weight)"),),
)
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
        _kernel_words,
        _for_kernel,
        _UNSEEN_KERNEL,
        " not implemented for ",
        reads="kernel",
    ),
    KnownError(
        "dtype refused",
        r"[Ee]xpected (?:object of )?scalar type Long but (?:found|got scalar type) (\w+)",
        otherwise=_NOT_LONG,
    ),
    KnownError(
        "dtype refused", r"Input type \(([^)]+)\) and \w+ type \(([^)]+)\) should be the same", otherwise=_CONVOLVING
    ),
    recorded_error("dtype refused", _messages, _for_message),
    *(KnownError("dtype refused", pattern, otherwise=each, is_fallback=True) for pattern, each in _ELSEWHERE.items()),
)
