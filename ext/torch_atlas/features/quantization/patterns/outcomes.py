"""Makes the marks, phrases and grid rows with which both FX's and PT2E's results are shown."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from torch_atlas.calls.call import Change
from torch_atlas.calls.patterns import Pattern
from torch_atlas.document.elements import Code, Evidence, GridRow, PageRef, Piece, Text, joined, text
from torch_atlas.document.marks import Style, new_mark
from torch_atlas.features.quantization.patterns.pattern_text import pattern_label, short_ref
from torch_atlas.features.quantization.patterns.surveys import Measured

_LIMIT = "It ran quantized, but far from float: a limit of the method, no fault."
LOSSY = new_mark("lossy", Style("↘", "lossy", "observed", "caution", _LIMIT, "works"))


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
    #: It stands for one of the grid's marks.
    key: str
    note: str = ""
    #: Where the script is that gave the mark.
    script: PageRef | None = None


def grid_row(pattern: Pattern, layers: Sequence[Sequence[GridCell]]) -> GridRow:
    return GridRow(
        (short_ref(pattern),),
        tuple("".join(cell.key for cell in cells) for cells in layers),
        tuple(tuple(cell.note for cell in cells) for cells in layers),
        pattern.name,
        other_names=(pattern_label(pattern),),
        evidence=Evidence.of([cell.script for cell in cells] for cells in layers),
    )
