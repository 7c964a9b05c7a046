"""The page of one quantization pattern: its backends, its fusions, and what it is swapped and lowered to."""

from collections.abc import Iterator

from torch_atlas.core.catalog import Catalog
from torch_atlas.core.names import operator_of
from torch_atlas.document.elements import (
    Block,
    Code,
    Folded,
    Listing,
    Page,
    PageRef,
    Piece,
    Python,
    Ref,
    Row,
    Section,
    Table,
    Target,
    Text,
    column,
    fields,
    joined,
    lines,
    paragraph,
    row,
    text,
)
from torch_atlas.document.phrases import refs
from torch_atlas.document.urls import slug
from torch_atlas.features.quantization.backends import dtypes_text
from torch_atlas.features.quantization.outcomes import default_mapping_if_different, outcome_mark, probed_cpus
from torch_atlas.features.quantization.parts import BACKENDS, PROBES
from torch_atlas.features.quantization.pattern_text import (
    dtype_label,
    fields_text,
    observation_text,
    pattern_label,
    pattern_ref,
    pattern_tree,
    python_name,
    terms_text,
)
from torch_atlas.features.quantization.patterns import pattern_index, spelling
from torch_atlas.features.quantization.probes import Observation, Probes
from torch_atlas.features.quantization.records import Pattern, PatternConfig
from torch_atlas.features.quantization.slots import PATTERN_FIELDS, PATTERN_SECTIONS


def pages(catalog: Catalog) -> Iterator[Page]:
    for name, pattern in pattern_index(catalog).all.items():
        description = f"How PyTorch quantizes {pattern_label(pattern)}: {one_line(catalog, name)}."
        content = tuple(_blocks(catalog, pattern))
        yield Page(
            f"patterns/{slug(name)}",
            pattern_label(pattern),
            content,
            description,
            Target("pattern", name),
            "matrix",
            False,
        )


def one_line(catalog: Catalog, name: str) -> str:
    backends = list(pattern_index(catalog).configs.get(name, {}))
    ran = [each for each in backends if any(cell.runs_quantized for cell in _cells(catalog, each, name))]
    declared = f"declared by {', '.join(backends) or 'no backend'}"
    return f"ran quantized on {', '.join(ran)} · {declared}" if ran else declared


def _cells(catalog: Catalog, backend: str, name: str) -> tuple[Observation, ...]:
    found = catalog.facts.get(PROBES, backend).patterns.get(name)
    return found.cells if found else ()


def _blocks(catalog: Catalog, pattern: Pattern) -> Iterator[Block]:
    index = pattern_index(catalog)
    configs = index.configs.get(pattern.name, {})
    others = [name for name in catalog.facts.names(BACKENDS) if name not in configs]
    timed = "linear" in spelling(pattern.items[0] if pattern.items else "")
    yield fields(
        ("Shape", pattern_tree(pattern) if pattern.branches else None),
        ("Declared by", refs("backend", configs) or "no backend config"),
        ("Not listed by", refs("backend", others) if configs else None),
        ("Parts", joined(python_name(catalog, item) for item in pattern.items) if pattern.inputs else None),
        ("In Python", Python(pattern.item) if not pattern.inputs else None),
        *catalog.additions(PATTERN_FIELDS, pattern),
        ("Other spellings", joined(map(pattern_ref, index.other_spellings(pattern)))),
        ("Speed", PageRef("benchmarks", "Quantized Linear against float32") if timed else None),
    )
    yield from catalog.additions(PATTERN_SECTIONS, pattern)
    if configs:
        rows = tuple(_backend_row(catalog, backend, config) for backend, config in configs.items())
        columns = (
            column("backend"),
            column("dtypes", "Declared dtypes, and what was observed"),
            column("fields", "Other fields"),
        )
        cpus = probed_cpus(catalog.facts.get(PROBES, backend) for backend in configs)
        note = paragraph(f"Observed on {cpus}, with the backend config passed explicitly.", style="note")
        yield Section("On each backend", (Table(columns, rows, "backends"), note))
    if fusions := tuple(_fusion_row(catalog, each) for each in index.containing(pattern.name)):
        yield Section(
            "Part of",
            (Table((column("pattern"), column("backends", "Declared by, and the best outcome")), fusions, "patterns"),),
        )
    if rows := tuple(_registry_rows(catalog, pattern)):
        columns = column("registry"), column("key"), column("value")
        yield Section("Fusions, swaps and lowerings", (Table(columns, rows, "entries"),))
    if scripts := tuple(block for backend, config in configs.items() for block in _scripts(catalog, backend, config)):
        yield Section("Reproduce it", scripts)


def _backend_row(catalog: Catalog, backend: str, config: PatternConfig) -> Row:
    probes = catalog.facts.get(PROBES, backend)
    where: Piece = text("probed on ", Ref("engine", probes.engine)) if probes.engine not in ("", backend) else None
    reason = None if probes.engine else probes.cell(config.name, 0).detail
    others = lines([observation_text(config), fields_text(catalog, config)])
    return row(
        lines([Ref("backend", backend), where]), joined([dtypes_text(config, probes), reason], " "), others, key=backend
    )


def _fusion_row(catalog: Catalog, pattern: Pattern) -> Row:
    def on(backend: str) -> Text:
        probes = catalog.facts.get(PROBES, backend).patterns.get(pattern.name)
        cells = probes.cells if probes else ()
        best = next((cell for cell in cells if cell.runs_quantized), cells[0] if cells else None)
        usual = default_mapping_if_different(probes)
        needs_config = best and usual and best.outcome == "fused" and usual.outcome != "fused"
        remark = " only if its backend config is passed explicitly" if needs_config else None
        return text(Ref("backend", backend), " ", outcome_mark(best) if best else None, remark)

    backends = joined(map(on, pattern_index(catalog).configs.get(pattern.name, {})))
    return row(pattern_tree(pattern), backends or "no backend config", key=pattern.name)


def _registry_rows(catalog: Catalog, pattern: Pattern) -> Iterator[Row]:
    for stage in pattern_index(catalog).stages(pattern.name):
        for registry, entry in pattern_index(catalog).rows.get(stage, []):
            cells = zip(registry.columns, entry.cells, strict=True)
            value = lines(text(f"{title}: ", terms_text(catalog, cell)) for title, cell in cells if cell)
            yield row(
                Ref("registry", registry.name),
                "this pattern" if stage == pattern.name else pattern_ref(entry.key),
                value,
            )


def _scripts(catalog: Catalog, backend: str, config: PatternConfig) -> Iterator[Folded]:
    probes: Probes = catalog.facts.get(PROBES, backend)
    cases = [(dtype_label(each), probes.cell(config.name, index)) for index, each in enumerate(config.dtype_configs)]
    if usual := default_mapping_if_different(probes.patterns.get(config.name)):
        cases.append(("default mapping", usual))
    for label, seen in cases:
        if script := probes.script(seen):
            yield Folded(text(Code(backend), f", {label}: ", outcome_mark(seen)), (Listing(script),))


def related_to_operator(catalog: Catalog, name: str) -> Iterator[Block]:
    if catalog.whole_site and (patterns := pattern_index(catalog).related_to(operator_of(name))):
        yield paragraph("Quantization patterns: ", joined(map(pattern_ref, patterns)))
