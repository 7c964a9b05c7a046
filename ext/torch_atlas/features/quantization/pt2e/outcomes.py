"""Puts what a quantizer did with a pattern into a mark and into words."""

import math
from collections.abc import Mapping

from torch_atlas.document.elements import Code, Mark, Paragraph, Text, joined, paragraph, text
from torch_atlas.document.marks import Style, label_of, new_mark
from torch_atlas.features.quantization.patterns.outcomes import (
    LOSSY,
    PARTLY,
    distance_text,
    qualified,
    runs_in_int8,
    saturates,
    saturating,
    sentences,
    severity,
    vnni_note,
)
from torch_atlas.features.quantization.patterns.records import Mode
from torch_atlas.features.quantization.patterns.surveys import LOSSY_DB, TWICE_DB
from torch_atlas.features.quantization.pt2e.records import PLACES, Converted, Lowered, Placement, Probed, Quantizer

KERNEL = Mark("quantized", "int8 kernel")
IN_GRAPH = new_mark(
    "in-graph",
    Style("◉", "quantized graph", "observed", "good", "A quantizer quantized it. We did not lower it to kernels."),
)
FLOAT_KERNEL = new_mark(
    "float-kernel",
    Style("▽", "float kernel", "observed", "caution", "The graph is quantized, but once lowered it ran in float."),
)
BESIDE = new_mark(
    "beside",
    Style("◐", "beside quantized layers", "observed", "good", "Alone it stays float; between two layers it does not."),
)
NO_MODE = new_mark(
    "no-mode", Style("–", "no such mode", "declared", "neutral", "The quantizer has no such mode.", "fails")
)
_FLOAT = Mark("float")


def mark_of(cell: Converted) -> Mark:
    mark = _mark(cell)
    return saturating(mark) if _saturated(cell) else mark


def _saturated(cell: Converted) -> Lowered | None:
    """Return what lowering gave without VNNI, if that is much worse."""
    other = cell.without_vnni and cell.without_vnni.lowered
    return other if other and cell.lowered and cell.runs_in_int8 and saturates(cell.lowered, other) else None


def _mark(cell: Converted) -> Mark:
    if cell.plain_outcome == "not-run":
        return Mark("unknown")
    if cell.fails:
        return Mark("raises")
    if cell.lowered and cell.lowered.fails:
        return Mark("raises", "raises when lowered")
    if cell.wrong:
        return Mark("wrong")
    if _lowering_spoils(cell):
        return LOSSY if cell.lacked_vnni else Mark("wrong")
    in_int8 = cell.runs_in_int8
    if not cell.is_quantized and not in_int8:
        return _FLOAT
    if in_int8 is False:
        return FLOAT_KERNEL
    if cell.error_db is not None and cell.error_db < LOSSY_DB:
        return LOSSY
    return PARTLY if cell.is_partly_float else KERNEL if in_int8 else IN_GRAPH


def _lowering_spoils(cell: Converted) -> bool:
    after = cell.lowered.error_db if cell.lowered else None
    before = math.inf if cell.exact else cell.error_db or 0
    return after is not None and after < LOSSY_DB <= before and after <= before - TWICE_DB


def answer(cells: Mapping[Placement, Converted]) -> tuple[Mark, Placement]:
    """Return the mark of one mode and the place that it is for. That is the worse place, unless it needs neighbours."""
    alone, between = (mark_of(cells[place]) for place in PLACES)
    if alone in (_FLOAT, FLOAT_KERNEL) and runs_in_int8(between):
        return qualified(between, f", only {label_of(BESIDE)}") if severity(between) else BESIDE, "between"
    # Two ways to run in float are equally bad.
    if severity(between) > severity(_FLOAT if alone == FLOAT_KERNEL else alone):
        return qualified(between, ", between layers"), "between"
    return alone, "alone"


def first_answer(probed: Probed) -> tuple[Mode, Mark]:
    """Return the first mode that quantizes the pattern, or else the first of all, and its mark."""
    marks = [(mode, answer(cells)[0]) for mode, cells in probed.cells.items()]
    return next((each for each in marks if runs_in_int8(each[1])), marks[0])


