"""The page of each backend config, and the page of all cells that are declared but do not run."""

from collections.abc import Iterator

from torch_atlas.core.catalog import Catalog
from torch_atlas.core.directive import DirectiveCall, chosen_rows
from torch_atlas.document.elements import (
    Block,
    Break,
    Download,
    Folded,
    Listing,
    Page,
    PageRef,
    Piece,
    Ref,
    Row,
    Table,
    Target,
    Text,
    bullets,
    column,
    counted,
    joined,
    lines,
    paragraph,
    row,
    text,
)
from torch_atlas.document.marks import label_of
from torch_atlas.document.phrases import about, absent
from torch_atlas.document.urls import slug
from torch_atlas.features.quantization.fx import config_dump
from torch_atlas.features.quantization.fx.outcomes import (
    default_mapping_text,
    engine_text,
    notable_calls,
    outcome_mark,
    outcome_text,
    probed_cpus,
    where_probed,
)
from torch_atlas.features.quantization.fx.parts import PROBES
from torch_atlas.features.quantization.fx.probes import Probes
from torch_atlas.features.quantization.patterns.index import sorted_configs
from torch_atlas.features.quantization.patterns.parts import BACKENDS
from torch_atlas.features.quantization.patterns.pattern_text import (
    dtype_config_text,
    dtype_label,
    fields_text,
    observation_text,
    pattern_tree,
)
from torch_atlas.features.quantization.patterns.records import Backend, PatternConfig

DEPRECATION = "PyTorch has deprecated this quantization stack in favour of torchao."


def pages(catalog: Catalog) -> Iterator[Page]:
    rows = []
    for name in catalog.facts.names(BACKENDS):
        backend = catalog.facts.get(BACKENDS, name)
        content = blocks(catalog, name, observed=True)
        description = (
            f"The quantization patterns and dtypes that the {name} backend config declares, and which of them run."
        )
        yield Page(
            f"backends/{slug(name)}", f"The {name} backend", content, description, Target("backend", name), "backends"
        )
        probes = catalog.facts.get(PROBES, name)
        if backend.absent:
            rows.append(row(Ref("backend", name), "not in this torch", "", "", ""))
            continue
        cells = [cell for each in probes.patterns.values() for cell in each.cells]
        ran = f"{sum(cell.works for cell in cells):,}" if probes.engine else "not run"
        where = engine_text(probes) if probes.engine else None
        rows.append(row(Ref("backend", name), f"{len(backend.patterns):,}", f"{len(cells):,}", ran, where))
    lead = paragraph(
        "A backend config tells FX quantization which patterns to quantize, and in which dtypes. ",
        DEPRECATION,
        style="lead",
    )
    titles = ("Backend", "Patterns", "Pattern × dtype configs", "Ran quantized, close to float", "Probed on")
    table = Table(tuple(column(title.lower(), title) for title in titles), tuple(rows), "backends")
    links = bullets(
        [PageRef("matrix", "All patterns against all backends"), PageRef("not-running", "Declared, but does not run")]
    )
    content = (lead, *gone(catalog), table, links)
    yield Page("backends", "Backend configs", content, "PyTorch's quantization backend configs.", rank=40)
    yield _not_running(catalog)


def gone(catalog: Catalog) -> tuple[Block, ...]:
    """What to say where this torch has none of PyTorch's backend configs."""
    configs = [catalog.facts.get(BACKENDS, name) for name in catalog.facts.names(BACKENDS)]
    if not configs or not all(each.absent for each in configs):
        return ()
    return (
        paragraph(
            f"{configs[0].absent}. With it go FX quantization, its backend configs, its patterns and its registries. "
            "torchao takes their place.",
            style="warning",
        ),
    )


