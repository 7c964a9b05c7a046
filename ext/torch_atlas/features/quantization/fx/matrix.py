"""The matrix of all patterns against all backends."""

from collections.abc import Iterator

from torch_atlas.core.catalog import Catalog
from torch_atlas.core.directive import DirectiveCall, chosen_rows, named_by_content, words
from torch_atlas.core.facts import Facts
from torch_atlas.core.names import unknown_name
from torch_atlas.document.elements import Block, Grid, GridRow, Page, PageRef, counted, paragraph, text
from torch_atlas.document.phrases import refs
from torch_atlas.features.quantization.fx.backends import gone
from torch_atlas.features.quantization.fx.matrix_cells import ANY_DTYPE, DECLARATIONS, OVERALL, cells_of, marks_for
from torch_atlas.features.quantization.fx.outcomes import probed_cpus
from torch_atlas.features.quantization.fx.parts import PROBES
from torch_atlas.features.quantization.patterns.index import differences, pattern_index
from torch_atlas.features.quantization.patterns.outcomes import GridCell, grid_row
from torch_atlas.features.quantization.patterns.parts import BACKENDS
from torch_atlas.features.quantization.patterns.records import MODE_LABELS, PatternConfig

_DIFFERENCES = "differences"
_AXES = ("Mode or dtype", "Backend", "Outcome")


def pages(catalog: Catalog) -> Iterator[Page]:
    description = "Every quantization pattern against every backend config, declared and observed."
    content = _blocks(catalog, list(catalog.facts.names(BACKENDS)), None, observed=True)
    yield Page("matrix", "Patterns by backend", content, description, parent="backends", rank=50)


def embedded(catalog: Catalog, call: DirectiveCall) -> tuple[Block, ...]:
    columns = _columns(catalog.facts, call)
    only = None if gone(catalog) else chosen_rows(call.rows, pattern_index(catalog).configs)
    return tuple(map(named_by_content, _blocks(catalog, columns, only, observed=call.observed)))


def _columns(facts: Facts, call: DirectiveCall) -> list[str]:
    known = {name.lower(): name for name in (_DIFFERENCES, *facts.names(BACKENDS))}
    wanted = [word.lower() for word in words(call.columns)]
    if strangers := [word for word in wanted if word not in known]:
        raise unknown_name("column", strangers[0], known)
    return list(dict.fromkeys(known[word] for word in wanted)) or list(facts.names(BACKENDS))


def shown_backends(facts: Facts, call: DirectiveCall) -> list[str]:
    return _backends_of(facts, _columns(facts, call))


def _backends_of(facts: Facts, columns: list[str]) -> list[str]:
    return [name for name in columns if name in facts.names(BACKENDS)] or list(facts.names(BACKENDS))


def _blocks(catalog: Catalog, columns: list[str], only: list[str] | None, *, observed: bool) -> tuple[Block, ...]:
    if notice := gone(catalog):
        return notice
    backends = _backends_of(catalog.facts, columns)
    probes = {name: catalog.facts.get(PROBES, name, only) for name in backends} if observed else {}
    listings = [
        {name: configs[name] for name in backends if name in configs}
        for pattern, configs in pattern_index(catalog).configs.items()
        if (only is None or pattern in only) and not configs.keys().isdisjoint(backends)
    ]
    listings.sort(key=lambda listed: _interest(catalog, listed))
    cells = [cells_of(listed, probes) for listed in listings]
    used = dict.fromkeys(layer for row in cells for column in row.values() for layer in column)
    leading = (each for each in (*MODE_LABELS.values(), DECLARATIONS) if each in used)
    layers = tuple(dict.fromkeys([OVERALL if observed else ANY_DTYPE, *leading, *used]))

    def row(listed: dict[str, PatternConfig], cells: dict[str, dict[str, GridCell]]) -> GridRow:
        aspects = ", ".join(differences(listed.values()))
        compared = GridCell("x", f"They differ in {aspects}.") if aspects else GridCell("=")
        lines = (
            [cells.get(name, {}).get(layer, GridCell("-")) if name in backends else compared for name in columns]
            if any(layer in each for each in cells.values())
            else []
            for layer in layers
        )
        return grid_row(next(iter(listed.values())).pattern, list(lines))

    rows, cpus = tuple(map(row, listings, cells)), probed_cpus(probes.values())
    seen = text(f"what came of the call as people write it, on {cpus} (", PageRef("backends", "on which engine"), ").")
    meaning = seen if cpus else "whether the backend declares the pattern."
    return (
        paragraph(f"{counted(len(rows), 'pattern')}. A mark says ", meaning, style="lead"),
        Grid("Pattern", tuple(columns), rows, marks_for(len(backends)), layers, _AXES, "patterns", "matrix"),
        paragraph("Each has a page: ", refs("backend", backends), "."),
    )


def _interest(catalog: Catalog, listed: dict[str, PatternConfig]) -> tuple[bool, bool]:
    """Return a key that sorts layers with weights first, and the modules that nobody writes last."""
    first = next(iter(next(iter(listed.values())).pattern.items), "")
    return first.startswith("torch.ao."), not pattern_index(catalog).modules_of(first, "reference_quantized_module")