def other_answers(probed: Probed) -> list[tuple[Mode, Mark]]:
    """List the modes that do worse than the first answer. That dynamic quantization passes a layer over is no news."""
    first = severity(first_answer(probed)[1])
    marks = ((mode, answer(cells)[0]) for mode, cells in probed.cells.items())
    worse = ((mode, mark) for mode, mark in marks if severity(mark) > first)
    return [
        (mode, mark)
        for mode, mark in worse
        if mode in ("static", "qat")
        or mark.kind not in ("float", FLOAT_KERNEL.kind)
        or (mark == FLOAT_KERNEL and probed.cells[mode]["alone"].is_quantized)
    ]


def other_ways(probed: Probed) -> list[Probed]:
    """List the other ways to run a pattern, each with the modes in which it gets other marks."""

    def differs(mode: Mode, cells: Mapping[Placement, Converted]) -> bool:
        return any(
            mark_of(cells[place]) not in (mark_of(probed.cells[mode][place]), Mark("unknown")) for place in PLACES
        )

    ways = (
        each._replace(cells={mode: cells for mode, cells in each.cells.items() if differs(mode, cells)})
        for each in probed.others
    )
    return [each for each in ways if each.cells]


def way_text(probed: Probed) -> Text:
    if probed.way == "bare":
        return ("the required arguments alone",)
    return text(Code("export(strict=True)"))


def in_other_ways(probed: Probed, mode: Mode, place: Placement | None = None) -> list[Text]:
    """Say for each other way to run the pattern what its mark is in this mode, and in this place if one is given."""

    def mark(of: Probed) -> Mark:
        return mark_of(of.cells[mode][place]) if place else answer(of.cells[mode])[0]

    others = (each for each in probed.others if mode in each.cells)
    return [
        text(mark(each), " with ", way_text(each))
        for each in others
        if mark(each) not in (mark(probed), Mark("unknown"))
    ]


def detail_text(cell: Converted) -> Text:
    if cell.stage:
        return text(f"at {cell.stage}: {cell.message}")
    fused = "Fused" if cell.is_fused and not cell.message else None
    floats = f"In float: {', '.join(cell.float_steps)}." if cell.float_steps and cell.runs_in_int8 is None else None
    lowered = _lowered_text(cell, cell.lowered) if cell.lowered else None
    return sentences([fused, distance_text(cell, "Equal to float"), cell.message, floats, lowered])


def _lowered_text(cell: Converted, lowered: Lowered) -> Text:
    if lowered.outcome != "runs":
        return text("Lowering it raises " if lowered.outcome == "raises" else "At lowering: ", lowered.message)
    kernels = joined(text(Code(name), f" on {dtype}") for name, dtype in dict.fromkeys(cell.own_kernels))
    spoiled, other = _lowering_spoils(cell), _saturated(cell)
    if lowered.error_db is None or (lowered.borrowed and not (spoiled or other)):
        return text("Lowered: ", kernels or "no kernel of its own")
    return text(
        "Lowered: ",
        kernels or "no kernel of its own",
        f", {lowered.error_db:g} dB",
        " on this CPU, which lacks VNNI" if spoiled and cell.lacked_vnni else None,
        f" with VNNI and {other.error_db:g} dB without" if other and other.error_db is not None else None,
        " (measured with other scales)" if lowered.borrowed else None,
    )


def where_probed(quantizer: Quantizer) -> Paragraph:
    """Say with which packages, on which CPU and in which way a quantizer was run."""
    settings = []
    for each in (report.environment for report in quantizer.reports):
        versions = (f"{name} {version}" for name, version in [("torch", each.torch), *sorted(each.packages.items())])
        settings.append(f"Observed with {', '.join(versions)} on {each.cpu}. ")
    cure = text(
        " Without VNNI its int8 kernels saturate. On such a CPU, give the config ", Code("reduce_range=True"), "."
    )
    return paragraph(
        *dict.fromkeys(settings),
        "A pattern that it quantizes was also lowered and run." if quantizer.lowering else "Nothing was lowered.",
        text(" Models are exported with ", Code("strict=True"), ".") if quantizer.strict else None,
        " It is run with its own helpers, as the scripts show." if quantizer.flow else None,
        vnni_note([quantizer]),
        cure if quantizer.depends_on_vnni else None,
        style="note",
    )
