"""Turns a grid of cells into rows: finds its titles, and its column of names."""

from collections.abc import Iterator
from dataclasses import replace

from torch_atlas.features.op_sets.rows.names import is_dotted_name, is_name, is_qualified, names_in
from torch_atlas.features.op_sets.rows.row import Group, rows_of
from torch_atlas.features.op_sets.rows.source import Source, option, quoted
from torch_atlas.features.op_sets.rows.titles import OF_ANOTHER_TOOL, is_dtypes, is_status, is_trait, name_rank
from torch_atlas.features.op_sets.rows.words import Says, stance

#: The line and the cells of each row.
Grid = list[tuple[int, list[str]]]

_MOST_COLUMNS = 200
_ROWS_ABOVE_TITLES = 8


def title_row(grid: Grid, source: Source) -> int | None:
    """The first row that announces a column of names. A caption such as "Our ops" above a wider row is none."""
    top = [cells for _, cells in grid[:_ROWS_ABOVE_TITLES]]
    found = [
        index
        for index, cells in enumerate(top)
        if not any(map(is_dotted_name, cells))
        if any(_announces_names(cell, cells[0]) or source.chose("name", cell) for cell in cells if cell)
    ]
    return next((index for index in found if sum(map(bool, top[index])) > 1), found[0] if found else None)


def _announces_names(cell: str, first: str) -> bool:
    """In the row "add, fast kernel", the second cell is a note."""
    if (rank := name_rank(cell)) is None:
        return False
    return rank < OF_ANOTHER_TOOL or " " in first or not (first.islower() and is_name(first)) or is_trait(first)


def table_groups(grid: Grid, source: Source, under: tuple[str, ...] = (), *, titled: bool = False) -> Iterator[Group]:
    """``titled`` is for a format that marks its first row as the titles."""
    if not (grid := [(line, cells) for line, cells in grid if any(cells)]):
        return
    width = max(len(cells) for _, cells in grid)
    index = title_row(grid[:1] if titled else grid, source)
    if index is not None and width > 1 and sum(map(bool, grid[index][1])) == 1 and _has_plain_titles(grid[index + 1 :]):
        index += 1
    if index is None and ((titled and not any(map(is_dotted_name, grid[0][1]))) or _has_plain_titles(grid)):
        index = 0
    if index is None and all(is_dotted_name(cell) for _, cells in grid for cell in cells if cell):
        yield [row for line, cells in grid for cell in cells if cell for row in rows_of(cell, line, {}, under)]
        return
    source.check_size(width if index is None else len(grid[index][1]), _MOST_COLUMNS, "columns")
    titles = _distinct([""] * width if index is None else grid[index][1])
    above, body = ([], grid) if index is None else (grid[:index], grid[index + 1 :])
    for line, cells in above:
        if is_name(cells[0]) and (is_qualified(cells[0]) or cells[0].islower()):
            yield rows_of(cells[0], line, {}, under)
        else:
            under = (*under, " ".join(filter(None, cells)))
    if index is not None:
        body = [(line, cells) for line, cells in body if cells != grid[index][1]]
    body = [(line, _fitted(cells, len(titles))) for line, cells in body]
    sides = [column for column, title in enumerate(titles) if stance(title) and _is_list_of_names(body, column)]
    if len(sides) > 1 and len(sides) == len(titles):
        for column in sides:
            yield _rows([(line, [cells[column]]) for line, cells in body], [titles[column]], 0, under)
    elif body:
        column, is_announced = _name_column(titles, body, source)
        rows = _rows(body, titles, column, under)
        if titled and not is_announced and not any(is_dotted_name(row.name) for row in rows):
            doubt = f"its table has no column of operators that we know; add {option('name', titles[column])}"
            rows = [replace(row, doubt=doubt, aside=True) for row in rows]
        yield rows


