"""Canonical names of the documented objects, and the file names and anchors made from them."""

import difflib
import hashlib
import re
from collections.abc import Iterable
from typing import Literal

from torch_atlas.core.errors import UnknownNameError

Kind = Literal["op", "pattern", "backend", "table", "registry", "engine"]

#: What Python and ExecuTorch write before an operator's namespace.
OPERATOR_PREFIX = r"^(torch\.ops\.|(executorch\.exir\.dialects\.|exir_ops\.|ops\.)?edge\.(_ops\.)?)"

_LONGEST_SLUG = 150
_PLAIN_NAME = re.compile(r"[A-Za-z_][A-Za-z0-9_.]*")
# Windows keeps the device names for itself, and dirhtml gives "index" the URL of its folder.
_RESERVED_FILE_NAME = re.compile(r"index$|(con|prn|aux|nul|com\d|lpt\d)(\.|$)|\.")


def operator_of(name: str) -> str:
    """``aten.add`` for ``aten.add.Tensor``, and for ``aten.add`` itself."""
    return ".".join(name.split(".")[:2])


def namespace_of(name: str) -> str:
    return name.partition(".")[0]


def overload_from_schema(schema: str) -> str:
    """``aten.silu.default`` for ``aten::silu`` or ``aten::silu(Tensor self) -> Tensor``."""
    name = schema.partition("(")[0].strip().replace("::", ".")
    return name if name.count(".") > 1 else f"{name}.default"


def slug(name: str) -> str:
    """A file name that no other name shares, even on a disk that ignores case.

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


def anchor(kind: Kind, name: str) -> str:
    """The id of the element that holds everything about an object."""
    if not _PLAIN_NAME.fullmatch(name):
        return f"{kind}-{slug(name)}"
    return name if kind == "op" else f"{kind}-{name}"


def unknown_name(what: str, name: str, known: Iterable[str], cure: str = "") -> UnknownNameError:
    """An error that lists the choices when they are few, and the nearest ones when they are many."""
    choices = list(known)
    if len(choices) <= 20:
        hint = f"Choose from: {', '.join(choices)}." if choices else ""
    else:
        nearest = difflib.get_close_matches(name, choices)
        hint = f"Did you mean {' or '.join(nearest)}?" if nearest else ""
    return UnknownNameError(" ".join(filter(None, [f"There is no {what} called {name!r}.", hint, cure])))
