"""Reports the operators of exported models against an op set, with what ``--backward`` and ``--dynamic`` add."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass

from torch_atlas.core.project import DEFAULT_TABLE
from torch_atlas.document.elements import (
    Block,
    Code,
    Listing,
    Paragraph,
    Ref,
    Section,
    Table,
    Text,
    bullets,
    column,
    counted,
    joined,
    paragraph,
    row,
    text,
)
from torch_atlas.document.phrases import codes, first_few, refs
from torch_atlas.features.export.dimensions import dimension_blocks
from torch_atlas.features.models.records import HALVES, DynamicShapes, ExportedModel, Training, WayOut
from torch_atlas.features.op_sets.resolving import Resolved

Models = Mapping[str, ExportedModel]

_MOST_PLACES = 5
_MOST_LINES = 3
_MOST_UNREACHED = 5
_GIVEN = "An exported program keeps its mode, training or eval, and no hook or autograd.Function's backward. "


@dataclass(frozen=True)
class Need:
    """This is one missing overload, with the models that need it."""

    name: str
    #: The number of calls in each model that has some.
    calls: dict[str, int]
    #: The models that lack nothing else.
    completes: list[str]
    #: Those that would lack nothing else once their ways out are taken.
    completes_with_ways_out: list[str]


def missing(model: ExportedModel, op_set: Resolved) -> list[str]:
    return [name for name in model.uses if name not in op_set.overloads]


def lacking_dtypes(model: ExportedModel, op_set: Resolved) -> dict[str, list[str]]:
    """Return the dtypes in which the model uses each overload of the op set, and that the op set does not list."""
    found = {}
    for name, use in model.uses.items():
        if (listed := op_set.dtypes_of(name)) and (others := sorted(use.dtypes.keys() - listed)):
            found[name] = others
    return found


def ranked_needs(models: Models, op_set: Resolved) -> list[Need]:
    lacks = {target: set(missing(model, op_set)) for target, model in models.items()}
    completable = [target for target, model in models.items() if not lacking_dtypes(model, op_set)]
    needs = []
    for name in sorted(set[str]().union(*lacks.values())):
        alone = [target for target in completable if lacks[target] == {name}]
        rest = (target for target in completable if target not in alone)
        nearly = [target for target in rest if lacks[target] - models[target].ways_out.keys() == {name}]
        calls = {target: model.uses[name].count for target, model in models.items() if name in lacks[target]}
        needs.append(Need(name, calls, alone, nearly))
    return sorted(needs, key=_priority, reverse=True)


def _priority(need: Need) -> tuple[int, ...]:
    return len(need.completes), len(need.completes_with_ways_out), len(need.calls), sum(need.calls.values())


def _training_note(training: Training) -> Paragraph:
    parameters = counted(training.parameters, "parameter") if training.parameters else None
    inputs = text("the input " if len(training.inputs) == 1 else "the inputs ", codes(training.inputs))
    unreached = first_few(map(Code, training.unreached), _MOST_UNREACHED)
    return paragraph(
        "Gradients go from every differentiable output to ",
        joined([parameters, inputs if training.inputs else None], " and to "),
        ". ",
        text("None reaches ", unreached, ". ") if training.unreached else None,
        "The module was in eval mode, so we called train(). " if training.was_in_eval else None,
        _GIVEN if training.is_given else None,
        "A loss counts only if the model computes it, and the optimizer does not.",
    )


def _dynamic_blocks(dynamic: DynamicShapes) -> Iterator[Block]:
    if dynamic.added is None:
        yield paragraph(
            "You exported this program, so these are the shapes that you gave it, and a saved one may have further "
            "conditions. To see what Dim.AUTO does and why, name a function that returns (module, inputs)."
        )
    else:
        yield paragraph(
            "With Dim.AUTO for every dimension, export adds ",
            refs("op", dynamic.added) or "no operator",
            text(", and no longer has ", refs("op", dynamic.dropped)) if dynamic.dropped else None,
            ".",
        )
    if dynamic.arithmetic:
        yield paragraph("The graph computes with sizes, through Python's own ", codes(dynamic.arithmetic), ".")
    yield from dimension_blocks(dynamic.dimensions)


def way_out_text(way: WayOut) -> Text:
    added = (
        text("add to your table the ", Ref("table", table), " entries of ", refs("op", names))
        for table, names in way.entries.items()
    )
    dropped = text("drop the assertion: map ", refs("op", way.assertions), " to ", Code("lambda *a, **k: None"))
    return joined([*added, dropped if way.assertions else None], "; ") or text(
        "call ", Code("run_decompositions"), ", if only with an empty table"
    )


def _places(paths: Iterable[str]) -> Text:
    return first_few(dict.fromkeys(path or "(top level)" for path in paths), _MOST_PLACES)


def _lead(model: ExportedModel) -> str:
    calls = counted(sum(use.count for use in model.uses.values()), "call")
    left = f"{calls} of {counted(len(model.uses), 'overload')}"
    if model.training:
        table = f"the table {model.table}" if model.table else "no table; --table applies one"
        return f"A training step has {left}, with {table}."
    if not model.table:
        return f"The program holds {left}. No table was applied; --table applies one."
    return f"{'Default export' if model.table == DEFAULT_TABLE else f'Export with {model.table}'} leaves {left}."


def _operator_blocks(model: ExportedModel) -> Iterator[Block]:
    yield paragraph(_lead(model))
    if not model.training:
        yield _calls_table({name: use.calls for name, use in model.uses.items()})
        return
    yield _training_note(model.training)
    for half in HALVES:
        calls = {name: model.uses[name].calls_in(half) for name in model.counts_in(half)}
        yield Section(half.capitalize(), (_calls_table(calls) if calls else paragraph("No operator."),))


def _calls_table(calls: Mapping[str, Mapping[str, int]]) -> Table:
    counts = Counter({name: sum(each.values()) for name, each in calls.items()})
    rows = tuple(row(Ref("op", name), str(count), _places(calls[name])) for name, count in counts.most_common())
    return Table((column("overload"), column("calls"), column("in", "In")), rows)


def summary_blocks(models: Models, op_set: Resolved) -> Iterator[Block]:
    for target, model in models.items():
        lacks = len(missing(model, op_set)) + len(lacking_dtypes(model, op_set))
        yield paragraph(f"{target}: {_lead(model)} The op set lacks {lacks or 'none'}.")


def list_blocks(models: Models) -> Iterator[Block]:
    for target, model in models.items():
        of = f" of {target}" if len(models) > 1 else ""
        yield Section(f"Operators{of}", tuple(_operator_blocks(model)))
        yield from [Section(f"Dynamic shapes{of}", tuple(_dynamic_blocks(model.dynamic)))] if model.dynamic else ()


def missing_blocks(models: Models, name: str, op_set: Resolved, is_own: bool) -> Iterator[Block]:
    """Say what the op set lacks. Only the reader's own can be told to implement something."""
    if kept := sorted({each for model in models.values() for each in model.kept_whole if is_own}):
        yield paragraph(
            "Kept whole, since the op set has them: ",
            refs("op", kept),
            ". Your table must have no entry for these; coverage --python prints such a table.",
        )
    if opened := sorted({each for model in models.values() if model.training for each in model.training.opened}):
        yield paragraph(
            "Opened, though the op set has them: ",
            refs("op", opened),
            ". They are composites, which autograd differentiates by their parts.",
        )
    needs = ranked_needs(models, op_set)
    content: list[Block] = [_grid(needs, list(models))] if needs and len(models) > 1 else []
    yield Section(
        f"Missing from {name}" if is_own else f"Not in the registry of {name}",
        (*content, _details(needs, models, is_own) if needs else paragraph("Nothing.")),
    )
    if others := list(_dtype_lines(models, op_set)):
        yield Section(f"In a dtype that {name} lacks", (bullets(others),))


