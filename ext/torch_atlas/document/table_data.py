"""The rows of a table or a grid are packed here, in the one form that filters, details and downloads read."""

import csv
import gzip
import io
import json
import re
from collections.abc import Callable, Hashable, Iterable, Iterator
from functools import cache
from typing import TypeVar

import msgspec

from torch_atlas.document.elements import Grid, GridRow, Inline, Mark, Merge, PageRef, Ref, Row, Table, Text
from torch_atlas.document.marks import MARKS, Verdict, label_of, verdict_of
from torch_atlas.document.plain import plain

#: A file of the full reference, which tells the filters the overloads that each Python name reaches.
PYTHON_NAMES_FILE = "python-operators.js"
_ROWS_WORTH_FILTERING = 10
#: A table with no name is a small part of its page, so it has to be longer to get filters.
_ROWS_WORTH_FILTERING_UNNAMED = 30
#: static/table-rows.js has the same pattern, for the download of a filtered table.
_FORMULA = re.compile(r"\s*[=+\-@＝＋－＠]|[\t\r\n]")  # noqa: RUF001 (spreadsheets accept the wide forms too)

#: Gives the URL of a link, or None if it leads nowhere in this build.
Locate = Callable[[Ref | PageRef], str | None]
_Value = TypeVar("_Value", bound=Hashable)


class Cell(msgspec.Struct, frozen=True, array_like=True, omit_defaults=True, gc=False):
    value: str
    #: In a column that can be compared, the labels of its marks. Cells agree if their groups and verdicts do.
    marks: tuple[str, ...] = ()
    group: int = 0
    note: str = ""
    #: An index into the row's ``links``, or -1.
    link: int = -1


class DataRow(msgspec.Struct, frozen=True, array_like=True, omit_defaults=True, gc=False):
    name: str
    #: An index into TableData.facets.
    facets: int
    #: For each layer an index into TableData.lines, or None where it has nothing to say.
    lines: tuple[int | None, ...]
    other_names: tuple[str, ...] = ()
    #: Indexes into TableData.links.
    links: tuple[int, ...] = ()


class TableData(msgspec.Struct, frozen=True, rename="camel"):
    """Rows share most of their cells, lines and facets, so each of those is listed once."""

    name: str
    unit: str
    #: What a download calls the heading of a row, and then each cell of a line.
    keys: tuple[str, ...]
    rows: tuple[DataRow, ...]
    #: Indexes into ``cells``.
    lines: tuple[tuple[int, ...], ...]
    cells: tuple[Cell, ...]
    facets: tuple[dict[str, tuple[str, ...]], ...]
    #: The places in a line whose cells can be compared, and what the filter for one of them is called.
    compared: tuple[int, ...]
    column_axis: str
    #: The filters that seek a mark in the chosen cell, with the labels that each offers.
    cell_filters: dict[str, tuple[str, ...]]
    #: By the label of a mark.
    verdicts: dict[str, Verdict]
    #: Its filter then reads a Python name as the operators that the name reaches.
    lists_operators: bool
    #: The rest is for grids. A table has one layer, with no name.
    layers: tuple[str, ...] = ("",)
    layer_axis: str = ""
    meanings: dict[str, str] = {}
    placeholders: dict[str, tuple[str, ...]] = {}
    #: The URLs of the cells' evidence, as ``_evidence_urls`` shortens them. One is empty if it leads nowhere.
    links: tuple[str, ...] = ()

    def records(self) -> Iterator[list[str]]:
        """Yield the header of a download, and then a record for each layer of each row."""
        values = [[self.cells[index].value for index in line] for line in self.lines]
        has_layers = any(self.layers)
        yield [self.keys[0], *[self.layer_axis.lower()] * has_layers, *self.keys[1:]]
        for row in self.rows:
            for layer, line in zip(self.layers, row.lines, strict=True):
                if line is not None:
                    yield [row.name, *[layer] * has_layers, *values[line]]


def has_filters(table: Table | Grid) -> bool:
    if isinstance(table, Grid):
        return bool(table.name) and len(table.rows) > _ROWS_WORTH_FILTERING
    return len(table.rows) > (_ROWS_WORTH_FILTERING if table.name else _ROWS_WORTH_FILTERING_UNNAMED)


def data_of(table: Table | Grid, locate: Locate = lambda link: None) -> TableData:
    return _of_grid(table, locate) if isinstance(table, Grid) else _of_table(table)


class Numbering(dict[_Value, int]):
    """Looking up a new value gives it the next number."""

    def __missing__(self, value: _Value) -> int:
        self[value] = len(self)
        return self[value]


def _of_table(table: Table) -> TableData:
    groups = table.rows[0].groups[1:] if table.rows else ()
    compared = tuple(place for place, group in enumerate(groups) if group >= 0)
    cells, lines = Numbering[Cell](), Numbering[tuple[int, ...]]()

    def cell(row: Row, place: int) -> Cell:
        content = row.cells[place + 1]
        if place not in compared:
            return Cell(plain(content, full_names=True))
        labels = tuple(label_of(each) for each in content if isinstance(each, Mark))
        return Cell(plain(content, full_names=True), labels, row.groups[place + 1])

    places = range(len(table.columns) - 1)
    own = [(lines[tuple([cells[cell(row, place)] for place in places])],) for row in table.rows]
    # A facet that only repeats the compared columns, or the marks in them, is about cells and not about rows.
    offered = _facet_values(table.rows) if compared else {}
    titles = {plain(table.columns[place + 1].title) for place in compared}
    marks = (each for row in table.rows for place in compared for each in row.cells[place + 1])
    verdicts = {label_of(each): verdict_of(each) for each in marks if isinstance(each, Mark)}
    rows, facets = _rows(table.rows, (row.cells[0] for row in table.rows), own)
    return TableData(
        table.name,
        table.unit,
        tuple(column.key for column in table.columns),
        rows,
        tuple(lines),
        tuple(cells),
        facets,
        compared,
        next((facet for facet, values in offered.items() if titles.issuperset(values)), "Column"),
        {facet: values for facet, values in offered.items() if verdicts.keys() >= set(values)},
        verdicts,
        _lists_operators(row.cells[0] for row in table.rows),
    )


