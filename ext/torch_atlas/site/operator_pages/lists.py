"""Lists of operators: all, Core ATen, with a quantized kernel, without a default kernel, and higher-order."""

from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from torch_atlas.core.catalog import Catalog
from torch_atlas.core.names import namespace_of
from torch_atlas.document.elements import (
    Block,
    Code,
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
from torch_atlas.document.phrases import absent, refs, yes_no
from torch_atlas.features.export.parts import TABLES, entries_of
from torch_atlas.features.history.timeline import only_in_other_releases
from torch_atlas.features.operators.index import all_operators, all_overloads, most_wanted_first
from torch_atlas.features.operators.phrases import census
from torch_atlas.features.operators.records import OPERATORS, Overload

PLACEHOLDERS_ID = "default-kernels-that-only-raise"


def pages(catalog: Catalog) -> Iterator[Page]:
    overloads = [all_overloads(catalog)[name] for name in most_wanted_first(catalog, all_overloads(catalog))]
    core = [each for each in overloads if each.core]
    quantized = [each for each in overloads if each.quantized]
    required = [each for each in overloads if each.needs_kernel]
    higher_order = [each for each in overloads if not each.schema]
    placeholders = [each for each in overloads if each.default_kernel_error]
    lists = [
        _page(catalog, "core", "Core ATen", core, _core_text(catalog, core)),
        _page(catalog, "quantized", "With a quantized kernel", quantized, _quantized_text(quantized)),
        _page(
            catalog,
            "no-default-kernel",
            "Without a default kernel",
            required,
            _required_text(catalog, required, core, placeholders),
            _placeholder_section(placeholders),
        ),
        _page(catalog, "higher-order", "Higher-order operators", higher_order, _higher_order_text(higher_order)),
    ]
    yield from lists
    parts = (
        text(PageRef(page.path, page.title), f" ({len(each):,})")
        for page, each in zip(lists, (core, quantized, required, higher_order), strict=True)
    )
    links = paragraph(joined(parts, " · "))
    content: list[Block] = [paragraph(f"This torch has {census(overloads)}.", style="lead"), links, _all(catalog)]
    if gone := sorted(only_in_other_releases(catalog).keys() - all_operators(catalog).keys()):
        content.append(
            Folded(text(f"{counted(len(gone), 'operator')} of other releases"), (paragraph(refs("op", gone)),))
        )
    yield Page(
        "operators", "Operators", tuple(content), "Every operator, with its Core ATen status and its tables.", rank=20
    )


def _all(catalog: Catalog) -> Table:
    def operator_row(name: str, overloads: list[Overload]) -> Row:
        core = [each.name for each in overloads if each.core]
        tables = [
            table
            for table in catalog.facts.names(TABLES)
            if any(table in entries_of(catalog, each.name) for each in overloads)
        ]
        facets = {"Namespace": (namespace_of(name),), "Core": yes_no(core), "Table": tuple(tables) or ("none",)}
        labels = joined(Ref("op", each, each.rpartition(".")[2]) for each in core)
        made = row(Ref("op", name), str(len(overloads)), labels, refs("table", tables), key=name, facets=facets)
        return replace(made, other_names=tuple(each.name for each in overloads))

    columns = (
        column("operator"),
        column("overloads"),
        column("core", "Core overloads"),
        column("tables", "Decomposed in"),
    )
    operators = all_operators(catalog)
    rows = (operator_row(name, operators[name]) for name in most_wanted_first(catalog, operators, core_first=True))
    return Table(columns, tuple(rows), "operators", "operators")


def _page(
    catalog: Catalog,
    name: str,
    title: str,
    overloads: list[Overload],
    opening: list[Block],
    ending: Sequence[Block] = (),
) -> Page:
    rows = (
        row(
            Ref("op", each.name),
            core_mark(each.core),
            refs("table", entries_of(catalog, each.name)),
            each.variant,
            key=each.name,
            facets={
                "Namespace": (namespace_of(each.name),),
                "Core": yes_no(each.core),
                "Table": tuple(entries_of(catalog, each.name)) or ("none",),
                "Form": (each.variant,),
            },
        )
        for each in overloads
    )
    columns = column("overload"), column("core", "Core ATen"), column("tables", "Decomposed in"), column("form")
    table = Table(columns, tuple(rows), "overloads", f"operators-{name}")
    return Page(
        f"operators/{name}", title, (*opening, table, *ending), f"{title}: {census(overloads)}.", parent="operators"
    )


def _core_text(catalog: Catalog, core: list[Overload]) -> list[Block]:
    decomposed = sum("export" in entries_of(catalog, each.name) for each in core)
    return [
        paragraph(f"{census(core)} carry the ", Code("core"), " tag.", style="lead"),
        paragraph(
            "The tag belongs to an overload, not to its operator. Core ATen is what export aims at, but ",
            PageRef("escapes", "other operators are left too"),
            f", and {counted(decomposed, 'core overload')} also have an entry in the ",
            Ref("table", "export"),
            " table.",
        ),
    ]


def _quantized_text(quantized: list[Overload]) -> list[Block]:
    return [
        paragraph(f"{census(quantized)} have a ", Code("QuantizedCPU"), " kernel of their own.", style="lead"),
        paragraph(
            "That is a lower bound on what accepts quantized tensors: views and composites may work without a kernel "
            "of their own. To see what ran on each engine, use the ",
            PageRef("matrix", "matrix"),
            ".",
        ),
    ]


def _required_text(
    catalog: Catalog, required: list[Overload], core: list[Overload], placeholders: list[Overload]
) -> list[Block]:
    if reason := catalog.facts.get(OPERATORS).absent.get("needs_kernel"):
        return [absent(reason)]
    more = f"{counted(len(placeholders), 'overload')} whose default kernel only raises"
    both = sum(each.core for each in required)
    return [
        paragraph(
            f"{census(required)} have no default kernel. An eager backend must register at most these",
            text(", and ", PageRef("operators/no-default-kernel", more, PLACEHOLDERS_ID)) if placeholders else None,
            ".",
            style="lead",
        ),
        paragraph(
            "It needs only those that its models call, and may fall back to the CPU for the rest. This is not the "
            "set of ",
            PageRef("operators/core", counted(len(core), "core overload")),
            f", which is meant for compilers: {counted(both, 'overload')} are in both. The list comes from ",
            Code("RegistrationDeclarations.h"),
            ".",
        ),
    ]


def _placeholder_section(placeholders: list[Overload]) -> list[Block]:
    note = paragraph(
        "The header gives these a default kernel. When we ran it, it raised at once, for float and integer tensors "
        "alike. A backend whose models reach one has to register its own."
    )
    rows = tuple(row(Ref("op", each.name), each.default_kernel_error) for each in placeholders)
    table = Table((column("overload"), column("error")), rows, "overloads")
    return [Section("Default kernels that only raise", (note, table), id=PLACEHOLDERS_ID)] if rows else []


def _higher_order_text(higher_order: list[Overload]) -> list[Block]:
    return [
        paragraph(f"This torch has {counted(len(higher_order), 'higher-order operator')}.", style="lead"),
        paragraph(
            "They are defined in Python, and most take a function or another operator as an argument. In an exported "
            "program such a function is a subgraph, with operators of its own. We exported a small call of those that "
            "public Python leads to; the others were not run."
        ),
    ]
