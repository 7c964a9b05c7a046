"""Makes the page of a pattern: its card, its backends and fusions, and what it is swapped and lowered to."""

from collections.abc import Iterator, Sequence

from torch_atlas.calls.patterns import Pattern
from torch_atlas.core.catalog import Catalog, per_catalog
from torch_atlas.core.grouping import by_key
from torch_atlas.core.names import operator_of
from torch_atlas.core.spellings import spelling
from torch_atlas.document.elements import (
    Block,
    Code,
    Folded,
    Listing,
    Mark,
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
    counted,
    joined,
    lines,
    paragraph,
    row,
    text,
)
from torch_atlas.document.marks import label_of
from torch_atlas.document.phrases import Fact, card, refs
from torch_atlas.features.operators.usage import users_text
from torch_atlas.features.quantization.fx.backends import dtypes_text
from torch_atlas.features.quantization.fx.matrix import overall_mark
from torch_atlas.features.quantization.fx.outcomes import (
    engine_text,
    is_news,
    outcome_mark,
    outcome_text,
    probed_cpus,
    script_id,
    summary_text,
    trouble_text,
    what_differs,
    working_forms,
)
from torch_atlas.features.quantization.fx.parts import PROBES, on_each_backend, wherever_tried
from torch_atlas.features.quantization.fx.probes import REFERENCE, FxObservation, PatternProbes
from torch_atlas.features.quantization.patterns.index import (
    PATTERN_CARD,
    PATTERN_IN_SHORT,
    PATTERN_SECTIONS,
    is_module,
    most_used_first,
    pattern_index,
    reading_order,
)
from torch_atlas.features.quantization.patterns.outcomes import vnni_note
from torch_atlas.features.quantization.patterns.parts import BACKENDS
from torch_atlas.features.quantization.patterns.pattern_text import (
    fields_text,
    pattern_label,
    pattern_path,
    pattern_ref,
    pattern_tree,
    python_name,
    terms_text,
)
from torch_atlas.features.quantization.patterns.records import MODE_LABELS, MODES, Mode, RegistryValue

_MOST_SPELLINGS = 3
_BARE = "static, with the required arguments alone"
_ORDINARY_METHOD = (
    "The commonest form of each call, random input and PyTorch's default qconfig for each mode. A backend config "
    "is passed only if it is not one of PyTorch's."
)


def pages(catalog: Catalog) -> Iterator[Page]:
    for name, pattern in pattern_index(catalog).all.items():
        description = f"How PyTorch quantizes {pattern_label(pattern)}: {one_line(catalog, name)}."
        content, target = tuple(_blocks(catalog, pattern)), Target("pattern", name)
        yield Page(pattern_path(name), pattern_label(pattern), content, description, target, "matrix", False)


def _blocks(catalog: Catalog, pattern: Pattern) -> Iterator[Block]:
    listed = on_each_backend(catalog, pattern.name)
    tried = wherever_tried(catalog, pattern)
    ran = {backend: each for backend, each in tried.items() if any(seen.was_run for seen in each.observations)}
    yield card(card_facts(catalog, pattern))
    yield from catalog.additions(PATTERN_SECTIONS, pattern)
    if calls := tuple(_ordinary_rows(ran)):
        table = Table((column("backend"), column("mode"), column("outcome")), calls, "calls")
        surveys = [catalog.facts.get(PROBES, backend) for backend in ran]
        note = paragraph(f"Observed on {probed_cpus(surveys)}. ", _ORDINARY_METHOD, vnni_note(surveys), style="note")
        yield Section("In FX, as people write it", (table, note))
    if listed:
        ran = {backend: each for backend, each in ran.items() if each.is_listed}
        rows = tuple(_backend_row(catalog, backend, each) for backend, each in listed.items())
        dtypes = column("dtypes", "Declared dtypes, and what was observed" if ran else "Declared dtypes")
        cpus = probed_cpus(catalog.facts.get(PROBES, backend) for backend in ran)
        method = f"Observed on {cpus}, with a qconfig made for each dtype config and with the backend config passed."
        note = paragraph(method if ran else "It was not run on any backend.", style="note")
        table = Table((column("backend"), dtypes, column("fields", "Other fields")), rows, "backends")
        yield Section("On each backend", (table, note))
    if (spellings := pattern_index(catalog).other_spellings(pattern)) and not _fit_a_card(spellings):
        yield Section("Other spellings", (paragraph(joined(map(pattern_ref, spellings))),))
    if rows := tuple(
        _fusion_row(catalog, each)
        for each in sorted(pattern_index(catalog).containing.get(pattern.name, ()), key=most_used_first)
    ):
        best = column("backends", "Declared by, and what was observed")
        yield Section("Part of", (Table((column("pattern"), best), rows, "patterns"),))
    if rows := tuple(_registry_rows(catalog, pattern)):
        columns = column("registry"), column("key"), column("value")
        yield Section("Fusions, swaps and lowerings", (Table(columns, rows, "entries"),))
    if scripts := tuple(block for backend, each in tried.items() for block in _scripts(catalog, backend, each)):
        yield Section("Reproduce it", scripts)


