"""reST: its grid, simple, list and CSV tables, its lists and its blocks of names."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from docutils import frontend, nodes, statemachine, utils
from docutils.parsers import rst
from docutils.parsers.rst import directives, states
from docutils.parsers.rst.directives import misc, tables

from torch_atlas.features.op_sets.readers.outline import Outline
from torch_atlas.features.op_sets.rows.names import is_dotted_name
from torch_atlas.features.op_sets.rows.row import Group
from torch_atlas.features.op_sets.rows.source import Source

_ROLE = re.compile(r":([\w:-]{1,40}):`~?([^`<]*)(?:<[^`>]*>)?`")
_LINK = re.compile(r"`([^`<]+)<[^`>]*>`__?")


class _AsWritten(states.Inliner):
    """To docutils, ``add_`` is a link, and Sphinx's roles are errors."""

    def init_customizations(self, settings: Any) -> None:
        """It needs no patterns."""

    def parse(self, text: str, lineno: int, memo: Any, parent: Any) -> Any:
        return [nodes.Text(text)], []


class _Other(rst.Directive):
    """Any directive but a table. It runs nothing, and its content is read like the rest of the page."""

    optional_arguments = 1
    final_argument_whitespace = True
    has_content = True

    def run(self) -> list[nodes.Node]:
        name = self.name.lower()
        title = self.arguments[0].partition("\n:")[0] if self.arguments else ""
        if name in ("include", "literalinclude"):
            return [nodes.comment(included=title)]
        if name in ("code", "code-block", "sourcecode", "parsed-literal"):
            return [nodes.literal_block("", "\n".join(self.content))]
        if name in ("toctree", "raw", "meta", "math", "image", "figure", "contents", "index"):
            return []
        box = nodes.container("", nodes.paragraph("", "" if name in ("only", "container", "rst-class") else title))
        self.state.nested_parse(self.content, self.content_offset, box)
        return [box]


_DIRECTIVES = {
    "table": tables.RSTTable,
    "list-table": tables.ListTable,
    "csv-table": tables.CSVTable,
    "replace": misc.Replace,
    "unicode": misc.Unicode,
}


@contextmanager
def _only_our_directives() -> Iterator[None]:
    """Docutils keeps directives in a global, which in a Sphinx build holds those of every extension."""
    original = directives.directive
    directives.directive = lambda name, *_: (_DIRECTIVES.get(name.lower(), _Other), [])
    try:
        yield
    finally:
        directives.directive = original


def read(text: str, source: Source) -> list[Group]:
    outline = Outline(text, source)
    settings = frontend.get_default_settings(rst.Parser)
    settings.file_insertion_enabled = settings.raw_enabled = False
    settings.report_level = settings.halt_level = 5
    document = utils.new_document(source.origin, settings)
    lines = statemachine.string2lines(text, convert_whitespace=True)
    with _only_our_directives():
        states.RSTStateMachine(states.state_classes, "Body").run(lines, document, inliner=_AsWritten())
    page = _Page(document, lines, outline, source)
    page.read(document, 0, 0)
    if not any(groups := outline.groups()) and page.included:
        raise source.error(1, f"its content is in {page.included}, which we do not open. Give that file instead.")
    return groups


