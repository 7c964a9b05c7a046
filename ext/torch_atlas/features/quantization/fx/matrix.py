"""Makes the matrix of all patterns against all backends, with a mark and a note for each mode and dtype."""

from collections.abc import Iterator

from torch_atlas.calls.patterns import Pattern
from torch_atlas.core.catalog import Catalog
from torch_atlas.core.directive import DirectiveCall, chosen_columns, chosen_rows, named_by_content
from torch_atlas.core.facts import Facts
from torch_atlas.core.grouping import by_key
from torch_atlas.document.elements import Block, Mark, Page, PageRef, counted, paragraph, text
from torch_atlas.document.marks import Style, label_of, new_mark
from torch_atlas.document.phrases import refs
from torch_atlas.document.plain import plain
from torch_atlas.features.quantization.fx.backends import gone
from torch_atlas.features.quantization.fx.outcomes import (
    claims,
    detail_text,
    is_news,
    outcome_mark,
    probed_cpus,
    script_id,
    worse_than_first,
)
from torch_atlas.features.quantization.fx.parts import PROBES
from torch_atlas.features.quantization.fx.probes import FxObservation, PatternProbes, Probes
from torch_atlas.features.quantization.patterns.index import differences, most_used_first, pattern_index
from torch_atlas.features.quantization.patterns.outcomes import (
    SATURATES,
    GridCell,
    is_failure,
    pattern_grid,
    qualified,
    runs_in_int8,
    severity,
)
from torch_atlas.features.quantization.patterns.parts import BACKENDS
from torch_atlas.features.quantization.patterns.pattern_text import dtype_config_text, pattern_path
from torch_atlas.features.quantization.patterns.records import MODE_LABELS, Mode, PatternConfig

#: The first layer, with probes and without.
_OVERALL, _ANY_DTYPE = "overall", "any dtype"
#: The layer of the patterns on which the backend configs disagree.
_DECLARATIONS = "where declarations differ"
_UNEVEN = "The call as people write it runs quantized, but another declared dtype config or mode does worse."
UNEVEN = new_mark("partly-quantized", Style("◐", "not in every dtype or mode", "observed", "caution", _UNEVEN, "works"))
UNLISTED = new_mark(
    "not-in-config", Style("–", "not listed", "declared", "neutral", "The backend config does not list it.", "fails")
)
_ALIKE = new_mark("alike", Style("=", "alike", "declared", "neutral", "The backends that list it declare the same."))
_DECLARED = Mark("declared")
_NATIVE = "This backend config does not declare it. But people pass none, and FX then goes by the native one. "
_STAYS = "As people write it, it stays float."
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
    by_pattern = {next(iter(listed.values())).pattern: listed for listed in listings}
    cells = {each: _cells_of(each, by_pattern[each], probes) for each in sorted(by_pattern, key=most_used_first)}
    used = dict.fromkeys(layer for row in cells.values() for column in row.values() for layer in column)
    leading = (each for each in (*MODE_LABELS.values(), _DECLARATIONS) if each in used)
    layers = tuple(dict.fromkeys([_OVERALL if observed else _ANY_DTYPE, *leading, *used]))

    def row(listed: dict[str, PatternConfig], cells: dict[str, dict[str, GridCell]]) -> list[list[GridCell]]:
        aspects = ", ".join(differences(listed.values()))
        compared = GridCell(Mark("differs"), f"They differ in {aspects}.") if aspects else GridCell(_ALIKE)
        lines = (
            [cells.get(name, {}).get(layer, GridCell(UNLISTED)) if name in backends else compared for name in columns]
            if any(layer in each for each in cells.values())
            else []
            for layer in layers
        )
        return list(lines)

    rows, cpus = {each: row(by_pattern[each], cells[each]) for each in cells}, probed_cpus(probes.values())
    seen = text(f"what came of the call as people write it, on {cpus} (", PageRef("backends", "on which engine"), ").")
    meaning = seen if cpus else "whether the backend declares the pattern."
    return (
        paragraph(f"{counted(len(rows), 'pattern')}, the most used first. A mark says ", meaning, style="lead"),
        pattern_grid(columns, rows, layers, _AXES, "matrix"),
        paragraph("Each has a page: ", refs("backend", backends), "."),
    )


