"""Makes the page of each backend config, and the page of all cells that are declared but do not run."""

from collections.abc import Iterator

from torch_atlas.core.catalog import Catalog
from torch_atlas.core.directive import DirectiveCall, chosen_rows
from torch_atlas.core.grouping import by_key
from torch_atlas.document.elements import (
    Block,
    Break,
    Code,
    Download,
    Folded,
    Listing,
    Page,
    PageRef,
    Ref,
    Row,
    Strong,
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
    claims,
    engine_text,
    falls_short,
    notable_calls,
    outcome_mark,
    outcome_text,
    probed_cpus,
    trouble_text,
    where_probed,
)
from torch_atlas.features.quantization.fx.parts import PROBES
from torch_atlas.features.quantization.fx.probes import PatternProbes, Probes
from torch_atlas.features.quantization.patterns.index import most_used_first
from torch_atlas.features.quantization.patterns.outcomes import severity, vnni_note
from torch_atlas.features.quantization.patterns.parts import BACKENDS
from torch_atlas.features.quantization.patterns.pattern_text import dtype_config_text, fields_text, pattern_tree
from torch_atlas.features.quantization.patterns.records import Backend, PatternConfig

DEPRECATION = "PyTorch has deprecated this quantization stack in favour of torchao."


def pages(catalog: Catalog) -> Iterator[Page]:
    names = catalog.facts.names(BACKENDS)
    for name in names:
        summary = (
            f"The quantization patterns and dtypes that the {name} backend config declares, and which of them run."
        )
        content, target = _blocks(catalog, name, observed=True), Target("backend", name)
        yield Page(f"backends/{slug(name)}", f"The {name} backend", content, summary, target, "backends")
    purpose = "A backend config tells FX quantization which patterns to quantize, and in which dtypes. "
    titles = ("Backend", "Patterns", "Ran as declared", "Fell short", "Not run", "Probed on")
    rows = tuple(_summary_row(catalog, name) for name in names)
    table = Table(tuple(column(title.lower(), title) for title in titles), rows, "backends")
    links = PageRef("matrix", "All patterns against all backends"), PageRef("not-running", "Declared, but does not run")
    content = (paragraph(purpose, DEPRECATION, style="lead"), *gone(catalog), table, bullets(links))
    yield Page("backends", "Backend configs", content, "PyTorch's quantization backend configs.", rank=40)
    yield _not_running(catalog)


def embedded(catalog: Catalog, call: DirectiveCall) -> tuple[Block, ...]:
    [name] = call.arguments
    backend = catalog.facts.get(BACKENDS, name)
    only = None if backend.absent else chosen_rows(call.rows, (each.name for each in backend.patterns))
    return about("backend", name, _blocks(catalog, name, observed=call.observed, only=only))


def gone(catalog: Catalog) -> tuple[Block, ...]:
    """Return a warning if this torch has none of PyTorch's backend configs."""
    reasons = [catalog.facts.get(BACKENDS, name).absent for name in catalog.facts.names(BACKENDS)]
    loss = (
        ". With it go FX quantization, its backend configs, its patterns and its registries. torchao takes their place."
    )
    return (paragraph(reasons[0] + loss, style="warning"),) if reasons and all(reasons) else ()


def _summary_row(catalog: Catalog, name: str) -> Row:
    backend, probes = catalog.facts.get(BACKENDS, name), catalog.facts.get(PROBES, name)
    if backend.absent:
        return row(Ref("backend", name), "not in this torch", "", "", "", "")
    ran = [each for each in map(probes.of, backend.patterns) if claims(each)]
    short, listed = sum(map(falls_short, ran)), len(backend.patterns)
    counts = (f"{each:,}" for each in (listed, len(ran) - short, short, listed - len(ran)))
    return row(Ref("backend", name), *counts, engine_text(probes) if probes.engine else None)


