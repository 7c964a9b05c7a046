"""What export makes of a Python call when its shapes are dynamic."""

from collections.abc import Iterator

from torch_atlas.core.catalog import Catalog
from torch_atlas.document.elements import Block, Code, Mark, Piece, Section, Text, fields, joined, paragraph, text
from torch_atlas.features.api.records import DECOMPOSED, RECORDED, Observed
from torch_atlas.features.models.dimension_phrases import dimensions_text
from torch_atlas.features.operators.phrases import operator_links

_LABELS = {RECORDED: "Export", DECOMPOSED: "The default table"}


def dynamic_section(catalog: Catalog, observed: Observed) -> Iterator[Block]:
    if not (dynamic := observed.dynamic):
        return
    stages: list[tuple[str, Piece]] = [
        (label, _change(catalog, observed.calls[0].operators(stage) or (), operators))
        for (stage, label), operators in zip(_LABELS.items(), dynamic.stages, strict=False)
    ]
    if dynamic.error and (rest := [*_LABELS.values()][len(stages) :]):
        stages.append((rest[0], text(Mark("raises"), " ", Code(dynamic.error))))
    method = paragraph("The same call, with ", Code("Dim.AUTO"), " for every dimension of its inputs.", style="note")
    yield Section("Dynamic shapes", (method, fields(("Dimensions", dimensions_text(dynamic.dimensions)), *stages)))


def _change(catalog: Catalog, static: tuple[str, ...], dynamic: tuple[str, ...]) -> Text:
    added = operator_links(catalog, (each for each in dynamic if each not in static))
    dropped = operator_links(catalog, (each for each in static if each not in dynamic))
    changes = [text("adds ", added) if added else None, text("does without ", dropped) if dropped else None]
    return joined(changes, "; ") or ("gives the same operators as with static shapes",)
