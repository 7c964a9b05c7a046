"""The page of one quantization pattern: its backends, its fusions, and what it is swapped and lowered to."""

from collections import defaultdict
from collections.abc import Iterator

from torch_atlas.calls.patterns import Pattern
from torch_atlas.core.catalog import Catalog, per_catalog
from torch_atlas.core.names import operator_of
from torch_atlas.document.elements import (
    Block,
    Code,
    Folded,
    Listing,
    Page,
    Piece,
    Ref,
    Row,
    Section,
    Table,
    Target,
    Text,
    column,
    joined,
    lines,
    paragraph,
    row,
    text,
)
from torch_atlas.document.phrases import card, refs
from torch_atlas.features.quantization.fx.backends import dtypes_text
from torch_atlas.features.quantization.fx.ordinary import ordinary_calls, script_id, scripted_calls
from torch_atlas.features.quantization.fx.outcomes import (
    MODE_LABELS,
    caveat_for,
    departures_text,
    engine_text,
    outcome_mark,
    outcome_text,
    probed_cpus,
    what_differs,
)
from torch_atlas.features.quantization.fx.parts import PROBES
from torch_atlas.features.quantization.fx.pattern_card import facts, lowerings, one_line, spellings_left_out
from torch_atlas.features.quantization.fx.probes import REFERENCE, PatternProbes, Probes
from torch_atlas.features.quantization.patterns.index import pattern_index, reading_order
from torch_atlas.features.quantization.patterns.pattern_text import (
    fields_text,
    observation_text,
    pattern_label,
    pattern_path,
    pattern_ref,
    pattern_tree,
    terms_text,
)
from torch_atlas.features.quantization.patterns.records import MODES, PatternConfig, Term
from torch_atlas.features.quantization.patterns.slots import PATTERN_SECTIONS


def pages(catalog: Catalog) -> Iterator[Page]:
    for name, pattern in pattern_index(catalog).all.items():
        description = f"How PyTorch quantizes {pattern_label(pattern)}: {one_line(catalog, name)}."
        content = tuple(_blocks(catalog, pattern))
        yield Page(
            pattern_path(name),
            pattern_label(pattern),
            content,
            description,
            Target("pattern", name),
            "matrix",
            False,
        )


def _blocks(catalog: Catalog, pattern: Pattern) -> Iterator[Block]:
    index = pattern_index(catalog)
    configs = index.configs.get(pattern.name, {})
    probes = [catalog.facts.get(PROBES, backend) for backend in configs]
    ran = [each for each in probes if _was_run(each, pattern.name)]
    yield card(facts(catalog, pattern))
    yield from catalog.additions(PATTERN_SECTIONS, pattern)
    if calls := tuple(_ordinary_rows(catalog, pattern.name, [each.backend for each in ran])):
        method = paragraph(
            "Default arguments, random input and PyTorch's default qconfig for each mode. A backend config is passed "
            "only if it is not one of PyTorch's." + caveat_for(ran),
            style="note",
        )
        table = Table((column("backend"), column("mode"), column("outcome")), calls, "calls")
        yield Section("In FX, as people write it", (table, method))
    if configs:
        rows = tuple(_backend_row(catalog, backend, config) for backend, config in configs.items())
        dtypes = column("dtypes", "Declared dtypes, and what was observed" if ran else "Declared dtypes")
        note = paragraph(
            f"Observed on {probed_cpus(ran)}, with a qconfig made for each dtype config and with the backend config "
            f"passed.{caveat_for(ran)}"
            if ran
            else "It was not run on any backend.",
            style="note",
        )
        table = Table((column("backend"), dtypes, column("fields", "Other fields")), rows, "backends")
        yield Section("On each backend", (table, note))
    if spellings := spellings_left_out(catalog, pattern):
        yield Section("Other spellings", (paragraph(joined(map(pattern_ref, spellings))),))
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


def _was_run(probes: Probes, name: str) -> bool:
    return any(each.outcome != "not-run" for each in probes.patterns.get(name, PatternProbes()).observations)


def _ordinary_rows(catalog: Catalog, name: str, backends: list[str]) -> Iterator[Row]:
    """Backends that say the very same share a row."""
    calls = {backend: ordinary_calls(catalog, name, backend) for backend in backends}
    for mode in MODES:
        groups: dict[Text, list[str]] = defaultdict(list)
        for backend in (each for each in backends if mode in calls[each]):
            groups[outcome_text(calls[backend][mode].observation)].append(backend)
        yield from (row(refs("backend", names), MODE_LABELS[mode], outcome) for outcome, names in groups.items())


