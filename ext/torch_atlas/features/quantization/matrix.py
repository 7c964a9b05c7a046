"""All patterns against all backends."""

from collections.abc import Iterator

from torch_atlas.core.catalog import Catalog
from torch_atlas.core.directive import DirectiveCall, chosen_rows, words
from torch_atlas.core.facts import Facts
from torch_atlas.document.elements import (
    Block,
    Break,
    Mark,
    Page,
    PageRef,
    Ref,
    Row,
    Table,
    Text,
    column,
    counted,
    joined,
    lines,
    paragraph,
    text,
)
from torch_atlas.document.marks import label_of
from torch_atlas.features.quantization.outcomes import outcome_mark, probed_cpus
from torch_atlas.features.quantization.parts import BACKENDS, PROBES
from torch_atlas.features.quantization.pattern_text import dtype_label, pattern_tree
from torch_atlas.features.quantization.patterns import differences, pattern_index
from torch_atlas.features.quantization.probes import Probes
from torch_atlas.features.quantization.records import PatternConfig


def pages(catalog: Catalog) -> Iterator[Page]:
    description = "Every quantization pattern against every backend config, declared and observed."
    yield Page("matrix", "Patterns by backend", blocks(catalog, observed=True), description, parent="backends", rank=50)


def blocks(
    catalog: Catalog, *, observed: bool, only: list[str] | None = None, backends: list[str] | None = None
) -> tuple[Block, ...]:
    names = [name for name in catalog.facts.names(BACKENDS) if backends is None or name in backends]
    probes = {name: catalog.facts.get(PROBES, name, only) for name in names} if observed else {}
    rows = tuple(
        _row(configs, names, probes)
        for pattern, configs in pattern_index(catalog).configs.items()
        if (only is None or pattern in only) and not configs.keys().isdisjoint(names)
    )
    observations = text(
        f", then what was observed on {probed_cpus(probes.values())} (", PageRef("backends", "on which engine"), ")"
    )
    lead = paragraph(
        f"{counted(len(rows), 'pattern')}. A cell gives each declared dtype config",
        observations if observed else None,
        ". A dash means that the backend does not list the pattern.",
        style="lead",
    )
    columns = (
        column("pattern"),
        *(column(name, Ref("backend", name)) for name in names),
        column("differences", "They differ in"),
    )
    return lead, Table(columns, rows, "patterns", "matrix")


def embedded(catalog: Catalog, call: DirectiveCall) -> tuple[Block, ...]:
    only = chosen_rows(call.rows, pattern_index(catalog).configs)
    return blocks(catalog, observed=call.observed, only=only, backends=shown_backends(catalog.facts, call))


def shown_backends(facts: Facts, call: DirectiveCall) -> list[str]:
    columns = [word.lower() for word in words(call.columns)]
    return [name for name in facts.names(BACKENDS) if name.lower() in columns] or list(facts.names(BACKENDS))


def _row(configs: dict[str, PatternConfig], backends: list[str], probes: dict[str, Probes]) -> Row:
    listed = {name: configs[name] for name in backends if name in configs}
    first = next(iter(listed.values()))
    cells = [_cell(listed[name], probes.get(name)) if name in listed else ("–",) for name in backends]
    aspects = differences(listed.values())
    outcomes = (
        label_of(outcome_mark(probes[name].cell(first.name, index)))
        for name, config in listed.items()
        if name in probes
        for index in range(len(config.dtype_configs))
    )
    facets = {
        "Backend": tuple(listed),
        "Dtype": tuple(dict.fromkeys(dtype_label(each) for config in listed.values() for each in config.dtype_configs)),
        "Outcome": tuple(dict.fromkeys(outcomes)),
    }
    remark = text(Mark("differs", ", ".join(aspects))) if aspects else ()
    return Row(
        (pattern_tree(first.pattern), *cells, remark),
        first.name,
        facets,
        (-1, *(_group(listed, name) for name in backends), -1),
    )


def _group(listed: dict[str, PatternConfig], backend: str) -> int:
    """Equal for backends that declare the same, and 0 for those that do not list the pattern."""
    if backend not in listed:
        return 0
    return next(index for index, other in enumerate(listed.values(), 1) if not differences([other, listed[backend]]))


def _cell(config: PatternConfig, probes: Probes | None) -> Text:
    pairs = (
        lines(
            [Mark("declared", dtype_label(dtypes)), outcome_mark(probes.cell(config.name, index)) if probes else None]
        )
        for index, dtypes in enumerate(config.dtype_configs)
    )
    return joined(pairs, Break(ruled=probes is not None)) or text(Mark("declared", "no dtypes"))
