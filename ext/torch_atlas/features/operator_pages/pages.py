"""The page of one operator: the verdict first, then a section for each overload."""

from collections.abc import Iterator

from torch_atlas.core.catalog import Catalog
from torch_atlas.core.names import operator_of, slug, unknown_name
from torch_atlas.document.elements import (
    Block,
    Code,
    Fields,
    Folded,
    Listing,
    Page,
    PageRef,
    Piece,
    Ref,
    Section,
    SiteFile,
    Target,
    counted,
    fields,
    joined,
    paragraph,
    text,
)
from torch_atlas.document.marks import core_mark
from torch_atlas.document.phrases import codes, page_path, refs, source_credit, source_link
from torch_atlas.features.coverage import pages as coverage
from torch_atlas.features.decompositions import entries
from torch_atlas.features.decompositions.producers import AFTER_EXPORT, producers
from torch_atlas.features.decompositions.traces import Traces
from torch_atlas.features.export import results as exports
from torch_atlas.features.export.verdicts import one_line, verdict_table
from torch_atlas.features.history import timeline as history
from torch_atlas.features.operators.records import Overload
from torch_atlas.features.quantization.pattern_text import pattern_ref

_VARIANTS = {
    "functional": "Functional form",
    "inplace": "In-place form",
    "out": "out= form",
    "mutable": "Mutating form",
}
_INFRASTRUCTURE = ("Autograd", "Autocast", "FuncTorch", "ADInplaceOrView", "Tracer", "Batched", "Vmap", "Python")


def json_path(operator: str) -> str:
    return f"ops/{slug(operator)}.json"


def overloads_named(catalog: Catalog, name: str) -> list[Overload]:
    if name in catalog.operators:
        return catalog.operators[name]
    if name in catalog.overloads:
        return [catalog.overloads[name]]
    raise unknown_name("operator", name, catalog.operators, "For one of your own, see atlas_imports.")


def pages(catalog: Catalog) -> Iterator[Page]:
    traces = catalog.facts.traces()
    for name, overloads in catalog.operators.items():
        summary = f"{overloads[0].name}: {one_line(catalog, overloads[0], traces)}."
        data = paragraph("As data: ", SiteFile(json_path(name), f"{name}.json"), style="note")
        yield _page(name, (*blocks(catalog, name), data), summary)
    for name in catalog.elsewhere.keys() - catalog.operators.keys():
        summary = f"{name} is not in torch {catalog.facts.build.release}."
        yield _page(name, (paragraph(summary, style="lead"), *history.absent_sections(catalog, name)), summary)


def _page(name: str, content: tuple[Block, ...], description: str) -> Page:
    return Page(page_path("op", name), name, content, description, Target("op", name), "operators", in_navigation=False)


def blocks(catalog: Catalog, name: str) -> tuple[Block, ...]:
    """``name`` is an operator, or one overload."""
    overloads = overloads_named(catalog, name)
    traces = catalog.facts.traces([each.name for each in overloads])
    found: list[Block] = [verdict_table(catalog, overloads, traces)]
    if catalog.whole_site and (patterns := catalog.patterns.related_to(operator_of(name))):
        found.append(paragraph("Quantization patterns: ", joined(map(pattern_ref, patterns))))
    for each in overloads:
        # A higher-order operator is its own only overload.
        target = None if each.name == each.operator else Target("op", each.name)
        found.append(Section(each.name, tuple(_overload_blocks(catalog, each, traces)), target))
    found += history.absent_sections(catalog, name)
    if any(entries.shows_torch_source(catalog, each.name) for each in overloads):
        found.append(source_credit(catalog))
    return tuple(found)


def _overload_blocks(catalog: Catalog, overload: Overload, traces: Traces) -> Iterator[Block]:
    yield Listing(overload.schema, "text") if overload.schema else paragraph("A higher-order operator, with no schema.")
    yield _facts(catalog, overload)
    yield from exports.blocks(catalog, overload, traces)
    yield from entries.blocks(catalog, overload, traces)
    if catalog.whole_site and (by_table := catalog.derived(producers).get(overload.name)):
        total = len({name for names in by_table.values() for name in names})
        listed = fields(*((_producer_label(table), refs("op", names)) for table, names in by_table.items()))
        note = paragraph("In-place and out= forms are listed under their functional form.", style="note")
        yield Folded(text(f"Produced by {counted(total, 'overload')}"), (listed, note))
    yield from history.blocks(catalog, overload)


def _producer_label(table: str) -> str:
    return "After default export" if table == AFTER_EXPORT else f"In {table}"


def _facts(catalog: Catalog, overload: Overload) -> Fields:
    kernels = [key for key in overload.dispatch_keys if not key.startswith(_INFRASTRUCTURE)]
    others = [key for key in overload.dispatch_keys if key not in kernels]
    elsewhere = [key for key in overload.declared_keys or () if key not in overload.dispatch_keys]
    siblings = [catalog.overloads[name] for name in overload.siblings if name in catalog.overloads]
    return fields(
        ("Core ATen", core_mark(overload.core)),
        ("Tags", codes(overload.tags)),
        ("Dispatch keys in this build", codes([*kernels, *others]) or "none"),
        ("Declared for other devices", codes(elsewhere)),
        ("Runs the kernels of", Ref("op", overload.delegate) if overload.delegate else None),
        ("Default kernel", _default_kernel(overload)),
        ("Quantized kernel", _quantized_kernel(overload)),
        ("Inductor", _inductor(catalog, overload)),
        *(
            (label, refs("op", (each.name for each in siblings if each.variant == key)))
            for key, label in _VARIANTS.items()
        ),
        *(coverage.overload_fields(catalog, overload.name) if catalog.whole_site else ()),
    )


def _default_kernel(overload: Overload) -> Piece:
    if overload.needs_kernel is None:
        return None
    if overload.needs_kernel:
        return text("none, so ", PageRef("operators/no-default-kernel", "an eager backend has to register one"))
    return "yes, a composite of other operators" if overload.composite else "yes"


def _quantized_kernel(overload: Overload) -> Piece:
    if overload.quantized:
        return text("yes, for ", PageRef("operators/quantized", "QuantizedCPU"))
    return "none of its own" if overload.schema else None


def _inductor(catalog: Catalog, overload: Overload) -> Piece:
    lowering = overload.lowering
    if lowering is None:
        return catalog.facts.operators.absent.get("lowering") or "no lowering or fallback is registered"
    if lowering.fallback:
        return "falls back to the eager kernel"
    place = text(" (", source_link(catalog, lowering.location), ")") if lowering.location else None
    return text("lowered by ", Code(lowering.function), place)
