"""The files that go with a named table: CSV and JSON for readers, and a script that holds its rows for the filters."""

import csv
import gzip
import io
import json
import re

import msgspec

from torch_atlas.document.elements import Grid, Table
from torch_atlas.document.table_data import TableData, has_filters

#: static/table-rows.js has the same pattern, for the download of a filtered table.
_FORMULA = re.compile(r"\s*[=+\-@＝＋－＠]|[\t\r\n]")  # noqa: RUF001 (spreadsheets accept the wide forms too)


def file_paths(table: Table | Grid) -> dict[str, str]:
    """Return the path below ``_atlas`` for each format.

    The downloads of a table with filters are compressed. They run to megabytes, and its page makes plain ones itself.
    """
    endings = {"csv": "csv.gz", "json": "json.gz", "js": "js"} if has_filters(table) else {"csv": "csv", "json": "json"}
    return {name: f"tables/{table.name}.{ending}" for name, ending in endings.items()} if table.name else {}


def download(path: str, data: TableData) -> bytes:
    """Return the content of the CSV or JSON file at this path."""
    content = (as_csv if path.removesuffix(".gz").endswith(".csv") else as_json)(data).encode()
    return gzip.compress(content, compresslevel=6, mtime=0) if path.endswith(".gz") else content


def as_csv(data: TableData) -> str:
    sheet = io.StringIO()
    as_text = {value: _as_text(value) for value in {value for record in data.records() for value in record}}
    # Quoting every cell keeps a semicolon from starting a new one where that is the separator.
    csv.writer(sheet, quoting=csv.QUOTE_ALL).writerows(map(as_text.get, record) for record in data.records())
    return sheet.getvalue()


def as_json(data: TableData) -> str:
    keys, *records = data.records()
    lines = b",\n".join(msgspec.json.encode(dict(zip(keys, record, strict=True))) for record in records)
    return f"[\n{lines.decode()}\n]\n"


def as_script(data: TableData) -> str:
    """A page that is opened from disk cannot fetch JSON. It is ASCII, to suit any encoding that a server claims."""
    rows = json.dumps(msgspec.to_builtins(data), separators=(",", ":"))
    return f"document.currentScript.parentElement.atlasRows=JSON.parse({rows!r})\n"


def _as_text(cell: str) -> str:
    return f"'{cell}" if _FORMULA.match(cell) else cell
