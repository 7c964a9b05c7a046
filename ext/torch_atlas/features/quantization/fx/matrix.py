"""Makes the matrix of all patterns against all backends, with a mark and a note for each mode and dtype."""

from collections.abc import Iterator

from torch_atlas.core.catalog import Catalog
from torch_atlas.core.directive import DirectiveCall, chosen_columns, chosen_rows, named_by_content
from torch_atlas.core.facts import Facts
from torch_atlas.core.grouping import by_key
from torch_atlas.document.elements import Block, Grid, GridRow, Mark, Page, PageRef, counted, paragraph, text
from torch_atlas.document.marks import Style, label_of, new_mark
from torch_atlas.document.phrases import refs
from torch_atlas.document.plain import plain
from torch_atlas.features.quantization.fx.backends import gone
from torch_atlas.features.quantization.fx.outcomes import SIMULATED, detail_text, outcome_mark, probed_cpus, script_id
from torch_atlas.features.quantization.fx.parts import PROBES
from torch_atlas.features.quantization.fx.probes import FxObservation, Probes
from torch_atlas.features.quantization.patterns.index import differences, pattern_index
from torch_atlas.features.quantization.patterns.outcomes import LOSSY, GridCell, grid_row
from torch_atlas.features.quantization.patterns.parts import BACKENDS
from torch_atlas.features.quantization.patterns.pattern_text import dtype_config_text, pattern_path
from torch_atlas.features.quantization.patterns.records import MODE_LABELS, PatternConfig

#: The first layer, with probes and without.
_OVERALL, _ANY_DTYPE = "overall", "any dtype"
#: The layer of the patterns on which the backend configs disagree.
_DECLARATIONS = "where declarations differ"
_PARTLY = "The call as people write it runs quantized, but another declared dtype config or mode does not."
UNLISTED = new_mark(
    "not-in-config", Style("–", "not listed", "declared", "neutral", "The backend config does not list it.", "fails")
)
_MARKS = {
    "q": Mark("quantized"),
    "f": Mark("fused"),
    "p": new_mark("partly-quantized", Style("◐", "not in every dtype or mode", "observed", "good", _PARTLY)),
    "s": Mark(SIMULATED.kind, "quantized in reference"),
    "S": Mark(SIMULATED.kind, "fused in reference"),
    "l": LOSSY,
    "o": Mark("float"),
    "w": Mark("wrong"),
    "r": Mark("raises"),
    "d": Mark("declared"),
    "-": UNLISTED,
    "x": Mark("differs"),
    "=": new_mark("alike", Style("=", "alike", "declared", "neutral", "The backends that list it declare the same.")),
}
_KEYS = {mark: key for key, mark in _MARKS.items()} | {Mark("unknown"): "d"}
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
    return chosen_columns(call.columns, (_DIFFERENCES, *facts.names(BACKENDS))) or list(facts.names(BACKENDS))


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
    cells = [_cells_of(listed, probes) for listed in listings]
    used = dict.fromkeys(layer for row in cells for column in row.values() for layer in column)
    leading = (each for each in (*MODE_LABELS.values(), _DECLARATIONS) if each in used)
    layers = tuple(dict.fromkeys([_OVERALL if observed else _ANY_DTYPE, *leading, *used]))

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
        Grid("Pattern", tuple(columns), rows, _marks_for(len(backends)), layers, _AXES, "patterns", "matrix"),
        paragraph("Each has a page: ", refs("backend", backends), "."),
    )


def _interest(catalog: Catalog, listed: dict[str, PatternConfig]) -> tuple[bool, bool]:
    """Return a key that sorts layers with weights first, and the modules that nobody writes last."""
    first = next(iter(next(iter(listed.values())).pattern.items), "")
    return first.startswith("torch.ao."), not pattern_index(catalog).modules_of(first, "reference_quantized_module")


def _marks_for(backends: int) -> dict[str, Mark]:
    """Return the marks by their keys. Cells are compared by mark, so each way to declare a pattern has its own."""
    return _MARKS | {_way_key(way): Mark("differs", f"declared in way {way + 1}") for way in range(1, backends)}


def _way_key(way: int) -> str:
    return chr(0x100 + way) if way else "d"


def _cells_of(listed: dict[str, PatternConfig], probes: dict[str, Probes]) -> dict[str, dict[str, GridCell]]:
    """Return the cells of the backends that list a pattern, by backend and then by layer."""
    cells = {name: _observed(name, each, probes[name]) if probes else _declared(each) for name, each in listed.items()}
    ways: list[PatternConfig] = []
    for name, config in listed.items() if differences(listed.values()) else ():
        if all(differences([each, config]) for each in ways):
            ways.append(config)
        way = next(place for place, each in enumerate(ways) if not differences([each, config]))
        note = "; ".join(plain(dtype_config_text(each)) for each in config.dtype_configs) or "no dtypes"
        apart = f" It differs from {next(iter(listed))} in {', '.join(differences([ways[0], config]))}." if way else ""
        cells[name][_DECLARATIONS] = GridCell(_way_key(way), f"Declares {note}.{apart}")
    return cells


def _declares(config: PatternConfig) -> str:
    return f"Declares {', '.join(each.label for each in config.dtype_configs) or 'no dtypes'}."


def _declared(config: PatternConfig) -> dict[str, GridCell]:
    notes = by_key((each.label, f"{plain(dtype_config_text(each))}.") for each in config.dtype_configs)
    by_dtype = {label: GridCell("d", " Also: ".join(each)) for label, each in notes.items()}
    return {_ANY_DTYPE: GridCell("d", _declares(config)), **by_dtype}


def _observed(backend: str, config: PatternConfig, probes: Probes) -> dict[str, GridCell]:
    probed = probes.of(config)

    def cell(seen: FxObservation, opening: str = "") -> GridCell:
        note = opening + ("" if seen.was_run else "Not run. ") + plain(detail_text(seen), full_names=True)
        anchor = script_id(backend, probed.observations.index(seen)) if seen.script else ""
        return GridCell(
            _KEYS[outcome_mark(seen)], note, PageRef(pattern_path(config.name), "", anchor) if anchor else None
        )

    def overall() -> GridCell:
        mode, first = probed.first_answer
        if not first.was_run:
            return cell(first, f"{_declares(config)} ")
        others = [(MODE_LABELS[each], seen) for each, seen in probed.declared.items()]
        others += ((dtypes.label, seen) for dtypes, seen in probed.cells)
        marks = ((name, outcome_mark(seen)) for name, seen in others)
        apart = "; ".join(f"{name}: {label_of(mark)}" for name, mark in marks if mark != outcome_mark(first))
        is_partial = first.works and not first.simulated and any(_fails(seen) for _, seen in others)
        key, note, script = cell(first, f"{_declares(config)} Tried {MODE_LABELS[mode]}: ")
        note = f"{note.removesuffix('.')}. Otherwise for {apart}." if apart else note
        return GridCell("p" if is_partial else key, note, script)

    found = {_OVERALL: overall(), **{MODE_LABELS[mode]: cell(seen) for mode, seen in probed.ordinary.items()}}
    for label, alike in by_key((dtypes.label, (dtypes, seen)) for dtypes, seen in probed.cells).items():
        notes = (cell(seen, f"{plain(dtype_config_text(dtypes))}. ").note for dtypes, seen in alike)
        # Of several dtype configs with one label, the first that fails gives the mark.
        found[label] = cell(max((seen for _, seen in alike), key=_fails))._replace(note=" Also: ".join(notes))
    return found


def _fails(seen: FxObservation) -> bool:
    return seen.was_run and not seen.works
