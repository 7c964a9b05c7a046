"""A backward as text and links."""

from torch_atlas.core.catalog import Catalog
from torch_atlas.document.elements import Code, Mark, Text, joined, lines, text
from torch_atlas.document.phrases import codes
from torch_atlas.document.visible import cut
from torch_atlas.features.operators.phrases import operator_links
from torch_atlas.observe.backward import Backward
from torch_atlas.observe.observation import Outcome

_MOST_IN_CARD = 6


def backward_text(catalog: Catalog, backward: Backward) -> Text:
    """Say what the backward needs, which inputs get no gradient, and what came of the second derivative."""
    second = second_text(backward)
    second = text("Second derivative: ", second) if second else ()
    return lines([needs_text(catalog, backward), *without_lines(backward), second])


def needs_text(catalog: Catalog, backward: Backward) -> Text:
    """Name the operators of a backward that runs, or else say why there are none."""
    if backward.outcome != "runs":
        return _failure_text(backward.outcome, backward.message)
    further = {name for names in backward.only_for.values() for name in names}
    common = operator_links(catalog, (name for name in backward.operators if name not in further), short=True)
    others = (
        text("for the gradient of ", Code(name), " also " if common else " ", operator_links(catalog, each, short=True))
        for name, each in backward.only_for.items()
    )
    return text(
        joined([common, *others], "; ") or "No operator: the gradient passes through as it is.",
        text(" PyTorch warns: ", Code(backward.message)) if backward.message else None,
    )


def needs_in_short(catalog: Catalog, backward: Backward) -> Text:
    if backward.outcome != "runs":
        return _failure_text(backward.outcome, cut(backward.message))
    return operator_links(catalog, backward.operators, _MOST_IN_CARD, short=True) or needs_text(catalog, backward)[:1]


def _failure_text(outcome: Outcome, message: str) -> Text:
    match outcome:
        case "no-input":
            return text("None: this call has no floating-point tensor among its inputs.")
        case "not-differentiable":
            return text("None: its output is not differentiable.")
        case "no-derivative":
            return text(Mark("raises", "no derivative"), " ", Code(message))
        case "refused":
            return text(Mark("raises"), " as soon as an input requires a gradient: ", Code(message))
        case "raises":
            return text(Mark("raises"), " in the backward: ", Code(message))
    return text(Mark("unknown"), " ", message or "It was not observed.")


def without_lines(backward: Backward) -> list[Text]:
    """Return a line for each way in which an input gets no gradient."""
    silent = [each.input for each in backward.without if each.outcome == "not-differentiable"]
    refused = [each.input for each in backward.without if each.outcome == "refused"]
    failing = (each for each in backward.without if each.input not in silent + refused)
    found = [text("For ", Code(each.input), ": ", _failure_text(each.outcome, each.message)) for each in failing]
    found += [text("It raises if a gradient is required of ", joined(map(Code, refused), " or "))] if refused else []
    return found + ([text("No gradient reaches ", codes(silent))] if silent else [])


def second_text(backward: Backward) -> Text:
    """Say what came of the second derivative. The text is empty where there is no first one."""
    if backward.outcome != "runs":
        return ()
    match backward.second.outcome:
        case "runs":
            return text("runs")
        case "zero":
            return text("zero, as the gradient is")
        case "untracked":
            return text(Mark("raises", "no derivative"), " Autograd keeps no graph of the backward.")
        case "raises":
            return text(Mark("raises"), " ", Code(backward.second.message))
    return _failure_text(backward.second.outcome, backward.second.message)
