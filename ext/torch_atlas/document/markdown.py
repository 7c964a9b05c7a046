"""This renders blocks as Markdown, in which a string stays text whatever signs it holds."""

import re
import textwrap
from collections.abc import Iterable, Iterator

from torch_atlas.document import elements
from torch_atlas.document.marks import MARKS, label_of
from torch_atlas.document.plain import plain, plain_blocks

#: Signs that start markup anywhere, that make a link or a mention of a word, or that start a block.
_SIGNS = re.compile(r"[\\`*_\[\]<>|#&!~$@]|:(?=\S)|(?<=www)\.|^[-+=]|(?<=\d)[.)](?= |$)")


def markdown_page(title: str, blocks: Iterable[elements.Block], comment: str) -> str:
    return "\n\n".join([comment, f"# {_text((title,))}", *_blocks(blocks, 2)]) + "\n"


def _fence(code: str, least: int) -> str:
    return "`" * max(least, 1 + max(map(len, re.findall("`+", code)), default=0))


def _text(text: elements.Text) -> str:
    def show(inline: elements.Inline) -> str:
        words = plain((inline,)).replace("\n", " ")
        if isinstance(inline, elements.Code | elements.Ref | elements.Python):
            return f"{_fence(words, 1)} {words} {_fence(words, 1)}" if "`" in words else f"`{words}`"
        if isinstance(inline, elements.Mark):
            return f"**{MARKS[inline.kind].sign} {label_of(inline)}**"
        return _SIGNS.sub(r"\\\g<0>", words)

    return "".join(map(show, text)).strip()


def _items(items: Iterable[elements.Item]) -> Iterator[str]:
    for each in items:
        yield f"- {_text(each.text)}"
        yield from (textwrap.indent(line, "  ") for line in _items(each.children))


def _row(cells: Iterable[elements.Text]) -> str:
    # A bar ends a cell even inside code.
    return "| " + " | ".join(re.sub(r"(?<!\\)\|", r"\\|", _text(each)) for each in cells) + " |"


def _blocks(blocks: Iterable[elements.Block], level: int) -> Iterator[str]:
    for block in blocks:
        match block:
            case elements.Paragraph():
                yield _text(block.text)
            case elements.Bullets():
                yield "\n".join(_items(block.items))
            case elements.Fields():
                yield "\n".join(f"- **{_text((label,))}**: {_text(value)}" for label, value in block.pairs)
            case elements.Table():
                head = _row(each.title for each in block.columns), "|---" * len(block.columns) + "|"
                yield "\n".join([*head, *(_row(each.cells) for each in block.rows)])
            case elements.Section():
                yield f"{'#' * level} {_text((block.title,))}"
                yield from _blocks(block.blocks, level + 1)
            case elements.Folded():
                yield _text(block.summary)
                yield from _blocks(block.blocks, level)
            case _:
                is_code = isinstance(block, elements.Listing)
                code, language = (block.code, block.language) if is_code else (plain_blocks([block]), "text")  # type: ignore[union-attr]
                yield f"{_fence(code, 3)}{language}\n{code}\n{_fence(code, 3)}"
