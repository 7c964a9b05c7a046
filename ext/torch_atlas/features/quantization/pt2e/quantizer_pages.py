"""The page of one quantizer: the support table that it does not publish."""

from collections.abc import Iterator

from torch_atlas.core.catalog import Catalog
from torch_atlas.core.directive import DirectiveCall, chosen_rows, named_by_content, words
from torch_atlas.core.names import unknown_name
from torch_atlas.document.elements import (
    Block,
    Code,
    Folded,
    Grid,
    Listing,
    Page,
    PageRef,
    Ref,
    Target,
    counted,
    paragraph,
    text,
)
from torch_atlas.document.phrases import about
from torch_atlas.document.plain import plain
from torch_atlas.document.urls import slug
from torch_atlas.features.quantization.fx.backends import gone
from torch_atlas.features.quantization.fx.outcomes import MODE_LABELS, sentences
from torch_atlas.features.quantization.patterns.parts import BACKENDS
from torch_atlas.features.quantization.patterns.records import Mode
from torch_atlas.features.quantization.pt2e.index import (
    all_quantizers,
    most_wanted_first,
    successors,
    title_of,
    variants_of,
)
from torch_atlas.features.quantization.pt2e.matrix import GridCell, grid_row
from torch_atlas.features.quantization.pt2e.outcomes import (
    KEYS,
    MARKS,
    QUANTIZED,
    answer,
    departures_of,
    detail_text,
    mark_of,
    where_probed,
)
from torch_atlas.features.quantization.pt2e.parts import QUANTIZERS, pattern_names
from torch_atlas.features.quantization.pt2e.records import PLACES, Place, Probed, Quantizer
from torch_atlas.features.quantization.pt2e.scripts import script


def pages(catalog: Catalog) -> Iterator[Page]:
    for name, quantizer in all_quantizers(catalog).items():
        content = _blocks(catalog, quantizer, list(quantizer.patterns.values()), list(quantizer.recipes))
        description = f"The patterns that the {name} quantizer of PT2E quantizes, in each mode."
        target = Target("quantizer", name)
        yield Page(
            f"quantizers/{slug(name)}", f"The {title_of(name)} quantizer", content, description, target, "quantizers"
        )


def embedded(catalog: Catalog, call: DirectiveCall) -> tuple[Block, ...]:
    [name] = call.arguments
    only = chosen_rows(call.rows, pattern_names(catalog.facts, name))
    quantizer = catalog.facts.get(QUANTIZERS, name, only)
    wanted = [word.lower() for word in words(call.columns)]
    if strangers := [word for word in wanted if word not in quantizer.recipes]:
        raise unknown_name("column", strangers[0], quantizer.recipes)
    probes = [each for pattern, each in quantizer.patterns.items() if only is None or pattern in only]
    modes = [mode for mode in quantizer.recipes if mode in wanted or not wanted]
    blocks = tuple(map(named_by_content, _blocks(catalog, quantizer, probes, modes)))
    return about("quantizer", name, blocks)


def lookup_lines(catalog: Catalog) -> dict[str, str]:
    return {
        f"quantizer {name}": f"PT2E; {_tally(each, list(each.patterns.values()), next(iter(each.recipes)))}"
        for name, each in all_quantizers(catalog).items()
    }


def _tally(quantizer: Quantizer, probes: list[Probed], mode: Mode) -> str:
    count = sum(answer(quantizer, each.cells[mode])[0] in QUANTIZED for each in probes)
    return f"quantizes {count:,} of {counted(len(probes), 'pattern')} ({MODE_LABELS[mode]})"


def _blocks(catalog: Catalog, quantizer: Quantizer, probes: list[Probed], modes: list[Mode]) -> tuple[Block, ...]:
    columns = [(mode, place) for mode in modes for place in PLACES]
    rows = tuple(
        grid_row(pattern, [[_cell(quantizer, quantizer.patterns[pattern.name], *each) for each in columns]])
        for pattern in most_wanted_first(catalog, probes)
    )
    titles = tuple(f"{MODE_LABELS[mode]} {place}" for mode, place in columns)
    axes, name = ("", "Mode and place", "Outcome"), f"quantizer-{slug(quantizer.name)}"
    old = next((backend for backend, each in successors(catalog).items() if each is quantizer), None)
    if gone(catalog) or old not in catalog.facts.names(BACKENDS):
        old = None
    lead = paragraph(
        f"It {_tally(quantizer, probes, modes[0])}, alone or between quantized layers.",
        old and text(" See ", PageRef("moving-to-pt2e", f"what changes from {old}", slug(quantizer.name)), "."),
        *(
            text(" With ", Code(setting), " it is ", Ref("quantizer", each.name), ".")
            for setting, each in variants_of(catalog, quantizer.name).items()
        ),
        style="lead",
    )
    scripts = (
        Folded(text(f"The script for {row.key}, {MODE_LABELS[mode]}"), (Listing(code),))
        for row in rows[:1]
        for mode in modes
        if (code := script(quantizer, row.key, mode, "alone"))
    )
    grid = Grid("Pattern", titles, rows, MARKS, axes=axes, unit="patterns", name=name)
    return lead, where_probed(quantizer), grid, *scripts


def _cell(quantizer: Quantizer, probed: Probed, mode: Mode, place: Place) -> GridCell:
    cell = probed.cells[mode][place]
    note = sentences([detail_text(quantizer, cell), departures_of(probed), cell.graph and f"Graph: {cell.graph}"])
    return KEYS[mark_of(quantizer, cell)], plain(note)
