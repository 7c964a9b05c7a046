"""Puts what a quantizer did with a pattern into a mark and into words."""

from collections.abc import Mapping

from torch_atlas.document.elements import Code, Mark, Paragraph, Text, joined, paragraph, text
from torch_atlas.document.marks import Style, new_mark
from torch_atlas.features.quantization.patterns.outcomes import LOSSY, distance_text, sentences
from torch_atlas.features.quantization.patterns.surveys import LOSSY_DB
from torch_atlas.features.quantization.pt2e.records import PLACES, Converted, Lowered, Placement, Quantizer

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
MARKS = {
    "k": KERNEL,
    "g": IN_GRAPH,
    "b": BESIDE,
    "l": LOSSY,
    "f": FLOAT_KERNEL,
    "o": Mark("float"),
    "w": Mark("wrong"),
    "r": Mark("raises"),
    "?": Mark("unknown"),
    "-": NO_MODE,
}
KEYS = {mark: key for key, mark in MARKS.items()}
QUANTIZED = (KERNEL, IN_GRAPH, BESIDE, LOSSY)


def mark_of(quantizer: Quantizer, cell: Converted) -> Mark:
    if cell.plain_outcome == "not-run":
        return Mark("unknown")
    if cell.fails or (cell.is_quantized and cell.lowered and cell.lowered.fails):
        return Mark("raises")
    if cell.wrong or (_lowering_spoils(cell) and cell not in quantizer.without_vnni):
        return Mark("wrong")
    in_int8 = cell.runs_in_int8
    if not cell.is_quantized and not in_int8:
        return Mark("float")
    if in_int8 is False:
        return FLOAT_KERNEL
    return LOSSY if cell.error_db is not None and cell.error_db < LOSSY_DB else KERNEL if in_int8 else IN_GRAPH


def _lowering_spoils(cell: Converted) -> bool:
    after = cell.lowered.error_db if cell.lowered else None
    return after is not None and after < LOSSY_DB <= (LOSSY_DB if cell.exact else cell.error_db or 0)


def answer(quantizer: Quantizer, cells: Mapping[Placement, Converted]) -> tuple[Mark, Placement]:
    """Return the mark of one mode and the place that it is for, which is alone unless neighbours make a difference."""
    alone, between = (mark_of(quantizer, cells[place]) for place in PLACES)
    return (BESIDE, "between") if alone == Mark("float") and between in QUANTIZED else (alone, "alone")


def detail_text(quantizer: Quantizer, cell: Converted) -> Text:
    if cell.stage:
        return text(f"at {cell.stage}: {cell.message}")
    fused = "Fused" if cell.is_fused and not cell.message else None
    floats = f"In float: {', '.join(cell.float_steps)}." if cell.float_steps and cell.runs_in_int8 is None else None
    lowered = _lowered_text(quantizer, cell, cell.lowered) if cell.lowered else None
    return sentences([fused, distance_text(cell, "Equal to float"), cell.message, floats, lowered])


def _lowered_text(quantizer: Quantizer, cell: Converted, lowered: Lowered) -> Text:
    if lowered.outcome != "runs":
        return text("Lowering it raises " if lowered.outcome == "raises" else "At lowering: ", lowered.message)
    kernels = joined(text(Code(name), f" on {dtype}") for name, dtype in dict.fromkeys(cell.own_kernels))
    error = None if lowered.error_db is None else f", {lowered.error_db:g} dB"
    cause = " on this CPU, which lacks VNNI" if _lowering_spoils(cell) and cell in quantizer.without_vnni else None
    return text("Lowered: ", kernels or "no kernel of its own", error, cause)


def where_probed(quantizer: Quantizer) -> Paragraph:
    """Say with which packages, on which CPU and in which way a quantizer was run."""
    settings = []
    for each in (report.environment for report in quantizer.reports):
        versions = (f"{name} {version}" for name, version in [("torch", each.torch), *sorted(each.packages.items())])
        settings.append(f"Observed with {', '.join(versions)} on {each.cpu}. ")
    warning = " That CPU lacks VNNI, so its int8 kernels saturate and are far less exact than the graph."
    cure = text(" On such a CPU, give the config ", Code("reduce_range=True"), ".")
    return paragraph(
        *dict.fromkeys(settings),
        "A pattern that it quantizes was also lowered and run." if quantizer.lowering else "Nothing was lowered.",
        text(" Models are exported with ", Code("strict=True"), ".") if quantizer.strict else None,
        text(warning, cure) if quantizer.without_vnni else None,
        style="note",
    )
