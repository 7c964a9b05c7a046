"""What every reader finds: an operator's name, and all that the file says about it."""

from dataclasses import dataclass, field

from torch_atlas.features.op_sets.records import Dialect
from torch_atlas.features.op_sets.rows.names import is_dotted_name, is_name, marked_apart, names_in
from torch_atlas.features.op_sets.rows.titles import is_exclusion
from torch_atlas.features.op_sets.rows.words import words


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
    if parts := marked_apart(cell):
        return [row for part in parts for row in rows_of(part, line, fields, under, remark)]
    names, beside = names_in(cell)
    excluded = []
    for title, value in fields.items():
        if title.lower() == "namespace" and (namespace := value.rstrip(":.")).isidentifier():
            names = [
                name if "::" in name or name.startswith(f"{namespace}.") else f"{namespace}.{name}" for name in names
            ]
    for title, value in fields.items():
        if words(title) in ("overload", "overload name"):
            names = _overloads(names, value or "default") or names
        elif words(title) == "overloads":
            names = _overloads(names, value) or names
        elif is_exclusion(title):
            excluded += [Row(name, line, remark="no") for name in _overloads(names, value)]
    return [*(Row(name, line, fields, f"{beside} {remark}".strip(), under) for name in names), *excluded]


def _overloads(names: list[str], cell: str) -> list[str]:
    """Empty unless the cell lists overloads, as in ``Tensor, Scalar``."""
    listed = [part.strip(" .`") for part in cell.split(",")]
    if cell.lower() == "all" or not all(is_name(each) or each in ("int", "float") for each in listed):
        return []
    return [
        each if is_dotted_name(each) else name if name.endswith(f".{each}") else f"{name}.{each}"
        for name in names
        for each in listed
    ]
