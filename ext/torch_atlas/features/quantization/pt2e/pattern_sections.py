"""Adds the quantizers' results to the page of a pattern, and to that of its Python name."""

from collections import defaultdict
from collections.abc import Iterable, Iterator

from torch_atlas.calls.patterns import Pattern
from torch_atlas.core.catalog import Catalog
from torch_atlas.core.grouping import by_key
from torch_atlas.document.elements import (
    Block,
    Code,
    Folded,
    Mark,
    PageRef,
    Ref,
    Row,
    Section,
    Strong,
    Table,
    Text,
    column,
    joined,
    lines,
    paragraph,
    row,
    text,
)
from torch_atlas.document.marks import label_of
from torch_atlas.document.phrases import Fact, prose, refs
from torch_atlas.features.quantization.patterns.outcomes import called_with
from torch_atlas.features.quantization.patterns.python_names import own_patterns
from torch_atlas.features.quantization.patterns.records import MODE_LABELS, MODES, Mode
from torch_atlas.features.quantization.pt2e.index import all_quantizers, is_variant, successors
from torch_atlas.features.quantization.pt2e.moving import both_sides, old_side
from torch_atlas.features.quantization.pt2e.outcomes import MARKS, QUANTIZED, answer, detail_text, mark_of
from torch_atlas.features.quantization.pt2e.records import Converted, Placement, Quantizer
from torch_atlas.features.quantization.pt2e.scripts import SCRIPT_ID, script_of_all


def _that_tried(quantizers: Iterable[Quantizer], pattern: Pattern) -> list[Quantizer]:
    return [each for each in quantizers if pattern.name in each.patterns]


def _first_answer(quantizer: Quantizer, pattern: Pattern) -> tuple[Mode, Mark]:
    """Return the first mode that quantizes the pattern, or else the first of all, and its mark."""
    marks = [(mode, answer(quantizer, cells)[0]) for mode, cells in quantizer.patterns[pattern.name].cells.items()]
    return next((each for each in marks if each[1] in QUANTIZED), marks[0])


def _grouped(quantizers: Iterable[Quantizer], pattern: Pattern) -> Text:
    groups: dict[Mark, list[Text]] = defaultdict(list)
    for each in _that_tried(quantizers, pattern):
        mode, mark = _first_answer(each, pattern)
        says_mode = mark in QUANTIZED and mode != "static"
        groups[mark].append(text(Ref("quantizer", each.name), f" ({MODE_LABELS[mode]})" if says_mode else None))
    return joined((text(mark, " ", joined(groups[mark])) for mark in MARKS.values() if mark in groups), "; ")


def of_pattern(catalog: Catalog, pattern: Pattern) -> Iterator[Fact]:
    quantizers = (each for name, each in all_quantizers(catalog).items() if not is_variant(name))
    yield Fact("quantizer", "PT2E quantizers", _grouped(quantizers, pattern))


def in_short(catalog: Catalog, pattern: Pattern) -> Iterator[str]:
    for each in _that_tried(successors(catalog).values(), pattern):
        yield f"{each.name}: {label_of(_first_answer(each, pattern)[1])}"


def of_name(catalog: Catalog, name: str) -> Iterator[Fact]:
    pairs = successors(catalog)
    for pattern in own_patterns(catalog, name)[:1] if pairs else ():
        old = by_key((mark, backend) for backend in pairs if (mark := _first_fx_mark(catalog, backend, pattern)))
        fx = joined((text(mark, " ", refs("backend", names)) for mark, names in old.items()), "; ")
        if new := _grouped(pairs.values(), pattern):
            more = Ref("pattern", pattern.name, "more")
            yield Fact("quantizer", "In int8", text(fx and text("FX: ", fx, ". "), "PT2E: ", new, " (", more, ")"))


def _first_fx_mark(catalog: Catalog, backend: str, pattern: Pattern) -> Text:
    for mode in MODES:
        if (side := old_side(catalog, backend, pattern, mode)).was_probed:
            return text(side.mark, None if mode == "static" else f" ({MODE_LABELS[mode]})")
    return ()


def sections(catalog: Catalog, pattern: Pattern) -> Iterator[Block]:
    if not (quantizers := _that_tried(all_quantizers(catalog).values(), pattern)):
        return
    if pairs := {old: new for old, new in successors(catalog).items() if new in quantizers}:
        yield _side_by_side(catalog, pattern, pairs)
    columns = column("quantizer"), column("outcome", "Alone, and between quantized layers")
    method = (
        "In a graph, `int8(x)` is a quantize and a dequantize. Between layers, the error is that of the whole model. "
    )
    note = paragraph(prose(method).text, called_with(quantizers[0].patterns[pattern.name].call.differs), style="note")
    listing = script_of_all(quantizers, pattern.name)
    script = [Folded(text("The script for each of these cells"), (listing,), ids=(SCRIPT_ID,))] if listing.code else []
    yield Section("With each quantizer", (Table(columns, tuple(_rows(quantizers, pattern)), "cells"), note, *script))


def _side_by_side(catalog: Catalog, pattern: Pattern, pairs: dict[str, Quantizer]) -> Section:
    columns = [column("mode")]
    for old, new in pairs.items():
        columns += column(old, f"FX {old}"), column(new.name, f"→ PT2E {new.name}")
    rows = []
    for mode in MODES:
        sides = [side for pair in pairs.items() for side in both_sides(catalog, *pair, pattern, mode)]
        if any(side.was_probed for side in sides):
            rows.append(row(MODE_LABELS[mode], *(side.text for side in sides)))
    more = paragraph(PageRef("moving-to-pt2e", "All that is lost and gained"), style="note")
    return Section("From FX to PT2E", (Table(tuple(columns), tuple(rows), "modes"), more))


def _rows(quantizers: list[Quantizer], pattern: Pattern) -> Iterator[Row]:
    """Make a row for each outcome, which the quantizers and modes that say the very same share."""
    groups = by_key(
        (
            lines(_cell_text(each, *cell) for cell in placed.items()),
            text(Ref("quantizer", each.name), f", {MODE_LABELS[mode]}"),
        )
        for each in quantizers
        for mode, placed in each.patterns[pattern.name].cells.items()
    )
    return (row(lines(names), outcome) for outcome, names in groups.items())


def _cell_text(quantizer: Quantizer, place: Placement, cell: Converted) -> Text:
    verdict = text(Strong(f"{place.capitalize()}: "), mark_of(quantizer, cell), " ", detail_text(quantizer, cell))
    return lines([verdict, cell.graph and Code(cell.graph)])