class _Page:
    def __init__(self, document: nodes.document, lines: list[str], outline: Outline, source: Source) -> None:
        self._substitutions = {name: node.astext() for name, node in document.substitution_defs.items()}
        self._lines, self._outline, self._source = lines, outline, source
        self._position = 0
        self.included = ""

    def read(self, parent: nodes.Element, level: int, depth: int) -> None:
        for index, node in enumerate(parent.children):
            if isinstance(node, nodes.system_message):
                self._refuse_lost_content(node)
            elif isinstance(node, nodes.comment | nodes.substitution_definition):
                self.included = node.get("included", self.included)
            elif isinstance(node, nodes.table):
                self._table(node)
            elif isinstance(node, nodes.title):
                self._outline.heading(level, self._text(node), self._line(node))
            elif isinstance(node, nodes.literal_block):
                self._outline.literal(node.astext(), self._line(node))
            elif isinstance(node, nodes.definition_list_item | nodes.field) and self._defines_an_operator(node):
                term, rest = self._text(node[0]), " ".join(self._text(node[-1]).split())
                # A schema's later lines may be indented too far.
                separator = " " if term.count("(") > term.count(")") else ": "
                self._outline.item(max(depth - 1, 0), f"{term}{separator}{rest}", self._line(node))
            elif isinstance(node, nodes.TextElement):
                if not depth:
                    self._outline.paragraph(self._text(node), self._line(node))
                elif index == 0:
                    self._outline.item(depth - 1, self._text(node), self._line(node))
                else:
                    self._outline.below_item(self._text(node))
            elif isinstance(node, nodes.Element):
                self.read(node, level + isinstance(node, nodes.section), depth + isinstance(node, nodes.list_item))
                if isinstance(node, nodes.container) and len(node) > 1 and node[0].astext():
                    self._outline.end_of_box()

    def _defines_an_operator(self, node: nodes.Element) -> bool:
        return is_dotted_name(self._text(node[0]).partition("(")[0]) and node.next_node(nodes.list_item) is None

    def _table(self, table: nodes.table) -> None:
        caption = "".join(self._text(child) for child in table.children if isinstance(child, nodes.title))
        grid = []
        # For each column that a cell above still covers: its text, and for how many more rows.
        spanned: dict[int, tuple[str, int]] = {}
        for row in table.findall(nodes.row):
            cells: list[str] = []
            entries = list(row.children)
            while entries or len(cells) in spanned:
                if len(cells) in spanned:
                    text, more = spanned.pop(len(cells))
                    width = 1
                else:
                    entry = entries.pop(0)
                    assert isinstance(entry, nodes.entry)
                    text, more, width = self._text(entry), entry.get("morerows", 0) + 1, entry.get("morecols", 0) + 1
                # A cell that starts a row and spans it is a heading; any other holds for each of its columns.
                for each in [text, *[text if cells else ""] * (width - 1)]:
                    if more > 1:
                        spanned[len(cells)] = each, more - 1
                    cells.append(each)
            grid.append((self._line(row), cells))
        self._outline.table(grid, titled=table.next_node(nodes.thead) is not None, caption=caption)

    def _text(self, node: nodes.Node) -> str:
        found = [each.astext() for each in node.findall(nodes.Text) if not _is_in_message(each)]
        text = re.sub(r"\|([^|\s]+)\|", lambda name: self._substitutions.get(name[1], name[0]), "\n".join(found))
        text = _ROLE.sub(lambda role: f"~~{role[2]}~~" if role[1] in ("del", "strike", "s") else role[2].strip(), text)
        text = _LINK.sub(lambda link: link[1].strip(), text).replace("``", "").replace("**", "")
        return re.sub(r"\\(.)", r"\1", text).strip()

    def _line(self, node: nodes.Node) -> int:
        """Docutils does not number the rows of a table, so we look for the text, from where the last was found."""
        first = next((word for each in node.findall(nodes.Text) for word in each.split()), "")
        ahead = range(self._position, min(self._position + 200, len(self._lines)))
        found = next((index for index in ahead if first in self._lines[index]), None)
        self._position = self._position if found is None else found + 1
        return max(self._position, 1)

    def _refuse_lost_content(self, message: nodes.system_message) -> None:
        block = message.next_node(nodes.literal_block)
        if block and (file := re.search(r":(?:file|url): *(\S+)", block.astext())):
            raise self._source.error(
                message.get("line") or 1, f"its table is in {file[1]}, which we do not open. Give that file instead."
            )
        if block and message["level"] >= utils.Reporter.ERROR_LEVEL and "ubstitution" not in message.astext():
            problem = " ".join(message[0].astext().split()).rstrip(".")
            raise self._source.error(message.get("line") or 1, f"it cannot be read ({problem}). Correct that line.")


def _is_in_message(node: nodes.Node) -> bool:
    return isinstance(node, nodes.system_message) or (node.parent is not None and _is_in_message(node.parent))
