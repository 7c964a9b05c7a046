"""What Markdown and reST share: tables and lists count by the headings and the sentence above them."""

import re
from dataclasses import replace

from torch_atlas.core import limits
from torch_atlas.features.op_sets.readers.plain import line_rows, listed_groups, split_label
from torch_atlas.features.op_sets.rows.dtypes import dtypes_in
from torch_atlas.features.op_sets.rows.names import is_dotted_name, is_name, is_qualified, names_in
from torch_atlas.features.op_sets.rows.row import Group
from torch_atlas.features.op_sets.rows.source import Source
from torch_atlas.features.op_sets.rows.tables import Grid, table_groups
from torch_atlas.features.op_sets.rows.words import Says, is_negative, is_positive, says, stance, statement


class Outline:
    """A reader tells it each block in turn."""

    def __init__(self, text: str, source: Source) -> None:
        source.check_size(sum(map(text.count, "\n|,")), limits.OP_SET_DOCUMENT_CELLS, "lines and cells")
        self._source = source
        self._headings: list[tuple[int, str]] = []
        self._lead = ""
        #: For the last item at each depth of the open list: where its rows start, and its text.
        self._items: list[tuple[int, str]] = []
        self._list: Group = []
        self._groups: list[Group] = []

    def groups(self) -> list[Group]:
        self._end_list()
        return self._groups

    def heading(self, level: int, text: str, line: int) -> None:
        self._end_list()
        self._headings = [*(each for each in self._headings if each[0] < level), (level, text)]
        self._lead = ""
        if is_qualified(text) and is_name(text):
            doubt = "it is a heading, which does not say whether it is supported; put it in a list or a table"
            self._groups.append([replace(row, doubt=doubt) for row in line_rows(text, line, {}, (), self._source)])

    def paragraph(self, text: str, line: int) -> None:
        self._end_list()
        prose: list[str] = []
        rows: Group = []
        lines = [each.strip() for each in text.split("\n")]
        for number, each in enumerate(lines, line):
            label, listed = split_label(each.partition(" # ")[0].strip())
            if _is_list_line(listed, is_labelled=bool(label)) or (lines[1:] and all(map(is_name, lines))):
                self._lead_in(" ".join(prose))
                rows += line_rows(listed.rstrip("."), number, {}, (*self._under(), label), self._source)
                prose = []
            else:
                prose.append(each)
        self._lead_in(" ".join(prose))
        self._groups.append(rows)

    def item(self, depth: int, text: str, line: int) -> None:
        """Of a list, whose outermost items have depth 0."""
        text = " ".join(text.split())
        del self._items[depth:]
        if self._items and _names_an_operator(names_in(self._items[-1][1])[0][0]) and self.below_item(text):
            return
        above = [each for _, each in self._items if not is_qualified(each)]
        self._items.append((len(self._list), text))
        label, listed = split_label(text)
        if listed:
            self._list += line_rows(listed, line, {}, (*self._under(), *above, label), self._source)

    def below_item(self, text: str) -> bool:
        """A later paragraph of the last item, or an item within it. True if it denies that item."""
        if not self._items or not is_negative(text) or not statement(text):
            return False
        start = self._items[-1][0]
        self._list[start:] = [replace(row, remark=text) for row in self._list[start:]]
        return True

    def end_of_box(self) -> None:
        """What a fold or an admonition announces ends with it."""
        self._end_list()
        self._lead = ""

    def literal(self, text: str, line: int) -> None:
        """A block of code, which is a list if most of its lines are names."""
        self._end_list()
        groups = list(listed_groups(enumerate(text.split("\n"), line), self._source, self._under()))
        names = [is_name(row.name) and not re.search("[=(]", row.remark) for rows in groups for row in rows]
        if 2 * sum(names) > len(names):
            self._groups += groups

    def table(self, grid: Grid, *, titled: bool, caption: str = "") -> None:
        self._end_list()
        self._groups += table_groups(grid, self._source, (*self._under(), caption), titled=titled)

    def _under(self) -> tuple[str, ...]:
        return (*(text for _, text in self._headings), self._lead)

    def _lead_in(self, text: str) -> None:
        """A sentence that takes a side holds until another does, or until the next heading."""
        for sentence in re.split(r"(?<=[.!?])\s+", text):
            announces = sentence.endswith(":") or re.search(r"\b(following|below|these)\b", sentence, re.IGNORECASE)
            said = stance(sentence)
            is_label = said in (Says.YES, Says.NO) or (said and len(sentence.split()) <= 4)
            if is_label or (announces and (said or is_positive(sentence))):
                self._lead = sentence

    def _end_list(self) -> None:
        """Items that name no operator are prose, such as a table of contents."""
        rows, self._list, self._items = self._list, [], []
        named = [_names_an_operator(row.name) for row in rows]
        doubt = "its list reads as prose; write it with its namespace, as in aten.add"
        self._groups.append(rows if any(named) else [replace(row, doubt=doubt, aside=True) for row in rows])


def _names_an_operator(text: str) -> bool:
    """In a document, a word with a capital is prose."""
    return is_dotted_name(text) or (is_name(text) and text.islower())


def _is_list_line(text: str, *, is_labelled: bool) -> bool:
    """Whether a line of a paragraph lists operators, and does not just start with one."""
    names, remark = names_in(text.rstrip("."))
    if not all(map(_names_an_operator, names)):
        return False
    if remark:
        return bool(says(remark) or dtypes_in(remark)) or (is_dotted_name(names[0]) and text.endswith(")"))
    # The last word of a sentence may have a line to itself.
    return is_labelled or len(names) > 1 or is_dotted_name(names[0]) or not text.endswith(".")
