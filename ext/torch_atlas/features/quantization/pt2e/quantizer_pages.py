"""Makes the support tables that quantizers do not publish: one of them all, and one on the page of each."""

from collections.abc import Iterator

from torch_atlas.calls.patterns import Pattern
from torch_atlas.core.catalog import Catalog
from torch_atlas.core.directive import DirectiveCall, chosen_columns, chosen_rows, named_by_content
from torch_atlas.document.elements import (
    Block,
    Code,
    Folded,
    Listing,
    Mark,
    Page,
    PageRef,
    Ref,
    Target,
    Text,
    counted,
    paragraph,
    text,
)
from torch_atlas.document.phrases import about, prose, refs
from torch_atlas.document.plain import plain
from torch_atlas.document.urls import slug
from torch_atlas.features.quantization.fx.backends import gone
from torch_atlas.features.quantization.patterns.outcomes import (
    GridCell,
    called_with,
    is_failure,
    pattern_grid,
    runs_in_int8,
    sentences,
)
from torch_atlas.features.quantization.patterns.parts import BACKENDS
from torch_atlas.features.quantization.patterns.pattern_text import pattern_path
from torch_atlas.features.quantization.patterns.records import MODE_LABELS, MODES, Mode
from torch_atlas.features.quantization.pt2e.index import (
    all_quantizers,
    in_order_of_use,
    successors,
    variants_of,
)
from torch_atlas.features.quantization.pt2e.known import KNOWN
from torch_atlas.features.quantization.pt2e.outcomes import (
    NO_MODE,
    answer,
    detail_text,
    in_other_ways,
    mark_of,
    where_probed,
)
from torch_atlas.features.quantization.pt2e.parts import QUANTIZERS, pattern_names
from torch_atlas.features.quantization.pt2e.records import PLACES, Placement, Probed, Quantizer
from torch_atlas.features.quantization.pt2e.scripts import SCRIPT_ID, SHOWN_IN_SCRIPTS, script


def matrix_pages(catalog: Catalog) -> Iterator[Page]:
    if not (quantizers := all_quantizers(catalog)):
        return
    patterns = in_order_of_use(probed for each in quantizers.values() for probed in each.patterns.values())
    rows = {
        pattern: [[_mode_cell(each, pattern, mode) for each in quantizers.values()] for mode in MODES]
        for pattern in patterns
    }
    layers, axes = tuple(MODE_LABELS.values()), ("Mode", "Quantizer", "Outcome")
    method = (
        "torchao's PT2E quantizers publish no table, so we ran each on every pattern. The most used come first. "
        "From FX? See {}."
    )
    lead = prose(method, PageRef("moving-to-pt2e", "what is lost and gained"), style="lead")
    grid = pattern_grid(quantizers, rows, layers, axes, "quantizers")
    blocks = lead, grid, paragraph("Each has a page: ", refs("quantizer", quantizers), ".")
    yield Page("quantizers", "Patterns by quantizer", blocks, "What each PT2E quantizer quantizes.", rank=39)


def pages(catalog: Catalog) -> Iterator[Page]:
    for name, quantizer in all_quantizers(catalog).items():
        content = _blocks(catalog, quantizer, list(quantizer.patterns.values()), list(quantizer.recipes))
        description = f"The patterns that the {name} quantizer of PT2E quantizes, in each mode."
        title = f"The {KNOWN[name].title if name in KNOWN else name} quantizer"
        yield Page(f"quantizers/{slug(name)}", title, content, description, Target("quantizer", name), "quantizers")


def embedded(catalog: Catalog, call: DirectiveCall) -> tuple[Block, ...]:
    [name] = call.arguments
    only = chosen_rows(call.rows, pattern_names(catalog.facts, name))
    quantizer = catalog.facts.get(QUANTIZERS, name, only)
    wanted = chosen_columns(call.columns, quantizer.recipes)
    probes = [each for pattern, each in quantizer.patterns.items() if only is None or pattern in only]
    modes = [mode for mode in quantizer.recipes if mode in wanted or not wanted]
    blocks = tuple(map(named_by_content, _blocks(catalog, quantizer, probes, modes)))
    return about("quantizer", name, blocks)


def lookup_lines(catalog: Catalog) -> dict[str, str]:
    return {
        f"quantizer {name}": f"PT2E; {_tally(list(each.patterns.values()), next(iter(each.recipes)))}"
        for name, each in all_quantizers(catalog).items()
    }


def _tally(probes: list[Probed], mode: Mode) -> str:
    marks = [answer(each.cells[mode])[0] for each in probes]
    failures = f", and fails on {count:,}" if (count := sum(map(is_failure, marks))) else ""
    quantized = sum(map(runs_in_int8, marks))
    return f"quantizes {quantized:,} of {counted(len(probes), 'pattern')} ({MODE_LABELS[mode]}){failures}"


def _blocks(catalog: Catalog, quantizer: Quantizer, probes: list[Probed], modes: list[Mode]) -> tuple[Block, ...]:
    columns = [(mode, place) for mode in modes for place in PLACES]
    rows = {
        pattern: [[_place_cell(quantizer.patterns[pattern.name], *each) for each in columns]]
        for pattern in in_order_of_use(probes)
    }
    titles = tuple(f"{MODE_LABELS[mode]} {place}" for mode, place in columns)
    axes, name = ("", "Mode and place", "Outcome"), f"quantizer-{slug(quantizer.name)}"
    old = next((backend for backend, each in successors(catalog).items() if each is quantizer), None)
    if gone(catalog) or old not in catalog.facts.names(BACKENDS):
        old = None
    lead = paragraph(
        f"It {_tally(probes, modes[0])}. ",
        "The first figure includes those that it quantizes in part, or only between quantized layers.",
        old and text(" See ", PageRef("moving-to-pt2e", f"what changes from {old}", slug(quantizer.name)), "."),
        *(
            text(" With ", Code(setting), " it is ", Ref("quantizer", each.name), ".")
            for setting, each in variants_of(catalog, quantizer.name).items()
        ),
        style="lead",
    )
    names = [each.name for each in rows]
    shown = [each for each in names if each == SHOWN_IN_SCRIPTS] or names[:1]
    scripts = (
        Folded(text(f"The script for {each}, {MODE_LABELS[mode]}"), (Listing(code),))
        for each in shown
        for mode in modes
        if (code := script(quantizer, quantizer.patterns[each], mode, "alone"))
    )
    grid = pattern_grid(titles, rows, ("",), axes, name)
    return lead, where_probed(quantizer), grid, *scripts


def _mode_cell(quantizer: Quantizer, pattern: Pattern, mode: Mode) -> GridCell:
    if mode not in quantizer.recipes:
        return GridCell(NO_MODE)
    if (probed := quantizer.patterns.get(pattern.name)) is None:
        return GridCell(Mark("unknown"))
    mark, place = answer(probed.cells[mode])
    return _cell(probed, mark, sentences([detail_text(probed.cells[mode][place]), *in_other_ways(probed, mode)]))


def _place_cell(probed: Probed, mode: Mode, place: Placement) -> GridCell:
    cell = probed.cells[mode][place]
    return _cell(probed, mark_of(cell), sentences([detail_text(cell), *in_other_ways(probed, mode, place)]), cell.graph)


def _cell(probed: Probed, mark: Mark, detail: Text, graph: str = "") -> GridCell:
    note = plain(sentences([detail, called_with(probed.call.differs), graph and f"Graph: {graph}"]))
    link = None if mark == Mark("unknown") else PageRef(pattern_path(probed.pattern.name), "", SCRIPT_ID)
    return GridCell(mark, note, link)
