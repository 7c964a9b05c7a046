"""The card with which a pattern's page opens."""

from collections.abc import Iterator

from torch_atlas.calls.patterns import Pattern
from torch_atlas.core.catalog import Catalog
from torch_atlas.core.grouping import by_key
from torch_atlas.core.spellings import spelling
from torch_atlas.document.elements import Mark, PageRef, Piece, Python, Text, joined, lines, text
from torch_atlas.document.marks import label_of
from torch_atlas.document.phrases import Fact, refs
from torch_atlas.features.quantization.fx.outcomes import outcome_mark, trouble_text
from torch_atlas.features.quantization.fx.parts import on_each_backend
from torch_atlas.features.quantization.fx.probes import FxObservation
from torch_atlas.features.quantization.patterns.index import pattern_index
from torch_atlas.features.quantization.patterns.parts import BACKENDS
from torch_atlas.features.quantization.patterns.pattern_text import pattern_ref, pattern_tree, python_name, terms_text
from torch_atlas.features.quantization.patterns.records import MODE_LABELS, Mode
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
    lowering = _observed_lowering(catalog, pattern) or _declared_lowering(catalog, pattern)
    yield Fact("lowering", "FX lowers it to", lowering)
    yield Fact("backend-config", "FX backends", _marks(catalog, pattern.name))
    yield Fact("backend-config", "Beware", _trouble(catalog, pattern.name))
    yield from catalog.additions(PATTERN_CARD, pattern)
    yield Fact("engine", "Speed", PageRef("benchmarks", "Quantized Linear against float32") if timed else None)


def spellings_left_out(catalog: Catalog, pattern: Pattern) -> list[Pattern]:
    spellings = pattern_index(catalog).other_spellings(pattern)
    return spellings if len(spellings) > _MOST_SPELLINGS else []


def one_line(catalog: Catalog, name: str) -> str:
    """Sum up a pattern for the search and for its page's description."""
    answers = _answers(catalog, name)
    groups = by_key(
        ("ran quantized" if seen.works and not seen.simulated else label_of(outcome_mark(seen)), backend)
        for backend, (_, seen) in answers.items()
        if seen.was_run
    )
    observed = (f"{label} on {', '.join(backends)}" for label, backends in groups.items())
    declared = f"declared by {', '.join(answers) or 'no backend'}"
    return " · ".join([*observed, *catalog.additions(PATTERN_IN_SHORT, pattern_index(catalog).all[name]), declared])


def _answers(catalog: Catalog, name: str) -> dict[str, tuple[Mode, FxObservation]]:
    return {backend: each.first_answer for backend, each in on_each_backend(catalog, name).items()}


def _marks(catalog: Catalog, name: str) -> Text:
    """List the backends, grouped by the outcome of the ordinary call."""
    if not (answers := _answers(catalog, name)):
        return ("No backend config lists it.",)
    not_run = text(Mark("declared"), " and not run")
    groups = by_key(
        (text(outcome_mark(seen), f" ({MODE_LABELS[mode]})") if seen.was_run else not_run, backend)
        for backend, (mode, seen) in answers.items()
    )
    others = [each for each in catalog.facts.names(BACKENDS) if each not in answers]
    found = [text(outcome, " ", refs("backend", backends)) for outcome, backends in groups.items()]
    return joined([*found, text("not listed by ", refs("backend", others)) if others else None], "; ")


def _trouble(catalog: Catalog, name: str) -> Text:
    """Say what goes wrong on the first backend on which the ordinary call has any trouble."""
    for backend, (_, seen) in _answers(catalog, name).items():
        if seen.retries or (seen.was_run and not seen.works and seen.outcome != "float"):
            return text(f"On {backend}, ", "it raises " if seen.fails else None, trouble_text(seen))
    return ()


def lowerings(catalog: Catalog, name: str) -> Iterator[tuple[Mode, FxObservation]]:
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
        (target(each), MODE_LABELS[mode]) for mode, each in by_key(lowerings(catalog, pattern.name)).items()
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