def _backend_row(catalog: Catalog, backend: str, config: PatternConfig) -> Row:
    probes = catalog.facts.get(PROBES, backend)
    where: Piece = (
        text("probed in " if probes.engine == REFERENCE else "probed on ", engine_text(probes))
        if probes.engine not in ("", backend)
        else None
    )
    reason = None if probes.engine else probes.cell(config.name, 0).detail
    others = lines([observation_text(config), fields_text(catalog, config)])
    return row(
        lines([Ref("backend", backend), where]),
        joined([dtypes_text(config, probes, with_ordinary=False), reason], " "),
        others,
        key=backend,
    )


def _fusion_row(catalog: Catalog, pattern: Pattern) -> Row:
    def on(backend: str) -> Text:
        probes = catalog.facts.get(PROBES, backend).patterns.get(pattern.name)
        cells = probes.cells if probes else ()
        forms = (*cells, *(each for cell in cells for each in cell.retries))
        best = next((each for each in forms if each.works), cells[0] if cells else None)
        usual = probes.usual if probes else None
        needs_config = best and usual and best.outcome == "fused" and usual.outcome not in ("fused", "raises")
        conditions = [
            "only if its backend config is passed explicitly" if needs_config else None,
            "with the change that its page gives" if best and best not in cells else None,
        ]
        remark = text(" ", joined(conditions, " and ")) if any(conditions) else None
        return text(Ref("backend", backend), " ", outcome_mark(best) if best else None, remark)

    backends = joined(map(on, pattern_index(catalog).configs.get(pattern.name, {})))
    return row(pattern_tree(pattern), backends or "no backend config", key=pattern.name)


def _registry_rows(catalog: Catalog, pattern: Pattern) -> Iterator[Row]:
    index = pattern_index(catalog)
    # Outside QAT a batch norm is folded away, so what is lowered is not the fused module that the config names.
    made = {Term("python", module) for _, seen in lowerings(catalog, pattern.name) for module in seen.modules}
    lowered = (
        name
        for name, rows in index.rows.items()
        for registry, entry in rows
        if registry.group == "lowering" and made.intersection(*entry.cells[-1:])
    )
    for stage in dict.fromkeys([*index.stages(pattern.name), *(lowered if made else ())]):
        for registry, entry in index.rows.get(stage, []):
            cells = zip(registry.columns, entry.cells, strict=True)
            value = lines(text(f"{title}: ", terms_text(catalog, cell)) for title, cell in cells if cell)
            yield row(
                Ref("registry", registry.name),
                "this pattern" if stage == pattern.name else pattern_ref(entry.key),
                value,
            )


def _scripts(catalog: Catalog, backend: str, config: PatternConfig) -> Iterator[Folded]:
    probes: Probes = catalog.facts.get(PROBES, backend)
    for place, (label, first) in enumerate(scripted_calls(config, probes)):
        for seen in (first, *(each for each in first.retries if each.works)):
            change = None if seen is first else text(", with ", departures_text(what_differs(seen, first)))
            if script := probes.script(seen):
                # Highlighting them all would triple the page.
                listing = Listing(script, "text", (probes.ending(seen),))
                ids = (script_id(backend, place),) if seen is first else ()
                yield Folded(text(Code(backend), f", {label}", change, ": ", outcome_mark(seen)), (listing,), ids=ids)


@per_catalog
def _by_kernel(catalog: Catalog) -> dict[str, set[Pattern]]:
    """The patterns that were seen to become one of the quantized operators."""
    found = defaultdict(set)
    for name, pattern in pattern_index(catalog).all.items():
        for _, seen in lowerings(catalog, name):
            if len(seen.kernels) == 1 and seen.kernels[0].startswith("quantized."):
                found[operator_of(seen.kernels[0])].add(pattern)
    return dict(found)


def related_to_operator(catalog: Catalog, name: str) -> Iterator[Block]:
    if not catalog.whole_site:
        return
    operator = operator_of(name)
    if patterns := {*pattern_index(catalog).related_to(operator), *_by_kernel(catalog).get(operator, ())}:
        yield paragraph("Quantization patterns: ", joined(map(pattern_ref, sorted(patterns, key=reading_order))))
