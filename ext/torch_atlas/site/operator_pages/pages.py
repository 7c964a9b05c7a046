"""The page of an operator opens with a card and the verdicts, and then has a section for each overload."""

from collections.abc import Iterator, Sequence

from torch_atlas.calls.call import labels_of
from torch_atlas.calls.higher_order import export_script, written_calls
from torch_atlas.core.catalog import Catalog
from torch_atlas.core.directive import DirectiveCall
from torch_atlas.document.elements import (
    Block,
    Code,
    Fields,
    Folded,
    Listing,
    Mark,
    Page,
    PageRef,
    Piece,
    Ref,
    Section,
    SiteFile,
    Strong,
    Target,
    counted,
    fields,
    paragraph,
    text,
)
from torch_atlas.document.marks import core_mark
from torch_atlas.document.phrases import Fact, about, card, codes, prose, refs
from torch_atlas.features.export import entries, verdicts
from torch_atlas.features.export.parts import TRACES, entries_of
from torch_atlas.features.export.traces import Traces
from torch_atlas.features.export.verdicts import after_export_in_short, one_line, verdict_table
from torch_atlas.features.operators.index import all_operators, all_overloads, overloads_named, speller_of
from torch_atlas.features.operators.phrases import operator_page, source_credit, source_link
from torch_atlas.features.operators.records import OPERATORS, Overload
from torch_atlas.features.operators.slots import (
    OPERATOR_CARD,
    OPERATOR_ENDING,
    OPERATOR_LEAD,
    OPERATOR_OPENING,
    OVERLOAD_DETAILS,
    OVERLOAD_FIELDS,
)
from torch_atlas.features.operators.usage import usage_fact, usage_text, used_by
from torch_atlas.features.python_api.callers import IN_BACKWARD, callers_of
from torch_atlas.features.python_api.index import has_all_calls
from torch_atlas.site.operator_pages.json_record import json_path
from torch_atlas.site.operator_pages.lists import PLACEHOLDERS_ID

_VARIANTS = {
    "functional": "Functional form",
    "inplace": "In-place form",
    "out": "out= form",
    "mutable": "Mutating form",
}
_INFRASTRUCTURE = ("Autograd", "Autocast", "FuncTorch", "ADInplaceOrView", "Tracer", "Batched", "Vmap", "Python")


def _best_known(catalog: Catalog, overloads: Sequence[Overload]) -> Overload:
    """Return the most used overload, or else that which Python reaches most directly, or else that of Core ATen."""

    def distance(overload: Overload) -> tuple[object, ...]:
        callers = callers_of(catalog, overload.name) if has_all_calls(catalog) else []
        way = callers[0].way if callers else IN_BACKWARD + 1
        is_variant = bool(callers and callers[0].tried.call.differs)
        return overload.variant == "out", -used_by(overload.name), way, not overload.core, is_variant

    return min(overloads, key=distance)


def _card_facts(catalog: Catalog, overloads: Sequence[Overload]) -> Iterator[Fact]:
    main = _best_known(catalog, overloads)
    traces = catalog.facts.get(TRACES, only=[each.name for each in overloads])
    others = f" The table below has {counted(len(overloads) - 1, 'other')}." if overloads[1:] else None
    yield Fact("overload", "Overload", text(Ref("op", main.name), " ", core_mark(main.core), others))
    yield Fact("decomposition-table", "After export", after_export_in_short(catalog, main, traces))
    if not main.from_project:
        yield usage_fact(main.operator if overloads[1:] else main.name)
    yield from catalog.additions(OPERATOR_CARD, main)


def pages(catalog: Catalog) -> Iterator[Page]:
    traces = catalog.facts.get(TRACES)
    for name, overloads in all_operators(catalog).items():
        summary = f"{overloads[0].name}: {one_line(catalog, overloads[0], traces)}."
        data = paragraph("As data: ", SiteFile(json_path(name), f"{name}.json"), style="note")
        yield operator_page(name, (*blocks(catalog, name), data), summary)


def prepare(catalog: Catalog, overloads: Sequence[Overload]) -> None:
    """Observe, side by side, whatever the pages of these overloads' operators need and is not at hand."""
    if not catalog.whole_site:
        catalog.facts.prepare({other.name for each in overloads for other in all_operators(catalog)[each.operator]})


def blocks(catalog: Catalog, name: str) -> tuple[Block, ...]:
    """Return the blocks of the page of an operator, or of one overload alone."""
    overloads = overloads_named(catalog, name)
    prepare(catalog, overloads)
    traces = catalog.facts.get(TRACES, only=[each.name for each in overloads])
    found: list[Block] = [*catalog.additions(OPERATOR_LEAD, name), card(_card_facts(catalog, overloads))]
    found.append(verdict_table(catalog, overloads, traces))
    found += catalog.additions(OPERATOR_OPENING, name)
    for each in overloads:
        # A higher-order operator is its own only overload.
        target = None if each.name == each.operator else Target("op", each.name)
        found.append(Section(each.name, tuple(_overload_blocks(catalog, each, traces)), target))
    found += catalog.additions(OPERATOR_ENDING, name)
    if any(
        entries.shows_torch_source(catalog, each.name) or (each.doc and not each.from_project) for each in overloads
    ):
        found.append(source_credit(catalog))
    return tuple(found)


