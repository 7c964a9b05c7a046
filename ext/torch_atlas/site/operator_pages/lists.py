"""These pages list operators: all, Core ATen, with a quantized kernel, without a default kernel, and higher-order."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from msgspec.structs import replace

from torch_atlas.core.catalog import Catalog
from torch_atlas.core.names import namespace_of
from torch_atlas.document.elements import (
    Block,
    Folded,
    Page,
    PageRef,
    Ref,
    Row,
    Section,
    Table,
    column,
    counted,
    joined,
    paragraph,
    row,
    text,
)
from torch_atlas.document.marks import core_mark
from torch_atlas.document.phrases import absent, prose, refs, yes_no
from torch_atlas.features.export.parts import TABLES, entries_of
from torch_atlas.features.history.timeline import only_in_other_releases
from torch_atlas.features.operators.index import all_operators, all_overloads, most_wanted_first
from torch_atlas.features.operators.phrases import census
from torch_atlas.features.operators.records import OPERATORS, Overload
from torch_atlas.features.operators.usage import USED_BY_COLUMN, used_by

PLACEHOLDERS_ID = "default-kernels-that-only-raise"
_TABLES_COLUMN = column("tables", "Decomposed in")


class _OverloadList(NamedTuple):
    """This describes a page that lists some overloads, with the blocks above and below its table."""

    name: str
    title: str
    overloads: list[Overload]
    opening: Sequence[Block]
    ending: Sequence[Block] = ()


def pages(catalog: Catalog) -> Iterator[Page]:
    overloads = [all_overloads(catalog)[name] for name in most_wanted_first(catalog, all_overloads(catalog))]
    lists = _core(catalog, overloads), _quantized(overloads), _required(catalog, overloads), _higher_order(overloads)
    yield from (_page(catalog, each) for each in lists)
    parts = (text(PageRef(f"operators/{each.name}", each.title), f" ({len(each.overloads):,})") for each in lists)
    lead = paragraph(f"This torch has {census(overloads)}.", style="lead")
    content: list[Block] = [lead, paragraph(joined(parts, " · ")), _all(catalog)]
    if gone := sorted(only_in_other_releases(catalog).keys() - all_operators(catalog).keys()):
        summary = f"{counted(len(gone), 'operator')} of other releases"
        content.append(Folded(text(summary), (paragraph(refs("op", gone)),)))
    description = "Every operator, with its Core ATen status and its tables."
    yield Page("operators", "Operators", tuple(content), description, rank=20)


def _facets(name: str, core: object, tables: Iterable[str]) -> dict[str, tuple[str, ...]]:
    return {"Namespace": (namespace_of(name),), "Core": yes_no(core), "Table": tuple(tables) or ("none",)}


def _all(catalog: Catalog) -> Table:
    def operator_row(name: str, overloads: list[Overload]) -> Row:
        core = [each.name for each in overloads if each.core]
        having = {table for each in overloads for table in entries_of(catalog, each.name)}
        tables = [table for table in catalog.facts.names(TABLES) if table in having]
        labels = joined(Ref("op", each, each.rpartition(".")[2]) for each in core)
        cells = Ref("op", name), str(len(overloads)), labels, refs("table", tables), str(used_by(name))
        made = row(*cells, key=name, facets=_facets(name, core, tables))
        return replace(made, other_names=tuple(each.name for each in overloads))

    columns = column("operator"), column("overloads"), column("core", "Core overloads"), _TABLES_COLUMN, USED_BY_COLUMN
    operators = all_operators(catalog)
    rows = (operator_row(name, operators[name]) for name in most_wanted_first(catalog, operators, core_first=True))
    return Table(columns, tuple(rows), "operators", "operators")


def _page(catalog: Catalog, listing: _OverloadList) -> Page:
    def overload_row(each: Overload) -> Row:
        tables = entries_of(catalog, each.name)
        cells = Ref("op", each.name), core_mark(each.core), refs("table", tables), each.variant
        return row(*cells, key=each.name, facets=_facets(each.name, each.core, tables) | {"Form": (each.variant,)})

    name, title, overloads, opening, ending = listing
    columns = column("overload"), column("core", "Core ATen"), _TABLES_COLUMN, column("form")
    table = Table(columns, tuple(map(overload_row, overloads)), "overloads", f"operators-{name}")
    description = f"{title}: {census(overloads)}."
    return Page(f"operators/{name}", title, (*opening, table, *ending), description, parent="operators")


def _core(catalog: Catalog, overloads: list[Overload]) -> _OverloadList:
    core = [each for each in overloads if each.core]
    lead = prose("{} carry the `core` tag.", census(core), style="lead")
    note = prose(
        "The tag belongs to an overload, not to its operator. Core ATen is what export aims at, but "
        "[other operators are left too](escapes), and {} also have an entry in the {} table.",
        counted(sum("export" in entries_of(catalog, each.name) for each in core), "core overload"),
        Ref("table", "export"),
    )
    return _OverloadList("core", "Core ATen", core, (lead, note))


def _quantized(overloads: list[Overload]) -> _OverloadList:
    quantized = [each for each in overloads if each.quantized]
    lead = prose("{} have a `QuantizedCPU` kernel of their own.", census(quantized), style="lead")
    note = prose(
        "That is a lower bound on what accepts quantized tensors: views and composites may work without a kernel "
        "of their own. To see what ran on each engine, use the [matrix](matrix)."
    )
    return _OverloadList("quantized", "With a quantized kernel", quantized, (lead, note))


def _required(catalog: Catalog, overloads: list[Overload]) -> _OverloadList:
    required = [each for each in overloads if each.needs_kernel]
    placeholders = [each for each in overloads if each.default_kernel_error]
    more = f"{counted(len(placeholders), 'overload')} whose default kernel only raises"
    lead = paragraph(
        f"{census(required)} have no default kernel. An eager backend must register at most these",
        text(", and ", PageRef("operators/no-default-kernel", more, PLACEHOLDERS_ID)) if placeholders else None,
        ".",
        style="lead",
    )
    note = prose(
        "It needs only those that its models call, and may fall back to the CPU for the rest. This is not the set of "
        "{}, which is meant for compilers: {} are in both. The list comes from `RegistrationDeclarations.h`.",
        PageRef("operators/core", counted(sum(each.core for each in overloads), "core overload")),
        counted(sum(each.core for each in required), "overload"),
    )
    reason = catalog.facts.get(OPERATORS).absent.get("needs_kernel")
    opening = [absent(reason)] if reason else [lead, note]
    return _OverloadList(
        "no-default-kernel", "Without a default kernel", required, opening, _only_raising(placeholders)
    )


def _only_raising(placeholders: list[Overload]) -> list[Block]:
    note = paragraph(
        "The header gives these a default kernel. When we ran it, it raised at once, for float and integer tensors "
        "alike. A backend whose models reach one has to register its own."
    )
    rows = tuple(row(Ref("op", each.name), each.default_kernel_error) for each in placeholders)
    table = Table((column("overload"), column("error")), rows, "overloads")
    return [Section("Default kernels that only raise", (note, table), id=PLACEHOLDERS_ID)] if rows else []


def _higher_order(overloads: list[Overload]) -> _OverloadList:
    found = [each for each in overloads if not each.schema]
    lead = paragraph(f"This torch has {counted(len(found), 'higher-order operator')}.", style="lead")
    note = paragraph(
        "They are defined in Python, and most take a function or another operator as an argument. In an exported "
        "program such a function is a subgraph, with operators of its own. We exported a small call of those that "
        "public Python leads to; the others were not run."
    )
    return _OverloadList("higher-order", "Higher-order operators", found, (lead, note))
