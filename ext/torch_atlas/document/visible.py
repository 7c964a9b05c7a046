"""Spells out the characters that a terminal would obey, and those that XML or UTF-8 cannot hold."""

import re

_UNSEEN = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]|\r(?!\n)")


def visible(text: str) -> str:
    r"""With ``\x1b`` for ESC, as Python writes it. Tabs and the ends of lines stay."""
    return text if text.isprintable() else _UNSEEN.sub(lambda found: ascii(found[0])[1:-1], text)
