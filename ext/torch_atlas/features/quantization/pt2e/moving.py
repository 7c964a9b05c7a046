"""Compares what FX and PT2E make of each pattern, and writes the page of what those who leave FX lose and gain."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Literal, NamedTuple

from torch_atlas.calls.patterns import Pattern
from torch_atlas.core.catalog import Catalog
from torch_atlas.document.elements import (
    Block,
    Code,
    Folded,
    Listing,
    Mark,
    Page,
    Section,
    Table,
    Text,
    column,
    fields,
    joined,
    paragraph,
    row,
    text,
)
from torch_atlas.document.urls import slug
from torch_atlas.features.quantization.fx.backends import gone
from torch_atlas.features.quantization.fx.matrix import UNLISTED
from torch_atlas.features.quantization.fx.outcomes import outcome_mark
from torch_atlas.features.quantization.fx.parts import PROBES, on_each_backend
from torch_atlas.features.quantization.patterns.index import pattern_index
from torch_atlas.features.quantization.patterns.parts import BACKENDS
from torch_atlas.features.quantization.patterns.pattern_text import short_ref
from torch_atlas.features.quantization.patterns.records import MODE_LABELS, MODES, Mode
from torch_atlas.features.quantization.pt2e.index import (
    all_quantizers,
    is_module,
    most_wanted_first,
    successors,
    variants_of,
)
from torch_atlas.features.quantization.pt2e.outcomes import NO_MODE, QUANTIZED, answer
from torch_atlas.features.quantization.pt2e.records import Quantizer
from torch_atlas.features.quantization.pt2e.scripts import script

#: How much of the pattern runs quantized.
_Share = Literal["unknown", "none", "part", "all"]
_LossOrGain = Literal["lost", "partly lost", "gained"]
_SHOWN_IN_SCRIPTS = "torch.nn.Linear"
_CHANGES: tuple[_LossOrGain, ...] = ("lost", "partly lost", "gained")
#: A change, its pattern, and the old and the new outcome.
_Finding = tuple[_LossOrGain, Pattern, Text, Text]


class StackResult(NamedTuple):
    """Says what one of the two stacks makes of a pattern."""

    mark: Mark
    share: _Share
    remark: Text = ()
    is_fused: bool = False

    @property
    def was_probed(self) -> bool:
        return self.mark not in (UNLISTED, NO_MODE) and self.share != "unknown"

    @property
    def text(self) -> Text:
        return text(self.mark, self.remark)


def old_side(catalog: Catalog, backend: str, pattern: Pattern, mode: Mode) -> StackResult:
    """Say what FX makes of it. Whoever uses FX has found the form of the call that works, so that form counts."""
    configs = pattern_index(catalog).configs
    if not any(backend in each for each in configs.values()):
        return StackResult(Mark("unknown"), "unknown")
    config = configs.get(pattern.name, {}).get(backend)
    if not config or not (seen := catalog.facts.get(PROBES, backend).of(config).declared.get(mode)):
        return StackResult(UNLISTED, "none")
    if not seen.was_run:
        return StackResult(Mark("unknown"), "unknown")
    best = next((each for each in seen.forms if each.runs_quantized), None)
    share: _Share = "none" if best is None else "part" if best.float_kernels else "all"
    return StackResult(outcome_mark(seen), share, text("; works with a change" if best and best is not seen else None))


def _new_side(catalog: Catalog, quantizer: Quantizer, pattern: Pattern, mode: Mode) -> StackResult:
    if not (cells := quantizer.patterns[pattern.name].cells.get(mode)):
        return StackResult(NO_MODE, "none")
    mark, place = answer(quantizer, cells)
    if mark in QUANTIZED:
        if cells[place].is_partly_float:
            return StackResult(mark, "part", text(", with a part in float"))
        return StackResult(mark, "all", is_fused=cells[place].is_fused)
    for setting, variant in variants_of(catalog, quantizer.name).items():
        if (other := _new_side(catalog, variant, pattern, mode)).share in ("part", "all"):
            return other._replace(mark=mark, remark=text("; int8 with ", Code(setting)))
    return StackResult(mark, "unknown" if mark == Mark("unknown") else "none")


def both_sides(
    catalog: Catalog, backend: str, quantizer: Quantizer, pattern: Pattern, mode: Mode
) -> tuple[StackResult, StackResult]:
    return old_side(catalog, backend, pattern, mode), _new_side(catalog, quantizer, pattern, mode)


def _change_between(pattern: Pattern, old: StackResult, new: StackResult) -> _LossOrGain | None:
    if old.mark == UNLISTED and pattern.inputs:
        # FX takes the parts of such a chain one by one, so only a fusion is new.
        return "gained" if new.is_fused else None
    match old.share, new.share:
        case ("all" | "part", "none"):
            return "lost"
        case ("all", "part"):
            return "partly lost"
        case ("none", "all" | "part") | ("part", "all"):
            return "gained"
    return None


def pages(catalog: Catalog) -> Iterator[Page]:
    if not all_quantizers(catalog):
        return
    lead = paragraph(
        "PyTorch has deprecated FX quantization in favour of torchao's PT2E. Here are the patterns that "
        "run in int8 on one side alone, with each stack's default configuration.",
        style="lead",
    )
    pairs = ((old, new) for old, new in successors(catalog).items() if old in catalog.facts.names(BACKENDS))
    sections = (
        Section(f"From {old} to {new.name}", (*_blocks(catalog, old, new),), id=slug(new.name)) for old, new in pairs
    )
    description = "What is lost and gained when a model moves from FX quantization to torchao's PT2E quantizers."
    content = (lead, *(gone(catalog) or sections))
    yield Page("moving-to-pt2e", "Moving from FX to PT2E", content, description, parent="quantizers")


def _findings(catalog: Catalog, backend: str, quantizer: Quantizer) -> dict[_Finding, list[str]]:
    """Return all that is lost and gained, each with the modes in which that is so."""
    found = defaultdict(list)
    for pattern in most_wanted_first(catalog, quantizer.patterns.values()):
        for mode in MODES:
            old, new = both_sides(catalog, backend, quantizer, pattern, mode)
            if change := _change_between(pattern, old, new):
                found[change, pattern, old.text, new.text].append(MODE_LABELS[mode])
    return dict(sorted(found.items(), key=lambda each: _CHANGES.index(each[0][0])))


def _blocks(catalog: Catalog, backend: str, quantizer: Quantizer) -> Iterator[Block]:
    findings = _findings(catalog, backend, quantizer)

    def modules(wanted: _LossOrGain) -> Text:
        modes: dict[Pattern, list[str]] = defaultdict(list)
        for (change, pattern, *_), each in findings.items():
            if change == wanted and not pattern.inputs and is_module(pattern.item):
                modes[pattern] += each
        return joined(
            text(short_ref(key), None if "static" in each else f" ({', '.join(each)})") for key, each in modes.items()
        )

    yield fields(*((f"Modules {change}", modules(change)) for change in _CHANGES))
    columns = *map(column, ("pattern", "change", "modes")), column("old", backend), column("new", quantizer.name)
    rows = []
    for (change, pattern, old, new), modes in findings.items():
        facets = {"Change": (change,), "Mode": tuple(modes)}
        rows.append(row(short_ref(pattern), change, ", ".join(modes), old, new, key=pattern.name, facets=facets))
    yield Table(columns, tuple(rows), "changes", f"moving-to-{slug(quantizer.name)}")
    probed = on_each_backend(catalog, _SHOWN_IN_SCRIPTS).get(backend)
    if probed and "static" in probed.ordinary and _SHOWN_IN_SCRIPTS in quantizer.patterns:
        before = catalog.facts.get(PROBES, backend).script(probed.ordinary["static"])
        after = script(quantizer, _SHOWN_IN_SCRIPTS, "static", "alone")
        yield Folded(text(f"Before: a Linear layer with FX and {backend}"), (Listing(before),))
        yield Folded(text(f"After: the same with PT2E and {quantizer.name}"), (Listing(after),))
