"""The operators that a backend supports, for its customers: with what its op set records, and with no to-do list."""

import re
from collections.abc import Sequence

from torch_atlas.document.elements import (
    Block,
    Column,
    Mark,
    Ref,
    Table,
    Text,
    column,
    counted,
    lines,
    paragraph,
    row,
)
from torch_atlas.document.urls import slug
from torch_atlas.features.coverage.analysis import Coverage
from torch_atlas.features.coverage.explanations import explanation, status_mark, what_a_snapshot_lacks
from torch_atlas.features.operators.index import all_overloads, functional_form, most_wanted_first


class RecordedColumns:
    """The op set's own columns, and the docstrings of its custom operators. ``taken`` are the keys of the others."""

    def __init__(self, coverage: Coverage, taken: Sequence[str]) -> None:
        self._entries = coverage.resolved.entries
        overloads = (all_overloads(coverage.catalog)[name] for name in coverage.native)
        self._docs = {each.name: each.doc for each in overloads if each.from_project and each.doc}
        in_file_order = sorted(
            (each for listed in self._entries.values() for each in listed), key=lambda each: each.line
        )
        self._titles = list(
            dict.fromkeys(title for each in in_file_order for title, cell in each.fields.items() if cell)
        )
        keys = list(taken)
        self.columns: list[Column] = []
        for title in (*self._titles, *(["Docstring"] if self._docs else [])):
            key = "-".join(re.findall(r"\w+", title.lower())) or "column"
            while key in keys:
                key += "-2"
            keys.append(key)
            self.columns.append(column(key, title))

    def cells(self, name: str) -> list[Text]:
        entries = self._entries.get(name, ())
        cells = [lines(dict.fromkeys(each.fields.get(title) for each in entries)) for title in self._titles]
        paragraphs = (" ".join(each.split()) for each in self._docs.get(name, "").split("\n\n"))
        return [*cells, lines(paragraphs)] if self._docs else cells


def native_blocks(coverage: Coverage) -> tuple[Block, ...]:
    """It needs no export."""
    recorded = RecordedColumns(coverage, ("overload",))
    names = most_wanted_first(coverage.catalog, coverage.native)
    rows = tuple(row(Ref("op", name), *recorded.cells(name), key=name) for name in names)
    return (
        paragraph(f"The backend implements {counted(len(rows), 'overload')}.", style="lead"),
        Table((column("overload"), *recorded.columns), rows, "overloads", f"native-{slug(coverage.name)}"),
    )


def supported_blocks(coverage: Coverage) -> tuple[Block, ...]:
    """In two tables, so that the op set's own columns have room."""
    recorded = RecordedColumns(coverage, ("overload", "status", "why"))
    native = most_wanted_first(coverage.catalog, coverage.names("native"))
    offered = (name for name in coverage.names("reachable") if _is_offered(coverage, name))
    reachable = most_wanted_first(coverage.catalog, offered)
    caveats = {name: explanation(coverage, name) for name in native}
    # A column that no row fills is left out.
    why = [column("why", "Note")] * any(caveats.values())

    def opening(name: str) -> tuple[Ref, Mark]:
        return Ref("op", name), status_mark(coverage.standings[name])

    first = (column("overload"), column("status"))
    kernels = tuple(
        row(*opening(name), *recorded.cells(name), *[caveats[name]] * len(why), key=name) for name in native
    )
    others = tuple(row(*opening(name), explanation(coverage, name), key=name) for name in reachable)
    name = f"{slug(coverage.name)}-{slug(coverage.table)}"
    return (
        paragraph(f"The backend implements {counted(len(native), 'overload')}.", style="lead"),
        Table((*first, *recorded.columns, *why), kernels, "overloads", f"implemented-{name}"),
        paragraph(f"Export turns {counted(len(reachable), 'more overload')} into those.", style="lead"),
        *([paragraph(lacking, style="warning")] if (lacking := what_a_snapshot_lacks(coverage)) else ()),
        Table((*first, column("why", "How")), others, "overloads", f"reachable-{name}"),
    )


def _is_offered(coverage: Coverage, name: str) -> bool:
    """Not what the op set denies, even if export takes it apart, nor what never reaches the backend."""
    is_denied = not coverage.resolved.unsupported.isdisjoint((name, functional_form(coverage.catalog, name)))
    main = coverage.standings[name].main
    return not is_denied and main is not None and bool(main.export.operators)
