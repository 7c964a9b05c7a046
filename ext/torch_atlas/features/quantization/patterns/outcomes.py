"""Makes the marks, phrases and grid rows with which both FX's and PT2E's results are shown."""

from collections.abc import Iterable, Sequence
from string import ascii_letters
from typing import Any, NamedTuple

from torch_atlas.calls.call import Change
from torch_atlas.calls.patterns import Pattern
from torch_atlas.core.machine import WITHOUT_VNNI
from torch_atlas.document.elements import Code, Evidence, Grid, GridRow, Mark, PageRef, Piece, Text, joined, text
from torch_atlas.document.marks import Style, label_of, new_mark
from torch_atlas.features.quantization.patterns.pattern_text import pattern_label, short_ref
from torch_atlas.features.quantization.patterns.surveys import TWICE_DB, Measured, PatternSurvey

_LIMIT = "It ran quantized, but far from float: a limit of the method, no fault."
LOSSY = new_mark("lossy", Style("↘", "lossy", "observed", "caution", _LIMIT, "works"))
_IN_PART = "Some of its operators work on quantized data, and others in float."
PARTLY = new_mark("part-float", Style("◔", "partly quantized", "observed", "caution", _IN_PART, "works"))
_ON_VNNI = "That holds on a CPU with VNNI. Without, the kernels saturate, and the error is at least twice as large."
SATURATES = new_mark("saturates", Style("◑", "saturates without VNNI", "observed", "caution", _ON_VNNI, "works"))
#: The kinds of the marks that fall short of being quantized, from the mildest to the worst.
_SHORTFALLS = (SATURATES.kind, PARTLY.kind, LOSSY.kind, "float-kernel", "float", "wrong", "raises")


def severity(mark: Mark) -> int:
    """Rank a mark by how far it falls short. One that does not, or that stands for no result, gets 0."""
    return _SHORTFALLS.index(mark.kind) + 1 if mark.kind in _SHORTFALLS else 0


def is_failure(mark: Mark) -> bool:
    return mark.kind in ("wrong", "raises")


def runs_in_int8(mark: Mark) -> bool:
    """Say whether the mark of a result is one under which something ran quantized, and gave more than noise."""
    return mark.kind != "unknown" and severity(mark) <= severity(LOSSY)


def qualified(mark: Mark, words: str) -> Mark:
    return Mark(mark.kind, f"{label_of(mark)}{words}")


def saturates(with_vnni: Measured, without: Measured) -> bool:
    """Say whether a result is much worse on a CPU without VNNI."""
    if without.exact or not (with_vnni.exact or with_vnni.error_db is not None):
        return False
    return without.error_db is None or with_vnni.error_db is None or without.error_db <= with_vnni.error_db - TWICE_DB


def saturating(mark: Mark) -> Mark:
    """Return the mark for a result that has this one with VNNI, and that saturates without."""
    kind = mark.kind if severity(mark) else SATURATES.kind
    return Mark(kind, f"{label_of(mark)}, {label_of(SATURATES)}") if runs_in_int8(mark) else mark


def vnni_note(surveys: Iterable[PatternSurvey[Any, Any]]) -> Text:
    """Say how the results without VNNI were made, if any of these surveys has both kinds."""
    if not any(each.has_both_ways for each in surveys):
        return ()
    switches = Code(" ".join(f"{name}={value}" for name, value in WITHOUT_VNNI.items()))
    return text(" The x86 kernels ran with VNNI and without. To run a script without, set ", switches, ".")


def sentences(pieces: Iterable[Piece]) -> Text:
    """Join the pieces that are not empty, with a full stop between them unless they bring their own."""
    found: Text = ()
    for piece in filter(None, pieces):
        has_stop = bool(found) and isinstance(found[-1], str) and found[-1].endswith((".", "!", "?"))
        found = text(found, " " if has_stop else ". " if found else None, piece)
    return found


def changes_text(changes: Iterable[Change]) -> Text:
    return joined(each.label if each.kind == "words" else Code(each.label) for each in changes)


def called_with(changes: Sequence[Change]) -> Text:
    return text("Called with ", changes_text(changes)) if changes else ()


def distance_text(seen: Measured, if_exact: str = "equal to float") -> str:
    if seen.error_db is not None:
        return f"{seen.error_db:g} dB from float"
    return if_exact if seen.exact else ""


class GridCell(NamedTuple):
    mark: Mark
    note: str = ""
    #: Where the script is that gave the mark.
    script: PageRef | None = None


def pattern_grid(
    columns: Iterable[str],
    rows: dict[Pattern, list[list[GridCell]]],
    layers: Sequence[str],
    axes: tuple[str, str, str],
    name: str,
) -> Grid:
    """Make a grid from each pattern's cells, which are by layer and then by column."""
    used = {cell.mark for lines in rows.values() for cells in lines for cell in cells}
    ordered = sorted(used, key=lambda mark: (severity(mark), mark.kind, mark.label))
    keys = {mark: ascii_letters[place : place + 1] or chr(0x100 + place) for place, mark in enumerate(ordered)}
    grid_rows = tuple(
        GridRow(
            (short_ref(pattern),),
            tuple("".join(keys[cell.mark] for cell in cells) for cells in lines),
            tuple(tuple(cell.note for cell in cells) for cells in lines),
            pattern.name,
            other_names=(pattern_label(pattern),),
            evidence=Evidence.of([cell.script for cell in cells] for cells in lines),
        )
        for pattern, lines in rows.items()
    )
    marks = {key: mark for mark, key in keys.items()}
    return Grid("Pattern", tuple(columns), grid_rows, marks, tuple(layers), axes, "patterns", name)
