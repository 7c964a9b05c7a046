"""What every reader finds: an operator's name, and all that the file says about it."""

import re
from dataclasses import dataclass, field
from itertools import product
from typing import NamedTuple

from torch_atlas.features.op_sets.records import Dialect
from torch_atlas.features.op_sets.rows.names import is_dotted_name, is_name, marked_apart, names_in
from torch_atlas.features.op_sets.rows.titles import kind_of
from torch_atlas.features.op_sets.rows.words import Says, words

_OF_OVERLOADS = ("overloads", "exclusions", "opposite")
OVERLOAD_NAME = re.compile(r"(Tensor|Scalar)\w*|default|out")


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
class Row:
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
Group = list[Row]


def rows_of(cell: str, line: int, fields: dict[str, str], under: tuple[str, ...], remark: str = "") -> Group:
    """One for each name in the cell. A column of its own may give the namespace or the overloads."""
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
            excluded += [Row(name, line, remark="no", under=under) for name in overloads]
    return [*(Row(name, line, fields, f"{beside} {remark}".strip(), under) for name in names), *excluded]


def overloads_in(cell: str, title: str) -> list[str]:
    """Return the overloads in a cell such as ``Tensor, Scalar``, if its column may list some."""
    if kind_of(title) not in _OF_OVERLOADS or cell.lower() == "all":
        return []
    listed = [part.strip(" .`") for part in cell.split(",")]
    is_sure = kind_of(title) != "opposite" or any(OVERLOAD_NAME.fullmatch(each.split(".")[-1]) for each in listed)
    return listed if is_sure and all(is_name(each) or each in ("int", "float") for each in listed) else []
