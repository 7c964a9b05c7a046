"""This renders blocks as standard docutils nodes, which every builder can write."""

from collections.abc import Iterable
from itertools import groupby

from docutils import nodes
from sphinx import addnodes

from torch_atlas.document import elements
from torch_atlas.document.elements import key_of
from torch_atlas.document.marks import MARKS, label_of
from torch_atlas.document.plain import grid_items, plain
from torch_atlas.sphinxext.links import Links

# pdfLaTeX stops at a character that it has no glyph for.
_FOR_LATEX = str.maketrans({"→": "->", "≥": ">=", "≤": "<=", "›": ">"})
#: A page has no room for more columns of words, so a wider grid becomes a list.
_MOST_GRID_COLUMNS = 8


class NodeRenderer:
    def __init__(self, links: Links, docname: str) -> None:
        self._links, self._docname = links, docname
        self._is_latex = links.builder.format == "latex"

    def blocks(self, blocks: Iterable[elements.Block]) -> list[nodes.Node]:
        return [node for block in blocks for node in self._block(block)]

    def _block(self, block: elements.Block) -> list[nodes.Node]:
        match block:
            case elements.Paragraph():
                return [] if block.style == "crumbs" else [self._paragraph(block.text)]
            case elements.Listing():
                return [nodes.literal_block(block.code, block.code, language=block.language, force=True)]
            case elements.LinkedListing():
                code = "\n".join(map(plain, block.lines))
                return [nodes.literal_block(code, code, language="text")]
            case elements.Bullets():
                return [self._list(block.items)] if block.items else []
            case elements.Fields():
                labelled = (elements.text(elements.Strong(f"{label}:"), " ", value) for label, value in block.pairs)
                return self._block(elements.bullets(labelled))
            case elements.Card():
                return [self._list([elements.Item(elements.text(label, ": ", value)) for label, value in block.facts])]
            case elements.Table() if block.rows:
                equal_widths = "|" + rf"\X{{1}}{{{len(block.columns)}}}|" * len(block.columns)
                return [addnodes.tabular_col_spec(spec=equal_widths), self._table(block)]
            case elements.Grid() if len(block.columns) <= _MOST_GRID_COLUMNS:
                return self._block(_as_table(block))
            case elements.Grid():
                return [self._list(grid_items(block))] if block.rows else []
            case elements.Picture():
                return [self._paragraph((block.description,))]
            case elements.Folded():
                return [
                    nodes.container("", self._paragraph(block.summary), *self.blocks(block.blocks), ids=list(block.ids))
                ]
            case elements.Section():
                ids = [block.target.anchor] if block.target else []
                # LaTeX gives a label to a target, and not to a container.
                return [nodes.target(ids=ids), nodes.rubric("", block.title), *self.blocks(block.blocks)]
        return []

    def _paragraph(self, text: elements.Text) -> nodes.paragraph:
        return nodes.paragraph("", "", *self._inlines(text))

    def _list(self, items: Iterable[elements.Item], depth: int = 0) -> nodes.bullet_list:
        found = nodes.bullet_list(bullet="-")
        for item in items:
            found += nodes.list_item("", self._paragraph(item.text))
            if item.children:
                children = self._list(item.children, depth + 1)
                # LaTeX nests four lists at most.
                if self._is_latex and depth >= 2:
                    found.extend(children.children)
                else:
                    found.children[-1].append(children)  # type: ignore[attr-defined]
        return found

    def _table(self, table: elements.Table) -> nodes.table:
        def row(cells: Iterable[elements.Text]) -> nodes.row:
            return nodes.row("", *(nodes.entry("", *map(self._paragraph, _split_lines(cell))) for cell in cells))

        group = nodes.tgroup(cols=len(table.columns))
        for index in range(len(table.columns)):
            # The text builder wraps a cell to this width, and would break a long name.
            words = (word for each in table.rows for word in plain(each.cells[index]).split())
            group += nodes.colspec(colwidth=max(12, *map(len, words), 0) + 4)
        group += nodes.thead("", row(column.title for column in table.columns))
        group += nodes.tbody("", *(row(each.cells) for each in table.rows))
        return nodes.table(
            "", group, classes=["no-search", "colwidths-auto", *(["longtable"] if len(table.rows) > 10 else [])]
        )

    def _inlines(self, text: elements.Text) -> list[nodes.Node]:
        return [self._inline(inline) for inline in text]

    def _text(self, text: str) -> nodes.Text:
        return nodes.Text(text.translate(_FOR_LATEX) if self._is_latex else text)

    def _inline(self, inline: elements.Inline) -> nodes.Node:
        match inline:
            case elements.Code():
                return nodes.literal("", "", self._text(inline.text))
            case elements.Strong():
                return nodes.strong("", "", self._text(inline.text))
            case elements.Python(otherwise=elements.Url() as otherwise):
                link = self._links.reference(self._docname, key_of(inline), words := self._text(inline.label))
                return self._inline(otherwise) if link is words else link
            case elements.Ref() | elements.Python():
                label = nodes.literal("", "", self._text(inline.label or inline.name))
                return self._links.reference(self._docname, key_of(inline), label)
            case elements.PageRef():
                words = self._text(inline.label)
                link = self._links.reference(self._docname, key_of(inline), words, inline.anchor)
                return nodes.Text("") if inline.optional and link is words else link
            case elements.Url():
                return nodes.reference("", inline.label, refuri=inline.url)
            case elements.Mark():
                evidence = MARKS[inline.kind].evidence
                return nodes.emphasis("", f"[{label_of(inline) or 'not core'}]", classes=[f"atlas-{evidence}"])
            case elements.Merge():
                return nodes.inline("", "", *self._inlines(elements.text("(", elements.joined(inline.branches), ")")))
        return self._text(plain((inline,)))


def _as_table(grid: elements.Grid) -> elements.Table:
    columns = tuple(elements.column(each, each) for each in (grid.title, *grid.columns))
    return elements.Table(
        columns, tuple(elements.row(heading, *(grid.marks[key] for key in keys)) for heading, keys in grid.lines())
    )


def _split_lines(text: elements.Text) -> list[elements.Text]:
    runs = groupby(text, key=lambda inline: isinstance(inline, elements.Break))
    return [tuple(run) for is_break, run in runs if not is_break]
