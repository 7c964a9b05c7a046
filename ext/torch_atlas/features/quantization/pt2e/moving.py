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
    Ref,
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
from torch_atlas.features.quantization.fx.ordinary import ordinary_calls
from torch_atlas.features.quantization.fx.outcomes import MODE_LABELS
from torch_atlas.features.quantization.patterns.parts import BACKENDS
from torch_atlas.features.quantization.patterns.pattern_text import short_label
from torch_atlas.features.quantization.patterns.records import MODES
from torch_atlas.features.quantization.pt2e.changes import Change, change_between, new_side, old_side
from torch_atlas.features.quantization.pt2e.index import all_quantizers, most_wanted_first, successors
from torch_atlas.features.quantization.pt2e.records import Quantizer
from torch_atlas.features.quantization.pt2e.scripts import script

_SHOWN_IN_SCRIPTS = "torch.nn.Linear"
_CHANGES: tuple[Change, ...] = ("lost", "partly lost", "gained")
#: A change, its pattern, and the old and the new outcome.
_Finding = tuple[Change, Pattern, Text, Text]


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
    """With the modes in which each holds."""
    found = defaultdict(list)
    for pattern in most_wanted_first(catalog, quantizer.patterns.values()):
        for mode in MODES:
            old, new = old_side(catalog, backend, pattern, mode), new_side(catalog, quantizer, pattern, mode)
            if change := change_between(pattern, old, new):
                found[change, pattern, old.text, new.text].append(MODE_LABELS[mode])
    return dict(sorted(found.items(), key=lambda each: _CHANGES.index(each[0][0])))


def _blocks(catalog: Catalog, backend: str, quantizer: Quantizer) -> Iterator[Block]:
    findings = _findings(catalog, backend, quantizer)

    def link(pattern: Pattern) -> Ref:
        return Ref("pattern", pattern.name, short_label(pattern))

    def modules(wanted: Change) -> Text:
        modes: dict[Pattern, list[str]] = defaultdict(list)
        for (change, pattern, *_), each in findings.items():
            if change == wanted and not pattern.inputs and pattern.item.rpartition(".")[2][:1].isupper():
                modes[pattern] += each
        return joined(
            text(link(key), None if "static" in each else f" ({', '.join(each)})") for key, each in modes.items()
        )

    yield fields(*((f"Modules {change}", modules(change)) for change in _CHANGES))
    columns = (
        column("pattern"),
        column("change"),
        column("modes"),
        column("old", backend),
        column("new", quantizer.name),
    )
    rows = tuple(
        row(
            *(link(pattern), change, ", ".join(modes), old, new),
            key=pattern.name,
            facets={"Change": (change,), "Mode": tuple(modes)},
        )
        for (change, pattern, old, new), modes in findings.items()
    )
    yield Table(columns, rows, "changes", f"moving-to-{slug(quantizer.name)}")
    old_call = ordinary_calls(catalog, _SHOWN_IN_SCRIPTS, backend).get("static")
    if old_call and _SHOWN_IN_SCRIPTS in quantizer.patterns:
        new_script = script(quantizer, _SHOWN_IN_SCRIPTS, "static", "alone")
        yield Folded(text(f"Before: a Linear layer with FX and {backend}"), (Listing(old_call.script),))
        yield Folded(text(f"After: the same with PT2E and {quantizer.name}"), (Listing(new_script),))
