"""Code is highlighted here for HTML, in the classes that the theme's style sheet colours.

A site holds the lines that many scripts share only once, and static/passages.js puts them back into each script.
"""

import functools
import json
import re
from hashlib import sha256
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
    """Make the lexer on first use, since that compiles patterns which a build with nothing to write does not need."""
    return PythonLexer(stripnl=False, ensurenl=False)


@functools.lru_cache(maxsize=20_000)
def _python(code: str) -> str:
    coloured = _UNCOLOURED.sub(r"\1", highlight(code, _lexer(), _FORMATTER)).rstrip("\n")
    return _QUOTED_CLASS.sub(r"<span class=\1>", coloured)


@functools.lru_cache(maxsize=256)
def passage_files(passage: str) -> dict[str, bytes]:
    """Return, by path below ``_atlas``, the text for a reader without JavaScript and then the script that holds it."""
    stem = f"code/{sha256(passage.encode()).hexdigest()[:12]}"
    # A page that is opened from a disk may load a script, and may not fetch the text.
    script = f"document.currentScript.passage={json.dumps(passage)}\n"
    return {f"{stem}.txt": passage.encode(), f"{stem}.js": script.encode()}
