"""Adds the quantizers' results to the page of a pattern, and to that of its Python name."""

from collections.abc import Iterable, Iterator

from torch_atlas.calls.patterns import Pattern
from torch_atlas.core.catalog import Catalog
from torch_atlas.core.grouping import by_key
from torch_atlas.document.elements import (
    Block,
    Code,
    Folded,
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
from torch_atlas.features.quantization.fx.outcomes import summary_text
from torch_atlas.features.quantization.fx.parts import wherever_tried
from torch_atlas.features.quantization.patterns.outcomes import called_with, runs_in_int8, sentences, severity
from torch_atlas.features.quantization.patterns.python_names import own_patterns
from torch_atlas.features.quantization.patterns.records import MODE_LABELS, MODES
from torch_atlas.features.quantization.pt2e.index import all_quantizers, successors
from torch_atlas.features.quantization.pt2e.moving import both_sides
from torch_atlas.features.quantization.pt2e.outcomes import (
    detail_text,
    first_answer,
    in_other_ways,
    mark_of,
    other_answers,
    other_ways,
    way_text,
)
from torch_atlas.features.quantization.pt2e.records import Converted, Placement, Probed, Quantizer
from torch_atlas.features.quantization.pt2e.scripts import SCRIPT_ID, script_of_all


def _that_tried(quantizers: Iterable[Quantizer], pattern: Pattern) -> list[Quantizer]:
    return [each for each in quantizers if pattern.name in each.patterns]


def _summary(probed: Probed) -> Text:
    """Give the first answer, every mode that does worse, and a strict export if that does better."""
    mode, mark = first_answer(probed)
    says_mode = runs_in_int8(mark) and mode != "static"
    worse = by_key((each, MODE_LABELS[other]) for other, each in other_answers(probed))
    buts = [text(each, f" ({', '.join(modes)})") for each, modes in worse.items()]
    return joined(
        [
            text(mark, f" ({MODE_LABELS[mode]})" if says_mode else None),
            joined([*buts, *in_other_ways(probed, mode)], " and "),
        ],
        " but ",
    )


def _grouped(quantizers: Iterable[Quantizer], pattern: Pattern) -> Text:
    tried = [(each.name, each.patterns[pattern.name]) for each in _that_tried(quantizers, pattern)]
    tried.sort(key=lambda each: (first_answer(each[1])[1].kind == "unknown", severity(first_answer(each[1])[1])))
    groups = by_key((_summary(probed), name) for name, probed in tried)
    return joined((text(said, " ", refs("quantizer", names)) for said, names in groups.items()), "; ")


def of_pattern(catalog: Catalog, pattern: Pattern) -> Iterator[Fact]:
    yield Fact("quantizer", "PT2E quantizers", _grouped(all_quantizers(catalog).values(), pattern))


def in_short(catalog: Catalog, pattern: Pattern) -> Iterator[str]:
    for each in _that_tried(successors(catalog).values(), pattern):
        probed = each.patterns[pattern.name]
        worse = (f", but {label_of(mark)} ({MODE_LABELS[mode]})" for mode, mark in other_answers(probed))
        yield f"{each.name}: {label_of(first_answer(probed)[1])}{''.join(worse)}"


def of_name(catalog: Catalog, name: str) -> Iterator[Fact]:
    pairs = successors(catalog)
    for pattern in own_patterns(catalog, name)[:1] if pairs else ():
        old = by_key((mark, backend) for backend in pairs if (mark := _first_fx_mark(catalog, backend, pattern)))
        fx = joined((text(mark, " ", refs("backend", names)) for mark, names in old.items()), "; ")
        if new := _grouped(pairs.values(), pattern):
            more = Ref("pattern", pattern.name, "more")
            yield Fact("quantizer", "In int8", text(fx and text("FX: ", fx, ". "), "PT2E: ", new, " (", more, ")"))


def _first_fx_mark(catalog: Catalog, backend: str, pattern: Pattern) -> Text:
    probed = wherever_tried(catalog, pattern).get(backend)
    return summary_text(probed) if probed and probed.first_answer[1].was_run else ()


def sections(catalog: Catalog, pattern: Pattern) -> Iterator[Block]:
    if not (quantizers := _that_tried(all_quantizers(catalog).values(), pattern)):
        return
    if pairs := {old: new for old, new in successors(catalog).items() if new in quantizers}:
        yield _side_by_side(catalog, pattern, pairs)
    usual = ((each, each.patterns[pattern.name]) for each in quantizers)
    results = [(quantizer, each) for quantizer, probed in usual for each in (probed, *other_ways(probed))]
    columns = column("quantizer"), column("outcome", "Alone, and between quantized layers")
    method = (
        "In a graph, `int8(x)` is a quantize and a dequantize. Between layers, the error is that of the whole model. "
    )
    ways = [Code(way) for way in dict.fromkeys(probed.way for _, probed in results) if way]
    hint = text("For the other rows, the script takes a fourth argument: ", joined(ways, " or ")) if ways else None
    note = paragraph(
        prose(method).text,
        sentences([called_with(quantizers[0].patterns[pattern.name].call.differs), hint]),
        style="note",
    )
    listing = script_of_all(results)
    script = [Folded(text("The script for each of these cells"), (listing,), ids=(SCRIPT_ID,))] if listing.code else []
    yield Section("With each quantizer", (Table(columns, tuple(_rows(results)), "cells"), note, *script))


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


def _rows(results: list[tuple[Quantizer, Probed]]) -> Iterator[Row]:
    """Make a row for each outcome, which the quantizers and modes that say the very same share."""
    groups = by_key(
        (
            lines(_cell_text(*cell) for cell in placed.items()),
            text(
                Ref("quantizer", each.name),
                f", {MODE_LABELS[mode]}",
                text(", with ", way_text(probed)) if probed.way else None,
            ),
        )
        for each, probed in results
        for mode, placed in probed.cells.items()
    )
    return (row(lines(names), outcome) for outcome, names in groups.items())


def _cell_text(place: Placement, cell: Converted) -> Text:
    verdict = text(Strong(f"{place.capitalize()}: "), mark_of(cell), " ", detail_text(cell))
    return lines([verdict, cell.graph and Code(cell.graph)])
