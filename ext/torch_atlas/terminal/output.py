"""Writes to the terminal, so that text from a file stays text."""

import json
import re
import sys
from collections.abc import Iterable

import msgspec

from torch_atlas.document.elements import Block
from torch_atlas.document.plain import plain_blocks

# A terminal would obey these, and they may come from a user's file.
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


def note(message: str) -> None:
    print(_CONTROL.sub("?", message), file=sys.stderr)


def show(text: str) -> None:
    encoding = sys.stdout.encoding or "utf-8"
    print(_CONTROL.sub("?", text.rstrip("\n")).encode(encoding, "replace").decode(encoding))


def show_blocks(blocks: Iterable[Block]) -> None:
    show(plain_blocks(blocks))


def show_json(value: object) -> None:
    print(json.dumps(msgspec.to_builtins(value), indent=1))
