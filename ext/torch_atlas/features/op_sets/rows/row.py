"""The rows that every reader finds, and the source that they come from, with the user's options for it."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import product
from typing import NamedTuple

from torch_atlas.core import limits
from torch_atlas.core.errors import AtlasError
from torch_atlas.core.files import decoded
from torch_atlas.core.project import split_options
from torch_atlas.features.op_sets.records import Dialect
from torch_atlas.features.op_sets.rows.names import is_dotted_name, is_name, marked_apart, names_in
from torch_atlas.features.op_sets.rows.titles import kind_of
from torch_atlas.features.op_sets.rows.words import Says, words

_OF_OVERLOADS = ("overloads", "exclusions", "opposite")
OVERLOAD_NAME = re.compile(r"(Tensor|Scalar)\w*|default|out")
#: A heading may be a whole sentence, which nobody would type.
_MOST_WORDS = 12
#: What word processors and web pages leave in text that is copied from them.
_INVISIBLE = re.compile("[\ufeff\u200b\u200e\u200f\u2060\xad]")


class Alternative(str):
    """The title of a key or a tab. Those beside it may hold the lists of other backends."""


class Claim(NamedTuple):
    """What one cell, mark or heading says of a row."""

    says: Says | None
    text: str
    dtypes: tuple[str, ...] = ()
    #: For a key or a tab, all those to choose from.
    beside: tuple[str, ...] = ()


@dataclass(frozen=True)
class OpRow:
    name: str
    line: int
    fields: dict[str, str] = field(default_factory=dict)
    #: What stands beside the name with no title: a mark, or its value in a mapping.
    remark: str = ""
    #: The headings or keys above it, the outermost first.
    under: tuple[str, ...] = ()
    exact: bool = False
    dialect: Dialect = ""
    #: What its reader has understood already.
    claims: tuple[Claim, ...] = ()
    #: As in OpSetEntry.
    doubt: str = ""
    aside: bool = False
    only_for: str = ""


#: The rows of one table or list, whose columns are read together.
Group = list[OpRow]


def rows_of(cell: str, line: int, fields: dict[str, str], under: tuple[str, ...], remark: str = "") -> Group:
    """Make a row for each name in the cell. A column of its own may give the namespace or the overloads."""
    if parts := marked_apart(cell):
        return [row for part in parts for row in rows_of(part, line, fields, under, remark)]
    names, beside = names_in(cell)
    excluded = []
    for title, value in fields.items():
        if title.lower() == "namespace" and (namespace := value.rstrip(":.")).isidentifier():
            names = [it if "::" in it or it.startswith(f"{namespace}.") else f"{namespace}.{it}" for it in names]
    for title, value in (pair for pair in fields.items() if kind_of(pair[0]) in _OF_OVERLOADS):
        listed = overloads_in(value or "default" * (words(title) in ("overload", "overload name")), title)
        pairs = product(names, listed)
        overloads = [it if is_dotted_name(it) else f"{name.removesuffix('.' + it)}.{it}" for name, it in pairs]
        if kind_of(title) == "overloads":
            names = overloads or names
        else:
            excluded += [OpRow(name, line, remark="no", under=under) for name in overloads]
    return [*(OpRow(name, line, fields, f"{beside} {remark}".strip(), under) for name in names), *excluded]


def overloads_in(cell: str, title: str) -> list[str]:
    """Return the overloads in a cell such as ``Tensor, Scalar``, if its column may list some."""
    if kind_of(title) not in _OF_OVERLOADS or cell.lower() == "all":
        return []
    listed = [part.strip(" .`") for part in cell.split(",")]
    is_sure = kind_of(title) != "opposite" or any(OVERLOAD_NAME.fullmatch(each.split(".")[-1]) for each in listed)
    return listed if is_sure and all(is_name(each) or each in ("int", "float") for each in listed) else []


def option(kind: str, title: str) -> str:
    """Spell an option as a user would add it to the op set's name, with nothing that a shell needs quoted."""
    return f"#{kind}:" + ("-".join(re.findall(r"\w+", title.lower())[:_MOST_WORDS]) or title.strip() or "blank")


def quoted(titles: Iterable[str]) -> str:
    listed = list(titles)
    return ", ".join(repr(title[:60]) for title in listed[:8]) + ", ..." * (len(listed) > 8)


def _key(title: str) -> str:
    return re.sub(r"(?<=\w)-|[_\ufe0f]", "", option("", title)[2:])


class OpSource:
    """The file or object that is being read, and the options after its name."""

    def __init__(self, target: str) -> None:
        self.origin, options = split_options(target)
        self.is_json = self.origin.lower().endswith(".json")
        self._options = {(kind, _key(title)): f"#{kind}:{title}" for kind, title in options}
        self._used = {("supported", "all")}
        #: No column, heading or key limits the op set, unless it plainly says no.
        self.takes_all = ("supported", "all") in self._options
        #: For each line of a text with its includes put in, the line of the file itself.
        self.lines: list[int] = []

    def text_of(self, data: bytes) -> str:
        text = _INVISIBLE.sub("", decoded(data)).replace("\r\n", "\n").replace("\r", "\n").replace("\xa0", " ")
        if "\0" in text:
            raise self.error(1, "it, or what it includes, is not a text file. Save it as text, CSV, JSON or YAML.")
        return text

    def line_in_file(self, line: int) -> int:
        return self.lines[line - 1] if 0 < line <= len(self.lines) else line

    def chose(self, kind: str, title: str) -> bool:
        if not self._options or (kind, _key(title)) not in self._options:
            return False
        self._used.add((kind, _key(title)))
        return True

    def choice(self, title: str) -> bool | None:
        """Say whether the user's options make a column, heading, key or word mean supported, or give None."""
        return False if self.chose("unsupported", title) else self.chose("supported", title) or None

    def settled(self, said: Says | None, text: str) -> Says | None:
        """Replace what is unread by what an option says of its text."""
        return {True: Says.YES, False: Says.NO, None: said}[self.choice(text)] if said is Says.UNREAD else said

    def error(self, line: int, message: str) -> AtlasError:
        line = self.line_in_file(line)
        return AtlasError(f"{self.origin}:{line}: {message}" if line else f"{self.origin}: {message}")

    def check_depth(self, depth: int, line: int) -> None:
        if depth > limits.OP_SET_DEPTH:
            raise self.error(line, f"it is nested past the limit of {limits.OP_SET_DEPTH} levels. Flatten it.")

    def check_size(self, count: int, most: int = limits.REGISTRY_ENTRIES, noun: str = "entries") -> None:
        if count > most:
            raise AtlasError(f"{self.origin} is over the limit of {most:,} {noun}. Split it.")

    def check_options_were_used(self) -> None:
        for written in (written for key, written in self._options.items() if key not in self._used):
            raise self.error(0, f"{written} names no column, heading, key, tab or status of it. Check the spelling.")
