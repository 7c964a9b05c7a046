"""A table as CSV and as JSON."""

import csv
import io
import json
import re

from torch_atlas.document.elements import Ref, Row, Table
from torch_atlas.document.plain import plain

_FORMULA = re.compile(r"\s*[=+\-@＝＋－＠]|[\t\r\n]")  # noqa: RUF001 (spreadsheets accept the wide forms too)


def table_files(table: Table) -> dict[str, str]:
    """Content by path below ``_atlas``."""
    keys = [column.key for column in table.columns]
    records = [dict(zip(keys, _values(row), strict=True)) for row in table.rows]
    sheet = io.StringIO()
    # Quoting every cell keeps a semicolon from starting a new one where that is the separator.
    writer = csv.writer(sheet, quoting=csv.QUOTE_ALL)
    writer.writerows(map(_as_text, cells) for cells in (keys, *(record.values() for record in records)))
    lines = ",\n".join(json.dumps(record, ensure_ascii=False) for record in records)
    return {f"tables/{table.name}.csv": sheet.getvalue(), f"tables/{table.name}.json": f"[\n{lines}\n]\n"}


def _values(row: Row) -> list[str]:
    first, *rest = (plain(cell, full_names=True) for cell in row.cells)
    # A tree is drawn from several links to one pattern.
    is_pattern = any(isinstance(each, Ref) and each.kind == "pattern" and each.name == row.key for each in row.cells[0])
    return [row.key if is_pattern else first, *rest]


def _as_text(cell: str) -> str:
    return f"'{cell}" if _FORMULA.match(cell) else cell
