"""Takes out of a text what would tell others about this machine: its folders, its host and its user."""

import functools
import getpass
import os
import platform
import re
import sys
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar

import msgspec

T = TypeVar("T")

#: The folders of a path that starts at the root, at the home or above the working folder. They may hold spaces.
_FOLDERS = re.compile(r"""(?<![\w.)\]/])(?<!\w:(?=//))(?:~|\.\.|[A-Za-z]:)?[/\\](?![\s/])(?:[^/\\\n"':()]+[/\\])+""")
#: Those of any other path. With one slash and no file's suffix, it is more likely a pair of words.
_RELATIVE_FOLDERS = re.compile(r"(?:[\w.@~+-]+[/\\]){2,}|[\w.@~+-]+[/\\](?=[\w-]+\.[A-Za-z])")
_ADDRESS = re.compile(r"""\b[a-z][\w+]*://[^\s"')]*|\b\d{1,3}(?:\.\d{1,3}){3}\b|\b[\w.+-]+@[a-z][\w-]*\.[\w.-]+""")


def without_folders(text: str) -> str:
    """Leave of each full path only the last name."""
    return _FOLDERS.sub("", text)


def anonymous(text: str) -> str:
    """Also take out what is left of any other path, each address, and the names of this host and its user."""
    text = _own_names().sub("<name>", _ADDRESS.sub("<address>", text))
    return _RELATIVE_FOLDERS.sub("", without_folders(text))


@functools.cache
def _own_names() -> re.Pattern[str]:
    host, home = platform.node(), Path(os.path.expanduser("~"))  # noqa: PTH111
    names = {host, host.partition(".")[0], home.name}
    with suppress(OSError, KeyError):
        names.add(getpass.getuser())
    # A space hides where a path starts.
    names |= {part for folder in (home, Path.cwd(), Path(sys.prefix)) for part in folder.parts if " " in part}
    choices = "|".join(map(re.escape, sorted(names - {""}, key=len, reverse=True)))
    return re.compile(rf"(?<![A-Za-z0-9])(?:{choices or '(?!)'})(?![A-Za-z0-9])", re.IGNORECASE)


def with_texts_changed(record: T, change: Callable[[str], str], only: str = "") -> T:
    """Copy a record, and change each of its texts, or else ``only`` the fields of that name."""

    def changed(value: Any, field: str = "") -> Any:
        if isinstance(value, dict):
            return {key: changed(each, key) for key, each in value.items()}
        if isinstance(value, list | tuple):
            return list(map(changed, value))
        return change(value) if isinstance(value, str) and only in ("", field) else value

    return msgspec.convert(changed(msgspec.to_builtins(record)), type(record))
