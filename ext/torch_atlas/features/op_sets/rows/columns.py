"""Finds the columns of a table that say whether the backend has an operator, and reads their cells."""

import re
from collections import defaultdict
from collections.abc import Collection

from torch_atlas.features.op_sets.rows import titles
from torch_atlas.features.op_sets.rows.row import Group
from torch_atlas.features.op_sets.rows.source import Source, option, quoted
from torch_atlas.features.op_sets.rows.words import TICK, Says, answer, is_doubtful, says, statement

_OPPOSITE = {Says.YES: Says.NO, Says.NO: Says.YES, Says.UNCLEAR: Says.UNCLEAR}
#: These mean yes and no only together.
_LETTER_PAIRS = {frozenset(pair): {pair[0]: Says.YES, pair[1]: Says.NO} for pair in ("tf", "+-")}
NOTHING = ("", "-", "–", "—", "n/a", "none", "null")
_NUMBER = re.compile(r"-?\d+([.,]\d+)*")


class Column:
    """What a cell means depends on its neighbours: among counts a 0 is no "no", and among ticks an x is no "yes"."""

    def __init__(self, cells: Collection[str]) -> None:
        self._cells = set(cells)
        self._counts = any(_NUMBER.fullmatch(cell) and not re.fullmatch(r"[01]([.,]0)?", cell) for cell in self._cells)
        self._letters = _LETTER_PAIRS.get(frozenset(cell.lower() for cell in self._cells if cell), {})
        self.found = {self.says(cell) for cell in self._cells if cell.lower() != "x"}
        has_ticks = any(TICK.match(cell) or cell in ("o", "O", "○", "v", "V") for cell in self._cells)
        self._x = Says.UNCLEAR if has_ticks or (Says.YES in self.found and Says.NO not in self.found) else Says.YES
        self.is_filled = any(cell.lower() not in NOTHING for cell in self._cells)

    def says(self, cell: str, *, opposite: bool = False) -> Says | None:
        if self._counts and _NUMBER.fullmatch(cell):
            return None
        said = self._x if cell.lower() == "x" else self._letters.get(cell.lower()) or answer(cell)
        if said and opposite:
            # A cross below "Unsupported" may be meant either way.
            return Says.UNCLEAR if said is Says.NO and not cell[0].isalnum() else _OPPOSITE[said]
        return said or statement(cell)

    def has_marks(self) -> bool:
        return any(map(self.says, self._cells))

    def may_deny(self) -> bool:
        """Whether some row would not count if this were the status."""
        if self.found & {Says.NO, Says.UNCLEAR} or (self._x is Says.UNCLEAR and self._cells & {"x", "X"}):
            return True
        ticked = {cell for cell in self._cells if says(cell) is Says.YES or cell.lower() == "x"}
        unticked = {cell for cell in self._cells if cell.lower() in NOTHING}
        kinds_of_tick = {cell.lower() == "x" for cell in ticked}
        return not self._counts and ticked | unticked == self._cells and len(kinds_of_tick) + bool(unticked) > 1


class Columns:
    def __init__(self, rows: Group, source: Source) -> None:
        cells: dict[str, set[str]] = defaultdict(set)
        for row in rows:
            for title, cell in row.fields.items():
                cells[title].add(cell)
        self.all = {title: Column(found) for title, found in cells.items()}
        self.remarks = Column([row.remark for row in rows])
        self.by_dtype = {title: name for title in cells if (name := titles.dtype_of_column(title))}
        self.of_dtypes = [title for title in cells if titles.is_dtypes(title)]
        self.notes = [title for title in cells if titles.is_notes(title) or titles.is_dtypes(title)]
        #: Where most rows name a kernel or a supporting release, one that names none may have none.
        self.expected = [
            title
            for title, column in self.all.items()
            if column.is_filled and not rows[0].dialect
            if titles.is_kernel(title) or (title in self.notes and "support" in title.lower())
        ]
        #: For each status column, whether a yes in it means supported.
        self.status = {title: chosen for title in cells if (chosen := source.choice(title)) is not None} or {
            title: titles.is_status(title)
            for title in cells
            if titles.is_status(title) or (titles.is_opposite_status(title) and self._holds_denials(title))
        }
        is_settled = any(self.status.values()) or any(source.choice(title) is not None for title in cells)
        if not (is_settled or source.takes_all or rows[0].dialect or rows[0].aside):
            self._refuse_unnamed_status(rows, source)

    def _holds_denials(self, title: str) -> bool:
        """A column such as "Removed" or "To do" may hold counts or remarks instead."""
        return self.all[title].has_marks() or ("support" in title.lower() and "overload" not in title.lower())

    def _refuse_unnamed_status(self, rows: Group, source: Source) -> None:
        known = {*self.status, *self.by_dtype, *self.notes}
        unnamed = [
            title
            for title, column in self.all.items()
            if title not in known and not titles.is_trait(title)
            if column.may_deny()
            or (Says.YES in column.found and (is_doubtful(title) or any(title not in row.fields for row in rows)))
        ]
        if not unnamed:
            return
        # A column that is all yes may be the one that the user means.
        unnamed = [
            title
            for title, column in self.all.items()
            if title in unnamed or (column.found == {Says.YES} and title not in known and not titles.is_trait(title))
        ]
        title = unnamed[0] if len(unnamed) == 1 else "TITLE"
        has, lacks = (option(kind, title).replace(":title", ":TITLE") for kind in ("supported", "unsupported"))
        hints = [f"{has} if a yes there means that the backend has the operator"] * (not is_doubtful(title))
        hints += [f"{lacks} if a yes there means that the backend lacks the operator"]
        raise source.error(
            rows[0].line,
            f"it is not clear whether the column{'s' * (len(unnamed) > 1)} {quoted(unnamed)} "
            f"say{'s' * (len(unnamed) == 1)} what is supported. After the op set's name, add {'; '.join(hints)}; "
            "or #supported:all if no column does.",
        )
