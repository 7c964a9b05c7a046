"""Collects the rows of a Markdown or reST document, each with the headings and the sentence above it."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

from torch_atlas.core import limits
from torch_atlas.features.op_sets.readers.plain import line_rows, listed_groups, split_label
from torch_atlas.features.op_sets.rows.names import is_dotted_name, is_name, is_qualified, names_in
from torch_atlas.features.op_sets.rows.row import Group, OpRow, OpSource
from torch_atlas.features.op_sets.rows.tables import Sheet, table_groups
from torch_atlas.features.op_sets.rows.words import (
    Says,
    dtypes_in,
    in_prose,
    is_doubtful,
    is_negative,
    is_positive,
    says,
    stance,
)

#: Below the levels of headings: a line that serves as one, and a sentence that announces a block.
LABEL, _LEAD = 100, 101
_MENTION = re.compile(r"\b(?:aten|prims)(?:\.|::)\w+(?:\.\w+)?")


class Outline:
    """A reader hands it each block of a document in turn, and then asks for the groups of rows."""

    def __init__(self, text: str, source: OpSource) -> None:
        source.check_size(sum(map(text.count, "\n|,")), limits.OP_SET_DOCUMENT_CELLS, "lines and cells")
        self._source = source
        #: The level and the text of all that stands above the next block.
        self._above: list[tuple[int, str]] = []
        self._mentions: list[tuple[OpRow, bool]] = []
        #: For the last item at each depth of the open list: where its rows start, and its text.
        self._items: list[tuple[int, str]] = []
        self._list: Group = []
        self._groups: list[Group] = []

    def groups(self) -> list[Group]:
        self._end_list()
        listed = " ".join(row.name for rows in self._groups for row in rows).replace("::", ".")
        mentions = [row for row, denies in self._mentions if denies or row.name.replace("::", ".") not in listed]
        return [*self._groups, mentions]

    @contextmanager
    def box(self, title: str) -> Iterator[None]:
        """Open a tab or an admonition, whose headings and announcements end with it."""
        self._end_list()
        before, self._above = self._above, [(0, each) for each in (*self._under(), title)]
        yield
        self._end_list()
        self._above = before

    def heading(self, level: int, text: str, line: int) -> None:
        self._end_list()
        self._above = [*(each for each in self._above if each[0] < max(level, 1)), (max(level, 1), text)]
        if is_qualified(text) and is_name(text):
            doubt = "it is a heading, which does not say whether it is supported; put it in a list or a table"
            self._mentions.append((OpRow(text, line, under=("prose",), doubt=doubt), False))

    def paragraph(self, text: str, line: int) -> None:
        self._end_list()
        lines, prose, rows = [each.strip() for each in text.split("\n")], list[str](), list[OpRow]()
        are_names = lines[1:] and all(map(is_name, lines))
        for number, each in enumerate(lines, line):
            label, listed = split_label(each.partition(" # ")[0].strip())
            is_within = prose and not prose[-1].endswith((".", ":")) and not label and not is_qualified(listed)
            if (_is_list_line(listed, is_labelled=bool(label)) and not is_within) or are_names:
                self._prose(" ".join(prose), line)
                rows += line_rows(listed.rstrip("."), number, {}, (*self._under(), label), self._source)
                prose = []
            else:
                prose.append(each)
        self._prose(" ".join(prose), line)
        self._groups.append(rows)

    def item(self, depth: int, text: str, line: int) -> None:
        """Read an item of a list, whose outermost items have depth 0."""
        text = " ".join(text.split())
        del self._items[depth:]
        is_below_name = self._items and _names_an_operator(names_in(self._items[-1][1])[0][0])
        if is_below_name and not _names_an_operator(names_in(text)[0][0]):
            self.below_item(text, line)
            return
        if self._items and not is_below_name and self._list and self._list[-1].name == self._items[-1][1]:
            # The item above is a heading, and so no row.
            self._list.pop()
        above = [each for _, each in self._items if not _names_an_operator(names_in(each)[0][0])]
        self._items.append((len(self._list), text))
        label, listed = split_label(text)
        if listed:
            self._list += line_rows(listed, line, {}, (*self._under(), *above, label), self._source)

    def below_item(self, text: str, line: int) -> None:
        """Read a later paragraph of the last item, or an item within it, as a remark on that item."""
        start = self._items[-1][0] if self._items else 0
        if _is_list_line(text, is_labelled=False) and is_dotted_name(names_in(text)[0][0]):
            self.item(len(self._items), text, line)
        else:
            self._list[start:] = [replace(it, remark=f"{it.remark}; {text}".strip("; ")) for it in self._list[start:]]

    def literal(self, text: str, line: int) -> None:
        """Read a block of code, which is a list if most of its lines are names."""
        self._end_list()
        groups = list(listed_groups(text.split("\n"), line, self._source, self._under()))
        names = [is_name(row.name) and not re.search("[=({]", row.remark) for rows in groups for row in rows]
        if not (is_list := 2 * sum(names) > len(names)):
            self._mention(re.sub(r"[\w.:]+\(", "", text), line, denies=False)
        self._add(groups * is_list)

    def table(self, grid: Sheet, *, titled: bool, caption: str = "") -> None:
        self._end_list()
        self._add([*table_groups(grid, self._source, (*self._under(), caption), titled=titled)])

    def _under(self) -> tuple[str, ...]:
        return tuple(text for _, text in self._above)

    def _add(self, groups: list[Group]) -> None:
        """Add a block's rows. A sentence announces one block, but a warning holds until another one or a heading."""
        self._groups += groups
        self._above = [(n, it) for n, it in self._above if n < _LEAD or is_doubtful(it) or len(it.split()) <= 4]

    def _prose(self, text: str, line: int) -> None:
        for each in re.split(r"(?<=[.!?])\s+(?=[A-Z])", text) if text else ():
            is_short, has_denial = len(each.split()) <= 4, any(n == _LEAD and is_negative(it) for n, it in self._above)
            announces = each.endswith(":") or re.match(r"(These|The following|Below)\b", each)
            points = is_short or re.search(r"(?i)\b(following|below|these)\b", each)
            if _MENTION.search(each) and not announces:
                if is_doubtful(each) or is_positive(each) or in_prose(each):
                    self._mention(each, line, denies=is_negative(each) and not re.search(" (for|when|if|with) ", each))
            elif each == text and is_short and text[-1] not in ".:" and (": " not in text or is_doubtful(text)):
                self.heading(LABEL, text, line)
            elif announces or stance(each) in (Says.YES, Says.NO) or (points and is_doubtful(each)):
                # What is only unknown must not lift a denial.
                self.heading(_LEAD + (has_denial and not is_positive(each)), each, line)

    def _mention(self, text: str, line: int, *, denies: bool) -> None:
        doubt = "it is named in a sentence or in code, which we do not read; put it in a list, or add #ignore:prose"
        rows = (OpRow(name, line, under=("prose",), doubt=doubt, aside=True) for name in _MENTION.findall(text))
        self._mentions += ((row, denies) for row in rows)

    def _end_list(self) -> None:
        """Close the open list. If no item names an operator it is prose, such as a table of contents."""
        rows, self._list, self._items = self._list, [], []
        doubt = "its list reads as prose; write it with its namespace, as in aten.add"
        if rows:
            is_list = any(_names_an_operator(row.name) for row in rows)
            self._add([rows if is_list else [replace(row, doubt=doubt, aside=True) for row in rows]])


def _names_an_operator(text: str) -> bool:
    """Say whether a word of a document may be an operator. One with a capital is prose."""
    return is_dotted_name(text) or (is_name(text) and text.islower())


def _is_list_line(text: str, *, is_labelled: bool) -> bool:
    """Say whether a line of a paragraph lists operators, and does not just start with one."""
    names, remark = names_in(text.rstrip("."))
    if not all(map(_names_an_operator, names)):
        return False
    if remark:
        return bool(says(remark) or dtypes_in(remark)) or (is_dotted_name(names[0]) and text.endswith(")"))
    # The last word of a sentence may have a line to itself.
    return is_labelled or len(names) > 1 or is_dotted_name(names[0]) or not text.endswith(".")
