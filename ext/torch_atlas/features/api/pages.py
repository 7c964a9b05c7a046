"""The page of one Python name: a card on its ordinary call, then the arguments that change it."""

import re
from collections.abc import Iterator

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
from torch_atlas.features.api import scripts
from torch_atlas.features.api.card import facts, is_whole
from torch_atlas.features.api.dynamic import dynamic_section
from torch_atlas.features.api.index import all_names, observed_of, relatives
from torch_atlas.features.api.parts import CALLS
from torch_atlas.features.api.patterns import patterns_text
from torch_atlas.features.api.phrases import (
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
from torch_atlas.features.api.records import FUNCTIONAL, RECORDED, Call, Observed
from torch_atlas.features.api.slots import API_DETAILS
from torch_atlas.features.operators.index import all_operators
from torch_atlas.features.operators.phrases import source_credit
from torch_atlas.features.training.phrases import backward_text, needs_text

_BACKWARD = "Backward"


def pages(catalog: Catalog) -> Iterator[Page]:
    # All at once, and not one name at a time.
    catalog.facts.get(CALLS)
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
        yield from dynamic_section(catalog, observed)
        yield from catalog.additions(API_DETAILS, name)
        yield _scripts(catalog, observed)
    else:
        yield paragraph(Mark("unknown"), f" {observed.reason}")
    related = fields(
        ("Quantization patterns", patterns_text(catalog, name) if catalog.whole_site else None),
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


def _ordinary(catalog: Catalog, call: Call) -> Section:
    """What the card has no room for."""
    stages = () if is_whole(call) else stages_reached(call)
    rest = fields(
        *((label, stage_text(catalog, call, stage)) for stage, label in stages),
        (_BACKWARD, backward_text(catalog, call.backward) if call.backward.outcome != "no-input" else None),
        ("PyTorch warns", call.warning),
    )
    return Section("The ordinary call", (Listing(short("\n".join([*scripts.input_lines(call), call.text]))), rest))


def _variants(catalog: Catalog, observed: Observed) -> Iterator[Block]:
    ordinary, *others = observed.calls
    # Those that change only the backward come last.
    changing = sorted(
        (each for each in others if each.path != ordinary.path), key=lambda each: each.stages == ordinary.stages
    )
    same = [*(each.differs for each in others if each.path == ordinary.path), *observed.same_path]
    content: list[Block] = []
    if changing:
        rows = (row(without_preposition(each.differs), lines(_steps(catalog, each, ordinary))) for each in changing)
        content.append(Table((column("with"), column("path")), tuple(rows), "calls"))
    if same:
        content.append(
            paragraph("The ordinary call's path holds with: ", joined(map(without_preposition, same), " · "), ".")
        )
    if content:
        yield Section(
            "Arguments that change the path" if changing else "Other arguments", tuple(content), id=VARIANTS_ID
        )


def _steps(catalog: Catalog, call: Call, ordinary: Call) -> Iterator[Piece]:
    if (call.stages, call.error) == (ordinary.stages, ordinary.error):
        yield "Export: as for the ordinary call"
    elif len(call.stages) == len(STAGES) and len(set(call.stages)) == 1:
        yield text(Strong("Export records and keeps: "), stage_text(catalog, call, RECORDED, brief=True))
    else:
        for stage, label in stages_reached(call):
            if stage != FUNCTIONAL or call.operators(stage) != call.operators(RECORDED):
                yield text(Strong(f"{label}: "), stage_text(catalog, call, stage, brief=True))
    if call.backward_path != ordinary.backward_path:
        yield text(Strong(f"{_BACKWARD}: "), needs_text(catalog, call.backward))


def _scripts(catalog: Catalog, observed: Observed) -> Section:
    ordinary, *variants = observed.calls
    others = [
        Folded(text("The script ", with_text(each.differs)), (_plain(scripts.script(each)),))
        for each in variants
        if each.path != ordinary.path
    ]
    if observed.dynamic:
        others.append(Folded(text("The script with dynamic shapes"), (_plain(scripts.dynamic_script(ordinary)),)))
    # A terminal cannot fold the others.
    return Section("Reproduce it", (Listing(scripts.script(ordinary)), *(others if catalog.whole_site else ())))


def _plain(script: str) -> Listing:
    """There are too many folded scripts to highlight."""
    return Listing(script, "text", (scripts.PRINTING,))
