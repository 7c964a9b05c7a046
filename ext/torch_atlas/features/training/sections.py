"""What training adds to the page and to the JSON of an operator."""

from collections.abc import Iterator, Sequence

from torch_atlas.calls.call import Call, labels_of
from torch_atlas.core.catalog import Catalog
from torch_atlas.document.elements import (
    Block,
    Code,
    Folded,
    Mark,
    Piece,
    Ref,
    Text,
    counted,
    lines,
    paragraph,
    text,
)
from torch_atlas.document.phrases import Fact, and_more, refs
from torch_atlas.features.export.traces import Traces
from torch_atlas.features.operators.index import is_core
from torch_atlas.features.operators.phrases import inputs_text, op_ref, operator_links
from torch_atlas.features.operators.records import Overload
from torch_atlas.features.training.index import backwards_of, needed_by
from torch_atlas.features.training.phrases import needs_in_short, needs_text, second_text, without_lines
from torch_atlas.observe.backward import Backward
from torch_atlas.observe.report import Seen

_MOST_NAMED = 8
_TABLES = ("decomp", "inductor")


def _calls(catalog: Catalog, overload: Overload) -> list[Seen[Backward]]:
    return backwards_of(catalog, overload.operator).calls.get(overload.name, [])


def card_facts(catalog: Catalog, overload: Overload) -> Iterator[Fact]:
    for call in _calls(catalog, overload)[:1]:
        yield Fact("backward", "Backward", text(_opening(call.call), needs_in_short(catalog, call.observation)))


def _opening(call: Call) -> Text:
    """Say how the call differs from the typical one, where that is not the one of training."""
    return text("with ", Code(labels_of(call.differs)), ": ") if call.differs else ()


def overload_fields(catalog: Catalog, overload: Overload) -> Iterator[tuple[str, Piece]]:
    (ordinary, backward), *others = _calls(catalog, overload) or [Seen(Call(overload.name), Backward())]
    inputs = text("Observed for ", inputs_text(ordinary.text, ordinary.origin)) if backward.operators else None
    needs = text(_opening(ordinary), needs_text(catalog, backward))
    other_calls = (_other_call(catalog, backward, *each) for each in others)
    yield "Backward needs", lines([needs, *without_lines(backward), inputs, *other_calls])
    traces = backwards_of(catalog, overload.operator).traces
    yield "Backward after export", _after_export(catalog, backward.operators, traces)
    yield "Second derivative", second_text(backward)
    users = needed_by(catalog).get(overload.name, [])
    shown = users[:_MOST_NAMED]
    yield "In the backward of", text(refs("op", shown), and_more(len(users), len(shown)))


def _other_call(catalog: Catalog, ordinary: Backward, call: Call, backward: Backward) -> Text:
    when = text("With ", Code(labels_of(call.differs)) if call.differs else "other values")
    if backward.outcome != "runs" or ordinary.outcome != "runs":
        return text(when, ": ", needs_text(catalog, backward))
    further = [name for name in backward.operators if name not in ordinary.operators]
    has_all = set(ordinary.operators) <= set(backward.operators) and ordinary.operators
    needs = operator_links(catalog, further if has_all else backward.operators, short=True)
    is_worse = backward.second.outcome not in ("runs", "zero", ordinary.second.outcome)
    return lines(
        [
            text(when, " also " if has_all else ": ", needs) if further else None,
            *(text(when, ": ", each) for each in without_lines(backward) if each not in without_lines(ordinary)),
            text(when, ", the second derivative: ", second_text(backward)) if is_worse else None,
        ]
    )


def _after_export(catalog: Catalog, operators: Sequence[str], traces: Traces) -> Text:
    """Say what default export makes of each of these operators."""
    found, kept = [], []
    for name in operators:
        results = [each for _, each in traces.exports(name)]
        if not results or results[0].error:
            outcome = Mark("raises", "export raises") if results else Mark("unknown")
            found.append(text(op_ref(name, short=True), ": ", outcome))
        elif results[0].operators == (name,) and (entry := _entry(catalog, name, traces)):
            found.append(text(op_ref(name, short=True), " stays as it is, but ", entry))
        elif results[0].operators == (name,):
            kept.append(name)
        else:
            left = operator_links(catalog, results[0].operators, short=True)
            found.append(text(op_ref(name, short=True), " decomposes into ", left or "no operator"))
    kept.sort(key=lambda name: is_core(catalog, name))
    stay = " stays as it is" if len(kept) == 1 else " stay as they are"
    return lines([*found, text(operator_links(catalog, kept, short=True), stay) if kept else None])


def _entry(catalog: Catalog, name: str, traces: Traces) -> Text:
    """Say what one of PyTorch's tables would make of an overload outside Core ATen, short of prims."""
    for table in () if is_core(catalog, name) else _TABLES:
        for operators in traces.operator_sets(table, name)[:1]:
            if operators and all(each.startswith("aten.") and each != name for each in operators):
                links = operator_links(catalog, operators, short=True)
                return text("its entry in ", Ref("table", table), " decomposes it into ", links)
    return ()


def overload_details(catalog: Catalog, overload: Overload) -> Iterator[Block]:
    if len(users := needed_by(catalog).get(overload.name, [])) > _MOST_NAMED:
        yield Folded(text(f"In the backward of {counted(len(users), 'overload')}"), (paragraph(refs("op", users)),))


def overload_json(catalog: Catalog, overload: Overload) -> Iterator[tuple[str, object]]:
    """Give the outcome beside the operators, since an empty list may be a backward that needs none, or no backward."""
    backward = next((each.observation for each in _calls(catalog, overload)), Backward())
    yield "backward", backward.operators
    yield "derivative", backward.outcome if backward.is_known else "unknown"
    yield "second_derivative", "unknown" if backward.second.outcome == "not-run" else backward.second.outcome
