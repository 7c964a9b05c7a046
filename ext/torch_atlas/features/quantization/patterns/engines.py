"""Shows the quantization engines of this build, and how to select one."""

import json
from collections.abc import Iterator

from torch_atlas.core.catalog import Catalog, Slot
from torch_atlas.core.environment import Build, Engine
from torch_atlas.document.elements import (
    Block,
    Listing,
    Page,
    Piece,
    Ref,
    Section,
    Table,
    Target,
    column,
    fields,
    paragraph,
    row,
)
from torch_atlas.document.phrases import absent, prose, refs
from torch_atlas.features.quantization.patterns.parts import BACKENDS

NO_ENGINE = "none"
#: For another feature's facts about an engine, each as a label and a value.
ENGINE_FIELDS = Slot[Engine, tuple[str, Piece]]()


def pages(catalog: Catalog) -> Iterator[Page]:
    description = "The quantization engines of this torch, and how to select one."
    yield Page("engines", "Engines", blocks(catalog), description, rank=70)


def one_line(build: Build, engine: Engine) -> str:
    if engine.name == NO_ENGINE:
        return "NoQEngine: no engine is selected"
    status = "supported by this build" if engine.supported else "not in this build"
    return f"{status}, and its default" if engine.name == build.default_engine else status


def blocks(catalog: Catalog) -> tuple[Block, ...]:
    build = catalog.facts.build
    if not build.engines:
        return (absent("torch.backends.quantized is not in this torch"),)
    supported = [each.name for each in build.engines if each.supported and each.name != NO_ENGINE]
    meaning = "An engine is the library that runs quantized kernels. This build has {}. The default is {}."
    lead = prose(meaning, refs("engine", supported) or "none", Ref("engine", build.default_engine), style="lead")
    advice = paragraph(
        "The choice holds for the whole process. Make it before you convert or load a model, since weights are packed "
        "for the engine that is selected when a module is made."
    )
    rows = (row(Ref("engine", each.name), str(each.id), one_line(build, each), key=each.name) for each in build.engines)
    table = Table((column("engine"), column("id"), column("status")), tuple(rows), "engines", "engines")
    sections = (Section(each.name, (*_engine(catalog, each),), Target("engine", each.name)) for each in build.engines)
    return lead, advice, table, *sections


def _engine(catalog: Catalog, engine: Engine) -> Iterator[Block]:
    build = catalog.facts.build
    if engine.name == NO_ENGINE:
        yield prose(
            "An error that names `NoQEngine` (id {}) means that no engine is selected. Select one that "
            "`torch.backends.quantized.supported_engines` lists.",
            str(engine.id),
        )
        return
    yield fields(
        ("Id", str(engine.id)),
        ("Status", one_line(build, engine)),
        ("Backend config", Ref("backend", engine.name) if engine.name in catalog.facts.names(BACKENDS) else None),
        *catalog.additions(ENGINE_FIELDS, engine),
    )
    if engine.supported:
        yield Listing(f"torch.backends.quantized.engine = {json.dumps(engine.name)}")
