"""Reads the tables, lists and blocks of names in reST."""

import re
from itertools import count
from typing import Any

from docutils import frontend, nodes, statemachine, utils
from docutils.parsers import rst
from docutils.parsers.rst import directives, states
from docutils.parsers.rst.directives import misc, tables

from torch_atlas.features.op_sets.readers.includes import with_includes
from torch_atlas.features.op_sets.readers.outline import Outline
from torch_atlas.features.op_sets.rows.names import is_dotted_name
from torch_atlas.features.op_sets.rows.row import Alternative, Group, OpSource

_ROLE = re.compile(r":([\w:-]{1,40}):`~?([^`<]*)(?:<[^`>]*>)?`")
_LINK = re.compile(r"`([^`<]+)<[^`>]*>`__?")


class _AsWritten(states.Inliner):
    """Leaves inline text as it is, since to docutils ``add_`` is a link and Sphinx's roles are errors."""

    def init_customizations(self, settings: Any) -> None:
        """It needs no patterns."""

    def parse(self, text: str, lineno: int, memo: Any, parent: Any) -> Any:
        return [nodes.Text(text)], []


class _Other(rst.Directive):
    """Stands for any directive but a table. It runs nothing, and its content is read like the rest of the page."""

    optional_arguments, final_argument_whitespace, has_content = 1, True, True

    def run(self) -> list[nodes.Node]:
        name = self.name.lower()
        title = self.arguments[0].partition("\n:")[0] if self.arguments else ""
        if name in ("include", "literalinclude"):
            raise self.error(f"the include of {title} must stand on a line of its own")
        if name in ("code", "code-block", "sourcecode", "parsed-literal", "raw"):
            return [nodes.literal_block("", "\n".join(self.content))]
        if name in ("toctree", "meta", "math", "image", "figure", "contents", "index"):
            return []
        if name in ("tab", "tab-item", "group-tab", "ifconfig", "only") and not re.search("html|latex", title):
            box = nodes.container("", heading=Alternative(title))
        else:
            is_style = name in ("only", "container", "rst-class", "grid")
            heading = name if name in ("deprecated", "versionremoved", "todo") else ""
            box = nodes.container("", nodes.paragraph("", "" if is_style else title), heading=heading)
        self.state.nested_parse(self.content, self.content_offset, box)
        return [box]


_DIRECTIVES = {"table": tables.RSTTable, "list-table": tables.ListTable, "csv-table": tables.CSVTable}
_SUBSTITUTIONS = {"replace": misc.Replace, "unicode": misc.Unicode}


def read(text: str, source: OpSource) -> list[Group]:
    outline = Outline(text := with_includes(text, source), source)
    settings = frontend.get_default_settings(rst.Parser)
    settings.file_insertion_enabled = settings.raw_enabled = False
    settings.report_level = settings.halt_level = 5
    document = utils.new_document(source.origin, settings)
    lines = statemachine.string2lines(text, convert_whitespace=True)
    # Docutils keeps directives in a global, which in a Sphinx build holds those of every extension.
    ours, original = {**_DIRECTIVES, **_SUBSTITUTIONS}, directives.directive
    directives.directive = lambda name, *_: (ours.get(name.lower(), _Other), [])
    try:
        states.RSTStateMachine(states.state_classes, "Body").run(lines, document, inliner=_AsWritten())
    finally:
        directives.directive = original
    _Page(document, lines, outline, source).read(document, 0, 0)
    return outline.groups()


class _Page:
    def __init__(self, document: nodes.document, lines: list[str], outline: Outline, source: OpSource) -> None:
        self._substitutions = {name: node.astext() for name, node in document.substitution_defs.items()}
        self._lines, self._outline, self._source = lines, outline, source
        self._position = 0

    def read(self, parent: nodes.Element, level: int, depth: int) -> None:
        shown = (each for each in parent.children if not isinstance(each, nodes.Invisible))
        for index, node in enumerate(shown):
            if isinstance(node, nodes.system_message):
                self._refuse_lost_content(node)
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
                elif index == 0 and not isinstance(parent, nodes.block_quote):
                    self._outline.item(depth - 1, self._text(node), self._line(node))
                else:
                    self._outline.below_item(self._text(node), self._line(node))
            elif isinstance(node, nodes.container) and len(node) > (not node["heading"]) and not depth:
                with self._outline.box(node["heading"]):
                    self.read(node, level, depth)
            elif isinstance(node, nodes.Element):
                self.read(node, level + isinstance(node, nodes.section), depth + isinstance(node, nodes.list_item))

    def _defines_an_operator(self, node: nodes.Element) -> bool:
        return is_dotted_name(self._text(node[0]).partition("(")[0]) and node.next_node(nodes.list_item) is None

    def _table(self, table: nodes.table) -> None:
        caption = "".join(self._text(child) for child in table.children if isinstance(child, nodes.title))
        rows = list(table.findall(nodes.row))
        cells: list[dict[int, str]] = [{} for _ in rows]
        for index, row in enumerate(rows):
            for entry in (each for each in row.children if isinstance(each, nodes.entry)):
                column, text = next(n for n in count() if n not in cells[index]), self._text(entry)
                for covered in cells[index : index + entry.get("morerows", 0) + 1]:
                    # A cell that starts a row and spans it is a heading; any other holds for each of its columns.
                    covered |= {column + n: text * bool(column or not n) for n in range(entry.get("morecols", 0) + 1)}
        grid = [(self._line(row), [each[n] for n in sorted(each)]) for row, each in zip(rows, cells, strict=True)]
        self._outline.table(grid, titled=table.next_node(nodes.thead) is not None, caption=caption)

    def _text(self, node: nodes.Node) -> str:
        found = [each.astext() for each in node.findall(nodes.Text) if not _is_in_message(each)]
        text = re.sub(r"\|([^|\s]+)\|", lambda name: self._substitutions.get(name[1], name[0]), "\n".join(found))
        text = _ROLE.sub(lambda role: f"~~{role[2]}~~" if role[1] in ("del", "strike", "s") else role[2].strip(), text)
        text = _LINK.sub(lambda link: link[1].strip(), text).replace("``", "").replace("**", "")
        return re.sub(r"\\(.)", r"\1", text).strip()

    def _line(self, node: nodes.Node) -> int:
        """Find a node's line by its text, from where the last was found, since docutils does not number rows."""
        first = next((word for each in node.findall(nodes.Text) for word in each.split()), "")
        ahead = range(self._position, min(self._position + 200, len(self._lines)))
        found = next((index for index in ahead if first in self._lines[index]), None)
        self._position = self._position if found is None else found + 1
        return max(self._position, 1)

    def _refuse_lost_content(self, message: nodes.system_message) -> None:
        block = message.next_node(nodes.literal_block)
        if block and message["level"] >= utils.Reporter.ERROR_LEVEL and "ubstitution" not in message.astext():
            problem = " ".join(message[0].astext().split()).rstrip(".")
            raise self._source.error(message.get("line") or 1, f"it cannot be read ({problem}). Correct that line.")


def _is_in_message(node: nodes.Node) -> bool:
    return isinstance(node, nodes.system_message) or (node.parent is not None and _is_in_message(node.parent))