def _has_plain_titles(grid: Grid) -> bool:
    """Titles that we do not know stand above names and are none, or have one that we do know beside them."""
    if len(grid) < 2 or sum(map(bool, first := grid[0][1])) < 2 or any(map(is_dotted_name, first)):
        return False
    if all(map(stance, first)) or any(map(is_dtypes, first)):
        return True
    if any(is_status(cell) and not any(map(is_name, first[:1] if first[0].islower() else [])) for cell in first):
        return True
    return any(
        all(is_qualified(cells[column]) for _, cells in grid[1:4] if column < len(cells))
        and column < len(grid[1][1])
        and (not cell.islower() or not is_name(cell) or any(map(is_status, first)))
        and not is_qualified(cell)
        for column, cell in enumerate(first)
    )


def _distinct(titles: list[str]) -> list[str]:
    return [
        title if title and title not in titles[:index] else f"{title} column {index + 1}".strip()
        for index, title in enumerate(titles)
    ]


def _fitted(cells: list[str], width: int) -> list[str]:
    """Cells past the last title are the rest of a text with commas that nobody quoted."""
    return [*cells[: width - 1], ", ".join(filter(None, cells[width - 1 :])), *[""] * width][:width]


def _is_list_of_names(body: Grid, column: int) -> bool:
    cells = [cells[column] for _, cells in body if cells[column]]
    return bool(cells) and all(is_name(names_in(cell)[0][0]) for cell in cells)


def _name_column(titles: list[str], body: Grid, source: Source) -> tuple[int, bool]:
    """With whether a title announces it."""
    for column, title in enumerate(titles):
        if source.chose("name", title):
            return column, True
    ranks = {column: rank for column, title in enumerate(titles) if (rank := name_rank(title)) is not None}
    if len(ranks) == 1 or len(titles) == 1:
        return next(iter(ranks), 0), bool(ranks) or stance(titles[0]) is not None
    cells = {column: {cells[column] for _, cells in body} for column in ranks or range(len(titles))}
    qualified = [column for column, found in cells.items() if any(map(_is_of_torch, found))]
    if ranks:
        candidates = [column for column in qualified if ranks[column] < OF_ANOTHER_TOOL] or list(ranks)
        candidates = [column for column in candidates if ranks[column] == min(map(ranks.__getitem__, candidates))]
    else:
        counts = {column: sum(map(is_qualified if qualified else is_name, found)) for column, found in cells.items()}
        candidates = [column for column, count in counts.items() if count == max(counts.values())]
        # Where nothing is qualified, the names come before the words that describe them.
        candidates = candidates if qualified or (len(body) == 1 and titles[0] == "column 1") else candidates[:1]
    if len(candidates) > 1:
        raise source.error(
            body[0][0],
            f"it is not clear which of the columns {quoted(titles[each] for each in candidates)} holds the operators. "
            f"After the op set's name, add one, as in {option('name', titles[candidates[0]])}.",
        )
    return candidates[0], bool(ranks)


def _is_of_torch(cell: str) -> bool:
    return is_qualified(cell) and is_name(names_in(cell)[0][0])


def _rows(body: Grid, titles: list[str], column: int, under: tuple[str, ...]) -> Group:
    under = (*under, titles[column]) if stance(titles[column]) in (Says.YES, Says.NO) else under
    rows: Group = []
    section: tuple[str, ...] = ()
    for line, cells in body:
        filled = [cell for cell in cells if cell]
        if len(filled) == 1 and filled[0] in (cells[0], cells[column]) and is_heading(filled[0]):
            section = (filled[0],)
        elif filled:
            fields = {title: cell for title, cell in zip(titles, cells, strict=True) if title != titles[column]}
            if cells[column]:
                rows += rows_of(cells[column], line, fields, (*under, *section))
            else:
                text = " ".join(filled)
                found = rows_of(text, line, {}, under)
                rows += (replace(row, doubt=f"its cell below {titles[column]!r} is empty") for row in found)
    return rows


def is_heading(text: str) -> bool:
    """Whether a line among names says what those below it are."""
    if is_qualified(text) or not stance(text):
        return False
    names, remark = names_in(text)
    return not all(map(is_name, names)) and not (remark and names[0].islower() and is_name(names[0]))
