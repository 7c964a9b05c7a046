"""All patterns against all quantizers."""

from collections.abc import Iterator, Sequence

from torch_atlas.calls.patterns import Pattern
from torch_atlas.core.catalog import Catalog
from torch_atlas.document.elements import Evidence, Grid, GridRow, Page, PageRef, Ref, paragraph
from torch_atlas.document.phrases import refs
from torch_atlas.document.plain import plain
from torch_atlas.features.quantization.fx.outcomes import MODE_LABELS, sentences
from torch_atlas.features.quantization.patterns.pattern_text import pattern_label, pattern_path, short_label
from torch_atlas.features.quantization.patterns.records import MODES, Mode
from torch_atlas.features.quantization.pt2e.index import all_quantizers, is_variant, most_wanted_first
from torch_atlas.features.quantization.pt2e.outcomes import KEYS, MARKS, answer, departures_of, detail_text
from torch_atlas.features.quantization.pt2e.records import Quantizer
from torch_atlas.features.quantization.pt2e.scripts import SCRIPT_ID

#: A key of the marks, and a note.
GridCell = tuple[str, str]


def pages(catalog: Catalog) -> Iterator[Page]:
    if not (quantizers := {name: each for name, each in all_quantizers(catalog).items() if not is_variant(name)}):
        return
    patterns = most_wanted_first(catalog, (probed for each in quantizers.values() for probed in each.patterns.values()))
    rows = tuple(
        grid_row(pattern, [[_cell(each, pattern, mode) for each in quantizers.values()] for mode in MODES])
        for pattern in patterns
    )
    layers, axes = tuple(MODE_LABELS.values()), ("Mode", "Quantizer", "Outcome")
    lead = paragraph(
        "torchao's PT2E quantizers publish no table, so we ran each on every pattern. From FX? See ",
        PageRef("moving-to-pt2e", "what is lost and gained"),
        ".",
        style="lead",
    )
    grid = Grid("Pattern", tuple(quantizers), rows, MARKS, layers, axes, "patterns", "quantizers")
    blocks = lead, grid, paragraph("Each has a page: ", refs("quantizer", quantizers), ".")
    yield Page("quantizers", "Patterns by quantizer", blocks, "What each PT2E quantizer quantizes.", rank=39)


def grid_row(pattern: Pattern, layers: Sequence[Sequence[GridCell]]) -> GridRow:
    script = PageRef(pattern_path(pattern.name), "", SCRIPT_ID)
    return GridRow(
        (Ref("pattern", pattern.name, short_label(pattern)),),
        tuple("".join(key for key, _ in cells) for cells in layers),
        tuple(tuple(note for _, note in cells) for cells in layers),
        pattern.name,
        other_names=(pattern_label(pattern),),
        evidence=Evidence.of([None if key in "?-" else script for key, _ in cells] for cells in layers),
    )


def _cell(quantizer: Quantizer, pattern: Pattern, mode: Mode) -> GridCell:
    if mode not in quantizer.recipes:
        return "-", ""
    if (probed := quantizer.patterns.get(pattern.name)) is None:
        return "?", ""
    mark, place = answer(quantizer, probed.cells[mode])
    return KEYS[mark], plain(sentences([detail_text(quantizer, probed.cells[mode][place]), departures_of(probed)]))
