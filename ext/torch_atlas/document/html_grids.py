"""A grid as HTML, with the data by which static/tables.js filters it and changes its layer."""

import json
from collections.abc import Callable
from functools import lru_cache
from html import escape

from torch_atlas.document.elements import Grid, Mark, Text
from torch_atlas.document.marks import MARKS, label_of

_ROWS_WORTH_FILTERING = 10


def grid_html(grid: Grid, render: Callable[[Text], str], downloads: str) -> str:
    marks = tuple(grid.marks.items())
    if grid.name and len(grid.rows) > _ROWS_WORTH_FILTERING:
        # Rows share a few patterns, so each only says which is its own. The script colours the cells.
        patterns: dict[tuple[str, ...], int] = {}
        rows = [
            f'<tr data-f={patterns.setdefault(row.layers, len(patterns))}><th scope="row">{render(row.heading)}'
            + _cells(row.layers[0], marks, coloured=False)
            for row in grid.rows
        ]
        looks = {key: [MARKS[mark.kind].sign, label_of(mark), _classes(mark)] for key, mark in marks}
        state = {"axes": grid.axes, "layers": grid.layers, "marks": looks, "patterns": list(patterns)}
        quoted = escape(json.dumps(state, separators=(",", ":")), quote=False).replace("'", "&#x27;")
        data = f' data-name="{escape(grid.name)}" data-unit="{escape(grid.unit)}" data-grid=\'{quoted}\''
        used = {key for pattern in patterns for layer in pattern for key in layer}
    else:
        lines = list(grid.lines())
        rows = [f'<tr><th scope="row">{render(title)}{_cells(keys, marks, coloured=True)}' for title, keys in lines]
        data, used = "", {key for _, keys in lines for key in keys}
    legend = " ".join(render((mark,)) for key, mark in marks if key in used)
    footer = f" Download this table: {downloads}" if downloads else ""
    body = "\n".join(rows)
    return (
        f'<div class="atlas-grid"{data}><div class="atlas-scroll" tabindex="0"><table>'
        f"<thead><tr>{_headings(grid.title, grid.columns)}</tr></thead><tbody>\n{body}\n</tbody></table></div>"
        f'<p class="atlas-note">{legend}{footer}</p></div>'
    )


@lru_cache(16)
def _headings(title: str, columns: tuple[str, ...]) -> str:
    turned = "".join(f'<th scope="col"><span>{escape(each)}</span></th>' for each in columns)
    return f'<th scope="col">{escape(title)}</th>{turned}'


def _classes(mark: Mark) -> str:
    return f"{MARKS[mark.kind].evidence} {MARKS[mark.kind].tone}"


@lru_cache(4096)
def _cells(keys: str, marks: tuple[tuple[str, Mark], ...], *, coloured: bool) -> str:
    """With no end tags, which HTML lets us leave out: they would be a third of a large page."""
    cells = {
        key: (f'<td class="{_classes(mark)}" title="{escape(label_of(mark))}">' if coloured else "<td>")
        + MARKS[mark.kind].sign
        for key, mark in marks
    }
    return "".join(cells[key] for key in keys)
