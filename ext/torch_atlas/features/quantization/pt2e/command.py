"""Implements ``torch-atlas quantizer``."""

import argparse
from collections.abc import Iterator, Sequence
from typing import Any

from torch_atlas.core.directive import chosen_rows
from torch_atlas.core.feature import Command, Feature
from torch_atlas.document.elements import Block, Bullets, Item, Listing, Section, text
from torch_atlas.document.marks import label_of
from torch_atlas.document.plain import plain
from torch_atlas.features.quantization.patterns.outcomes import called_with, sentences
from torch_atlas.features.quantization.patterns.records import MODE_LABELS, Mode
from torch_atlas.features.quantization.pt2e.outcomes import (
    detail_text,
    in_other_ways,
    mark_of,
    other_ways,
    where_probed,
)
from torch_atlas.features.quantization.pt2e.parts import QUANTIZERS, pattern_names
from torch_atlas.features.quantization.pt2e.records import Placement, Probed, Quantizer
from torch_atlas.features.quantization.pt2e.scripts import script
from torch_atlas.terminal import output
from torch_atlas.terminal.reader import NAME_OR_TARGET, own, reading


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("name", help=NAME_OR_TARGET)
    parser.add_argument("--pattern", action="append", default=[], help="only this pattern; it may hold * and ?")
    parser.add_argument("--scripts", action="store_true", help="also print the script of each cell")


def run(options: argparse.Namespace, features: Sequence[Feature]) -> int:
    with reading(options, features) as reader:
        facts = reader.facts(quantizers=own(options.name))
        only = chosen_rows(" ".join(options.pattern), pattern_names(facts, options.name))
        quantizer = facts.get(QUANTIZERS, options.name, only)
    probes = [each for name, each in quantizer.patterns.items() if only is None or name in only]
    if options.json:
        patterns = [_record(quantizer, each, mode, scripts=options.scripts) for each in probes for mode in each.cells]
        versions = dict(sorted(quantizer.environment.packages.items()))
        output.show_json({"name": quantizer.name, "versions": versions, "patterns": patterns})
    else:
        sections = (Section(each.pattern.name, (*_blocks(quantizer, each, options.scripts),)) for each in probes)
        output.show_blocks([where_probed(quantizer), *sections])
    return 0


def _blocks(quantizer: Quantizer, probed: Probed, scripts: bool) -> Iterator[Block]:
    items = [Item(departures)] if (departures := called_with(probed.call.differs)) else []
    for mode, place, cell in probed.each_cell():
        outcome = text(f"{MODE_LABELS[mode]}, {place}: ", mark_of(cell), ". ", detail_text(cell))
        items.append(Item(sentences([outcome, *in_other_ways(probed, mode, place)])))
        if scripts:
            yield from (Bullets(tuple(items)), Listing(script(quantizer, probed, mode, place)))
            items = []
    yield Bullets(tuple(items))


def _record(quantizer: Quantizer, probed: Probed, mode: Mode, *, scripts: bool) -> dict[str, Any]:
    def of(place: Placement) -> dict[str, Any]:
        cell = probed.cells[mode][place]
        return {
            "outcome": "quantized" if cell.is_quantized and not cell.is_fused else cell.plain_outcome,
            "wrong": mark_of(cell).kind == "wrong",
            "error_db": cell.error_db,
            "detail": plain(detail_text(cell)),
            "graph": cell.graph,
            "int8_kernel": cell.runs_in_int8,
            "kernels": [name for name, _ in cell.own_kernels],
            "mark": label_of(mark_of(cell)),
            **({"script": script(quantizer, probed, mode, place)} if scripts else {}),
        }

    departures = [each.label for each in probed.call.differs]
    return {
        "name": probed.pattern.name,
        "mode": mode,
        **of("alone"),
        "departures": departures,
        "between": of("between"),
        **{
            each.way: _record(quantizer, each, mode, scripts=scripts)
            for each in other_ways(probed)
            if mode in each.cells
        },
    }


COMMAND = Command("quantizer", "print what a PT2E quantizer quantizes", add_arguments, run)
