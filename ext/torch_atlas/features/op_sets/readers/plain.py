"""A plain list: names on lines, perhaps under headings."""

import re
from collections.abc import Iterable, Iterator

from torch_atlas.features.op_sets.readers.delimited import grid_of
from torch_atlas.features.op_sets.rows.dtypes import dtypes_in
from torch_atlas.features.op_sets.rows.names import is_dotted_name, is_name, is_qualified, names_in
from torch_atlas.features.op_sets.rows.row import Group, rows_of
from torch_atlas.features.op_sets.rows.source import Source
from torch_atlas.features.op_sets.rows.tables import is_heading, table_groups, title_row
from torch_atlas.features.op_sets.rows.words import Says, is_negative, says, stance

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
    comment_above, is_from_comment = "", False
    for number, line in lines:
        text, comment = (part.strip() for part in [*_COMMENT.split(line, maxsplit=1), ""][:2])
        if not text:
            comment_above = _heading_in_comments(comment_above, comment, heading[0] if is_from_comment else "")
            continue
        label, listed = split_label(text)
        if comment_above or (label and not listed):
            yield rows
            is_from_comment = bool(listed)
            rows, heading, comment_above = [], (label if label and not listed else comment_above,), ""
        source.check_size(len(rows))
        if listed and not _DECORATION.fullmatch(listed):
            fields = {"comment": comment} if comment else {}
            rows += line_rows(listed, number, fields, (*under, *heading, *filter(None, [label])), source)
    yield rows


def _heading_in_comments(so_far: str, comment: str, in_force: str) -> str:
    """A comment heads the names below it, unless those that it means are commented out too."""
    said = stance(comment)
    if said in (Says.YES, Says.NO) or (said and is_negative(comment) and comment.endswith(":")):
        return comment
    if is_dotted_name(names_in(comment)[0][0]) or (not comment and stance(so_far) is Says.UNCLEAR):
        return ""
    if comment and stance(so_far or in_force) is Says.NO and (not so_far or is_name(comment)):
        # It may end the denial, or be a part of it.
        return f"{comment}, below {so_far or in_force}"
    return so_far


def split_label(text: str) -> tuple[str, str]:
    """``Not supported`` and ``mul, div``, for a line that has either or both."""
    label, colon, rest = text.partition(": ")
    is_group = colon and label[:1].isupper() and not is_dotted_name(label) and all(map(is_name, names_in(rest)[0]))
    if colon and (is_heading(label) or (is_group and ("," in rest or is_qualified(rest)))):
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
    remarks = [cell for cell in cells if _is_remark(cell)]
    named = [cell for cell in cells if not _is_remark(cell)] or [text]
    remark = next((cell for cell in remarks if says(cell) in (Says.NO, Says.UNCLEAR)), ", ".join(remarks))
    return [row for cell in named for row in rows_of(cell, number, fields, under, remark)]


def _is_remark(cell: str) -> bool:
    return not is_name(cell) and bool(says(cell) or dtypes_in(cell))
