"""Reads the tables, lists and blocks of names in Markdown."""

import re
import textwrap

from markdown_it import MarkdownIt
from markdown_it.token import Token

from torch_atlas.features.op_sets.readers.includes import with_includes
from torch_atlas.features.op_sets.readers.outline import LABEL, Outline
from torch_atlas.features.op_sets.rows.row import Alternative, Group, OpSource
from torch_atlas.features.op_sets.rows.tables import Sheet
from torch_atlas.features.op_sets.rows.words import in_prose

_TABLE_WITHOUT_RULE = re.compile(r"\|.*|[^|\n]*+\|.*+(?:\n[^|\n]*+\|.*+)+")
#: A tab or an admonition of MkDocs, whose content is indented, or else fenced.
_BOX = re.compile(
    r"(?m)^(?P<in> *)(?P<kind>===|!!!|\?\?\?)[+!]* +(?P<title>[^=\s].*)\n(?P<body>(?:(?P=in)[ \t].*\n|[ \t]*\n)*)"
    r"|^(?P<fence>/{3,}|:{3,}|`{3,})(?: tab \||\{tab-item\}) (?P<tab>.*)\n(?P<fenced>(?:.*\n)*?)(?P=fence) *\n"
)


def read(text: str, source: OpSource) -> list[Group]:
    outline = Outline(text := with_includes(text, source), source)
    # The fences around a set of MyST's tabs hold nothing else.
    _boxes(re.sub(r"(?ms)^([:`]{3,})\{tab-set\}(.*?)^\1 *$", r"\2", text) + "\n", 0, outline, source)
    return outline.groups()


def _boxes(text: str, offset: int, outline: Outline, source: OpSource) -> None:
    position = 0
    for box in _BOX.finditer(text):
        _blocks(text[position : box.start()], offset, outline, source)
        offset += text.count("\n", position, box.start())
        title = box["tab"] or re.sub(r'^[^"]*"|"\s*$', "", box["title"])
        is_tab = box["tab"] or box["kind"] == "==="
        with outline.box(Alternative(title) if is_tab else re.sub(r"^(note|info|tip|example)$", "", title)):
            _boxes(textwrap.dedent(box["body"] or box["fenced"] or ""), offset + 1, outline, source)
        offset, position = offset + box[0].count("\n"), box.end()
    _blocks(text[position:], offset, outline, source)


def _blocks(text: str, offset: int, outline: Outline, source: OpSource) -> None:
    tokens = MarkdownIt("commonmark").enable(["table", "strikethrough"]).parse(text)
    grid: Sheet = []
    lines, depth = text.split("\n"), 0
    for index, token in enumerate(tokens):
        line = offset + (token.map[0] + 1 if token.map else 1)
        depth += token.nesting * (token.tag == "li")
        if token.type == "tr_open":
            grid.append((line, []))
        elif token.type == "tr_close":
            # The parser drops the cells that have no title.
            cells = re.split(r"(?<!\\)\|", lines[grid[-1][0] - offset - 1].strip(" >|"))
            grid[-1][1].extend(cell.strip() for cell in cells[len(grid[-1][1]) :])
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
                rows = ([cell.strip() for cell in row.strip("|").split("|")] for row in _text(token).split("\n"))
                outline.table([each for each in enumerate(rows, line) if "".join(each[1]).strip("-: ")], titled=False)
            elif not depth:
                outline.paragraph(_text(token), line)
            elif tokens[index - 2].type == "list_item_open":
                outline.item(depth - 1, _text(token), line)
            else:
                outline.below_item(_text(token), line)


def _text(inline: Token) -> str:
    return "".join(map(_piece, inline.children or ())).strip()


def _piece(token: Token) -> str:
    if token.type in ("softbreak", "hardbreak") or re.match(r"<br\b", token.content):
        return "\n"
    if token.type == "image" or token.content.startswith("<img"):
        # A picture may be a mark, and its file's name is all that tells one from another.
        file = re.search(r"([\w-]+)\.\w+(?:[\"'?\s>]|$)", str(token.attrs.get("src", token.content)))
        return f" {(token.type == 'image' and token.content) or (file[1] if file else 'picture')}"
    if token.type == "html_inline":
        note = token.content.strip("<!-> ") * token.content.startswith("<!--")
        return f"({note})" if in_prose(note) else "~~" * bool(re.match(r"</?(s|del|strike)\b", token.content))
    # Underscores belong to names such as __and__.
    return token.markup if token.tag == "s" or (token.markup.startswith("_") and token.nesting) else token.content


def _html(html: str, line: int, outline: Outline, source: OpSource) -> None:
    html = re.sub(r"<!--.*?(-->|$)", "", html, flags=re.S)
    if re.search(r"<(td|li)\b", html) and re.search(r"\baten(\.|::)", html):
        raise source.error(line, "it lists operators in HTML, which we do not read. Write that as a Markdown table.")
    if "</details>" in html:
        outline.heading(LABEL, "", line)
    # Such as the summary of a fold, which heads what is in it.
    outline.paragraph(re.sub(r"<[^<>]*>", "", html).strip(), line)