def _grid(needs: Sequence[Need], targets: Sequence[str]) -> Listing:
    """Count the calls of each missing overload in each model."""
    cells = [["overload", "completes", *targets]]
    for need in needs:
        cells.append([need.name, str(len(need.completes)), *(str(need.calls.get(target, "-")) for target in targets)])
    widths = [max(map(len, each)) for each in zip(*cells, strict=True)]
    padded = ("  ".join([line[0].ljust(widths[0]), *map(str.rjust, line[1:], widths[1:])]) for line in cells)
    return Listing("\n".join(padded), "text")


def _details(needs: Sequence[Need], models: Models, is_own: bool) -> Table:
    rows, is_training = [], any(model.training for model in models.values())
    for need in needs:
        having = [models[target] for target in need.calls]
        completes = [*need.completes, *(f"{each} (with its ways out)" for each in need.completes_with_ways_out)]
        uses = [model.uses[need.name] for model in having]
        halves = " and ".join(half for half in HALVES if any(use.calls_in(half) for use in uses))
        cells = (
            _places(path for use in uses for path in use.calls),
            first_few(dict.fromkeys(line for use in uses for line in use.lines), _MOST_LINES, "; "),
            first_few(dict.fromkeys(each for use in uses for each in use.sources), _MOST_PLACES),
            ", ".join(completes),
            _advice(need.name, having) if is_own or any(need.name in each.ways_out for each in having) else None,
        )
        rows.append(row(Ref("op", need.name), *([halves] if is_training else []), *cells))
    keys = "overload", *(["pass"] if is_training else []), "in", "at", "from", "completes", "way-out"
    return Table(tuple(map(column, keys)), tuple(rows))


def _advice(name: str, models: Sequence[ExportedModel]) -> Text:
    ways = dict.fromkeys(way_out_text(model.ways_out[name]) for model in models if name in model.ways_out)
    if ways:
        is_enough = all(name in model.ways_out for model in models)
        return text(joined(ways, "; or "), None if is_enough else "; for the other models none was found")
    if models[0].uses[name].asks_about_shape:
        return ("it only asks about a shape, so it takes no kernel: list it once your backend tracks sizes",)
    if wrapped := sorted({each for model in models for each in model.wrapped.get(name, ())}):
        return text("export wraps it around ", refs("op", wrapped), ": unwrap it in your backend, and list it")
    return ("none found: implement it",)


def _dtype_lines(models: Models, op_set: Resolved) -> Iterator[Text]:
    for target, model in models.items():
        for name, dtypes in lacking_dtypes(model, op_set).items():
            listed = ", ".join(sorted(op_set.dtypes_of(name) or ()))
            for dtype in dtypes:
                place = model.uses[name].dtypes[dtype] or "(top level)"
                yield text(Ref("op", name), f" in {dtype}, but the op set has {listed}. In {target}, at {place}")
