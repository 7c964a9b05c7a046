"""A plain list: names on lines, perhaps under headings."""

import re
from collections.abc import Iterable, Iterator

from torch_atlas.features.op_sets.readers.delimited import grid_of
from torch_atlas.features.op_sets.rows.dtypes import dtypes_in
from torch_atlas.features.op_sets.rows.names import is_name, is_qualified, names_in
from torch_atlas.features.op_sets.rows.row import Group, rows_of
from torch_atlas.features.op_sets.rows.source import Source
from torch_atlas.features.op_sets.rows.tables import is_heading, table_groups, title_row
from torch_atlas.features.op_sets.rows.words import Says, says, stance

_COMMENT = re.compile(r"(?:^|[ \t])(?:#|//)")
_SEPARATOR = re.compile(r"[\t,;|]")
_DECORATION = re.compile(r"```.*|[-=~*_+| ]{3,}")


def read(text: str, source: Source) -> Iterator[Group]:
    lines = text.split("\n")
    source.check_size((len(lines) - lines.count("")) // 2)
    bare = [_COMMENT.split(line, maxsplit=1)[0] for line in lines]
    top = [(0, [cell.strip(' "') for cell in _SEPARATOR.split(line, 200)]) for line in filter(None, bare[:200])]
    if (index := title_row(top, source)) is not None:
        if sum(map(bool, top[index][1])) > 1:
            return table_groups(grid_of(bare, source), source)
        if index == 0 and not stance(top[0][1][0]):
            lines[bare.index(next(filter(None, bare)))] = ""
    return listed_groups(enumerate(lines, 1), source)


def listed_groups(lines: Iterable[tuple[int, str]], source: Source, under: tuple[str, ...] = ()) -> Iterator[Group]:
    rows: Group = []
    heading: tuple[str, ...] = ()
    # A comment heads the names below it, unless those are commented out too.
    comment_above = ""
    for number, line in lines:
        text, comment = (part.strip() for part in [*_COMMENT.split(line, maxsplit=1), ""][:2])
        if not text:
            if is_name(names_in(comment)[0][0]):
                comment_above = "" if is_qualified(comment) or comment.islower() else comment_above
            elif stance(comment) in (Says.YES, Says.NO):
                comment_above = comment
            continue
        label, listed = split_label(text)
        if comment_above or (label and not listed):
            yield rows
            rows, heading, comment_above = [], (label if label and not listed else comment_above,), ""
        source.check_size(len(rows))
        if listed and not _DECORATION.fullmatch(listed):
            fields = {"comment": comment} if comment else {}
            rows += line_rows(listed, number, fields, (*under, *heading, *filter(None, [label])), source)
    yield rows


def split_label(text: str) -> tuple[str, str]:
    """``Not supported`` and ``mul, div``, for a line that has either or both."""
    label, colon, rest = text.partition(": ")
    if colon and is_heading(label):
        return label, rest.strip()
    return (text, "") if is_heading(text) else ("", text)


def line_rows(text: str, number: int, fields: dict[str, str], under: tuple[str, ...], source: Source) -> Group:
    if is_name(text):
        return rows_of(text, number, fields, under)
    source.check_size(sum(map(text.count, "\t,;|/ ")) // 2)
    names, _ = names_in(text)
    cells = [cell for cell in map(str.strip, _SEPARATOR.split(text)) if cell]
    if all(map(is_name, names)) or len(cells) < 2:
        return rows_of(text, number, fields, under)
    # Such as "7, aten.mul, no" and "add, fp32, fp16".
    cells = cells[cells[0].isdigit() :]
    remarks = [cell for cell in cells if not is_name(cell) and (says(cell) or dtypes_in(cell) or cell.lower() == "x")]
    named = [cell for cell in cells if cell not in set(remarks)] or [text]
    remark = next((cell for cell in remarks if says(cell) in (Says.NO, Says.UNCLEAR)), ", ".join(remarks))
    return [row for cell in named for row in rows_of(cell, number, fields, under, remark)]