def _of_grid(grid: Grid, locate: Locate) -> TableData:
    labels = {key: label_of(mark) for key, mark in grid.marks.items()}
    cells, lines = Numbering[tuple[str, str, int]](), Numbering[tuple[int, ...]]()

    @cache
    def line(keys: str, notes: tuple[str, ...], links: tuple[int, ...]) -> int:
        return lines[tuple(map(cells.__getitem__, zip(keys, notes or [""] * len(keys), links, strict=True)))]

    own = [
        tuple(
            line(keys, row.notes_in(layer), row.evidence.places_in(layer, len(keys))) if keys else None
            for layer, keys in enumerate(row.layers)
        )
        for row in grid.rows
    ]
    used = {key for key, *_ in cells}
    meanings = {labels[key]: MARKS[mark.kind].meaning for key, mark in grid.marks.items() if key in used}
    rows, facets = _rows(grid.rows, (row.heading for row in grid.rows), own)
    links = Numbering[str]()
    rows = tuple(
        msgspec.structs.replace(packed, links=tuple(map(links.__getitem__, _evidence_urls(row, packed.name, locate))))
        for packed, row in zip(rows, grid.rows, strict=True)
    )
    return TableData(
        grid.name,
        grid.unit,
        (grid.title.lower(), *grid.columns),
        rows,
        tuple(lines),
        tuple(Cell(labels[key], (labels[key],), note=note, link=link) for key, note, link in cells),
        facets,
        tuple(range(len(grid.columns))),
        grid.axes[1],
        {grid.axes[2]: tuple(meanings)},
        {labels[key]: verdict_of(mark) for key, mark in grid.marks.items() if key in used},
        _lists_operators(row.heading for row in grid.rows),
        grid.layers,
        grid.axes[0],
        meanings,
        grid.placeholders,
        tuple(links),
    )


def _evidence_urls(row: GridRow, name: str, locate: Locate) -> Iterator[str]:
    """Leave out the page of the row's heading and put ``<`` for its name, so that most rows share their links."""
    heading = next((locate(each) for each in row.heading if isinstance(each, Ref)), None) or ""
    for link in row.evidence.links:
        page, sign, anchor = (locate(link) or "").partition("#")
        yield f"{'' if page == heading.partition('#')[0] else page}{sign}{anchor.replace(name, '<')}"


def _lists_operators(headings: Iterable[Text]) -> bool:
    def is_operator(inline: Inline) -> bool:
        return inline.kind == "op" if isinstance(inline, Ref) else plain((inline,)).startswith("aten.")

    return any(is_operator(inline) for heading in headings for inline in heading)


def _rows(
    rows: Iterable[Row | GridRow], headings: Iterable[Text], lines: Iterable[tuple[int | None, ...]]
) -> tuple[tuple[DataRow, ...], tuple[dict[str, tuple[str, ...]], ...]]:
    facets = Numbering[tuple[tuple[str, tuple[str, ...]], ...]]()
    found = []
    for row, heading, own in zip(rows, headings, lines, strict=True):
        name = _name(heading, row.key)
        others = tuple(each for each in dict.fromkeys([row.key, plain(heading), *row.other_names]) if each not in name)
        found.append(DataRow(name, facets[tuple(row.facets.items())], own, others))
    return tuple(found), tuple(map(dict, facets))


def _name(heading: Text, key: str) -> str:
    """Return a row's whole name. The heading of a pattern that branches holds several links to that pattern."""
    patterns = [each.name for each in heading if isinstance(each, Ref) and each.kind == "pattern"]
    if patterns and (key in patterns or any(isinstance(each, Merge) for each in heading)):
        return patterns[-1] if key not in patterns else key
    return plain(heading, full_names=True)


def _facet_values(rows: Iterable[Row]) -> dict[str, tuple[str, ...]]:
    found: dict[str, set[str]] = {}
    for row in rows:
        for facet, values in row.facets.items():
            found.setdefault(facet, set()).update(values)
    return {facet: tuple(sorted(values)) for facet, values in found.items() if values}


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
    values = {value for record in data.records() for value in record}
    as_text = {value: f"'{value}" if _FORMULA.match(value) else value for value in values}
    # Quoting every cell keeps a semicolon from starting a new one where that is the separator.
    csv.writer(sheet, quoting=csv.QUOTE_ALL).writerows(map(as_text.get, record) for record in data.records())
    return sheet.getvalue()


def as_json(data: TableData) -> str:
    keys, *records = data.records()
    lines = b",\n".join(msgspec.json.encode(dict(zip(keys, record, strict=True))) for record in records)
    return f"[\n{lines.decode()}\n]\n"


def as_script(data: TableData) -> str:
    """Return the rows as a script, since a page opened from disk cannot fetch. ASCII suits any server."""
    rows = json.dumps(msgspec.to_builtins(data), separators=(",", ":"))
    return f"document.currentScript.parentElement.atlasRows=JSON.parse({rows!r})\n"
