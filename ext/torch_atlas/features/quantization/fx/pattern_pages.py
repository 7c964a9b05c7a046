"""The page of one quantization pattern: its backends, its fusions, and what it is swapped and lowered to."""

from collections.abc import Iterator

from torch_atlas.calls.patterns import Pattern
from torch_atlas.core.catalog import Catalog, per_catalog
from torch_atlas.core.grouping import by_key
from torch_atlas.core.names import operator_of
from torch_atlas.document.elements import (
    Block,
    Code,
    Folded,
    Listing,
    Page,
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
from torch_atlas.features.quantization.fx.outcomes import (
    engine_text,
    outcome_mark,
    outcome_text,
    probed_cpus,
    script_id,
    what_differs,
)
from torch_atlas.features.quantization.fx.parts import PROBES, on_each_backend
from torch_atlas.features.quantization.fx.pattern_card import facts, lowerings, one_line, spellings_left_out
from torch_atlas.features.quantization.fx.probes import REFERENCE, PatternProbes
from torch_atlas.features.quantization.patterns.index import pattern_index, reading_order
from torch_atlas.features.quantization.patterns.pattern_text import (
    fields_text,
    pattern_label,
    pattern_path,
    pattern_ref,
    pattern_tree,
    terms_text,
)
from torch_atlas.features.quantization.patterns.records import MODE_LABELS, MODES, Term
from torch_atlas.features.quantization.patterns.slots import PATTERN_SECTIONS

_ORDINARY_METHOD = (
    "Default arguments, random input and PyTorch's default qconfig for each mode. A backend config is passed "
    "only if it is not one of PyTorch's."
)


def pages(catalog: Catalog) -> Iterator[Page]:
    for name, pattern in pattern_index(catalog).all.items():
        description = f"How PyTorch quantizes {pattern_label(pattern)}: {one_line(catalog, name)}."
        content, target = tuple(_blocks(catalog, pattern)), Target("pattern", name)
        yield Page(pattern_path(name), pattern_label(pattern), content, description, target, "matrix", False)


def _blocks(catalog: Catalog, pattern: Pattern) -> Iterator[Block]:
    listed = on_each_backend(catalog, pattern.name)
    ran = {backend: each for backend, each in listed.items() if any(seen.was_run for seen in each.observations)}
    yield card(facts(catalog, pattern))
    yield from catalog.additions(PATTERN_SECTIONS, pattern)
    if calls := tuple(_ordinary_rows(ran)):
        table = Table((column("backend"), column("mode"), column("outcome")), calls, "calls")
        yield Section("In FX, as people write it", (table, paragraph(_ORDINARY_METHOD, style="note")))
    if listed:
        rows = tuple(_backend_row(catalog, backend, each) for backend, each in listed.items())
        dtypes = column("dtypes", "Declared dtypes, and what was observed" if ran else "Declared dtypes")
        cpus = probed_cpus(catalog.facts.get(PROBES, backend) for backend in ran)
        method = f"Observed on {cpus}, with a qconfig made for each dtype config and with the backend config passed."
        note = paragraph(method if ran else "It was not run on any backend.", style="note")
        table = Table((column("backend"), dtypes, column("fields", "Other fields")), rows, "backends")
        yield Section("On each backend", (table, note))
    if spellings := spellings_left_out(catalog, pattern):
        yield Section("Other spellings", (paragraph(joined(map(pattern_ref, spellings))),))
    if rows := tuple(_fusion_row(catalog, each) for each in pattern_index(catalog).containing(pattern.name)):
        best = column("backends", "Declared by, and the best outcome")
        yield Section("Part of", (Table((column("pattern"), best), rows, "patterns"),))
    if rows := tuple(_registry_rows(catalog, pattern)):
        columns = column("registry"), column("key"), column("value")
        yield Section("Fusions, swaps and lowerings", (Table(columns, rows, "entries"),))
    if scripts := tuple(block for backend, each in listed.items() for block in _scripts(catalog, backend, each)):
        yield Section("Reproduce it", scripts)


def _ordinary_rows(ran: dict[str, PatternProbes]) -> Iterator[Row]:
    """Yield a row for each mode and outcome, which the backends that say the very same share."""
    for mode in MODES:
        groups = by_key(
            (outcome_text(each.ordinary[mode]), name) for name, each in ran.items() if mode in each.ordinary
        )
        yield from (row(refs("backend", names), MODE_LABELS[mode], outcome) for outcome, names in groups.items())


def _backend_row(catalog: Catalog, backend: str, probed: PatternProbes) -> Row:
    probes, config = catalog.facts.get(PROBES, backend), probed.config
    where = text("probed in " if probes.engine == REFERENCE else "probed on ", engine_text(probes))
    heading = lines([Ref("backend", backend), None if probes.engine in ("", backend) else where])
    reason = None if probes.engine else probed.first_answer[1].message
    dtypes = joined([dtypes_text(config, probes, with_ordinary=False), reason], " ")
    return row(heading, dtypes, lines([Code(config.observation_type), fields_text(catalog, config)]), key=backend)


def _fusion_row(catalog: Catalog, pattern: Pattern) -> Row:
    def on(backend: str, probed: PatternProbes) -> Text:
        if not (cells := [seen for _, seen in probed.cells]):
            return text(Ref("backend", backend), " ")
        best = max((*cells, *(each for cell in cells for each in cell.retries)), key=lambda each: each.works)
        usual = probed.ordinary.get(probed.usual_mode)
        needs_config = usual and best.outcome == "fused" and usual.plain_outcome not in ("fused", "raises")
        conditions = [
            "only if its backend config is passed explicitly" if needs_config else None,
            "with the change that its page gives" if best not in cells else None,
        ]
        return joined([Ref("backend", backend), outcome_mark(best), joined(conditions, " and ")], " ")

    backends = joined(on(*each) for each in on_each_backend(catalog, pattern.name).items())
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
            key = "this pattern" if stage == pattern.name else pattern_ref(entry.key)
            yield row(Ref("registry", registry.name), key, value)


def _scripts(catalog: Catalog, backend: str, probed: PatternProbes) -> Iterator[Folded]:
    probes = catalog.facts.get(PROBES, backend)
    labels = [f"{MODE_LABELS[mode]} with the default qconfig" for mode in probed.ordinary]
    labels += (dtypes.label for dtypes, _ in probed.cells)
    for place, (label, first) in enumerate(zip(labels, probed.observations, strict=True)):
        for seen in (first, *(each for each in first.retries if each.works)):
            change = None if seen is first else text(", with ", what_differs(seen, first))
            if script := probes.script(seen):
                # Highlighting them all would triple the page. The last two pieces are much the same on every page.
                listing = Listing(script, "text", (probes.script(seen, start=-2),))
                ids = (script_id(backend, place),) if seen is first else ()
                yield Folded(text(Code(backend), f", {label}", change, ": ", outcome_mark(seen)), (listing,), ids=ids)


@per_catalog
def _by_kernel(catalog: Catalog) -> dict[str, list[Pattern]]:
    """Return for each quantized operator the patterns that were seen to become that operator alone."""
    return by_key(
        (operator_of(seen.kernels[0]), pattern)
        for name, pattern in pattern_index(catalog).all.items()
        for _, seen in lowerings(catalog, name)
        if len(seen.kernels) == 1 and seen.kernels[0].startswith("quantized.")
    )


def related_to_operator(catalog: Catalog, name: str) -> Iterator[Block]:
    if not catalog.whole_site:
        return
    operator = operator_of(name)
    if patterns := {*pattern_index(catalog).related_to(operator), *_by_kernel(catalog).get(operator, ())}:
        yield paragraph("Quantization patterns: ", joined(map(pattern_ref, sorted(patterns, key=reading_order))))
