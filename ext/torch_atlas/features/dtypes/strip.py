"""The dtypes of an operator or of a Python call: a strip of marks, the results behind it, and the cast to add."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

from torch_atlas.document.elements import (
    Block,
    Code,
    Folded,
    Grid,
    GridRow,
    Mark,
    PageRef,
    Piece,
    Row,
    Section,
    Strong,
    Table,
    Text,
    column,
    counted,
    fields,
    joined,
    lines,
    paragraph,
    row,
    text,
)
from torch_atlas.document.marks import Style, new_mark
from torch_atlas.document.phrases import codes
from torch_atlas.document.urls import anchor
from torch_atlas.features.dtypes.records import DEVICES, DTYPES, OWN, OWN_IN_CPP, DtypeResult, Dtypes, Support
from torch_atlas.features.operators.phrases import inputs_text
from torch_atlas.observe.observation import Observation, Outcome

_RUNS = Style("✓", "runs", "observed", "good", "Every call that we tried in this dtype ran on the CPU.")
_SOME = Style(
    "◐", "runs on some inputs", "observed", "caution", "In this dtype one call ran and another raised.", "works"
)
_AS_CUDA = Style("~", "assumed as on CUDA", "unknown", "neutral", "PyTorch's tests reuse CUDA's dtypes for the device.")
_NO_GRADIENT = Style(
    "–", "no gradient", "observed", "neutral", "The call ran, but no result of it takes a gradient.", "fails"
)

#: By the character that stands for each in a grid.
MARKS = {
    "r": new_mark("dtype-runs", _RUNS),
    "s": new_mark("dtype-some", _SOME),
    "x": Mark("raises"),
    "n": new_mark("dtype-no-gradient", _NO_GRADIENT),
    "d": Mark("declared"),
    "a": new_mark("dtype-assumed", _AS_CUDA),
    "u": Mark("unknown", "unknown"),
}
_KEYS: dict[Outcome, str] = {"runs": "r", "some": "s", "raises": "x", "not-run": "u"}
UNKNOWN = "u" * len(DTYPES)
LAYERS = ("CPU", "CPU backward", *DEVICES)


def outcome_mark(outcome: Outcome) -> Mark:
    return Mark("unknown") if outcome == "not-run" else MARKS[_KEYS[outcome]]


def layers_of(support: Support) -> tuple[str, ...]:
    """One for each of LAYERS. Any but the first is empty where it would say nothing."""
    results = {dtype: each for each in support.results for dtype in each.dtypes}
    forward = "".join([_KEYS[results[dtype].plain_outcome] if dtype in results else "u" for dtype in DTYPES])
    backward = ""
    if any(each.backward and each.backward.plain_outcome != "not-run" for each in support.results):
        backward = "".join([_backward_key(results.get(dtype)) for dtype in DTYPES])
    return forward, backward, *(_declared_keys(support, device) for device in DEVICES)


def notes_of(support: Support) -> tuple[tuple[str, ...], ...]:
    """For each dtype on the CPU, forward and backward. They hold the placeholders that stand for the dtype."""
    notes = {
        dtype: (_note(each), each.backward.message if each.backward else "")
        for each in support.results
        for dtype in each.dtypes
    }
    return tuple(zip(*(notes.get(dtype, (support.run.message, "")) for dtype in DTYPES), strict=True))


def placeholders(observed: Dtypes, dtypes: Sequence[str]) -> dict[str, tuple[str, ...]]:
    return {word: tuple(observed.spelled(word, dtype) for dtype in dtypes) for word in (OWN, OWN_IN_CPP)}


def _note(result: DtypeResult) -> str:
    other = "The ordinary call raises; it runs with" if result.ordinary_raises else "It raises with"
    sentences = (
        result.outputs and f"It gives {', '.join(result.outputs)}{result.note and f' ({result.note})'}.",
        result.other_arguments and f"{other} {result.other_arguments}.",
        result.depends_on_cpu and "On another CPU this may differ.",
        result.message,
    )
    return " ".join(each for each in sentences if isinstance(each, str) and each)


def _backward_key(result: DtypeResult | None) -> str:
    if result is None or result.plain_outcome not in ("runs", "some"):
        return "u"
    return _KEYS[result.backward.plain_outcome] if result.backward else "n"


def _declared_keys(support: Support, device: str) -> str:
    listed, key = support.declared.dtypes.get(device), "a" if device in support.declared.inherited else "d"
    return "".join([key if dtype in listed else "u" for dtype in DTYPES]) if listed else ""


_FLOATS = ("float32", "float64")


def working(support: Support) -> list[str]:
    """The dtypes in which the ordinary call runs."""
    results = (each for each in support.results if each.plain_outcome in ("runs", "some") and not each.ordinary_raises)
    found = {dtype for each in results for dtype in each.dtypes}
    return [dtype for dtype in support.outcomes if dtype in found]


def cast_for(dtype: str, runs: list[str]) -> str:
    """One of ``runs`` that keeps the kind of data, or else holds its values. Empty if each would lose a part."""
    if dtype.startswith("complex"):
        choices = ("complex64", "complex128")
    elif "float" in dtype:
        choices = _FLOATS
    else:
        return next((each for each in ("int64", *_FLOATS) if each in runs), "")
    return next((each for each in choices if each in runs), "")


def cast_code(dtype: str) -> str:
    return f".to(torch.{dtype})"


SECTION_ID = "dtypes"
#: Those that people compute in, for which the strip names a cast.
_COMMON = ("float64", "float32", "float16", "bfloat16")
_COLUMNS = (column("dtypes"), column("cpu", "On the CPU"), column("backward"))


def main_of(supports: Mapping[str, Support]) -> tuple[str, Support]:
    return min(supports.items(), key=lambda pair: not pair[1].results)


def section(supports: Mapping[str, Support], *more: Block) -> Section:
    """``supports`` are by the label of each overload or call, the main one first."""
    label, main = main_of(supports)
    if not main.results:
        return Section("Dtypes", (paragraph(outcome_mark("not-run"), " ", main.run.message),), id=SECTION_ID)
    grid = Grid("Device", DTYPES, tuple(_rows(supports)), MARKS)
    which = f" ({label})" if len(supports) > 1 else ""
    facts = fields((f"Cast to add{which}", _casts(main)), (f"CPU autocast{which}", autocast_text(main)))
    silent = [device for device in DEVICES if not any(device in each.declared.dtypes for each in supports.values())]
    note = paragraph(
        "Observed on the CPU. ",
        "PyTorch's tests declare the rest; what they leave out may run too. " if len(silent) < len(DEVICES) else None,
        f"Unknown, as nothing is declared: {', '.join(silent)}. " if silent else None,
        "Some results depend on the CPU. " if any(each.depends_on_cpu for each in main.results) else None,
        PageRef("dtypes", "All operators by dtype", optional=True),
        style="note",
    )
    return Section("Dtypes", (grid, facts, note, *more), id=SECTION_ID)


def _rows(supports: Mapping[str, Support]) -> Iterator[GridRow]:
    """Overloads that agree share a row."""
    layers = {label: layers_of(each) for label, each in supports.items()}
    for index, layer in enumerate(LAYERS):
        labels = defaultdict(list)
        for label, each in layers.items():
            labels[each[index]].append(label)
        for keys, sharing in sorted(labels.items(), key=lambda pair: pair[0] == UNKNOWN):
            if keys:
                which = f" {', '.join(sharing)}" if len(sharing) < len(supports) else None
                yield GridRow(text(Strong(layer), which), (keys,))


def _casts(support: Support) -> Text:
    runs, sources = working(support), defaultdict(list)
    for dtype in _COMMON:
        result = support.result(dtype)
        if (result.plain_outcome == "raises" or result.ordinary_raises) and (target := cast_for(dtype, runs)):
            sources[target].append(dtype)
    return joined((text(Code(cast_code(to)), f" for {', '.join(names)}") for to, names in sources.items()), "; ")


def autocast_text(support: Support) -> Piece:
    if not support.run.autocast:
        return None if support.run.autocast is None else "changes nothing"
    changes = (
        f"{dtype} inputs raise {found.message}" if found.fails else f"{dtype} inputs give {', '.join(found.outputs)}"
        for dtype, found in support.run.autocast.items()
    )
    return "; ".join(changes)


def details_id(overload: str) -> str:
    return f"{anchor('op', overload)}--dtypes"


def details(observed: Dtypes, support: Support, *ids: str) -> Iterator[Block]:
    if not support.results:
        return
    sample = support.call if support.call and not support.call.expression and support.call.text else None
    call = text(" in ", inputs_text(sample.text, sample.origin)) if sample else " in the ordinary call"
    others = f", and in {counted(support.run.calls - 1, 'variant')} of it" if support.run.calls > 1 else None
    sources = support.declared.sources
    blocks = (
        paragraph("Each dtype was given to ", codes(support.run.carriers), call, others, "."),
        Table(_COLUMNS, tuple(_result_row(observed, each) for each in support.results), "results"),
        fields(("CPU autocast", autocast_text(support)), ("Declared by OpInfo", codes(sources))),
    )
    yield Folded(text(Strong("By dtype"), ": outputs, messages and backward"), blocks, ids=ids)


def _result_row(observed: Dtypes, result: DtypeResult) -> Row:
    def message(template: str) -> Piece:
        """As it reads for the first of its dtypes."""
        return Code(observed.spelled(template, result.dtypes[0])) if template else None

    outputs = ", ".join("the same dtype" if each == OWN else each for each in result.outputs)
    other = "The ordinary call raises; it runs with " if result.ordinary_raises else "It raises with "
    forward = [
        text(outcome_mark(result.plain_outcome), result.note and f" {result.note},", outputs and f" gives {outputs}"),
        text(other, Code(result.other_arguments)) if result.other_call else None,
        message(result.message),
        "On another CPU this may differ." if result.depends_on_cpu else None,
    ]
    found = result.backward or Observation()
    backward = [outcome_mark(found.plain_outcome) if found.plain_outcome != "not-run" else None, message(found.message)]
    return row(", ".join(result.dtypes), lines(forward), lines(backward))