def _blocks(catalog: Catalog, name: str, *, observed: bool, only: list[str] | None = None) -> tuple[Block, ...]:
    backend = catalog.facts.get(BACKENDS, name)
    if backend.absent:
        return (absent(backend.absent),)
    configs = [each for each in _most_used_first(backend) if only is None or each.name in only]
    probes = catalog.facts.get(PROBES, name, only) if observed else None
    cells = counted(sum(len(each.dtype_configs) for each in backend.patterns), "dtype config")
    size = f"It declares {counted(len(backend.patterns), 'pattern')}, with {cells} between them. As text: "
    columns = (
        column("pattern"),
        column("dtypes", "Declared dtypes, and what was observed" if observed else "Declared dtypes"),
        column("observation", "Observation type"),
        column("fields", "Modules and other fields"),
    )
    return (
        paragraph(size, Download(config_dump.file_name(backend.name), config_dump.dump(backend)), ".", style="lead"),
        *([where_probed(probes)] if probes else []),
        Folded(text("Get it in Python"), (Listing(backend.recipe),)),
        Table(columns, tuple(_row(catalog, each, probes) for each in configs), "patterns", f"backend-{slug(name)}"),
    )


def _most_used_first(backend: Backend) -> list[PatternConfig]:
    return sorted(backend.patterns, key=lambda config: most_used_first(config.pattern))


def _row(catalog: Catalog, config: PatternConfig, probes: Probes | None) -> Row:
    facets = {"Dtype": tuple(dict.fromkeys(each.label for each in config.dtype_configs))}
    if probes:
        probed = probes.of(config)
        shown = (seen for _, seen in (*probed.cells, *claims(probed)))
        facets["Outcome"] = tuple(dict.fromkeys(label_of(outcome_mark(seen)) for seen in shown))
    cells = dtypes_text(config, probes), Code(config.observation_type), fields_text(catalog, config)
    return row(pattern_tree(config.pattern), *cells, key=config.name, facets=facets)


def dtypes_text(config: PatternConfig, probes: Probes | None, *, with_ordinary: bool = True) -> Text:
    """List a pattern's dtype configs, each followed by what was observed for it."""
    found = list(map(dtype_config_text, config.dtype_configs))
    if probes:
        # With no engine every cell has the same reason, which the page gives once.
        probed, described = probes.of(config), outcome_text if probes.engine else outcome_mark
        found = [lines([dtype_config_text(dtypes), described(seen)]) for dtypes, seen in probed.cells]
        found += notable_calls(probed) if with_ordinary else ()
    return joined(found, Break(ruled=True)) or ("none",)


def _not_running(catalog: Catalog) -> Page:
    surveys = {name: catalog.facts.get(PROBES, name) for name in catalog.facts.names(BACKENDS)}
    listed = [
        (name, each.of(config))
        for name, each in surveys.items()
        for config in catalog.facts.get(BACKENDS, name).patterns
    ]
    listed.sort(key=lambda each: most_used_first(each[1].config.pattern))
    rows = tuple(_shortfall_row(name, probed) for name, probed in listed if falls_short(probed))
    cpus = probed_cpus(surveys.values())
    lead = paragraph(
        "In some declared mode or dtype, these patterns did not run wholly in quantized kernels, or gave output "
        "that is far from float's",
        cpus and f", on {cpus}",
        ". A mode is run as people write it, and a dtype with a qconfig made for it. Their pages have the scripts.",
        vnni_note(surveys.values()),
        style="lead",
    )
    columns = column("pattern"), column("backend"), column("outcome", "Observed")
    content = gone(catalog) or (lead, Table(columns, rows, "cells", "not-running"))
    description = "Quantization patterns that a backend config lists, and that raise or stay in float."
    return Page("not-running", "Declared, but does not run", content, description, parent="backends")


def _shortfall_row(backend: str, probed: PatternProbes) -> Row:
    short = [(label, seen) for label, seen in claims(probed) if severity(outcome_mark(seen))]
    facets = {
        "Backend": (backend,),
        "Mode or dtype": tuple(dict.fromkeys(label for label, _ in short)),
        "Outcome": tuple(dict.fromkeys(label_of(outcome_mark(seen)) for _, seen in short)),
    }
    alike = by_key((text(outcome_mark(seen), " ", trouble_text(seen)), label) for label, seen in short)
    observed = lines(text(Strong(", ".join(dict.fromkeys(labels))), ": ", said) for said, labels in alike.items())
    return row(
        pattern_tree(probed.config.pattern), Ref("backend", backend), observed, key=probed.config.name, facets=facets
    )
