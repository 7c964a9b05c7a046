"""A feature defines a ``Directive``, and each use of it in a user's document is a ``DirectiveCall``."""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from fnmatch import fnmatchcase
from typing import NamedTuple

import msgspec

from torch_atlas.core.catalog import Catalog
from torch_atlas.core.digests import digest
from torch_atlas.core.environment import Environment
from torch_atlas.core.facts import Facts
from torch_atlas.core.names import operator_of, unknown_name
from torch_atlas.document.elements import Block, Grid


class DirectiveCall(NamedTuple):
    name: str
    arguments: tuple[str, ...]
    #: A flag's value is empty.
    options: dict[str, str]

    @property
    def rows(self) -> str:
        return self.options.get("rows", "")

    @property
    def columns(self) -> str:
        return self.options.get("columns", "")

    @property
    def observed(self) -> bool:
        return "observed" in self.options


@dataclass(frozen=True)
class Directive:
    name: str
    #: It should choose its rows before anything is observed, so as to pay only for what it shows.
    blocks: Callable[[Catalog, DirectiveCall], tuple[Block, ...]]
    arguments: int = 0
    #: Besides ``rows`` and ``columns``, which every directive takes.
    options: tuple[str, ...] = ()
    flags: tuple[str, ...] = ()
    #: The provenance of the observations that it shows, for the line below it.
    recordings: Callable[[Facts, DirectiveCall], Iterable[Environment | None]] = lambda facts, call: ()
    #: It says itself which torch it is about, and so gets no such line.
    names_its_torch: bool = False
    #: ``rows`` and ``columns`` apply to all of its tables, and not just to the main ones.
    selects_in_every_table: bool = False


def words(option: str) -> list[str]:
    """Split an option's value at spaces, and at the commas outside a pattern's parentheses."""
    return [word for word in re.split(r"\s+|,(?![^(]*\))", option) if word]


def chosen_rows(option: str, names: Iterable[str]) -> list[str] | None:
    """Return the names that a ``:rows:`` option matches, or None if it is empty. An operator matches its overloads."""
    if not option:
        return None
    known = list(dict.fromkeys(names))
    found: set[str] = set()
    for word in words(option):
        is_operator = word.count(".") == 1 and not word.startswith("torch.")
        matches = [
            name
            for name in known
            if name == word or fnmatchcase(name, word) or (is_operator and operator_of(name) == word)
        ]
        if not matches:
            raise unknown_name("row", word, known, "Names in :rows: may hold * and ?.")
        found.update(matches)
    return [name for name in known if name in found]


def chosen_columns(option: str, names: Iterable[str]) -> list[str]:
    """Return the names that the option gives, in its order and whatever their case."""
    known, wanted = {name.lower(): name for name in names}, words(option.lower())
    if strangers := [word for word in wanted if word not in known]:
        raise unknown_name("column", strangers[0], known)
    return list(dict.fromkeys(known[word] for word in wanted))


def named_by_content(block: Block) -> Block:
    """Add a digest to a grid's name, so that its downloads do not replace those of another selection."""
    if not isinstance(block, Grid):
        return block
    return msgspec.structs.replace(block, name=f"{block.name}-{digest(msgspec.json.encode(block))[:6]}")
