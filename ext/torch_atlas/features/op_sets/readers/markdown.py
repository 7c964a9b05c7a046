"""Markdown: its tables, lists and blocks of names."""

import re

from markdown_it import MarkdownIt
from markdown_it.token import Token

from torch_atlas.features.op_sets.readers.outline import Outline
from torch_atlas.features.op_sets.rows.row import Group
from torch_atlas.features.op_sets.rows.source import Source
from torch_atlas.features.op_sets.rows.tables import Grid

_TABLE_WITHOUT_RULE = re.compile(r"\|.*|[^|\n]*+\|.*+(?:\n[^|\n]*+\|.*+)+")


def read(text: str, source: Source) -> list[Group]:
    outline = Outline(text, source)
    tokens = MarkdownIt("commonmark").enable(["table", "strikethrough"]).parse(text)
    grid: Grid = []
    depth = 0
    for index, token in enumerate(tokens):
        line = token.map[0] + 1 if token.map else 1
        depth += token.nesting * (token.tag == "li")
        if token.type == "tr_open":
            grid.append((line, []))
        elif token.type == "table_close":
            outline.table(grid, titled=True)
            grid = []
        elif token.type in ("fence", "code_block"):
            outline.literal(token.content, line + (token.type == "fence"))
        elif token.type == "html_block":
            _html(token.content, line, outline, source)
        elif token.type == "inline":
            opening = tokens[index - 1]
            if opening.tag in ("th", "td"):
                grid[-1][1].append(_text(token))
            elif opening.type == "heading_open":
                outline.heading(int(opening.tag[1]), _text(token), line)
            elif _TABLE_WITHOUT_RULE.fullmatch(token.content):
                _table_without_rule(token, line, outline)
            elif not depth:
                outline.paragraph(_text(token), line)
            elif tokens[index - 2].type == "list_item_open":
                outline.item(depth - 1, _text(token), line)
            else:
                outline.below_item(_text(token))
    return outline.groups()


def _text(inline: Token) -> str:
    return "".join(map(_piece, inline.children or ())).strip()


def _piece(token: Token) -> str:
    if token.type in ("softbreak", "hardbreak") or re.match(r"<br\b", token.content):
        return "\n"
    if token.type == "html_inline":
        return "~~" * bool(re.match(r"</?(s|del|strike)\b", token.content))
    # Underscores belong to names such as __and__.
    return token.markup if token.tag == "s" or (token.markup.startswith("_") and token.nesting) else token.content


def _table_without_rule(inline: Token, line: int, outline: Outline) -> None:
    rows = enumerate(_text(inline).split("\n"), line)
    grid = [(number, [cell.strip() for cell in row.strip("|").split("|")]) for number, row in rows]
    outline.table([(number, cells) for number, cells in grid if "".join(cells).strip("-: ")], titled=False)


def _html(html: str, line: int, outline: Outline, source: Source) -> None:
    html = re.sub(r"<!--.*?(-->|$)", "", html, flags=re.S)
    if re.search(r"<(td|li)\b", html) and re.search(r"\baten(\.|::)", html):
        raise source.error(line, "it lists operators in HTML, which we do not read. Write that as a Markdown table.")
    if "</details>" in html:
        outline.end_of_box()
    # Such as the summary of a fold, which heads what is in it.
    outline.paragraph(re.sub(r"<[^<>]*>", "", html).strip(), line)
