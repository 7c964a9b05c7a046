"""A table as HTML, with the data by which static/tables.js filters it."""

import json
from collections.abc import Callable
from html import escape

from torch_atlas.document.elements import Row, Table, Text
from torch_atlas.document.plain import plain

_ROWS_WORTH_FILTERING = 10
_MOST_ROWS_STACKED = 40


def table_html(table: Table, render: Callable[[Text], str], downloads: str) -> str:
    filterable = bool(table.name) and len(table.rows) > _ROWS_WORTH_FILTERING
    # Rows share a few combinations of facet values, so each row only says which is its own.
    combinations: dict[str, int] = {}

    # On a phone a short table is stacked, so that its last column is not out of sight. Each cell then needs its title.
    stacks = not filterable and len(table.rows) <= _MOST_ROWS_STACKED
    labels = [f' data-label="{escape(plain(each.title))}"' if stacks else "" for each in table.columns[1:]]

    def row_html(row: Row) -> str:
        first, *rest = map(render, row.cells)
        number = (
            combinations.setdefault(json.dumps([row.facets, row.groups]), len(combinations)) if filterable else None
        )
        cells = "".join(f"<td{label}>{cell}</td>" for label, cell in zip(labels, rest, strict=True))
        return f'<tr{f" data-f={number}" if filterable else ""}><th scope="row">{first}</th>{cells}</tr>'

    body = "\n".join(map(row_html, table.rows))
    head = "".join(f'<th scope="col">{render(column.title)}</th>' for column in table.columns)
    data = " data-stacks" if stacks else ""
    if filterable:
        facets = escape(f"[{','.join(combinations)}]", quote=False).replace("'", "&#x27;")
        data = f' data-name="{escape(table.name)}" data-unit="{escape(table.unit)}" data-facets=\'{facets}\''
    footer = f'<p class="atlas-note">Download this table: {downloads}</p>' if downloads else ""
    return (
        f'<div class="atlas-table"{data}><div class="atlas-scroll" tabindex="0">'
        f"<table><thead><tr>{head}</tr></thead><tbody>\n{body}\n</tbody></table></div>{footer}</div>"
    )
