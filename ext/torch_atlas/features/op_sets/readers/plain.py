"""Reads a plain list, which has names on lines, perhaps under headings."""

import re
from collections.abc import Iterator

from torch_atlas.features.op_sets.readers.delimited import grid_of
from torch_atlas.features.op_sets.rows.names import heads_rows, is_heading, is_name, is_qualified, names_in
from torch_atlas.features.op_sets.rows.row import Group, OpSource, rows_of
from torch_atlas.features.op_sets.rows.tables import table_groups, title_row
from torch_atlas.features.op_sets.rows.words import says, takes_a_side

_COMMENT = re.compile(r"(?:^|[ \t])(?:#|//)")
_SEPARATOR = re.compile(r"[\t,;|]")
_DECORATION = re.compile(r"```.*|[-=~*_+| ]{3,}")


def read(text: str, source: OpSource) -> Iterator[Group]:
    lines = text.split("\n")
    source.check_size((len(lines) - lines.count("")) // 2)
    bare = [_COMMENT.split(line, maxsplit=1)[0] for line in lines]
    top = [(0, [cell.strip(' "') for cell in _SEPARATOR.split(line, 200)]) for line in filter(None, bare[:200])]
    if (index := title_row(top, source, surely=True)) is not None:
        if sum(map(bool, top[index][1])) > 1:
            return table_groups(grid_of(bare, source), source)
        if index == 0 and not takes_a_side(top[0][1][0]):
            lines[bare.index(next(filter(None, bare)))] = ""
    return listed_groups(lines, 1, source)


def listed_groups(lines: list[str], start: int, source: OpSource, under: tuple[str, ...] = ()) -> Iterator[Group]:
    parts = ([each.strip() for each in [*_COMMENT.split(line, maxsplit=1), ""][:2]] for line in lines)
    filled = [(n, a, b) for n, (a, b) in enumerate(parts, start) if (a or b) and not _DECORATION.fullmatch(a)]
    rows: Group = []
    heading, commented, above = "", "", ""
    for (number, text, comment), (_, following, _) in zip(filled, [*filled[1:], (0, "", "")], strict=False):
        if not text:
            # A comment heads the names below it, unless those that it means are commented out too.
            is_name_out = is_qualified(comment) or (is_name(comment) and comment.islower())
            above = comment if heads_rows(comment, is_first=not rows) else "" if is_name_out else above
            continue
        label, listed = split_label(text, following)
        if above or not listed:
            yield rows
            rows, heading, commented, above = [], heading if listed else label, above if listed else "", ""
        source.check_size(len(rows))
        if listed:
            fields = {"comment": comment} if comment else {}
            rows += line_rows(listed, number, fields, (*under, heading, commented, label), source)
    yield rows


def split_label(text: str, following: str = "") -> tuple[str, str]:
    """Split a line such as ``Not supported: mul, div`` into its label and its list. Either may be empty."""
    label, colon, rest = text.partition(": ")
    is_group = label[:1].isupper() and not re.search("[.:]", label) and all(map(is_name, names_in(rest)[0]))
    if colon and (is_heading(label) or (is_group and ("," in rest or " " in label or is_qualified(rest)))):
        return label, rest.strip()
    return (text, "") if is_heading(text, following) else ("", text)


def line_rows(text: str, number: int, fields: dict[str, str], under: tuple[str, ...], source: OpSource) -> Group:
    if is_name(text):
        return rows_of(text, number, fields, under)
    source.check_size(sum(map(text.count, "\t,;|/ ")) // 2)
    names, _ = names_in(text)
    cells = [cell for cell in map(str.strip, _SEPARATOR.split(text)) if cell]
    if all(map(is_name, names)) or len(cells) < 2:
        return rows_of(text, number, fields, under)
    # Such as "7, aten.mul, no" and "add, fp32, fp16".
    cells = cells[cells[0].isdigit() :]
    remarks = [cell for cell in cells if not is_name(cell) and (says(cell) or not is_name(names_in(cell)[0][0]))]
    named = [cell for cell in cells if cell not in remarks] or [text]
    return [row for cell in named for row in rows_of(cell, number, fields, under, ", ".join(remarks))]
