"""This renders a table or a grid as HTML that reads as it is. static/tables.js adds colours, details and filters.

Rows, cells and their groups have no end tags, which HTML lets us leave out: they would be a third of a large page.
"""

from collections import Counter
from collections.abc import Callable, Iterator
from functools import lru_cache
from html import escape
from typing import Protocol
from zlib import crc32

import msgspec

from torch_atlas.document.elements import Grid, GridRow, Mark, Table, Text, inlines
from torch_atlas.document.marks import MARKS, label_of
from torch_atlas.document.table_data import (
    PYTHON_NAMES_FILE,
    Locate,
    as_script,
    data_of,
    download,
    file_paths,
    has_filters,
)

#: The letters that fit side by side in the header of a grid, in a column of prose. With more, the titles are turned.
_LETTERS_IN_A_HEADER = 80

Render = Callable[[Text], str]


class Publisher(Protocol):
    def publish(self, path: str, content: bytes) -> str:
        """Put a file beside the pages, and return its URL."""

    def site_file_url(self, path: str) -> str | None:
        """Return the URL of a file of the full reference, or None if that is not built."""


def table_html(table: Table | Grid, render: Render, locate: Locate, site: Publisher) -> str:
    if isinstance(table, Grid):
        kind, head, legend = "grid", _grid_head(table.title, table.columns), _legend(table, render)
        body = "\n".join(_grid_rows(table, render, locate))
    else:
        kind, legend = "table", ""
        head = "<thead><tr>" + "".join(f"<th>{render(column.title)}" for column in table.columns)
        body = "\n".join(f"<tr><th>{'<td>'.join(map(render, row.cells))}" for row in table.rows)
    frame = f"<div class=atlas-scroll tabindex=0><table>{head}<tbody>{body}</table></div>"
    if not table.name and not has_filters(table):
        return f"<div class=atlas-{kind}>{frame}{legend}</div>"

    data, paths = data_of(table, locate), file_paths(table)
    downloads = ""
    if paths:
        urls = {suffix: site.publish(paths[suffix], download(paths[suffix], data)) for suffix in ("csv", "json")}
        links = " ".join(f'<a href="{url}" download>{suffix.upper()}</a>' for suffix, url in urls.items())
        downloads = f'<p class="atlas-note atlas-downloads">Download this table: {links}</p>'
    if not has_filters(table):
        return f'<div class="atlas-{kind}">{frame}{legend}{downloads}</div>'

    if Mark("outside") in inlines([table]):
        legend += f'<p class="atlas-note atlas-key">{render((Mark("outside"),))} {MARKS["outside"].meaning}</p>'
    attributes = " data-filters" + " data-wide" * (len(data.keys) > 2)
    scripts = [site.site_file_url(PYTHON_NAMES_FILE)] if data.lists_operators else []
    if paths:
        script = as_script(data).encode()
        # Rows that a browser kept from an earlier build would not be those of the page.
        scripts.append(f"{site.publish(paths['js'], script)}?v={crc32(script):x}")
        attributes += f' data-name="{escape(table.name)}"'
    else:
        quoted = escape(msgspec.json.encode(data).decode(), quote=False).replace("'", "&#x27;")
        attributes += f" data-rows='{quoted}'"
    loading = "".join(f'<script defer src="{url}"></script>' for url in scripts if url)
    return f'<div class="atlas-{kind}"{attributes}>{downloads}{legend}{_layer_note(table)}{frame}{loading}</div>'


@lru_cache(16)
def _grid_head(title: str, columns: tuple[str, ...]) -> str:
    longest = max((len(word) for each in columns for word in each.replace("-", " ").split()), default=0)
    turned = " class=turned" if longest * len(columns) > _LETTERS_IN_A_HEADER else ""
    titles = "".join(f"<th><span>{escape(each)}</span>" for each in columns)
    return f"<thead{turned}><tr><th>{escape(title)}{titles}"


def _grid_rows(grid: Grid, render: Render, locate: Locate) -> Iterator[str]:
    marks = tuple(grid.marks.items())
    if has_filters(grid):
        # One layer of each row: the script has the others, and all notes.
        for row in grid.rows:
            layer = next((layer for layer, keys in enumerate(row.layers) if keys), 0)
            label = f"<small>: {escape(grid.layers[layer])}</small>" if layer else ""
            yield f"<tr><th>{render(row.heading)}{label}{_cells(row.layers[layer], marks)}"
        return
    for row in grid.rows:
        for layer, (title, keys) in enumerate(zip(grid.layers, row.layers, strict=True)):
            if keys:
                places = row.evidence.places_in(layer, len(keys)) if row.evidence.links else ()
                urls = tuple(locate(row.evidence.links[place]) if place >= 0 else None for place in places)
                cells = _cells(keys, marks, _filled_in(grid, row, layer), urls)
                yield f"<tr><th>{render(row.heading)}{title and f': {escape(title)}'}{cells}"


def _filled_in(grid: Grid, row: GridRow, layer: int) -> tuple[str, ...]:
    notes = row.notes_in(layer)
    for placeholder, texts in grid.placeholders.items() if notes else ():
        notes = tuple([note.replace(placeholder, text) for note, text in zip(notes, texts, strict=True)])
    return notes


@lru_cache(4096)
def _cells(
    keys: str, marks: tuple[tuple[str, Mark], ...], notes: tuple[str, ...] = (), urls: tuple[str | None, ...] = ()
) -> str:
    """Render each cell as a sign, which the legend explains. Only a sign that two marks share gets a label."""
    signs = {key: MARKS[mark.kind].sign for key, mark in marks}
    uses = Counter(signs.values())
    titles = {key: f' title="{escape(label_of(mark))}"' for key, mark in marks if uses[signs[key]] > 1}
    details = [note and f' data-note="{escape(note)}"' for note in notes] or [""] * len(keys)
    contents = [signs[key] for key in keys]
    for place, url in enumerate(urls):
        # A cell that has no note to show goes straight to its evidence.
        if url and not notes:
            contents[place] = f'<a href="{escape(url)}">{contents[place]}</a>'
        elif url:
            details[place] += f' data-evidence="{escape(url)}"'
    cells = zip(keys, details, contents, strict=True)
    return "".join(f"<td{titles.get(key, '')}{detail}>{content}" for key, detail, content in cells)


def _legend(grid: Grid, render: Render) -> str:
    used = set("".join({keys for row in grid.rows for keys in row.layers}))
    marks = " ".join(render((mark,)) for key, mark in grid.marks.items() if key in used)
    return f'<p class="atlas-note atlas-legend">{marks}</p>'


def _layer_note(table: Table | Grid) -> str:
    if not isinstance(table, Grid) or len(table.layers) < 2:
        return ""
    first, *rest = map(escape, table.layers)
    note = f"{escape(table.axes[0])}: {first}. The downloads also have {'; '.join(rest)}."
    return f'<noscript><p class="atlas-note">{note}</p></noscript>'
