"""The page of one Python name: a card on its ordinary call, then the arguments that change it."""

import re
from collections.abc import Iterator

from torch_atlas.calls.scripts import input_lines
from torch_atlas.core.catalog import Catalog
from torch_atlas.document.cards import card
from torch_atlas.document.elements import (
    Block,
    Folded,
    Listing,
    Mark,
    Page,
    Piece,
    Python,
    Ref,
    Section,
    Strong,
    Table,
    Target,
    Url,
    column,
    fields,
    joined,
    lines,
    paragraph,
    row,
    text,
)
from torch_atlas.features.operators.index import all_operators
from torch_atlas.features.operators.phrases import source_credit
from torch_atlas.features.python_api import scripts
from torch_atlas.features.python_api.card import facts, is_whole
from torch_atlas.features.python_api.dynamic import dynamic_export, dynamic_section
from torch_atlas.features.python_api.index import all_names, observed_of, relatives
from torch_atlas.features.python_api.parts import CALLS, DYNAMIC_EXPORTS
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
from torch_atlas.features.python_api.records import FUNCTIONAL, RECORDED, TriedCall, TriedName
from torch_atlas.features.python_api.slots import API_DETAILS, API_RELATED
from torch_atlas.features.training.phrases import backward_text, needs_text

_BACKWARD = "Backward"


def pages(catalog: Catalog) -> Iterator[Page]:
    # All at once, and not one name at a time.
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
        yield _ordinary(catalog, observed.calls[0])
        yield from _variants(catalog, observed)
        yield from dynamic_section(catalog, observed.calls[0])
        yield from catalog.additions(API_DETAILS, name)
        yield _scripts(catalog, observed)
    else:
        yield paragraph(Mark("unknown"), f" {observed.reason}")
    related = fields(
        *catalog.additions(API_RELATED, name),
        ("Similar names", joined(map(api_ref, relatives(catalog, name)))),
        ("Operator of the same name", None if observed.calls else _namesake(catalog, name)),
    )
    if related.pairs:
        yield Section("See also", (related,))
    if public.summary:
        yield source_credit(catalog)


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


def _ordinary(catalog: Catalog, tried: TriedCall) -> Section:
    """What the card has no room for."""
    stages = () if is_whole(tried) else stages_reached(tried)
    rest = fields(
        *((label, stage_text(catalog, tried, stage)) for stage, label in stages),
        (_BACKWARD, backward_text(catalog, tried.backward) if tried.backward.outcome != "no-input" else None),
        ("PyTorch warns", tried.export.warning),
    )
    return Section("The ordinary call", (Listing(short("\n".join([*input_lines(tried.call), tried.call.text]))), rest))


def _variants(catalog: Catalog, observed: TriedName) -> Iterator[Block]:
    ordinary, *others = observed.calls
    # Those that change only the backward come last.
    changing = sorted(
        (each for each in others if each.path != ordinary.path),
        key=lambda each: each.export.stages == ordinary.export.stages,
    )
    same = [*(each.call.differs for each in others if each.path == ordinary.path), *observed.same_path]
    content: list[Block] = []
    if changing:
        rows = (
            row(without_preposition(each.call.differs), lines(_steps(catalog, each, ordinary))) for each in changing
        )
        content.append(Table((column("with"), column("path")), tuple(rows), "calls"))
    if same:
        content.append(
            paragraph("The ordinary call's path holds with: ", joined(map(without_preposition, same), " · "), ".")
        )
    if content:
        yield Section(
            "Arguments that change the path" if changing else "Other arguments", tuple(content), id=VARIANTS_ID
        )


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


def _scripts(catalog: Catalog, observed: TriedName) -> Section:
    ordinary, *variants = observed.calls
    others = [
        Folded(text("The script ", with_text(each.call.differs)), (_plain(scripts.export_script(each.call)),))
        for each in variants
        if each.path != ordinary.path
    ]
    if dynamic_export(catalog, ordinary):
        others.append(Folded(text("The script with dynamic shapes"), (_plain(scripts.dynamic_script(ordinary.call)),)))
    # A terminal cannot fold the others.
    return Section(
        "Reproduce it", (Listing(scripts.export_script(ordinary.call)), *(others if catalog.whole_site else ()))
    )


def _plain(script: str) -> Listing:
    """There are too many folded scripts to highlight."""
    return Listing(script, "text", (scripts.PRINTING,))
