"""Highlights code with Pygments, in the classes that the theme's style sheet colours."""

import functools
import re
from html import escape

from pygments import highlight
from pygments.formatters import HtmlFormatter
from pygments.lexers import PythonLexer

_FORMATTER = HtmlFormatter(nowrap=True)
#: Names, operators, punctuation and spaces. They read well in the colour of the text, and are most of the markup.
_UNCOLOURED = re.compile(r'<span class="[nopw]">([^<]*)</span>')
_QUOTED_CLASS = re.compile(r'<span class="(\w+)">')
_SPANS_LINES = re.compile(r"\"\"\"|'''|\\$", re.MULTILINE)


def highlighted(code: str, language: str) -> str:
    if language != "python":
        return escape(code, quote=False)
    # Thousands of scripts and sources share most of their lines.
    return _python(code) if _SPANS_LINES.search(code) else "\n".join(map(_python, code.split("\n")))


@functools.cache
def _lexer() -> PythonLexer:
    """Making one compiles its patterns, which a build with nothing to write can do without."""
    return PythonLexer(stripnl=False, ensurenl=False)


@functools.lru_cache(maxsize=20_000)
def _python(code: str) -> str:
    coloured = _UNCOLOURED.sub(r"\1", highlight(code, _lexer(), _FORMATTER)).rstrip("\n")
    return _QUOTED_CLASS.sub(r"<span class=\1>", coloured)
