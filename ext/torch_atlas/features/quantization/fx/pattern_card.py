"""The card with which a pattern's page opens."""

from collections import defaultdict
from collections.abc import Iterator

from torch_atlas.calls.patterns import Pattern
from torch_atlas.core.catalog import Catalog
from torch_atlas.core.spellings import spelling
from torch_atlas.document.elements import Mark, PageRef, Piece, Python, Text, joined, lines, text
from torch_atlas.document.marks import label_of
from torch_atlas.document.phrases import Fact, refs
from torch_atlas.features.quantization.fx.ordinary import declared_calls, first_answer
from torch_atlas.features.quantization.fx.outcomes import MODE_LABELS, outcome_mark, trouble_text
from torch_atlas.features.quantization.fx.parts import PROBES
from torch_atlas.features.quantization.fx.probes import Observation
from torch_atlas.features.quantization.patterns.index import pattern_index
from torch_atlas.features.quantization.patterns.parts import BACKENDS
from torch_atlas.features.quantization.patterns.pattern_text import pattern_ref, pattern_tree, python_name, terms_text
from torch_atlas.features.quantization.patterns.records import Mode
from torch_atlas.features.quantization.patterns.slots import PATTERN_CARD, PATTERN_IN_SHORT

_MOST_SPELLINGS = 3


def facts(catalog: Catalog, pattern: Pattern) -> Iterator[Fact]:
    index = pattern_index(catalog)
    timed = "linear" in spelling(pattern.items[0] if pattern.items else "")
    spellings = index.other_spellings(pattern)
    parts = joined(python_name(catalog, item) for item in pattern.items)
    yield Fact("pattern", "Shape", pattern_tree(pattern) if pattern.branches else None)
    yield Fact("pattern", "Parts", parts) if pattern.inputs else Fact("pattern", "In Python", Python(pattern.item))
    yield Fact("pattern", "Made from", joined(map(pattern_ref, index.made_from(pattern.name)[:_MOST_SPELLINGS])))
    if len(spellings) <= _MOST_SPELLINGS:
        yield Fact("pattern", "Other spellings", joined(map(pattern_ref, spellings)))
    yield Fact(
        "lowering", "FX lowers it to", _observed_lowering(catalog, pattern) or _declared_lowering(catalog, pattern)
    )
    yield Fact("backend-config", "FX backends", _marks(catalog, pattern.name))
    yield Fact("backend-config", "Beware", _trouble(catalog, pattern.name))
    yield from catalog.additions(PATTERN_CARD, pattern)
    yield Fact("engine", "Speed", PageRef("benchmarks", "Quantized Linear against float32") if timed else None)


def spellings_left_out(catalog: Catalog, pattern: Pattern) -> list[Pattern]:
    spellings = pattern_index(catalog).other_spellings(pattern)
    return spellings if len(spellings) > _MOST_SPELLINGS else []


def one_line(catalog: Catalog, name: str) -> str:
    groups = defaultdict(list)
    for backend, (_, seen) in _answers(catalog, name).items():
        if seen.outcome != "not-run":
            groups["ran quantized" if seen.works and not seen.simulated else label_of(outcome_mark(seen))].append(
                backend
            )
    declared = f"declared by {', '.join(pattern_index(catalog).configs.get(name, {})) or 'no backend'}"
    observed = (f"{label} on {', '.join(backends)}" for label, backends in groups.items())
    return " · ".join([*observed, *catalog.additions(PATTERN_IN_SHORT, pattern_index(catalog).all[name]), declared])


def _answers(catalog: Catalog, name: str) -> dict[str, tuple[Mode, Observation]]:
    configs = pattern_index(catalog).configs.get(name, {})
    return {backend: first_answer(config, catalog.facts.get(PROBES, backend)) for backend, config in configs.items()}


def _marks(catalog: Catalog, name: str) -> Text:
    """By the outcome of the ordinary call."""
    answers = _answers(catalog, name)
    if not answers:
        return ("No backend config lists it.",)
    groups: dict[Text, list[str]] = defaultdict(list)
    for backend, (mode, seen) in answers.items():
        if seen.outcome == "not-run":
            groups[text(Mark("declared"), " and not run")].append(backend)
        else:
            groups[text(outcome_mark(seen), f" ({MODE_LABELS[mode]})")].append(backend)
    others = [each for each in catalog.facts.names(BACKENDS) if each not in answers]
    found = [text(outcome, " ", refs("backend", backends)) for outcome, backends in groups.items()]
    return joined([*found, text("not listed by ", refs("backend", others)) if others else None], "; ")


def _trouble(catalog: Catalog, name: str) -> Text:
    """That of the first backend on which the ordinary call has any."""
    for backend, (_, seen) in _answers(catalog, name).items():
        if seen.retries or (not seen.works and seen.outcome not in ("not-run", "float")):
            return text(f"On {backend}, ", "it raises " if seen.outcome == "raises" else None, trouble_text(seen))
    return ()


def lowerings(catalog: Catalog, name: str) -> Iterator[tuple[Mode, Observation]]:
    """For each mode and backend, the form of the call that got furthest, if any ran quantized kernels."""
    for backend, config in pattern_index(catalog).configs.get(name, {}).items():
        probes = catalog.facts.get(PROBES, backend)
        cells = {each.mode: probes.cell(name, index) for index, each in enumerate(config.dtype_configs)}
        for mode, seen in (declared_calls(config, probes) or cells).items():
            if (best := (seen, *seen.retries)[-1]).kernels and best.outcome in ("quantized", "fused"):
                yield mode, best


def _observed_lowering(catalog: Catalog, pattern: Pattern) -> Text:
    first: dict[Mode, Observation] = {}
    for mode, seen in lowerings(catalog, pattern.name):
        if mode not in first or (seen.outcome, first[mode].outcome) == ("fused", "quantized"):
            first[mode] = seen
    groups: dict[Text, list[str]] = defaultdict(list)
    for mode, seen in first.items():
        modules = joined(python_name(catalog, each) for each in seen.modules)
        groups[text(refs("op", seen.kernels), text(" in ", modules) if modules else None)].append(MODE_LABELS[mode])
    return lines(text(target, f" ({', '.join(modes)})") for target, modes in groups.items())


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