def _ordinary_rows(ran: dict[str, PatternProbes]) -> Iterator[Row]:
    """Yield a row for each mode and outcome, which the backends that say the very same share."""
    for mode in MODES:
        groups = by_key(
            (outcome_text(each.ordinary[mode]), name) for name, each in ran.items() if mode in each.ordinary
        )
        yield from (row(refs("backend", names), MODE_LABELS[mode], outcome) for outcome, names in groups.items())
    groups = by_key((outcome_text(seen), name) for name, each in ran.items() if (seen := _bare_if_different(each)))
    yield from (row(refs("backend", names), _BARE, outcome) for outcome, names in groups.items())


def _bare_if_different(probed: PatternProbes) -> FxObservation | None:
    bare, usual = probed.bare, probed.ordinary.get("static")
    return bare if bare and usual and bare.was_run and outcome_mark(bare) != outcome_mark(usual) else None


def _backend_row(catalog: Catalog, backend: str, probed: PatternProbes) -> Row:
    probes, config = catalog.facts.get(PROBES, backend), probed.config
    where = text("probed in " if probes.engine == REFERENCE else "probed on ", engine_text(probes))
    heading = lines([Ref("backend", backend), None if probes.engine in ("", backend) else where])
    reason = None if probes.engine else probed.first_answer[1].message
    dtypes = joined([dtypes_text(config, probes, with_ordinary=False), reason], " ")
    return row(heading, dtypes, lines([Code(config.observation_type), fields_text(catalog, config)]), key=backend)


def _fusion_row(catalog: Catalog, pattern: Pattern) -> Row:
    def summary(probed: PatternProbes) -> Text:
        if not probed.first_answer[1].was_run:
            return ()
        usual = probed.ordinary.get(probed.usual_mode)
        needs_config = (
            usual
            and usual.plain_outcome not in ("fused", "raises")
            and any(seen.outcome == "fused" for _, seen in probed.cells)
        )
        return text(
            " ",
            summary_text(probed),
            ", and fused only if its backend config is passed explicitly" if needs_config else None,
        )

    groups = by_key((summary(probed), backend) for backend, probed in on_each_backend(catalog, pattern.name).items())
    backends = joined((text(refs("backend", names), said) for said, names in groups.items()), "; ")
    return row(pattern_tree(pattern), backends or "no backend config", key=pattern.name)


def _registry_rows(catalog: Catalog, pattern: Pattern) -> Iterator[Row]:
    index = pattern_index(catalog)
    # Outside QAT a batch norm is folded away, so what is lowered is not the fused module that the config names.
    made = {RegistryValue("python", module) for _, seen in _lowerings(catalog, pattern.name) for module in seen.modules}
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
    labels += [*(dtypes.label for dtypes, _ in probed.cells), _BARE]
    # A call that nobody claims to work, and that stays float, would only add to the page's size.
    dull = [seen for mode, seen in probed.ordinary.items() if mode not in probed.declared and not is_news(seen)]
    dull += [probed.bare] if probed.bare and not _bare_if_different(probed) else []
    for place, (label, first) in enumerate(zip(labels, probed.observations, strict=False)):
        for seen in () if any(first is each for each in dull) else (first, *working_forms(first)):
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
        for _, seen in _lowerings(catalog, name)
        if len(seen.kernels) == 1 and seen.kernels[0].startswith("quantized.")
    )


def related_to_operator(catalog: Catalog, name: str) -> Iterator[Block]:
    if not catalog.whole_site:
        return
    operator = operator_of(name)
    if patterns := {*pattern_index(catalog).related_to(operator), *_by_kernel(catalog).get(operator, ())}:
        yield paragraph("Quantization patterns: ", joined(map(pattern_ref, sorted(patterns, key=reading_order))))


def card_facts(catalog: Catalog, pattern: Pattern) -> Iterator[Fact]:
    index = pattern_index(catalog)
    timed = "linear" in spelling(pattern.items[0] if pattern.items else "")
    spellings = index.other_spellings(pattern)
    parts = joined(python_name(catalog, item) for item in pattern.items)
    yield Fact("pattern", "Shape", pattern_tree(pattern) if pattern.branches else None)
    yield Fact("pattern", "Parts", parts) if pattern.inputs else Fact("pattern", "In Python", Python(pattern.item))
    yield Fact("architecture", "Used by", _used_by(pattern))
    yield Fact("pattern", "Made from", joined(map(pattern_ref, index.made_from(pattern.name)[:_MOST_SPELLINGS])))
    if _fit_a_card(spellings):
        yield Fact("pattern", "Other spellings", joined(map(pattern_ref, spellings)))
    lowering = _observed_lowering(catalog, pattern) or _declared_lowering(catalog, pattern)
    yield Fact("lowering", "FX lowers it to", lowering)
    yield Fact("backend-config", "FX backends", _marks(catalog, pattern))
    yield Fact("backend-config", "Beware", _trouble(catalog, pattern))
    yield from catalog.additions(PATTERN_CARD, pattern)
    yield Fact("engine", "Speed", PageRef("benchmarks", "Quantized Linear against float32") if timed else None)


