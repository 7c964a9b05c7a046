"""The page for those who leave FX: what is lost and gained, and the script before and after."""

from collections import defaultdict
from collections.abc import Iterator

from torch_atlas.calls.patterns import Pattern
from torch_atlas.core.catalog import Catalog
from torch_atlas.document.elements import (
    Block,
    Folded,
    Listing,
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
from torch_atlas.features.quantization.fx.parts import PROBES, on_each_backend
from torch_atlas.features.quantization.patterns.parts import BACKENDS
from torch_atlas.features.quantization.patterns.pattern_text import short_ref
from torch_atlas.features.quantization.patterns.records import MODE_LABELS, MODES
from torch_atlas.features.quantization.pt2e.changes import LossOrGain, change_between, new_side, old_side
from torch_atlas.features.quantization.pt2e.index import all_quantizers, is_module, most_wanted_first, successors
from torch_atlas.features.quantization.pt2e.records import Quantizer
from torch_atlas.features.quantization.pt2e.scripts import script

_SHOWN_IN_SCRIPTS = "torch.nn.Linear"
_CHANGES: tuple[LossOrGain, ...] = ("lost", "partly lost", "gained")
#: A change, its pattern, and the old and the new outcome.
_Finding = tuple[LossOrGain, Pattern, Text, Text]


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
            old, new = old_side(catalog, backend, pattern, mode), new_side(catalog, quantizer, pattern, mode)
            if change := change_between(pattern, old, new):
                found[change, pattern, old.text, new.text].append(MODE_LABELS[mode])
    return dict(sorted(found.items(), key=lambda each: _CHANGES.index(each[0][0])))


def _blocks(catalog: Catalog, backend: str, quantizer: Quantizer) -> Iterator[Block]:
    findings = _findings(catalog, backend, quantizer)

    def modules(wanted: LossOrGain) -> Text:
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
