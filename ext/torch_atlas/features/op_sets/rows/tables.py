"""Turns a grid of cells into rows: finds its titles, and its column of names."""

from collections.abc import Iterator
from dataclasses import replace

from torch_atlas.features.op_sets.rows.names import is_dotted_name, is_heading, is_name, is_qualified, names_in
from torch_atlas.features.op_sets.rows.row import Group, OpSource, option, quoted, rows_of
from torch_atlas.features.op_sets.rows.titles import OF_ANOTHER_TOOL, kind_of, name_rank
from torch_atlas.features.op_sets.rows.words import takes_a_side

#: The line and the cells of each row.
Sheet = list[tuple[int, list[str]]]

_MOST_COLUMNS, _ROWS_ABOVE_TITLES = 200, 8


def title_row(grid: Sheet, source: OpSource, *, surely: bool = False) -> int | None:
    """Find the row of titles. A caption such as "Our ops" above a wider row is none."""
    top, found = [cells for _, cells in grid[: _ROWS_ABOVE_TITLES + 1]], []
    is_wide = [sum(map(bool, cells)) > 1 for cells in top]
    for index, (cells, below) in enumerate(zip(top[:_ROWS_ABOVE_TITLES], [*top[1:], []], strict=False)):
        if any(map(is_dotted_name, cells)):
            continue
        # In the row "add, fast kernel", the second cell is a note.
        is_row = cells[0].islower() and is_name(cells[0]) and not kind_of(cells[0])
        ranks = [rank for cell in cells if (rank := name_rank(cell)) is not None]
        is_chosen = any(source.chose("name", cell) for cell in cells)
        announces = is_chosen or (ranks and (min(ranks) < OF_ANOTHER_TOOL or not is_row))
        is_first = not surely and below and is_wide[index] and not any(is_wide[:index])
        kinds = {*map(kind_of, cells)}
        is_known = all(map(takes_a_side, cells)) or "dtypes" in kinds or ("status" in kinds and not is_row)
        above_names = [cell for cell, name in zip(cells, below, strict=False) if is_qualified(name)]
        is_above_names = any("status" in kinds or not (cell.islower() and is_name(cell)) for cell in above_names)
        found += [index] * bool(announces or (is_first and (is_known or is_above_names)))
    return next((index for index in found if is_wide[index]), found[0] if found else None)


def table_groups(
    grid: Sheet, source: OpSource, under: tuple[str, ...] = (), *, titled: bool = False
) -> Iterator[Group]:
    """Yield the rows of a table. ``titled`` is for a format that marks its first row as the titles."""
    if not (grid := [(line, cells) for line, cells in grid if any(cells)]):
        return
    index = (None if any(map(is_dotted_name, grid[0][1])) else 0) if titled else title_row(grid, source)
    if index is None and all(is_dotted_name(cell) for _, cells in grid for cell in cells if cell):
        yield [row for line, cells in grid for cell in cells if cell for row in rows_of(cell, line, {}, under)]
        return
    given = [""] * max(len(cells) for _, cells in grid) if index is None else grid[index][1]
    source.check_size(width := len(given), _MOST_COLUMNS, "columns")
    titles = [it if it and it not in given[:n] else f"{it} column {n + 1}".strip() for n, it in enumerate(given)]
    for line, cells in grid[: index or 0]:
        if is_name(cells[0]) and (is_qualified(cells[0]) or cells[0].islower()):
            yield rows_of(cells[0], line, {}, under)
        else:
            under = (*under, " ".join(filter(None, cells)))
    # Cells past the last title are the rest of a text with commas that nobody quoted.
    body = [
        (line, [*cells[: width - 1], ", ".join(filter(None, cells[width - 1 :])), *[""] * width][:width])
        for line, cells in grid[index or 0 :]
        if cells != given
    ]
    names = [[names_in(cells[column])[0][0] for _, cells in body if cells[column]] for column in range(width)]
    sides = [*map(takes_a_side, titles)]
    are_lists = all(each and all(map(is_name if all(sides) else is_qualified, each)) for each in names)
    if width > 1 and any(sides) and are_lists:
        for column, title in enumerate(titles):
            yield _rows([(line, [cells[column]]) for line, cells in body], [title], 0, (*under, title))
    elif body:
        column = _name_column(titles, names, source, body[0][0])
        title, is_chosen = titles[column], source.chose("name", titles[column])
        # The title of the names may be a heading too, as "Deferred operators" is.
        rows = _rows(body, titles, column, (*under, "" if is_chosen else given[column]))
        is_announced = is_chosen or sides[column] or name_rank(title) is not None
        if titled and not is_announced and not any(map(is_dotted_name, names[column])):
            doubt = f"its table has no column of operators that we know; add {option('name', title)}"
            rows = [replace(row, doubt=doubt, aside=True) for row in rows]
        yield rows


def _name_column(titles: list[str], names: list[list[str]], source: OpSource, line: int) -> int:
    def sureness(column: int) -> tuple[int, ...]:
        rank, found = name_rank(titles[column]), {*filter(is_name, names[column])}
        qualified = sum(map(is_qualified, found))
        if rank is not None:
            return source.chose("name", titles[column]), 1, qualified > 0 and rank < OF_ANOTHER_TOOL, -rank
        # Where nothing is qualified, the names come before the words that describe them.
        return source.chose("name", titles[column]), 0, qualified, len(found), 0 if qualified else -column

    scores = [*map(sureness, range(len(titles)))]
    if len(best := [title for title, score in zip(titles, scores, strict=True) if score == max(scores)]) > 1:
        cure = f"After the op set's name, add one, as in {option('name', best[0])}."
        raise source.error(line, f"it is not clear which of the columns {quoted(best)} holds the operators. {cure}")
    return titles.index(best[0])


def _rows(body: Sheet, titles: list[str], column: int, under: tuple[str, ...]) -> Group:
    rows, section = [], ""
    for (line, cells), (_, following) in zip(body, [*body[1:], (0, [""] * len(titles))], strict=True):
        filled = [cell for cell in cells if cell]
        if len(filled) == 1 and filled[0] in (cells[0], cells[column]) and is_heading(filled[0], following[column]):
            section = filled[0]
        elif cells[column]:
            fields = {title: cell for title, cell in zip(titles, cells, strict=True) if title != titles[column]}
            rows += rows_of(cells[column], line, fields, (*under, section))
        elif filled:
            doubt = f"its cell below {titles[column]!r} is empty"
            rows += (replace(row, doubt=doubt) for row in rows_of(" ".join(filled), line, {}, under))
    return rows
