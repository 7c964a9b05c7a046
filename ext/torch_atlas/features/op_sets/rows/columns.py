"""Reads the columns of a table, or the fields of its records, and refuses one that may be a status and is not known."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator

from torch_atlas.features.op_sets.rows import words
from torch_atlas.features.op_sets.rows.names import is_dotted_name
from torch_atlas.features.op_sets.rows.row import Claim, Group, OpRow, OpSource, option, overloads_in, quoted
from torch_atlas.features.op_sets.rows.titles import dtype_of_column, kind_of
from torch_atlas.features.op_sets.rows.words import (
    ANSWERS,
    REFERENCE,
    Says,
    all_but,
    dtypes_in,
    dtypes_mentioned,
    in_prose,
    is_doubtful,
    says,
)

_NOTHING = ("", "-", "–", "—", "n/a", "none", "null")
#: A status is short, or else it is repeated. Among many values, a word in the style of code is a name.
_PROSE_WORDS, _MANY_VALUES = 4, 8
#: The switches of code generators, which turn off something other than the kernel.
_SWITCH = re.compile(r"(device|is|include)_\w+|structured\w*|\w*(op_?api|autograd|meta|kernel|binding)\w*|.*\..*")
_OF_OVERLOADS = re.compile(r"\boverloads?\b|(\.|except )(Scalar|Tensor|default|out)\b")


class ColumnCells:
    """Reads a cell by its neighbours: among counts a 0 is no "no", and among ticks an x is no "yes"."""

    def __init__(self, cells: Counter[str]) -> None:
        self.cells, self._counts = {*cells} - {""}, cells
        self.has_counts = any(REFERENCE.fullmatch(cell) and cell not in ANSWERS for cell in cells)
        self.has_versions = any(re.fullmatch(r"v?\d+(\.\d+)+", cell) for cell in cells)
        letters = {cell.lower() for cell in self.cells}
        self._letters = next(({a: Says.YES, b: Says.NO} for a, b in ("tf", "+-") if letters == {a, b}), {})
        self.found = {self.says(cell) for cell in cells} - {None}
        is_cross = any(map(words.TICK.match, cells)) or letters & {"o", "○", "v"} or self.found == {Says.YES}
        self._letters["x"] = Says.UNREAD if is_cross else Says.YES

    def says(self, cell: str) -> Says | None:
        return None if self.has_counts and REFERENCE.fullmatch(cell) else self._letters.get(cell.lower()) or says(cell)

    def may_be_status(self, cell: str, name: str) -> bool:
        """Say whether a cell may be a status, as prose, links, numbers, conditions and kernels' names cannot."""
        is_prose = len(cell.split()) >= _PROSE_WORDS and (cell[-1] == "." or self._counts[cell] < 3)
        if not cell or REFERENCE.fullmatch(cell) or is_prose or re.search(r"\w ?[=<>≤≥]", cell):
            return bool(self.says(cell) or dtypes_in(cell))
        stem = words.words(re.sub(r"^(torch\.ops\.)?(aten|prims|torch)\W+", "", name)).partition(" ")[0]
        is_code = len(self.cells) >= _MANY_VALUES and re.fullmatch(r"\w+(_|[a-z][A-Z])\w+", cell)
        is_named_for_it = re.search(rf"\b{stem}" + r"\b" * (len(stem) < 3), words.words(cell))
        return not (is_code or is_named_for_it or is_dotted_name(cell)) or bool(self.says(cell) or in_prose(cell))


