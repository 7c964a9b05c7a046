"""Makes the grid of models against runtimes, and the page that scores foresight."""

from collections import Counter
from collections.abc import Iterator, Sequence

from torch_atlas.calls.architectures import real_architectures
from torch_atlas.core.catalog import Catalog
from torch_atlas.core.directive import DirectiveCall, chosen_columns, chosen_rows, named_by_content
from torch_atlas.document.elements import (
    Block,
    Code,
    Evidence,
    Grid,
    GridRow,
    Page,
    PageRef,
    Piece,
    Ref,
    Row,
    Section,
    Table,
    Text,
    bullets,
    column,
    joined,
    paragraph,
    row,
    text,
)
from torch_atlas.document.phrases import prose, tally
from torch_atlas.document.plain import plain
from torch_atlas.document.visible import cut
from torch_atlas.features.models import phrases
from torch_atlas.features.models.index import (
    MATRIX_PATH,
    SCORE_PATH,
    model_names,
    model_path,
    outlooks_of,
    runtime_names,
)
from torch_atlas.features.models.scoring import Scored, scores
from torch_atlas.features.models.shipped import architecture_names, known_architectures
from torch_atlas.features.runtimes.phrases import runtime_ref, title_of

_AXES = ("Evidence", "Runtime", "Outcome")
_VERDICTS = ("works", "unknown", "fails")
_LONGEST_MESSAGE = 140


def pages(catalog: Catalog) -> Iterator[Page]:
    runtimes = runtime_names(catalog)
    counts = Counter(runtime for each in known_architectures(catalog).values() for runtime in each.runs)
    if not runtimes:
        return
    lead = prose(
        "Whether each well-known architecture runs, the best known first. We shrank it, gave it random weights, and "
        "really ran it: {}. Those cells are coloured. The others are only foreseen, from the model's calls: "
        "[how often that is right](models/foresight). Click a cell for its reason.",
        joined(text(f"{counts[each]} on ", runtime_ref(each)) for each in runtimes if counts[each]),
        style="lead",
    )
    blocks = lead, _grid(catalog, model_names(catalog), runtimes)
    description = "Which well-known architectures run on ONNX Runtime, ExecuTorch, Core ML and OpenVINO."
    yield Page(MATRIX_PATH, "Architectures by runtime", blocks, description, rank=37)
    description = "How often what is foreseen for a model agrees with really running it."
    yield Page(SCORE_PATH, "How good is foresight?", tuple(_score(catalog)), description, parent=MATRIX_PATH)


def embedded(catalog: Catalog, call: DirectiveCall) -> tuple[Block, ...]:
    names, known = model_names(catalog), runtime_names(catalog)
    # A project that has models of its own shows those, unless it asks for others.
    rows = chosen_rows(call.rows, names) or [each for each in names if each not in architecture_names()] or names
    return (named_by_content(_grid(catalog, rows, chosen_columns(call.columns, known) or known)),)


def _grid(catalog: Catalog, names: Sequence[str], runtimes: Sequence[str]) -> Grid:
    kinds = {each.name: each.field for each in real_architectures().architectures}

    def grid_row(name: str) -> GridRow:
        outlooks = [outlooks_of(catalog, name)[each] for each in runtimes]
        keys, notes = "".join(map(phrases.key_of, outlooks)), (plain(phrases.verdict_text(each)) for each in outlooks)
        facets: dict[str, tuple[str, ...]] = {"Field": (kinds.get(name, "yours"),)}
        source, _, short = name.rpartition(":")
        facets |= {"Source": (source,)} if source else {}
        evidence = Evidence((PageRef(model_path(name), ""),)) if catalog.whole_site else Evidence()
        return GridRow((Ref("model", name, short),), (keys,), (tuple(notes),), name, facets, evidence=evidence)

    columns, rows = tuple(map(title_of, runtimes)), tuple(map(grid_row, names))
    return Grid("Model", columns, rows, phrases.MARKS, axes=_AXES, unit="models", name="models")


def _score(catalog: Catalog) -> Iterator[Block]:
    scored = {runtime: found for runtime in runtime_names(catalog) if (found := scores(catalog, runtime))}
    yield paragraph(
        "Each architecture that we really ran is foreseen here as if it were new. They are split in two halves. While "
        "one half is scored, the evidence lacks its runs, and every call that only its architectures make.",
        style="lead",
    )
    columns = (
        column("runtime"),
        column("really", "Really"),
        column("models", "Architectures"),
        *(column(each, f"Foreseen: {each}") for each in _VERDICTS),
    )
    yield Table(columns, tuple(each for pair in scored.items() for each in _score_rows(*pair)))
    yield paragraph(
        "A fault that takes several calls together, as in a runtime's fusing or in the strides of a decomposition, "
        "does not show in single calls. Only really running the model finds it. The rules of foresight were worked out "
        "with these results in view, and many of the architectures are alike, so expect less on an unusual model."
    )
    for title, wanted in (("False alarms", "is_false_alarm"), ("Misses", "is_missed")):
        lines = [_wrong(runtime, each) for runtime, found in scored.items() for each in found if getattr(each, wanted)]
        yield Section(title, (bullets(lines) if lines else paragraph("None."),))


def _score_rows(runtime: str, scored: Sequence[Scored]) -> Iterator[Row]:
    groups = {
        "works": [each for each in scored if not each.run.fails],
        "fails, and one call shows it": [each for each in scored if each.run.fails and each.run.is_explained],
        "fails otherwise": [each for each in scored if each.run.fails and not each.run.is_explained],
    }
    for label, group in groups.items():
        counts = Counter[str](each.forecast.verdict for each in group)
        yield from [
            row(runtime_ref(runtime), label, str(len(group)), *(str(counts[each]) for each in _VERDICTS))
        ] * bool(group)


def _wrong(runtime: str, scored: Scored) -> Text:
    opening = text(Ref("model", scored.name), f" on {title_of(runtime)}")
    if not scored.run.fails:
        return text(opening, " works. The alarm was about ", Code(scored.forecast.found("fails")[0].step.text), ".")
    where = (
        text(" – shown by ", Code(scored.run.culprit.step.text))
        if scored.run.culprit and scored.run.is_explained
        else None
    )
    verb = " differs " if scored.run.outcome == "differs" else " fails with "
    return text(opening, verb, Code(cut(scored.run.message, _LONGEST_MESSAGE)), where)


def runner_fields(catalog: Catalog, runner: str) -> Iterator[tuple[str, Piece]]:
    counts = Counter(phrases.key_of(outlooks_of(catalog, name)[runner]) for name in architecture_names())
    yield (
        f"Architectures ({counts.total()})",
        text(tally(phrases.MARKS, counts), " · ", PageRef(MATRIX_PATH, "Each of them")),
    )
