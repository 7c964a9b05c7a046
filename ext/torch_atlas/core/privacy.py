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

_START = r"(?<![\w.)\]/])(?<!\w:(?=//))(?:~|\.\.|[A-Za-z]:)?[/\\]"
_NAME = r"""[^\s/\\"':()]+"""
#: A folder's name may be a few words. One with a file's suffix or a comma ends the path, and prose follows.
_FOLDER = rf"""(?:[^\s/\\"':().,;]+ ){{0,3}}{_NAME}[/\\]"""
#: A path that starts at the root, at the home or above the working folder.
_PATH = re.compile(rf"{_START}(?P<folders>(?:{_FOLDER})+)(?P<last>[\w.@~+-]*[\w~+])?")
#: The folders of any other path. With one slash and no file's suffix, it is more likely a pair of words.
_RELATIVE_FOLDERS = re.compile(r"(?:[\w.@~+-]+[/\\]){2,}|[\w.@~+-]+[/\\](?=[\w-]+\.[A-Za-z])")
_ADDRESSES = (
    r"""\b[a-z][\w+]*://[^\s"')]*""",
    r"(?<!cuDNN )(?<!version )\b\d{1,3}(?:\.\d{1,3}){3}\b",
    r"(?<![\w:])(?:[0-9a-f]{1,4}:){7}[0-9a-f]{1,4}\b|(?<![\w:])[0-9a-f]{4}(?::[0-9a-f]{1,4})*::[0-9a-f:]*[0-9a-f]\b",
    r"\b[\w.+-]+@[a-z][\w-]*\.[\w.-]+",
    r"\b(?:[\w-]+\.)+(?:com|org|edu|gov|local|lan|internal|corp)\b(?![.(]\w)",
    # A host with its port, unless that is a source file with its line.
    r"\b(?:[\w-]+\.){2,}(?!(?:py|c|cc|cpp|cu|cuh|h|hpp|mm):)[a-z]+(?=:\d)",
)
_ADDRESS = re.compile("|".join(_ADDRESSES))
#: These name nobody, and messages use them as words.
_COMMON_NAMES = {"", "root", "user", "admin", "runner", "localhost"}


def without_folders(text: str) -> str:
    """Leave of each full path only the name of its file."""

    def file_of(path: re.Match[str]) -> str:
        last = path["last"] or ""
        is_file = "." in last[1:] and path["folders"][:-1].lower() not in ("home", "users")
        return last if is_file or path["folders"] == "dev/" else "<folder>"

    if "/" not in text and "\\" not in text:
        return text
    # Our own folders are known, whatever their names hold.
    for folder in sorted((str(each) for each in _own_folders() if len(each.parts) > 2), key=len, reverse=True):
        text = re.sub(rf"{re.escape(folder)}(?![\w-])", "/some/folder", text)
    return _PATH.sub(file_of, text)


def anonymous(text: str) -> str:
    """Also take out what is left of any other path, each address, and the names of this host and its user."""
    text = _own_names().sub("<name>", without_folders(_ADDRESS.sub("<address>", text)))
    return _RELATIVE_FOLDERS.sub("", text)


def _own_folders() -> list[Path]:
    folders = [Path(os.path.expanduser("~")), Path(sys.prefix)]  # noqa: PTH111
    # A runner may have worked in a temporary folder, which is gone by the time its error is worded.
    with suppress(OSError):
        folders.append(Path.cwd())
    return folders


@functools.cache
def _own_names() -> re.Pattern[str]:
    host, folders = platform.node(), _own_folders()
    names = {host, host.partition(".")[0], folders[0].name}
    with suppress(OSError, KeyError):
        names.add(getpass.getuser())
    # A space hides where a relative path starts.
    names |= {part for folder in folders for part in folder.parts if " " in part}
    choices = "|".join(map(re.escape, sorted(names - _COMMON_NAMES, key=len, reverse=True)))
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
