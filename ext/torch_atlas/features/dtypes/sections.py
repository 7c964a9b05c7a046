"""Adds dtypes to the card, the page and the JSON of an operator, and to the page of a Python name."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

from torch_atlas.core.catalog import Catalog
from torch_atlas.core.grouping import by_key
from torch_atlas.core.names import operator_of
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
    Target,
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
from torch_atlas.document.phrases import Fact, codes
from torch_atlas.document.urls import anchor
from torch_atlas.features.dtypes import strip
from torch_atlas.features.dtypes.advice import Refusing, distinct, indices_by_operator, refusing_arguments
from torch_atlas.features.dtypes.records import (
    DEVICES,
    DTYPES,
    OPERATOR_DTYPES,
    OWN,
    PYTHON_DTYPES,
    DtypeResult,
    Dtypes,
    DtypeSupport,
)
from torch_atlas.features.dtypes.strip import outcome_mark
from torch_atlas.features.operators.index import all_operators, overloads_named
from torch_atlas.features.operators.phrases import inputs_text
from torch_atlas.features.operators.records import Overload
from torch_atlas.features.python_api.phrases import with_text
from torch_atlas.observe.observation import Observation, Outcome

SECTION_ID = "dtypes"
#: Those that people compute in, for which the strip names a cast.
_COMMON = ("float64", "float32", "float16", "bfloat16")
_DECLARED = "PyTorch's tests declare the rest, for current devices; what they leave out may run too. "
_COLUMNS = (column("dtypes"), column("cpu", "On the CPU"), column("backward"))
#: The card has these, and the strip below it the others.
MOST_ASKED = ("float64", "float32", "float16", "bfloat16", "int64", "int32", "int8", "bool", "complex64")
_OBSERVED: tuple[Outcome, ...] = ("runs", "some", "raises")


def _observed_for(catalog: Catalog, overload: Overload) -> Dtypes:
    """Observe a whole operator at a time, so that its overloads share one run. A higher-order one has no dtypes."""
    names = None if catalog.whole_site else [each.name for each in all_operators(catalog)[overload.operator]]
    return catalog.facts.get(OPERATOR_DTYPES, only=names) if overload.schema else Dtypes()


def supports_of(catalog: Catalog, name: str) -> dict[str, DtypeSupport]:
    """Return the dtypes of each overload, by the last part of its name. Those that people call come first."""
    overloads = [each for each in overloads_named(catalog, name) if each.schema]
    observed = _observed_for(catalog, overloads[0]) if overloads else Dtypes()
    overloads.sort(key=lambda each: (each.variant == "out", not observed.of(each.name).declared.dtypes, not each.core))
    return {each.name.rpartition(".")[2]: observed.of(each.name) for each in overloads}


def opening(catalog: Catalog, name: str) -> Iterator[Block]:
    if supports := supports_of(catalog, name):
        targets = {label: Target("op", f"{operator_of(name)}.{label}") for label in supports}
        yield _section(supports, _device_rows(catalog, targets), indices_by_operator(catalog).get(name, ()))


def details(catalog: Catalog, overload: Overload) -> Iterator[Block]:
    return _details(_observed_for(catalog, overload), overload.name, details_id(overload.name))


def json_fields(catalog: Catalog, overload: Overload) -> Iterator[tuple[str, object]]:
    yield "dtypes", _observed_for(catalog, overload).of(overload.name).outcomes


def python_details(catalog: Catalog, name: str) -> Iterator[Block]:
    observed = catalog.facts.get(PYTHON_DTYPES, only=None if catalog.whole_site else [name])
    indices = distinct(each for each in refusing_arguments(catalog, [name]) if not each.argument.is_data)
    reported = _device_rows(catalog, {name: Target("api", name)})
    yield _section({name: observed.of(name)}, reported, indices, *_details(observed, name))


def overload_card(catalog: Catalog, overload: Overload) -> Iterator[Fact]:
    if overload.schema:
        yield _fact(_observed_for(catalog, overload).of(overload.name))


def python_card(catalog: Catalog, name: str) -> Iterator[Fact]:
    yield _fact(catalog.facts.get(PYTHON_DTYPES, only=None if catalog.whole_site else [name]).of(name))


def _fact(support: DtypeSupport) -> Fact:
    outcomes = support.outcomes
    groups = {each: ", ".join(dtype for dtype in MOST_ASKED if outcomes[dtype] == each) for each in _OBSERVED}
    said = joined(((outcome_mark(outcome), f" {dtypes}") for outcome, dtypes in groups.items() if dtypes), "; ")
    return Fact("dtype", "Dtypes on the CPU", said or Mark("unknown"))


def main_of(supports: Mapping[str, DtypeSupport]) -> tuple[str, DtypeSupport]:
    return min(supports.items(), key=lambda pair: not pair[1].results)


def _section(
    supports: Mapping[str, DtypeSupport], reported: Sequence[GridRow], indices: Sequence[Refusing], *more: Block
) -> Section:
    """Show the strip of some overloads or calls, which go by their labels. The main one comes first."""
    label, main = main_of(supports)
    if not main.results:
        return Section("Dtypes", (paragraph(outcome_mark("not-run"), " ", main.run.message),), id=SECTION_ID)
    own = {label: dict(zip(strip.LAYERS, strip.layers_of(each), strict=True)) for label, each in supports.items()}
    grid = Grid("Device", DTYPES, (*_rows(own), *reported), strip.MARKS)
    which = f" ({label})" if len(supports) > 1 else ""
    taken = joined((text(Code(each.argument.name), f": {', '.join(each.argument.accepted)}") for each in indices), "; ")
    facts = fields(
        (f"Cast to add{which}", _casts(main)),
        ("Targets, indices and masks", taken),
        (f"CPU autocast{which}", _autocast_text(main)),
    )
    silent = [device for device in DEVICES if not any(device in each.declared.dtypes for each in supports.values())]
    note = paragraph(
        "Observed on the CPU, and where a row says so in a report. " if reported else "Observed on the CPU. ",
        _DECLARED if len(silent) < len(DEVICES) else None,
        f"Unknown, as nothing is declared: {', '.join(silent)}. " if silent else None,
        "Some results depend on the CPU. " if any(each.depends_on_cpu for each in main.results) else None,
        PageRef("dtypes", "All operators by dtype", optional=True),
        style="note",
    )
    return Section("Dtypes", (grid, facts, note, *more), id=SECTION_ID)


def _device_rows(catalog: Catalog, targets: Mapping[str, Target]) -> list[GridRow]:
    layers = {label: catalog.additions(strip.DEVICE_LAYERS, each) for label, each in targets.items()}
    return list(_rows({label: {each.title: each.keys for each in found} for label, found in layers.items()}))


def _rows(layers: Mapping[str, Mapping[str, str]]) -> Iterator[GridRow]:
    """Yield a row for each layer, which the overloads that agree on it share. Each has the keys of every layer."""
    for layer in next(iter(layers.values())):
        labels = by_key((each[layer], label) for label, each in layers.items())
        for keys, sharing in sorted(labels.items(), key=lambda pair: pair[0] == strip.UNKNOWN):
            if keys:
                which = f" {', '.join(sharing)}" if len(sharing) < len(layers) else None
                yield GridRow(text(Strong(layer), which), (keys,))


def _casts(support: DtypeSupport) -> Text:
    runs, sources = strip.working(support), defaultdict(list)
    for dtype in _COMMON:
        result = support.result(dtype)
        if (result.plain_outcome == "raises" or result.ordinary_raises) and (target := strip.cast_for(dtype, runs)):
            sources[target].append(dtype)
    return joined((text(Code(strip.cast_code(to)), f" for {', '.join(names)}") for to, names in sources.items()), "; ")


def _autocast_text(support: DtypeSupport) -> Piece:
    if not support.run.autocast:
        return None if support.run.autocast is None else "changes nothing"
    changes = (
        f"{dtype} inputs raise {found.message}" if found.fails else f"{dtype} inputs give {', '.join(found.outputs)}"
        for dtype, found in support.run.autocast.items()
    )
    return "; ".join(changes)


def details_id(overload: str) -> str:
    return f"{anchor('op', overload)}--dtypes"


def _details(observed: Dtypes, name: str, *ids: str) -> Iterator[Block]:
    if not (support := observed.of(name)).results:
        return
    sample = support.call if support.call and not support.call.expression and support.call.text else None
    how = text(" ", with_text(support.call.differs)) if support.call and support.call.differs else None
    call = text(" in ", inputs_text(sample.text, sample.origin)) if sample else text(" in the ordinary call", how)
    others = f", and in {counted(support.run.calls - 1, 'variant')} of it" if support.run.calls > 1 else None
    sources = support.declared.sources
    blocks = (
        paragraph("Each dtype was given to ", codes(support.run.cast_arguments), call, others, "."),
        Table(_COLUMNS, tuple(_result_row(observed, each) for each in support.results), "results"),
        fields(("CPU autocast", _autocast_text(support)), ("Declared by OpInfo", codes(sources))),
    )
    yield Folded(text(Strong("By dtype"), ": outputs, messages and backward"), blocks, ids=ids)


def _result_row(observed: Dtypes, result: DtypeResult) -> Row:
    def message(template: str) -> Piece:
        """Quote a message as it reads for the first of the result's dtypes."""
        return Code(observed.spelled(template, result.dtypes[0])) if template else None

    outputs = ", ".join("the same dtype" if each == OWN else each for each in result.outputs)
    forward = [
        text(outcome_mark(result.plain_outcome), result.note and f" {result.note},", outputs and f" gives {outputs}"),
        text(strip.other_call_opening(result), " ", Code(result.other_arguments)) if result.other_call else None,
        message(result.message),
        "On another CPU this may differ." if result.depends_on_cpu else None,
    ]
    found = result.backward or Observation()
    mark = outcome_mark(found.plain_outcome) if found.plain_outcome != "not-run" else None
    return row(", ".join(result.dtypes), lines(forward), lines([mark, message(found.message)]))
