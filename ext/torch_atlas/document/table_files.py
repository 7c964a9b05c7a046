"""A table as CSV and as JSON."""

import csv
import io
import json
import re

from torch_atlas.document.elements import Grid, Ref, Row, Table
from torch_atlas.document.marks import label_of
from torch_atlas.document.plain import plain

_FORMULA = re.compile(r"\s*[=+\-@＝＋－＠]|[\t\r\n]")  # noqa: RUF001 (spreadsheets accept the wide forms too)


def table_files(table: Table | Grid) -> dict[str, str]:
    """Content by path below ``_atlas``."""
    if isinstance(table, Grid):
        keys, rows = [table.title.lower(), table.axes[0].lower(), *table.columns], _grid_values(table)
    else:
        keys, rows = [column.key for column in table.columns], [_values(row) for row in table.rows]
    records = [dict(zip(keys, values, strict=True)) for values in rows]
    sheet = io.StringIO()
    # Quoting every cell keeps a semicolon from starting a new one where that is the separator.
    writer = csv.writer(sheet, quoting=csv.QUOTE_ALL)
    writer.writerows(map(_as_text, cells) for cells in (keys, *(record.values() for record in records)))
    lines = ",\n".join(json.dumps(record, ensure_ascii=False) for record in records)
    return {f"tables/{table.name}.csv": sheet.getvalue(), f"tables/{table.name}.json": f"[\n{lines}\n]\n"}


def _grid_values(grid: Grid) -> list[list[str]]:
    labels = {key: label_of(mark) for key, mark in grid.marks.items()}
    return [
        [plain(row.heading, full_names=True), layer, *(labels[key] for key in keys)]
        for row in grid.rows
        for layer, keys in zip(grid.layers, row.layers, strict=True)
        if keys
    ]


def _values(row: Row) -> list[str]:
    first, *rest = (plain(cell, full_names=True) for cell in row.cells)
    # A tree is drawn from several links to one pattern.
    is_pattern = any(isinstance(each, Ref) and each.kind == "pattern" and each.name == row.key for each in row.cells[0])
    return [row.key if is_pattern else first, *rest]


def _as_text(cell: str) -> str:
    return f"'{cell}" if _FORMULA.match(cell) else cell
