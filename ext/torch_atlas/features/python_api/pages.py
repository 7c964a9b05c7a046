"""Makes the page of one Python name: a card on its typical call, then the arguments and the shapes that change it."""

import re
from collections.abc import Iterator

from torch_atlas.calls.call import TRAINING_MODE, Call
from torch_atlas.calls.scripts import input_lines
from torch_atlas.core.catalog import Catalog
from torch_atlas.document.elements import (
    Block,
    Code,
    Folded,
    Listing,
    Mark,
    Page,
    PageRef,
    Piece,
    Python,
    Ref,
    Section,
    Strong,
    Table,
    Target,
    Text,
    Url,
    column,
    counted,
    fields,
    joined,
    lines,
    paragraph,
    row,
    text,
)
from torch_atlas.document.phrases import Fact, Term, card, codes
from torch_atlas.document.visible import cut
from torch_atlas.features.export.dimensions import dimensions_text
from torch_atlas.features.operators.index import all_operators
from torch_atlas.features.operators.phrases import operator_links, source_credit
from torch_atlas.features.operators.usage import real_call_note, usage_fact, usage_text
from torch_atlas.features.python_api import phrases
from torch_atlas.features.python_api.index import (
    API_CARD,
    API_DETAILS,
    API_RELATED,
    CALLS,
    DYNAMIC_EXPORTS,
    all_names,
    observed_of,
    relatives,
)
from torch_atlas.features.python_api.phrases import (
    STAGES,
    VARIANTS_ID,
    api_path,
    api_ref,
    one_line,
    short,
    stage_text,
    stages_reached,
    with_text,
    without_preposition,
)
from torch_atlas.features.python_api.records import (
    DECOMPOSED,
    FUNCTIONAL,
    RECORDED,
    DynamicExport,
    TriedCall,
    TriedName,
)
from torch_atlas.features.training.phrases import backward_text, needs_in_short, needs_text

_DYNAMIC_STAGES = {RECORDED: "Export", DECOMPOSED: "The default table"}
_TERMS: tuple[Term, ...] = ("export", "functional", "decomposition-table")
_MOST_OPERATORS = 5
_BACKWARD = "Backward"


def pages(catalog: Catalog) -> Iterator[Page]:
    # This has them observed all at once, and not one name at a time.
    catalog.facts.get(CALLS)
    catalog.facts.get(DYNAMIC_EXPORTS)
    for name in all_names(catalog):
        description = f"{name}: {one_line(observed_of(catalog, name))}."
        content = tuple(blocks(catalog, name))
        yield Page(api_path(name), name, content, description, Target("api", name), "python", in_navigation=False)


def blocks(catalog: Catalog, name: str) -> Iterator[Block]:
    public, observed = all_names(catalog)[name], observed_of(catalog, name)
    yield paragraph(f"{public.summary} " if public.summary else None, _documentation(catalog, name), style="lead")
    if observed.calls:
        yield card(facts(catalog, name))
        yield _ordinary(catalog, observed)
        yield from _variants(catalog, observed)
        yield from _dynamic_section(catalog, observed.calls[0])
        yield from catalog.additions(API_DETAILS, name)
        yield _scripts(catalog, observed)
    else:
        yield paragraph(Mark("unknown"), f" {observed.reason}")
        yield fields(("Used by", usage_text(name)))
    related = fields(
        *catalog.additions(API_RELATED, name),
        ("Similar names", joined(map(api_ref, relatives(catalog, name)))),
        ("Operator of the same name", None if observed.calls else _namesake(catalog, name)),
    )
    if related.pairs:
        yield Section("See also", (related,))
    if public.summary:
        yield source_credit(catalog)


def facts(catalog: Catalog, name: str) -> Iterator[Fact]:
    ordinary, *others = (observed := observed_of(catalog, name)).calls
    varies = any(each.export_path != ordinary.export_path for each in others)
    more = text(" (", PageRef(api_path(name), "other arguments change this", VARIANTS_ID), ")") if varies else None
    yield Fact("ordinary-call", "Ordinary call", text(Code(cut(short(ordinary.call.text))), more))
    yield usage_fact(name)
    for stage, label in stages_reached(ordinary):
        yield Fact(_TERMS[stage], label, stage_text(catalog, ordinary, stage, _MOST_OPERATORS))
    yield Fact("backward", "Backward", text(_for_working(observed), needs_in_short(catalog, observed.working.backward)))
    yield from catalog.additions(API_CARD, name)


def _for_working(observed: TriedName) -> Text:
    """Open a sentence on the backward, if that is not of the typical call."""
    return text(with_text(differs), ": ") if (differs := observed.working.call.differs) else ()


def _documentation(catalog: Catalog, name: str) -> Python:
    """Link to the page that PyTorch's inventory gives, or else to its search.

    A docstring does not show that there is a page, nor where: many names have none, or share one.
    """
    build = catalog.facts.build
    # A nightly, or a build from source, may be of a release that has no documentation yet.
    folder = build.release if re.fullmatch(r"[\d.]+", build.version.partition("+")[0]) else "main"
    search = Url(f"https://docs.pytorch.org/docs/{folder}/search.html?q={name}", "Search PyTorch's documentation")
    return Python(all_names(catalog)[name].documented_as or name, "PyTorch's documentation", search)


def _namesake(catalog: Catalog, name: str) -> Piece:
    candidates = (f"{namespace}.{name.rpartition('.')[2]}" for namespace in ("aten", "higher_order"))
    return next((Ref("op", each) for each in candidates if each in all_operators(catalog)), None)


