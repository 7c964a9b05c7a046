"""This spells out the characters that a terminal obeys, that reorder or hide text, or that XML or UTF-8 cannot hold."""

import re
from typing import Any

import msgspec

_CONTROLS = r"\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f"
_DIRECTIONS = r"\u061c\u200e\u200f\u202a-\u202e\u2066-\u206f"
# The joiners U+200C and U+200D stay, since Persian, the scripts of India and emoji are spelled with them.
_HIDDEN = r"\u200b\u2060-\u2064\ufeff\ufff9-\ufffb\U000e0001-\U000e007f"
_NOT_STORABLE = r"\ud800-\udfff\ufffe\uffff"
_UNSEEN = re.compile(rf"[{_CONTROLS}{_DIRECTIONS}{_HIDDEN}{_NOT_STORABLE}]|\r(?!\n)")
_PLAIN_BYTES = bytes(range(0x20, 0x7F)) + b"\t\r\n"
_JSON_ESCAPE = re.compile(rb"\\[ubfr]")


def visible(text: str) -> str:
    r"""Write each unseen character as Python does, such as ``\x1b`` for ESC. Tabs and the ends of lines stay."""
    return text if text.isprintable() else _UNSEEN.sub(lambda found: ascii(found[0])[1:-1], text)


def all_visible(value: Any) -> Any:
    """Spell out every string in nested lists and dicts."""
    if isinstance(value, dict):
        return {all_visible(key): all_visible(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [all_visible(item) for item in value]
    return visible(value) if isinstance(value, str) else value


def visible_json(data: bytes) -> bytes:
    """Spell out every string of a JSON document. Few need it, so a quick look at the bytes comes first."""
    unusual = data.translate(None, _PLAIN_BYTES).decode(errors="replace")
    if visible(unusual) == unusual and not _JSON_ESCAPE.search(data.replace(b"\\\\", b"")):
        return data
    return msgspec.json.encode(all_visible(msgspec.json.decode(data)))


def cut(text: str, longest: int = 110) -> str:
    """Shorten a long text at a space, or within a word if it has no space, and end it with an ellipsis."""
    return text if len(text) <= longest else f"{text[:longest].rpartition(' ')[0] or text[:longest]} ..."
