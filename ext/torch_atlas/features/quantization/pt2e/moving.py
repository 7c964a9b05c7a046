"""Compares what FX and PT2E make of each pattern, and writes the page of what those who leave FX lose and gain."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Literal, NamedTuple, get_args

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
from torch_atlas.document.phrases import refs
from torch_atlas.document.urls import slug
from torch_atlas.features.quantization.fx.backends import gone
from torch_atlas.features.quantization.fx.outcomes import outcome_mark, what_differs, working_forms
from torch_atlas.features.quantization.fx.parts import PROBES, on_each_backend, wherever_tried
from torch_atlas.features.quantization.patterns.index import is_module
from torch_atlas.features.quantization.patterns.outcomes import is_failure, runs_in_int8
from torch_atlas.features.quantization.patterns.parts import BACKENDS
from torch_atlas.features.quantization.patterns.pattern_text import short_ref
from torch_atlas.features.quantization.patterns.records import MODE_LABELS, MODES, Mode
from torch_atlas.features.quantization.pt2e.index import (
    all_quantizers,
    in_order_of_use,
    successors,
    variants_of,
)
from torch_atlas.features.quantization.pt2e.outcomes import NO_MODE, answer, way_text
from torch_atlas.features.quantization.pt2e.records import Probed, Quantizer
from torch_atlas.features.quantization.pt2e.scripts import SHOWN_IN_SCRIPTS, script

#: How much of the pattern runs quantized.
_Share = Literal["unknown", "none", "part", "all"]
_LossOrGain = Literal["lost", "partly lost", "lost when alone", "broken", "gained"]
_CHANGES: tuple[_LossOrGain, ...] = get_args(_LossOrGain)
_MEANINGS = (
    "A pattern is lost if FX runs it in int8 and PT2E does not, and lost when alone if PT2E does so only beside "
    "quantized layers. It is broken if FX runs it in float and PT2E fails. Views and other patterns that compute "
    "nothing are neither lost nor gained. The most used come first."
)
#: A change, its pattern, and the old and the new outcome.
_Finding = tuple[_LossOrGain, Pattern, Text, Text]


class StackResult(NamedTuple):
    """Says what one of the two stacks makes of a pattern."""

    mark: Mark
    share: _Share
    remark: Text = ()
    #: It is quantized only beside quantized layers.
    needs_neighbours: bool = False
    computes_nothing: bool = False

    @property
    def was_probed(self) -> bool:
        return self.mark != NO_MODE and self.share != "unknown"

    @property
    def text(self) -> Text:
        return text(self.mark, self.remark)


#: In eval mode this kernel gives back what it is given.
_COPYING = ("quantized.dropout.default",)
_UNKNOWN = StackResult(Mark("unknown"), "unknown")


def _old_side(catalog: Catalog, backend: str, pattern: Pattern, mode: Mode) -> StackResult:
    """Say what FX runs with its defaults. Where that fails, its users have the form that works, so that counts."""
    probed = wherever_tried(catalog, pattern).get(backend)
    seen = probed.ordinary.get(mode) if probed else None
    if not (seen and seen.was_run):
        return _UNKNOWN
    mark = outcome_mark(seen)
    used = next(iter(working_forms(seen)), seen) if is_failure(mark) else seen
    in_int8 = not (used.fails or used.wrong) and (used.is_quantized or bool(used.kernels))
    share: _Share = "none" if not in_int8 else "part" if used.float_kernels else "all"
    kernels = text(" ", refs("op", used.kernels)) if in_int8 and used is seen and used.kernels else None
    cure = None if used is seen else text("; works with ", what_differs(used, seen))
    return StackResult(
        mark, share, text(kernels, cure), computes_nothing=used.computes_nothing or used.kernels == _COPYING
    )


def _kernels_of(probed: Probed, mode: Mode) -> StackResult:
    """Judge one mode by what ran after lowering. A graph that was not lowered shows nothing."""
    if not (cells := probed.cells.get(mode)):
        return StackResult(NO_MODE, "none")
    mark, place = answer(cells)
    if mark == Mark("unknown") or (runs_in_int8(mark) and not cells[place].runs_in_int8):
        return StackResult(mark, "unknown")
    if not runs_in_int8(mark):
        return StackResult(mark, "none")
    share: _Share = "part" if cells[place].is_partly_float else "all"
    return StackResult(mark, share, needs_neighbours=not cells["alone"].runs_in_int8)


def _new_side(catalog: Catalog, quantizer: Quantizer, pattern: Pattern, mode: Mode) -> StackResult:
    """Say what PT2E runs with its defaults, and add the first setting that we saw do better."""
    probed = quantizer.patterns[pattern.name]
    usual = _kernels_of(probed, mode)
    settings = [(way_text(each), each) for each in probed.others if each.way == "strict"]
    variants = variants_of(catalog, quantizer.name).items()
    settings += (
        (text(Code(setting)), each.patterns[pattern.name])
        for setting, each in variants
        if pattern.name in each.patterns
    )
    for setting, other in settings:
        if _worth(cured := _kernels_of(other, mode)) > _worth(usual):
            return usual._replace(remark=text("; ", cured.mark, " with ", setting))
    return usual


def _worth(result: StackResult) -> tuple[int, bool]:
    return {"all": 2, "part": 1}.get(result.share, 0), not result.needs_neighbours


def both_sides(
    catalog: Catalog, backend: str, quantizer: Quantizer, pattern: Pattern, mode: Mode
) -> tuple[StackResult, StackResult]:
    return _old_side(catalog, backend, pattern, mode), _new_side(catalog, quantizer, pattern, mode)


def _change_between(old: StackResult, new: StackResult) -> _LossOrGain | None:
    if old.computes_nothing or old.share == new.share == "none":
        return "broken" if is_failure(new.mark) and not is_failure(old.mark) else None
    match old.share, new.share:
        case ("all" | "part", "none"):
            return "lost"
        case ("all", "part"):
            return "partly lost"
        case ("none", "all" | "part") | ("part", "all"):
            return "gained"
        case ("all" | "part", "all" | "part") if new.needs_neighbours:
            return "lost when alone"
    return None


def pages(catalog: Catalog) -> Iterator[Page]:
    if not all_quantizers(catalog):
        return
    lead = paragraph(
        "PyTorch has deprecated FX quantization in favour of torchao's PT2E. We ran each pattern on both, with "
        "each stack's default configuration, and compared the kernels that ran.",
        style="lead",
    )
    pairs = ((old, new) for old, new in successors(catalog).items() if old in catalog.facts.names(BACKENDS))
    sections = (
        Section(f"From {old} to {new.name}", (*_blocks(catalog, old, new),), id=slug(new.name)) for old, new in pairs
    )
    description = "What is lost and gained when a model moves from FX quantization to torchao's PT2E quantizers."
    content = (lead, *(gone(catalog) or (paragraph(_MEANINGS, style="note"), *sections)))
    yield Page("moving-to-pt2e", "Moving from FX to PT2E", content, description, parent="quantizers")


def _findings(catalog: Catalog, backend: str, quantizer: Quantizer) -> dict[_Finding, list[str]]:
    """Return all that is lost and gained, each with the modes in which that is so."""
    found = defaultdict(list)
    for pattern in in_order_of_use(quantizer.patterns.values()):
        for mode in MODES:
            old, new = both_sides(catalog, backend, quantizer, pattern, mode)
            if change := _change_between(old, new):
                found[change, pattern, old.text, new.text].append(MODE_LABELS[mode])
    return found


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
    probed = on_each_backend(catalog, SHOWN_IN_SCRIPTS).get(backend)
    if probed and "static" in probed.ordinary and SHOWN_IN_SCRIPTS in quantizer.patterns:
        before = catalog.facts.get(PROBES, backend).script(probed.ordinary["static"])
        after = script(quantizer, quantizer.patterns[SHOWN_IN_SCRIPTS], "static", "alone")
        yield Folded(text(f"Before: a Linear layer with FX and {backend}"), (Listing(before),))
        yield Folded(text(f"After: the same with PT2E and {quantizer.name}"), (Listing(after),))