def _ordinary(catalog: Catalog, observed: TriedName) -> Section:
    """Show the typical call, with whatever the card has no room for."""
    tried, backward = observed.calls[0], observed.working.backward
    backward_in_full = text(_for_working(observed), backward_text(catalog, backward))
    is_long = any(len(each) > _MOST_OPERATORS for each in tried.export.stages)
    stages = stages_reached(tried) if is_long or cut(tried.export.message) != tried.export.message else ()
    rest = fields(
        ("From real models", _made_by(tried.call)),
        *((label, stage_text(catalog, tried, stage)) for stage, label in stages),
        (_BACKWARD, backward_in_full if backward.outcome != "no-input" else None),
        ("PyTorch warns", tried.export.warning),
    )
    return Section("The ordinary call", (Listing(short("\n".join([*input_lines(tried.call), tried.call.text]))), rest))


def _made_by(call: Call) -> Text:
    if call.origin != "model":
        return ()
    held = text(" They hold ", codes(call.held), " as weights or constants.") if call.held else None
    if not call.used_by:
        return text("They give these arguments to its operator, or to a twin of it. The sizes are shrunk.", held)
    return text(f"{counted(call.used_by, 'architecture makes', 'architectures make')} such a call, at full size.", held)


def _variants(catalog: Catalog, observed: TriedName) -> Iterator[Block]:
    ordinary, *others = observed.calls
    changing = [each for each in others if each.path != ordinary.path or each.call.differs == (TRAINING_MODE,)]
    # Real calls come first, and of ours those that change only the backward come last.
    changing.sort(key=lambda each: (each.call.origin != "model", each.export.stages == ordinary.export.stages))
    rows = [row(_label(each.call), lines(_steps(catalog, each, ordinary))) for each in changing]
    content: list[Block] = [Table((column("with"), column("path")), tuple(rows), "calls")] if rows else []
    alike = [_label(each.call) for each in others if each not in changing]
    if same := [*alike, *map(without_preposition, observed.same_path)]:
        content.append(paragraph("The ordinary call's path holds with: ", joined(same, " · "), "."))
    if content:
        yield Section("Arguments that change the path" if rows else "Other arguments", tuple(content), id=VARIANTS_ID)


def _label(call: Call) -> Text:
    how = with_text(call.differs) if call.differs == (TRAINING_MODE,) else without_preposition(call.differs)
    return text(how, real_call_note(call))


def _steps(catalog: Catalog, tried: TriedCall, ordinary: TriedCall) -> Iterator[Piece]:
    if tried.export_path == ordinary.export_path:
        yield "Export: as for the ordinary call"
    elif len(tried.export.stages) == len(STAGES) and len(set(tried.export.stages)) == 1:
        yield text(Strong("Export records and keeps: "), stage_text(catalog, tried, RECORDED, brief=True))
    else:
        for stage, label in stages_reached(tried):
            if stage != FUNCTIONAL or tried.operators(stage) != tried.operators(RECORDED):
                yield text(Strong(f"{label}: "), stage_text(catalog, tried, stage, brief=True))
    if tried.backward_path != ordinary.backward_path:
        yield text(Strong(f"{_BACKWARD}: "), needs_text(catalog, tried.backward))


def _dynamic_export(catalog: Catalog, typical: TriedCall) -> DynamicExport | None:
    every = catalog.facts.get(DYNAMIC_EXPORTS, only=[typical.call.target])
    found = every.find(DYNAMIC_EXPORTS.name, typical.call, DynamicExport)
    return found if found and found.outcome != "not-run" else None


def _dynamic_section(catalog: Catalog, typical: TriedCall) -> Iterator[Block]:
    if not (dynamic := _dynamic_export(catalog, typical)):
        return
    stages: list[tuple[str, Piece]] = [
        (label, _change(catalog, typical.operators(stage) or (), operators))
        for (stage, label), operators in zip(_DYNAMIC_STAGES.items(), dynamic.stages, strict=False)
    ]
    if dynamic.message and (rest := [*_DYNAMIC_STAGES.values()][len(stages) :]):
        stages.append((rest[0], text(phrases.failure_mark(dynamic), " ", Code(dynamic.message))))
    method = paragraph("The same call, with ", Code("Dim.AUTO"), " for every dimension of its inputs.", style="note")
    yield Section("Dynamic shapes", (method, fields(("Dimensions", dimensions_text(dynamic.dimensions)), *stages)))


def _change(catalog: Catalog, static: tuple[str, ...], dynamic: tuple[str, ...]) -> Text:
    added = operator_links(catalog, (each for each in dynamic if each not in static))
    dropped = operator_links(catalog, (each for each in static if each not in dynamic))
    changes = [text("adds ", added) if added else None, text("does without ", dropped) if dropped else None]
    return joined(changes, "; ") or ("gives the same operators as with static shapes",)


def _scripts(catalog: Catalog, observed: TriedName) -> Section:
    ordinary, *variants = observed.calls
    changing = (each.call for each in variants if each.path != ordinary.path)
    others = [(with_text(call.differs), phrases.export_script(call)) for call in changing]
    if _dynamic_export(catalog, ordinary):
        others.append((text("with dynamic shapes"), phrases.dynamic_script(ordinary.call)))
    # There are too many of these to highlight, and a terminal cannot fold them.
    folded = (Folded(text("The script ", how), (Listing(code, "text", (phrases.PRINTING,)),)) for how, code in others)
    typical = Listing(phrases.export_script(ordinary.call))
    return Section("Reproduce it", (typical, *(folded if catalog.whole_site else ())))
