"""The cells of the matrix for one pattern on one backend: a mark and a note for each mode and each dtype."""

from collections import defaultdict
from typing import NamedTuple

from torch_atlas.document.elements import Mark
from torch_atlas.document.marks import Style, label_of, new_mark
from torch_atlas.document.plain import plain
from torch_atlas.features.quantization.fx.ordinary import declared_calls, first_answer
from torch_atlas.features.quantization.fx.outcomes import LOSSY, MODE_LABELS, SIMULATED, detail_text, outcome_mark
from torch_atlas.features.quantization.fx.probes import Observation, PatternProbes, Probes
from torch_atlas.features.quantization.patterns.index import differences
from torch_atlas.features.quantization.patterns.pattern_text import dtype_config_text, dtype_label
from torch_atlas.features.quantization.patterns.records import PatternConfig

#: The first layer, with probes and without.
OVERALL, ANY_DTYPE = "overall", "any dtype"
#: The layer of the patterns on which the backend configs disagree.
DECLARATIONS = "where declarations differ"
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


class Cell(NamedTuple):
    key: str
    note: str = ""
    #: The call that gave the mark.
    seen: Observation | None = None


NOT_LISTED = Cell("-")


def difference_cell(aspects: list[str]) -> Cell:
    return Cell("x", f"They differ in {', '.join(aspects)}.") if aspects else Cell("=")


def marks_for(backends: int) -> dict[str, Mark]:
    """Cells are compared by their marks, so each further way to declare a pattern has one of its own."""
    return _MARKS | {_way_key(way): Mark("differs", f"declared in way {way + 1}") for way in range(1, backends)}


def _way_key(way: int) -> str:
    return chr(0x100 + way) if way else "d"


def cells_of(listed: dict[str, PatternConfig], probes: dict[str, Probes]) -> dict[str, dict[str, Cell]]:
    """By backend, and then by layer."""
    cells = {name: _by_layer(each, probes.get(name)) for name, each in listed.items()}
    ways: list[PatternConfig] = []
    for name, config in listed.items() if differences(listed.values()) else ():
        if all(differences([each, config]) for each in ways):
            ways.append(config)
        way = next(place for place, each in enumerate(ways) if not differences([each, config]))
        note = "; ".join(plain(dtype_config_text(each)) for each in config.dtype_configs) or "no dtypes"
        apart = f" It differs from {next(iter(listed))} in {', '.join(differences([ways[0], config]))}." if way else ""
        cells[name][DECLARATIONS] = Cell(_way_key(way), f"Declares {note}.{apart}")
    return cells


def _by_layer(config: PatternConfig, probes: Probes | None) -> dict[str, Cell]:
    declared = f"Declares {', '.join(map(dtype_label, config.dtype_configs)) or 'no dtypes'}."
    if probes is None:
        return {ANY_DTYPE: Cell("d", declared), **_by_dtype(config, None)}
    calls = probes.patterns.get(config.name, PatternProbes()).ordinary
    by_mode = {MODE_LABELS[mode]: _cell(seen) for mode, seen in calls.items()}
    return {OVERALL: _overall(config, probes, declared), **by_mode, **_by_dtype(config, probes)}


def _cell(seen: Observation, opening: str = "") -> Cell:
    detail = plain(detail_text(seen), full_names=True)
    return Cell(_KEYS[outcome_mark(seen)], opening + ("Not run. " if seen.outcome == "not-run" else "") + detail, seen)


def _by_dtype(config: PatternConfig, probes: Probes | None) -> dict[str, Cell]:
    """Of several dtype configs with one label, the mark is that of the first that fails."""
    found = defaultdict(list)
    for index, dtypes in enumerate(config.dtype_configs):
        seen, said = probes and probes.cell(config.name, index), f"{plain(dtype_config_text(dtypes))}."
        found[dtype_label(dtypes)].append(
            (bool(seen and _fails(seen)), _cell(seen, f"{said} ") if seen else Cell("d", said))
        )
    return {
        label: max(cells, key=lambda each: each[0])[1]._replace(note=" Also: ".join(cell.note for _, cell in cells))
        for label, cells in found.items()
    }


def _fails(seen: Observation) -> bool:
    return not seen.works and seen.outcome != "not-run"


def _overall(config: PatternConfig, probes: Probes, declared: str) -> Cell:
    mode, first = first_answer(config, probes)
    if first.outcome == "not-run":
        return _cell(first, f"{declared} ")
    others = [
        *((MODE_LABELS[each], seen) for each, seen in declared_calls(config, probes).items()),
        *((dtype_label(each), probes.cell(config.name, index)) for index, each in enumerate(config.dtype_configs)),
    ]
    cell = _cell(first, f"{declared} Tried {MODE_LABELS[mode]}: ")
    mark = outcome_mark(first)
    apart = [f"{name}: {label_of(outcome_mark(seen))}" for name, seen in others if outcome_mark(seen) != mark]
    is_partial = first.works and not first.simulated and any(_fails(seen) for _, seen in others)
    note = f"{cell.note.removesuffix('.')}. Otherwise for {'; '.join(apart)}." if apart else cell.note
    return Cell("p" if is_partial else cell.key, note, first)