def _fit_a_card(spellings: Sequence[Pattern]) -> bool:
    return len(spellings) <= _MOST_SPELLINGS and not any(each.branches for each in spellings)


def _used_by(pattern: Pattern) -> Piece:
    if not (users := pattern.users):
        return ""
    if pattern.inputs:
        return f"{counted(len(users), 'architecture')} with all its parts, in a row or not"
    return text(users_text(users), None if is_module(pattern.item) else " (in their own code, or through a layer)")


def one_line(catalog: Catalog, name: str) -> str:
    """Sum up a pattern for the search and for its page's description."""
    pattern = pattern_index(catalog).all[name]
    groups = by_key(
        (overall_mark(each), backend)
        for backend, each in _telling(catalog, pattern).items()
        if each.first_answer[1].was_run
    )
    labels = by_key(
        ("ran quantized" if mark.kind in ("quantized", "fused") else label_of(mark), each)
        for mark in groups
        for each in groups[mark]
    )
    observed = (f"{label} on {', '.join(backends)}" for label, backends in labels.items())
    declared = f"declared by {', '.join(on_each_backend(catalog, name)) or 'no backend'}"
    return " · ".join([*observed, *catalog.additions(PATTERN_IN_SHORT, pattern), declared])


def _telling(catalog: Catalog, pattern: Pattern) -> dict[str, PatternProbes]:
    """Return the backends that list a pattern, and those on which it does not stay float though they do not."""
    tried = wherever_tried(catalog, pattern).items()
    return {backend: each for backend, each in tried if each.is_listed or is_news(each.first_answer[1])}


def _marks(catalog: Catalog, pattern: Pattern) -> Text:
    """List the backends, grouped by what came of the pattern."""
    if not (telling := _telling(catalog, pattern)):
        return ("No backend config lists it.",)
    not_run = text(Mark("declared"), " and not run")
    groups = by_key(
        (summary_text(each) if each.first_answer[1].was_run else not_run, backend) for backend, each in telling.items()
    )
    others = [each for each in catalog.facts.names(BACKENDS) if each not in telling]
    found = [text(outcome, " ", refs("backend", backends)) for outcome, backends in groups.items()]
    return joined([*found, text("not listed by ", refs("backend", others)) if others else None], "; ")


def _trouble(catalog: Catalog, pattern: Pattern) -> Text:
    """Say what goes wrong on the first backend that has trouble with the ordinary call, or else with the bare one."""
    telling = _telling(catalog, pattern)
    usual = ((f"On {backend}, ", each.first_answer[1]) for backend, each in telling.items())
    bare = (
        (f"With the required arguments alone, on {backend}, ", _bare_if_different(each))
        for backend, each in telling.items()
    )
    for opening, seen in (*usual, *bare):
        if seen and (seen.retries or (seen.was_run and not seen.works and seen.outcome != "float")):
            return text(opening, "it raises " if seen.fails else None, trouble_text(seen))
    return ()


def _lowerings(catalog: Catalog, name: str) -> Iterator[tuple[Mode, FxObservation]]:
    """Yield for each backend and mode the form of the call that got furthest, if it ran quantized kernels."""
    for probed in on_each_backend(catalog, name).values():
        for mode, seen in (probed.declared or {dtypes.mode: seen for dtypes, seen in probed.cells}).items():
            if (best := seen.forms[-1]).kernels and best.is_quantized:
                yield mode, best


def _observed_lowering(catalog: Catalog, pattern: Pattern) -> Text:
    def target(forms: list[FxObservation]) -> Text:
        best = max(forms, key=lambda each: each.outcome == "fused")
        modules = joined(python_name(catalog, each) for each in best.modules)
        return text(refs("op", best.kernels), text(" in ", modules) if modules else None)

    groups = by_key(
        (target(each), MODE_LABELS[mode]) for mode, each in by_key(_lowerings(catalog, pattern.name)).items()
    )
    return lines(text(each, f" ({', '.join(modes)})") for each, modes in groups.items())


def _declared_lowering(catalog: Catalog, pattern: Pattern) -> Piece:
    index = pattern_index(catalog)
    rows = (each for stage in index.stages(pattern.name) for each in index.rows.get(stage, []))
    terms = [
        term
        for registry, row in rows
        if registry.group == "lowering"
        for title, cell in zip(registry.columns, row.cells, strict=True)
        if title == "Becomes"
        for term in cell
    ]
    return text(terms_text(catalog, dict.fromkeys(terms)), " ", Mark("declared")) if terms else None
