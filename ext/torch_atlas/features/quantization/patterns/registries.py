"""Shows PyTorch's module-level pattern registries, and those that FX derives from each backend config."""

from collections.abc import Iterator

from torch_atlas.core.catalog import Catalog
from torch_atlas.document.elements import (
    Block,
    Code,
    Page,
    Ref,
    Section,
    Table,
    Target,
    column,
    paragraph,
    row,
)
from torch_atlas.document.phrases import absent, prose
from torch_atlas.document.urls import slug
from torch_atlas.features.quantization.patterns.parts import BACKENDS, REGISTRIES
from torch_atlas.features.quantization.patterns.pattern_text import pattern_tree, terms_text
from torch_atlas.features.quantization.patterns.records import Match, Registry, RegistryGroup

_GROUPS: dict[RegistryGroup, tuple[str, str]] = {
    "pattern_utils": ("Registries of pattern_utils", "Four registries that other code can fill when it is imported."),
    "fixed": ("Fixed output ranges", "Operations whose output range is known, and which so need no calibration."),
    "fusion": ("Eager fusions", "The sequences that fuse_modules joins in eager-mode quantization."),
    "swap": ("Module swaps", "What prepare and convert put in the place of a module in eager-mode quantization."),
    "lowering": ("Lowering maps", "What convert_fx puts in the place of reference modules and functions."),
}
_ORDER = "FX tries them in this order: patterns with more parts first, and ties in the order of registration."


def pages(catalog: Catalog) -> Iterator[Page]:
    sections = []
    for group, (title, purpose) in _GROUPS.items():
        registries = [each for each in catalog.facts.get(REGISTRIES).registries if each.group == group]
        content: tuple[Block, ...] = (
            paragraph(purpose, style="lead"),
            *(_registry(catalog, each) for each in registries),
        )
        yield Page(f"registries/{group.replace('_', '-')}", title, content, purpose, parent="registries")
        rows = tuple(row(Ref("registry", each.name), _size(each)) for each in registries)
        table = Table((column("registry"), column("entries")), rows, "registries")
        sections.append(Section(title, (paragraph(purpose), table)))
    backends = catalog.facts.names(BACKENDS)
    for name in backends:
        title, content = f"Match order for {name}", match_blocks(catalog, name)
        description = f"The order in which FX matches the patterns of the {name} backend."
        yield Page(f"registries/fx-{slug(name)}", title, content, description, None, "registries", False)
    rows = tuple(
        row(Ref("backend", name), *(Ref("registry", each) for each in _derived_names(name))) for name in backends
    )
    table = Table((column("backend"), column("fusion"), column("quantization")), rows, "backends")
    used = paragraph("FX derives two registries from the backend config. ", _ORDER), table
    content = (Section("What FX really uses", used), *sections)
    yield Page("registries", "Pattern registries", content, "The registries behind PyTorch's quantization.", rank=60)


def _derived_names(backend: str) -> tuple[str, str]:
    return f"{backend}.fusion", f"{backend}.quantization"


def _size(registry: Registry) -> str:
    return "not in this torch" if registry.absent else f"{len(registry.rows):,}" if registry.rows else "empty"


def _registry(catalog: Catalog, registry: Registry) -> Section:
    content = paragraph(Code(registry.variable)), _entries(catalog, registry)
    return Section(registry.name, content, Target("registry", registry.name))


def _entries(catalog: Catalog, registry: Registry) -> Block:
    if registry.absent:
        return absent(registry.absent)
    if registry.rows:
        columns = column("key"), *(column(title.lower(), title) for title in registry.columns)
        rows = (
            row(pattern_tree(each.key), *(terms_text(catalog, cell) for cell in each.cells), key=each.key.name)
            for each in registry.rows
        )
        return Table(columns, tuple(rows), "entries")
    if registry.group != "pattern_utils":
        return paragraph("It is empty.")
    return prose(
        "It is empty: PyTorch registers nothing here, because FX now [takes its patterns from a backend config]"
        "(registries). Whatever a module in `atlas_imports` registers would show here."
    )


def match_blocks(catalog: Catalog, name: str) -> tuple[Block, ...]:
    backend = catalog.facts.get(BACKENDS, name)
    if backend.absent:
        return (absent(backend.absent),)
    fusion, quantization = _derived_names(name)
    return (
        paragraph("The patterns of ", Ref("backend", name), ". ", _ORDER, style="lead"),
        Section("Fusion", (_matches(backend.fusion_order, fusion),), Target("registry", fusion)),
        Section("Quantization", (_matches(backend.quantize_order, quantization),), Target("registry", quantization)),
    )


def _matches(matches: tuple[Match, ...] | None, name: str) -> Block:
    if matches is None:
        return absent("The function that derives this registry is not in this torch")
    if not matches:
        return paragraph("0 patterns.")
    rows = (
        row(pattern_tree(each.pattern), str(rank), Code(each.handler), key=each.pattern.name)
        for rank, each in enumerate(matches, 1)
    )
    columns = column("pattern"), column("rank"), column("handler")
    return Table(columns, tuple(rows), "patterns", f"registry-{slug(name)}")
