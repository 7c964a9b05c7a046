"""What export makes of a Python call when its shapes are dynamic."""

from collections.abc import Iterator

from torch_atlas.core.catalog import Catalog
from torch_atlas.document.elements import Block, Code, Mark, Piece, Section, Text, fields, joined, paragraph, text
from torch_atlas.features.export.dimensions import dimensions_text
from torch_atlas.features.operators.phrases import operator_links
from torch_atlas.features.python_api.parts import DYNAMIC_EXPORTS
from torch_atlas.features.python_api.records import DECOMPOSED, RECORDED, DynamicExport, TriedCall

_LABELS = {RECORDED: "Export", DECOMPOSED: "The default table"}


def dynamic_export(catalog: Catalog, typical: TriedCall) -> DynamicExport | None:
    every = catalog.facts.get(DYNAMIC_EXPORTS, only=[typical.call.target])
    found = every.find(DYNAMIC_EXPORTS.name, typical.call, DynamicExport)
    return found if found and found.outcome != "not-run" else None


def dynamic_section(catalog: Catalog, typical: TriedCall) -> Iterator[Block]:
    if not (dynamic := dynamic_export(catalog, typical)):
        return
    stages: list[tuple[str, Piece]] = [
        (label, _change(catalog, typical.operators(stage) or (), operators))
        for (stage, label), operators in zip(_LABELS.items(), dynamic.stages, strict=False)
    ]
    if dynamic.message and (rest := [*_LABELS.values()][len(stages) :]):
        stages.append((rest[0], text(Mark("raises"), " ", Code(dynamic.message))))
    method = paragraph("The same call, with ", Code("Dim.AUTO"), " for every dimension of its inputs.", style="note")
    yield Section("Dynamic shapes", (method, fields(("Dimensions", dimensions_text(dynamic.dimensions)), *stages)))


def _change(catalog: Catalog, static: tuple[str, ...], dynamic: tuple[str, ...]) -> Text:
    added = operator_links(catalog, (each for each in dynamic if each not in static))
    dropped = operator_links(catalog, (each for each in static if each not in dynamic))
    changes = [text("adds ", added) if added else None, text("does without ", dropped) if dropped else None]
    return joined(changes, "; ") or ("gives the same operators as with static shapes",)
