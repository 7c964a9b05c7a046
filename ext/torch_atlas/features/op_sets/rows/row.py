"""What every reader finds: an operator's name, and all that the file says about it."""

from dataclasses import dataclass, field

from torch_atlas.features.op_sets.records import Dialect
from torch_atlas.features.op_sets.rows.names import names_in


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
    #: As in OpSetEntry.
    doubt: str = ""
    aside: bool = False


#: The rows of one table or list, whose columns are read together.
Group = list[Row]


def rows_of(cell: str, line: int, fields: dict[str, str], under: tuple[str, ...], remark: str = "") -> Group:
    """One for each name in the cell. A column of its own may give the namespace or the overloads."""
    names, beside = names_in(cell)
    remark = f"{beside} {remark}".strip()
    by_title = {title.lower(): value for title, value in fields.items()}
    if (namespace := by_title.get("namespace", "").rstrip(":.")).isidentifier():
        names = [name if "::" in name or name.startswith(f"{namespace}.") else f"{namespace}.{name}" for name in names]
    for title in ("overload", "overloads", "overload_name", "overload name"):
        overloads = [part.strip(" .`") or "default" for part in by_title.get(title, "all").split(",")]
        if overloads != ["all"] and all(map(str.isidentifier, overloads)):
            names = [name if name.endswith(f".{each}") else f"{name}.{each}" for name in names for each in overloads]
    return [Row(name, line, fields, remark, under) for name in names]
