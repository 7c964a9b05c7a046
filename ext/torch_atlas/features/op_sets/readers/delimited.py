"""Reads CSV and TSV as spreadsheets save them."""

import csv
import re
from collections.abc import Iterator

from torch_atlas.features.op_sets.rows.names import heads_rows
from torch_atlas.features.op_sets.rows.row import Group, OpSource
from torch_atlas.features.op_sets.rows.tables import Sheet, table_groups

#: A Markdown fence or rule, or the line in which Excel names the separator.
_NO_ROW = re.compile(r"```.*|sep=.?|[-=:+| ]{3,}")


def read(text: str, source: OpSource) -> Iterator[Group]:
    return table_groups(grid_of(text.split("\n"), source), source)


def grid_of(lines: list[str], source: OpSource) -> Sheet:
    # A little room for titles and comments; the exact count comes later.
    source.check_size((len(lines) - lines.count("")) // 2)
    separator = max("\t;,|", key=lambda candidate: sum(candidate in line for line in lines))
    source.check_size(max(line.count(separator) for line in lines))
    ended = [f"{line}\n" for line in lines]
    reader = csv.reader(ended, delimiter=separator, skipinitialspace=True)
    grid, start = [], 0
    try:
        for cells in reader:
            if any("\n" in cell for cell in cells):
                # Only here is it strict: elsewhere, a space after a closing quote does no harm.
                [*csv.reader(ended[start : reader.line_num], delimiter=separator, skipinitialspace=True, strict=True)]
            grid.append((start + 1, [cell.strip() for cell in cells]))
            start = reader.line_num
    except csv.Error as error:
        if '"' in lines[start]:
            raise source.error(start + 1, "a quote that opens in this row is never closed. Close it.") from None
        raise source.error(start + 1, f"it cannot be read as a table ({error}). Save it as CSV again.") from None
    grid = [(line, cells) for line, cells in grid if any(cells) and not _NO_ROW.fullmatch("".join(cells))]
    is_comment = [re.match(r"#\D", cells[0]) is not None for _, cells in grid] + [True]
    first = is_comment.index(False) if False in is_comment else 0
    # A comment such as "# Not supported" heads the rows below it, unless those are commented out too.
    return [
        (line, cells)
        for index, (line, cells) in enumerate(grid)
        if not is_comment[index] or (not is_comment[index + 1] and heads_rows(cells[0], is_first=index < first))
    ]
