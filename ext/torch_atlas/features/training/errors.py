"""What autograd says about a missing derivative, and where each such message leads.

A message often names something else than the operator that was called: its backward, one of its inputs, or a formula,
as in ``'igamma: input'``. So its word is sought in the messages that we saw each overload raise.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator

from torch_atlas.core.answers import Answer, KnownError
from torch_atlas.core.catalog import Catalog, per_catalog
from torch_atlas.core.names import operator_of
from torch_atlas.core.spellings import NAME
from torch_atlas.features.export.parts import TRACES
from torch_atlas.features.operators.index import all_operators, all_overloads, functional_form
from torch_atlas.features.operators.phrases import op_ref
from torch_atlas.features.training.index import (
    BACKWARDS,
    BackwardsByOverload,
    Gap,
    at_hand,
    backwards_of,
    gaps_in,
    needed_by,
)
from torch_atlas.features.training.pages import CURES_ID, PAGE, SILENT_ID

_MISSING = (
    rf"derivative for {NAME} is not implemented|derivative for '([^']+)' is not implemented"
    rf"|backward through {NAME} but no autograd formula|{NAME}: an autograd kernel was not registered"
)
_MOST_ANSWERS = 3
_MOST_NAMED = 6

_DETACH = "If no gradient has to pass through it, give it x.detach()."
_WRAP = "wrap the call in a torch.autograd.Function with a backward of your own."
_REGISTER = "give it a backward with torch.library.register_autograd."
_SECOND = "A second derivative was asked for, as by create_graph=True or a gradient penalty"
_MATH_ATTENTION = (
    "Run the forward under torch.nn.attention.sdpa_kernel(SDPBackend.MATH), which uses ordinary operators."
)


def _by_word(catalog: Catalog, observed: BackwardsByOverload) -> dict[str, list[Gap]]:
    found = defaultdict(list)
    for gap in gaps_in(catalog, observed):
        if match := re.search(_MISSING, gap.message):
            found[next(filter(None, match.groups())).replace("::", ".")].append(gap)
    return found


@per_catalog
def _all_by_word(catalog: Catalog) -> dict[str, list[Gap]]:
    return _by_word(catalog, at_hand(catalog))


def _operator_named(catalog: Catalog, word: str) -> str:
    return next((each for each in (operator_of(word), f"aten.{word}") if each in all_operators(catalog)), "")


def _missing_words(catalog: Catalog) -> Iterator[tuple[str, ...]]:
    observed = set(map(operator_of, at_hand(catalog)))
    operators = (name for name in all_operators(catalog) if name in observed)
    bare = (name.removeprefix("aten.") for name in all_operators(catalog) if "_backward" in name)
    return ((word,) for word in dict.fromkeys((*_all_by_word(catalog), *operators, *bare)))


def _missing_answers(catalog: Catalog, words: tuple[str, ...]) -> Iterable[Answer]:
    operator = _operator_named(catalog, word := words[0])
    observed = backwards_of(catalog, operator).calls if operator else {}
    own = {each.name: observed[each.name] for each in all_operators(catalog).get(operator, ()) if each.name in observed}
    gaps = _all_by_word(catalog).get(word) or _by_word(catalog, own).get(word, [])
    # Nobody differentiates a backward operator but by way of its forward one.
    gaps = [each for each in gaps if each.kind == "second" and "backward" not in each.overload] or gaps
    usual = [each for each in gaps if all_overloads(catalog)[each.overload].variant != "out"]
    if "_backward" in operator and all(each.kind == "first" for each in gaps):
        return [Answer("op", operator, _of_a_backward(catalog, operator))]
    if usual:
        first_of_each: dict[str, Gap] = {}
        for each in sorted(usual, key=lambda each: _distance(catalog, each.overload, word)):
            first_of_each.setdefault(operator_of(functional_form(catalog, each.overload)), each)
        return [Answer("op", each.overload, _line(catalog, each)) for each in first_of_each.values()][:_MOST_ANSWERS]
    return [Answer("op", operator, _not_seen(catalog, own, bool(gaps)))] if own else []


def _distance(catalog: Catalog, name: str, word: str) -> tuple[bool, ...]:
    """Return a key that sorts first the overload that the reader is likeliest to have called."""
    is_private, is_variant = name.startswith("aten._"), functional_form(catalog, name) != name
    is_named = name.split(".")[1].strip("_") in (each.strip("_") for each in re.findall(r"\w+", word))
    return not is_named, is_private, is_variant, not name.endswith(".default")


def _line(catalog: Catalog, gap: Gap) -> str:
    when = f" with {gap.differs}" if gap.differs else ""
    if gap.kind == "input":
        return (
            f"It has no derivative with respect to {gap.input}{when}, though it has for its other inputs. Pass "
            f"{gap.input}.detach(), or {_WRAP}"
        )
    if gap.kind == "second":
        cure = _MATH_ATTENTION if "attention" in gap.overload else _rewriting(catalog, gap.overload, second=True)
        return f"{_SECOND}, and its backward{when} has no derivative. {cure or 'Do without that, or ' + _WRAP}"
    functional = functional_form(catalog, gap.overload)
    if functional != gap.overload and _runs(catalog, functional, second=False):
        return f"Its in-place form has no derivative. Call {op_ref(functional, short=True).label}, which has one."
    is_aten = gap.overload.startswith("aten.")
    cure = _rewriting(catalog, gap.overload, second=False) or f"If one has to, {_WRAP if is_aten else _REGISTER}"
    return f"It has no derivative{when}, and a gradient reached it. {_DETACH} {cure}"


def _runs(catalog: Catalog, name: str, *, second: bool) -> bool:
    """Say whether its typical call was seen to pass a gradient on, and with ``second`` to do so twice."""
    calls = at_hand(catalog).get(name, ())
    return any(
        each.observation.second.outcome == "runs" or (each.observation.outcome == "runs" and not second)
        for each in calls[:1]
    )


def _rewriting(catalog: Catalog, name: str, *, second: bool) -> str:
    """Advise writing it as export does, if every operator that export leaves has the derivative."""
    left = catalog.facts.get(TRACES, only=[name]).exports_to(name)[:1] if at_hand(catalog) else ()
    if not left or not 0 < len(left[0]) <= _MOST_NAMED or not all(_runs(catalog, e, second=second) for e in left[0]):
        return ""
    names = ", ".join(op_ref(each, short=True).label for each in left[0])
    return f"Export writes it with {names}, and so can you: there the {'second ' * second}derivative exists."


def _of_a_backward(catalog: Catalog, operator: str) -> str:
    if "attention" in operator:
        return f"{_SECOND}, and this backward of a fused attention has no derivative. {_MATH_ATTENTION}"
    users = (user for each in all_operators(catalog)[operator] for user in needed_by(catalog).get(each.name, ()))
    forward = ", ".join([*dict.fromkeys(operator_of(each) for each in users)][:_MOST_ANSWERS]) or "its forward operator"
    return (
        f"{_SECOND}, and the PyTorch that raised this has no derivative of this backward operator. Write the call of "
        f"{forward} with other operators, or {_WRAP}"
    )


def _not_seen(catalog: Catalog, own: BackwardsByOverload, with_out: bool) -> str:
    if with_out:
        return "We saw this message only from its out= form. Call it without out=, and use the tensor that it returns."
    if any(calls[0].observation.outcome == "runs" for calls in own.values()):
        release = catalog.facts.release_observed(BACKWARDS)
        return (
            f"Its derivative ran on the CPU in torch {release}, so the message is from another "
            f"release, device or kind of call. {_DETACH} If one has to, try that release, or {_WRAP}"
        )
    return f"The PyTorch that raised this has no derivative for it. {_DETACH} If one has to, {_WRAP}"


def _about_an_operator(label: str, pattern: str, line: str) -> KnownError:
    """Describe a message that names an operator of aten without its namespace, and has one cure for all."""

    def words(catalog: Catalog) -> Iterator[tuple[str, ...]]:
        backwards = (call.observation for calls in at_hand(catalog).values() for call in calls)
        messages = {message for each in backwards for message in (each.message, *(one.message for one in each.without))}
        return iter(sorted({(match[1],) for each in messages if (match := re.search(pattern, each))}))

    def answers(catalog: Catalog, words: tuple[str, ...]) -> Iterator[Answer]:
        if len(words) == 1 and (operator := _operator_named(catalog, words[0])):
            yield Answer("op", operator, line)

    return KnownError(label, pattern, words, answers, Answer("page", PAGE, line, CURES_ID))


KNOWN_ERRORS = (
    KnownError(
        "no derivative",
        _MISSING,
        _missing_words,
        _missing_answers,
        Answer(
            "page",
            PAGE,
            f"A gradient reached an operator that has no derivative. {_DETACH} If one has to, {_WRAP} If the operator "
            f"is your own, {_REGISTER}",
            CURES_ID,
        ),
    ),
    _about_an_operator(
        "no derivative with out=",
        r"(\w+)\(\): functions with out=\.\.\. arguments don't support automatic differentiation",
        "Autograd does not follow a call with out=. Leave that out and use the tensor that is returned, or, if no "
        "gradient is needed, make the call under torch.no_grad().",
    ),
    _about_an_operator(
        "no derivative for an argument",
        r"The function '(\w+)' is not differentiable with respect to argument '(\w+)'",
        "Its argument {2} requires a gradient, and can have none. Pass {2}.detach(), or keep it as a buffer and not "
        "as a parameter.",
    ),
    KnownError(
        "not differentiable",
        r"element (\d+) of tensors does not require grad and does not have a grad_fn",
        lambda catalog: (),
        lambda catalog, words: (),
        Answer(
            "page",
            PAGE,
            "Nothing differentiable links this tensor to one that requires a gradient. Look on the way for no_grad, "
            "for frozen parameters, and for an operator that is not differentiable, as those listed here.",
            SILENT_ID,
        ),
    ),
)