def _cells_of(
    pattern: Pattern, listed: dict[str, PatternConfig], probes: dict[str, Probes]
) -> dict[str, dict[str, GridCell]]:
    """Return the cells of the backends that list a pattern or ran it all the same, by backend and then by layer."""
    cells = {
        name: _observed(name, probes[name].of(each)) if probes else _declared(each) for name, each in listed.items()
    }
    cells |= {name: _observed(name, each.of_unlisted(pattern)) for name, each in probes.items() if name not in listed}
    ways: list[PatternConfig] = []
    for name, config in listed.items() if differences(listed.values()) else ():
        if all(differences([each, config]) for each in ways):
            ways.append(config)
        way = next(place for place, each in enumerate(ways) if not differences([each, config]))
        note = "; ".join(plain(dtype_config_text(each)) for each in config.dtype_configs) or "no dtypes"
        apart = f" It differs from {next(iter(listed))} in {', '.join(differences([ways[0], config]))}." if way else ""
        # Cells are compared by mark, so each way to declare a pattern has its own.
        mark = Mark("differs", f"declared in way {way + 1}") if way else _DECLARED
        cells[name][_DECLARATIONS] = GridCell(mark, f"Declares {note}.{apart}")
    return cells


def _declares(config: PatternConfig) -> str:
    return f"Declares {', '.join(each.label for each in config.dtype_configs) or 'no dtypes'}."


def _declared(config: PatternConfig) -> dict[str, GridCell]:
    notes = by_key((each.label, f"{plain(dtype_config_text(each))}.") for each in config.dtype_configs)
    by_dtype = {label: GridCell(_DECLARED, " Also: ".join(each)) for label, each in notes.items()}
    return {_ANY_DTYPE: GridCell(_DECLARED, _declares(config)), **by_dtype}


def _observed(backend: str, probed: PatternProbes) -> dict[str, GridCell]:
    config = probed.config

    def cell(seen: FxObservation, opening: str = "") -> GridCell:
        note = opening + ("" if seen.was_run else "Not run. ") + plain(detail_text(seen), full_names=True)
        anchor = script_id(backend, probed.observations.index(seen)) if seen.script else ""
        link = PageRef(pattern_path(config.name), "", anchor) if anchor else None
        return GridCell(outcome_mark(seen) if seen.was_run else _DECLARED, note, link)

    def of_mode(mode: Mode, seen: FxObservation) -> GridCell:
        if mode in probed.declared:
            return cell(seen)
        return (
            cell(seen, "" if probed.is_listed else _NATIVE)
            if is_news(seen)
            else GridCell(UNLISTED, _STAYS * seen.was_run)
        )

    def overall() -> GridCell:
        mode, first = probed.first_answer
        if not (first.was_run and probed.is_listed):
            return (
                cell(first, f"{_declares(config)} ") if probed.is_listed else _not_listed(probed, of_mode(mode, first))
            )
        marks = ((name, outcome_mark(seen)) for name, seen in claims(probed))
        apart = "; ".join(f"{name}: {label_of(mark)}" for name, mark in marks if mark != outcome_mark(first))
        _, note, script = cell(first, f"{_declares(config)} Tried {MODE_LABELS[mode]}: ")
        note = f"{note.removesuffix('.')}. Otherwise for {apart}." if apart else note
        return GridCell(overall_mark(probed), note, script)

    found = {_OVERALL: overall(), **{MODE_LABELS[mode]: of_mode(mode, seen) for mode, seen in probed.ordinary.items()}}
    for label, alike in by_key((dtypes.label, (dtypes, seen)) for dtypes, seen in probed.cells).items():
        notes = (cell(seen, f"{plain(dtype_config_text(dtypes))}. ").note for dtypes, seen in alike)
        worst = max((seen for _, seen in alike), key=lambda seen: severity(outcome_mark(seen)))
        found[label] = cell(worst)._replace(note=" Also: ".join(notes))
    return {layer: each for layer, each in found.items() if layer == _OVERALL or each.mark != UNLISTED}


def _not_listed(probed: PatternProbes, first: GridCell) -> GridCell:
    return (
        first if first.mark == UNLISTED else first._replace(mark=qualified(overall_mark(probed), ", though not listed"))
    )


def overall_mark(probed: PatternProbes) -> Mark:
    """Sum up one pattern on one backend. It is the first answer's mark only if nothing that is claimed does worse."""
    first, worse = outcome_mark(probed.first_answer[1]), worse_than_first(probed)
    # A wrong output that comes with no error is the more important news.
    if not worse or is_failure(first) or probed.first_answer[1].simulated:
        return first
    worst = max(worse, key=severity)
    if runs_in_int8(first):
        return worst if worst.kind == SATURATES.kind else UNEVEN
    return qualified(worst, " in some dtype or mode")
