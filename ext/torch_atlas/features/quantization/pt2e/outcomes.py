"""The outcome of a cell, as a mark and in words."""

from collections.abc import Mapping

from torch_atlas.document.elements import Code, Mark, Paragraph, Text, joined, paragraph, text
from torch_atlas.document.marks import Style, new_mark
from torch_atlas.features.quantization.fx.outcomes import LOSSY, departures_text, sentences
from torch_atlas.features.quantization.fx.probes import LOSSY_DB
from torch_atlas.features.quantization.pt2e.kernels import is_fused, own_kernels, runs_in_int8
from torch_atlas.features.quantization.pt2e.records import IN_FLOAT, PLACES, Cell, Lowered, Place, Probed, Quantizer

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


def mark_of(quantizer: Quantizer, cell: Cell) -> Mark:
    if cell.outcome == "not-run":
        return Mark("unknown")
    if cell.outcome == "raises" or (cell.is_quantized and cell.lowered and cell.lowered.raised):
        return Mark("raises")
    if cell.wrong or (_lowering_spoils(cell) and not quantizer.lacks_vnni):
        return Mark("wrong")
    in_int8 = runs_in_int8(cell)
    if not cell.is_quantized and not in_int8:
        return Mark("float")
    if in_int8 is False:
        return FLOAT_KERNEL
    return LOSSY if cell.error_db is not None and cell.error_db < LOSSY_DB else KERNEL if in_int8 else IN_GRAPH


def _lowering_spoils(cell: Cell) -> bool:
    after = cell.lowered.error_db if cell.lowered else None
    return after is not None and after < LOSSY_DB <= (LOSSY_DB if cell.exact else cell.error_db or 0)


def answer(quantizer: Quantizer, cells: Mapping[Place, Cell]) -> tuple[Mark, Place]:
    """That of the pattern alone, unless neighbours make the difference."""
    alone, between = (mark_of(quantizer, cells[place]) for place in PLACES)
    return (BESIDE, "between") if alone == Mark("float") and between in QUANTIZED else (alone, "alone")


def detail_text(quantizer: Quantizer, cell: Cell) -> Text:
    if cell.outcome == "raises":
        return text(f"at {cell.step}: {cell.detail}")
    error = "Equal to float" if cell.exact else None if cell.error_db is None else f"{cell.error_db:g} dB from float"
    fused = "Fused" if is_fused(cell) and not cell.detail else None
    remark = None if cell.detail.startswith(IN_FLOAT) and runs_in_int8(cell) is not None else cell.detail
    lowered = _lowered_text(quantizer, cell, cell.lowered) if cell.lowered else None
    return sentences([fused, error, remark, lowered])


def _lowered_text(quantizer: Quantizer, cell: Cell, lowered: Lowered) -> Text:
    if lowered.raised:
        return text(f"Lowering it raises {lowered.raised}")
    kernels = joined(text(Code(name), f" on {dtype}") for name, dtype in dict.fromkeys(own_kernels(cell)))
    error = None if lowered.error_db is None else f", {lowered.error_db:g} dB"
    cause = " on this CPU, which lacks VNNI" if quantizer.lacks_vnni and _lowering_spoils(cell) else None
    return text("Lowered: ", kernels or "no kernel of its own", error, cause)


def departures_of(probed: Probed) -> Text:
    return text("Called with ", departures_text(probed.departures)) if probed.departures else ()


def where_probed(quantizer: Quantizer) -> Paragraph:
    versions = ", ".join(f"{name} {version}" for name, version in quantizer.versions.items())
    return paragraph(
        f"Observed with torch {quantizer.torch}, {versions} on {quantizer.cpu}. ",
        "A pattern that it quantizes was also lowered and run." if quantizer.lowering else "Nothing was lowered.",
        text(" Models are exported with ", Code("strict=True"), ".") if quantizer.strict else None,
        text(
            " That CPU lacks VNNI, so its int8 kernels saturate and are far less exact than the graph. On such a CPU, "
            "give the config ",
            Code("reduce_range=True"),
            ".",
        )
        if quantizer.lacks_vnni
        else None,
        style="note",
    )