class Columns:
    def __init__(self, rows: Group, source: OpSource) -> None:
        cells: dict[str, Counter[str]] = defaultdict(Counter)
        for title, cell in (pair for row in rows for pair in row.fields.items()):
            cells[title][cell] += 1
        self._all = {title: ColumnCells(found) for title, found in cells.items() if not source.chose("ignore", title)}
        self._source, self._remarks = source, ColumnCells(Counter(row.remark for row in rows))
        chosen = {title: source.choice(title) for title in self._all}
        self._kinds = {each: {True: "status", False: "opposite", None: kind_of(each)}[chosen[each]] for each in chosen}
        self._statuses = list(self._kinds.values()).count("status")
        # Beside a status and other counts, even a column of nothing but 0 and 1 is one of counts.
        self._has_counts = self._statuses > 0 and sum(each.has_counts for each in self._all.values()) > 1
        if source.takes_all or True in chosen.values():
            self._kinds = {title: kind for title, kind in self._kinds.items() if kind}
        elif not rows[0].aside:
            self._refuse_unknown(rows)

    def _refuse_unknown(self, rows: Group) -> None:
        unknown: dict[str, list[str]] = {}
        for title in (title for title, kind in self._kinds.items() if not kind):
            marks = list(dict.fromkeys(row.fields[title] for row in rows if self._is_mark(row, title)))
            if any(self._source.choice(mark) is not None for mark in marks):
                self._kinds[title] = "status"
            elif marks:
                unknown[title] = marks
        for title, marks in unknown.items():
            if self._all[title].found & {Says.YES, Says.NO} or all(map(dtypes_in, marks)):
                has = f"{option('supported', title)} if a yes there means that the backend has the operator; "
                hint = f"{has * (not is_doubtful(title))}{option('unsupported', title)} if a yes means that it lacks it"
            else:
                hint = f"{option('supported', marks[0])} or {option('unsupported', marks[0])}, and so for each value"
            raise self._source.error(
                rows[0].line,
                f"the column{'s' * (len(unknown) > 1)} {quoted(unknown)} may say what is supported. {title!r} holds "
                f"{quoted(marks)}. After the op set's name, add {hint}; {option('ignore', title)} if it says nothing "
                "of that; or #supported:all if no column does.",
            )

    def _is_mark(self, row: OpRow, title: str) -> bool:
        cell = row.fields.get(title, "")
        if row.dialect:
            # A code generator registers the kernel whatever else its record holds, so only a denial is in question.
            is_denial = says(cell) in (Says.NO, Says.UNREAD) or cell.lower() in ("cpu", "host")
            return bool(is_denial or (cell and says(title))) and not _SWITCH.fullmatch(title)
        is_count = cell.isdigit() and (self._has_counts or title == "column 1")
        is_gap = cell == "0" or (not cell and self._all[title].has_versions)
        return not is_count and (is_gap or self._all[title].may_be_status(cell, row.name))

    def claims(self, row: OpRow) -> Iterator[Claim]:
        """Yield all that the row's own cells say."""
        ticks = {}
        for title, kind in self._kinds.items():
            if (cell := row.fields.get(title)) is None:
                # A record may leave out "supported", unless others think it worth saying yes.
                is_expected = kind == "status" and title[-1] != " " and {"true", "True", "yes"} & self._all[title].cells
                yield Claim(Says.UNREAD if is_expected or self._source.choice(title) else None, "")
            elif kind == "tick" and self._all[title].cells:
                said = Says.NO if cell.lower() in _NOTHING else self._all[title].says(cell)
                ticks[dtype_of_column(title)] = said = self._source.settled(said or Says.UNREAD, cell)
                yield Claim(said if said is Says.UNREAD else None, cell)
            else:
                yield self._cell(row, title, kind, cell)
        dtypes = tuple(name for name, said in ticks.items() if said is Says.YES)
        yield Claim(Says.NO if {*ticks.values()} == {Says.NO} else None, "no dtype", dtypes)
        remark, column = row.remark, self._remarks
        is_open = column.may_be_status(remark, row.name) if remark else Says.YES in column.found and not row.fields
        is_open = is_open and not (self._source.takes_all or dtypes_in(remark))
        said = column.says(remark) or in_prose(remark) or (Says.UNREAD if is_open else None)
        yield Claim(said, remark, words.dtypes_after_yes(remark))

    def _cell(self, row: OpRow, title: str, kind: str, cell: str) -> Claim:
        column = self._all[title]
        said, dtypes = column.says(cell), dtypes_in(cell)
        if kind == "status":
            # Beside "supported: yes", a status such as "v2" is only a detail.
            unread = None if self._statuses > 1 and REFERENCE.fullmatch(cell) else Says.UNREAD
            return Claim(Says.YES if dtypes else said or unread, cell, words.dtypes_after_yes(cell))
        if kind in ("opposite", "exclusions"):
            # A yes or a tick answers the title, and "unsupported" speaks for itself. A cross may be meant either way.
            is_answer = cell.lower() in (*ANSWERS, "x", "t", "f") or words.TICK.fullmatch(cell.rstrip("\ufe0f"))
            is_plain = dtypes or cell.lower() in _NOTHING or overloads_in(cell, title)
            if is_plain or (is_answer and said is Says.NO) or (cell.isdigit() and self._has_counts):
                return Claim(None, cell, all_but(dtypes))
            is_no = said is (Says.YES if is_answer else Says.NO) and (is_answer or words.is_negative(cell))
            return Claim(Says.NO if is_no else Says.UNREAD, cell)
        if kind == "dtypes":
            return _dtypes_claim(title, cell)
        is_limit = is_doubtful(cell) or re.search(r"(?i)\b(only|but)\b", cell)
        if kind == "notes":
            # A note may say "all but add.Scalar", beside a name that would count for all the overloads.
            is_open = bool(is_limit and _OF_OVERLOADS.search(cell) and not re.search(r"\(|\.(default|[A-Z])", row.name))
        elif kind == "overloads":
            is_open = cell.lower() not in ("", "all") and not overloads_in(cell, title)
        elif kind == "release":
            is_open = not REFERENCE.match(cell) and bool(cell or ("support" in title.lower() and column.cells))
        elif kind in ("kernel", "manner") and cell.lower() in _NOTHING:
            is_open = not row.dialect and bool(column.cells)
        else:
            is_open = kind in ("topic", "manner") and words.stance(cell) is Says.UNREAD
            is_open = is_open and column.may_be_status(cell, row.name)
        is_prose = kind in ("notes", "release", "topic") or not (row.dialect or (kind == "trait" and column.found))
        unread = Says.UNREAD if is_open and not self._source.takes_all else None
        return Claim((is_prose and in_prose(cell)) or unread, cell, dtypes if is_limit and kind == "notes" else ())


def _dtypes_claim(title: str, cell: str) -> Claim:
    if (dtypes := dtypes_in(cell)) or re.fullmatch(r"(?i)|\*|(all|any)( d?types?)?", cell):
        return Claim(None, cell, dtypes)
    if says(cell) is Says.NO or cell.lower() == "none":
        return Claim(Says.NO, cell)
    # What a kernel computes in may be a scheme of quantization, or nothing at all.
    if not (named := dtypes_mentioned(cell)) and "compute" in title.lower() and re.search(r"(?i)quantiz|^n/a$", cell):
        return Claim(None, cell)
    return Claim(Says.UNREAD, cell, named if named and not is_doubtful(cell) else (cell,))
