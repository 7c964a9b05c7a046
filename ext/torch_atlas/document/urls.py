"""The file name and the anchor of an object depend on its name alone, so that a URL lasts."""

import hashlib
import re

_LONGEST_SLUG = 150
_PLAIN_NAME = re.compile(r"[A-Za-z_][A-Za-z0-9_.]*")
# Windows keeps the device names for itself, and dirhtml gives "index" the URL of its folder.
_RESERVED_FILE_NAME = re.compile(r"index$|(con|prn|aux|nul|com\d|lpt\d)(\.|$)|\.")


def slug(name: str) -> str:
    """Return a file name that no other name shares, even on a disk that ignores case.

    A hyphen starts each escape: ``-c`` is ``C``, ``--`` is ``+`` and ``-42-`` is code point 42.
    """
    text = "".join(_escape(character) for character in name)
    if _RESERVED_FILE_NAME.match(text):
        text = f"-{ord(text[0])}-{text[1:]}"
    if text.endswith("."):
        text = f"{text[:-1]}-{ord('.')}-"
    if len(text) > _LONGEST_SLUG or not text:
        digest = hashlib.sha256(name.encode(errors="surrogatepass")).hexdigest()[:16]
        text = f"{text[: _LONGEST_SLUG - 20]}-0-{digest}"
    return text


def _escape(character: str) -> str:
    if "a" <= character <= "z" or "0" <= character <= "9" or character in "_.":
        return character
    if "A" <= character <= "Z":
        return f"-{character.lower()}"
    return "--" if character == "+" else f"-{ord(character)}-"


def anchor(kind: str, name: str) -> str:
    """Return the id of the element that holds everything about an object."""
    if not _PLAIN_NAME.fullmatch(name):
        return f"{kind}-{slug(name)}"
    return name if kind == "op" else f"{kind}-{name}"