def _overload_blocks(catalog: Catalog, overload: Overload, traces: Traces) -> Iterator[Block]:
    if not overload.schema:
        yield paragraph("A higher-order operator, with no schema.")
    if heading := overload.schema or overload.signature:
        yield Listing(heading, "text")
    yield _fields(catalog, overload)
    yield from verdicts.blocks(catalog, overload, traces)
    if not overload.schema:
        yield from _higher_order_blocks(overload.name, traces)
    if overload.doc:
        summary = text(Strong("Docstring"), text(" of ", Code(overload.doc_of)) if overload.doc_of else None)
        yield Folded(summary, (Listing(overload.doc, "text"),), open=True)
    yield from entries.blocks(catalog, overload, traces)
    yield from catalog.additions(OVERLOAD_DETAILS, overload)


def _fields(catalog: Catalog, overload: Overload) -> Fields:
    kernels = [key for key in overload.dispatch_keys if not key.startswith(_INFRASTRUCTURE)]
    others = [key for key in overload.dispatch_keys if key not in kernels]
    elsewhere = [key for key in overload.declared_keys or () if key not in overload.dispatch_keys]
    siblings = [all_overloads(catalog)[name] for name in overload.siblings if name in all_overloads(catalog)]
    has_others = len(all_operators(catalog)[overload.operator]) > 1
    return fields(
        ("Core ATen", core_mark(overload.core)),
        ("Used by", usage_text(overload.name) if used_by(overload.name) and has_others else None),
        ("Source", source_link(catalog, overload.location) if overload.location else None),
        ("Tags", codes(overload.tags)),
        ("Dispatch keys in this build", (codes([*kernels, *others]) or "none") if overload.schema else None),
        ("Declared for other devices", codes(elsewhere)),
        ("Runs the kernels of", Ref("op", overload.delegate) if overload.delegate else None),
        ("Default kernel", _default_kernel(overload)),
        ("Quantized kernel", _quantized_kernel(overload)),
        ("Inductor", _inductor(catalog, overload)),
        *(
            (label, refs("op", (each.name for each in siblings if each.variant == key)))
            for key, label in _VARIANTS.items()
        ),
        *catalog.additions(OVERLOAD_FIELDS, overload),
    )


def _default_kernel(overload: Overload) -> Piece:
    if overload.needs_kernel is None:
        return None
    if overload.needs_kernel:
        return text("none, so ", PageRef("operators/no-default-kernel", "an eager backend has to register one"))
    if overload.default_kernel_error:
        needed = PageRef("operators/no-default-kernel", "an eager backend has to register one", PLACEHOLDERS_ID)
        return text(Mark("raises", "only raises"), ", so ", needed, ". ", overload.default_kernel_error)
    return "yes, a composite of other operators" if overload.composite else "yes"


def _quantized_kernel(overload: Overload) -> Piece:
    if overload.quantized:
        return text("yes, for ", PageRef("operators/quantized", "QuantizedCPU"))
    return "none of its own" if overload.schema else None


def _inductor(catalog: Catalog, overload: Overload) -> Piece:
    lowering = overload.lowering
    if lowering is None:
        return catalog.facts.get(OPERATORS).absent.get("lowering") or _without_lowering(catalog, overload)
    if lowering.fallback:
        return "falls back to the eager kernel"
    place = text(" (", source_link(catalog, lowering.location), ")") if lowering.location else None
    return text("lowered by ", Code(lowering.function), place)


def _without_lowering(catalog: Catalog, overload: Overload) -> Piece:
    if "inductor" in entries_of(catalog, overload.name):
        return text("decomposed first, by its entry in ", Ref("table", "inductor"))
    if overload.composite:
        return "decomposed first, as a composite"
    return "no lowering or fallback is registered"


def embedded(catalog: Catalog, call: DirectiveCall) -> tuple[Block, ...]:
    name = speller_of(catalog).canonical(call.arguments[0]) or call.arguments[0]
    content = blocks(catalog, name)
    return about("op", name, content) if name in all_operators(catalog) else content


def lookup_lines(catalog: Catalog) -> dict[str, str]:
    traces = catalog.facts.get(TRACES)
    found: dict[str, str] = {}
    for name, overloads in all_operators(catalog).items():
        lines = {each.name: one_line(catalog, each, traces) for each in overloads}
        found |= {f"op {key}": line for key, line in lines.items()}
        # An operator is best known by its most used overload, or else by that of Core ATen.
        main = min(overloads, key=lambda each: (-used_by(each.name), not each.core)).name
        found[f"op {name}"] = lines[main] if len(overloads) == 1 else f"{main.rpartition('.')[2]}: {lines[main]}"
    return found


def _higher_order_blocks(name: str, traces: Traces) -> Iterator[Block]:
    results = {call.id: each for call, each in traces.exports(name)}
    left = traces.exports_to(name)
    if left and name in left[0]:
        yield paragraph(
            "Those are the operators of the top-level graph. A backend also meets those of each function or operator "
            "that it is given as an argument."
        )
    elif left:
        yield prose(
            "`export` puts it in the graph, and `run_decompositions` replaces it. What takes its place depends on the "
            "call."
        )
    for call in written_calls(name):
        if call.id in results:
            summary = text(Strong("The script"), f" for {labels_of(call.differs)}" if call.differs else None)
            yield Folded(summary, (Listing(export_script(call)),), open=not results[call.id].error)