def blocks(catalog: Catalog, name: str, *, observed: bool, only: list[str] | None = None) -> tuple[Block, ...]:
    backend = catalog.facts.get(BACKENDS, name)
    if backend.absent:
        return (absent(backend.absent),)
    configs = [each for each in sorted_configs(backend.patterns) if only is None or each.name in only]
    probes = catalog.facts.get(PROBES, name, only) if observed else None
    cells = sum(len(each.dtype_configs) for each in backend.patterns)
    dtypes = column("dtypes", "Declared dtypes, and what was observed" if observed else "Declared dtypes")
    columns = (
        column("pattern"),
        dtypes,
        column("observation", "Observation type"),
        column("fields", "Modules and other fields"),
    )
    return (
        paragraph(
            f"It declares {counted(len(backend.patterns), 'pattern')}, with {counted(cells, 'dtype config')} between "
            "them. As text: ",
            _dump(backend),
            ".",
            style="lead",
        ),
        *([where_probed(probes)] if probes else []),
        Folded(text("Get it in Python"), (Listing(backend.recipe),)),
        Table(columns, tuple(_row(catalog, each, probes) for each in configs), "patterns", f"backend-{slug(name)}"),
    )


def _dump(backend: Backend) -> Download:
    return Download(config_dump.file_name(backend.name), config_dump.dump(backend))


def _row(catalog: Catalog, config: PatternConfig, probes: Probes | None) -> Row:
    facets = {"Dtype": tuple(dict.fromkeys(map(dtype_label, config.dtype_configs)))}
    if probes:
        outcomes = (probes.cell(config.name, index) for index in range(len(config.dtype_configs)))
        facets["Outcome"] = tuple(dict.fromkeys(label_of(outcome_mark(each)) for each in outcomes))
    cells = (
        pattern_tree(config.pattern),
        dtypes_text(config, probes),
        observation_text(config),
        fields_text(catalog, config),
    )
    return row(*cells, key=config.name, facets=facets)


def dtypes_text(config: PatternConfig, probes: Probes | None, *, with_ordinary: bool = True) -> Text:
    """Each dtype config, followed by what was observed for it."""
    found: list[Piece] = []
    for index, dtypes in enumerate(config.dtype_configs):
        observed: Piece = None
        if probes:
            cell = probes.cell(config.name, index)
            # With no engine every cell has the same reason, which the page gives once.
            observed = outcome_text(cell) if probes.engine else outcome_mark(cell)
        found.append(lines([dtype_config_text(dtypes), observed]))
    if probes and with_ordinary:
        found += (default_mapping_text(*each) for each in notable_calls(probes.patterns.get(config.name)).items())
    return joined(found, Break(ruled=True)) or ("none",)


def _not_running(catalog: Catalog) -> Page:
    rows = []
    for name in catalog.facts.names(BACKENDS):
        probes = catalog.facts.get(PROBES, name)
        for config in sorted_configs(catalog.facts.get(BACKENDS, name).patterns) if probes.engine else ():
            for index, dtypes in enumerate(config.dtype_configs):
                if not (cell := probes.cell(config.name, index)).works:
                    facets = {
                        "Backend": (name,),
                        "Dtype": (dtype_label(dtypes),),
                        "Outcome": (label_of(outcome_mark(cell)),),
                    }
                    cells = (
                        pattern_tree(config.pattern),
                        Ref("backend", name),
                        dtype_config_text(dtypes),
                        outcome_text(cell),
                    )
                    rows.append(row(*cells, key=config.name, facets=facets))
    cpus = probed_cpus(catalog.facts.get(PROBES, name) for name in catalog.facts.names(BACKENDS))
    lead = paragraph(
        "These cells are declared, but did not run in quantized kernels, or gave output that is far from float's",
        cpus and f", on {cpus}",
        ". Each pattern's page has a script that shows it. A cell that is marked as not run is one that we could not "
        "try.",
        style="lead",
    )
    columns = column("pattern"), column("backend"), column("dtypes", "Declared"), column("outcome", "Observed")
    description = "Quantization patterns that a backend config lists, and that raise or stay in float."
    return Page(
        "not-running",
        "Declared, but does not run",
        gone(catalog) or (lead, Table(columns, tuple(rows), "cells", "not-running")),
        description,
        parent="backends",
    )


def embedded(catalog: Catalog, call: DirectiveCall) -> tuple[Block, ...]:
    [name] = call.arguments
    backend = catalog.facts.get(BACKENDS, name)
    only = None if backend.absent else chosen_rows(call.rows, (each.name for each in backend.patterns))
    return about("backend", name, blocks(catalog, name, observed=call.observed, only=only))
