"""The pattern registries: PyTorch's module-level ones, and those that FX derives from each backend config."""

from collections.abc import Iterator

from torch_atlas.core.catalog import Catalog
from torch_atlas.document.elements import (
    Block,
    Code,
    Page,
    PageRef,
    Ref,
    Section,
    Table,
    Target,
    column,
    counted,
    paragraph,
    row,
)
from torch_atlas.document.phrases import absent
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
        sections.append(
            Section(title, (paragraph(purpose), Table((column("registry"), column("entries")), rows, "registries")))
        )
    rows_by_backend = []
    for name in catalog.facts.names(BACKENDS):
        description = f"The order in which FX matches the patterns of the {name} backend."
        yield Page(
            f"registries/fx-{slug(name)}",
            f"Match order for {name}",
            match_blocks(catalog, name),
            description,
            None,
            "registries",
            False,
        )
        rows_by_backend.append(row(Ref("backend", name), *(Ref("registry", each) for each in derived_names(name))))
    table = Table((column("backend"), column("fusion"), column("quantization")), tuple(rows_by_backend), "backends")
    used = Section(
        "What FX really uses", (paragraph("FX derives two registries from the backend config. ", _ORDER), table)
    )
    yield Page(
        "registries", "Pattern registries", (used, *sections), "The registries behind PyTorch's quantization.", rank=60
    )


def derived_names(backend: str) -> tuple[str, str]:
    return f"{backend}.fusion", f"{backend}.quantization"


def _size(registry: Registry) -> str:
    return "not in this torch" if registry.absent else f"{len(registry.rows):,}" if registry.rows else "empty"


def _registry(catalog: Catalog, registry: Registry) -> Section:
    content: list[Block] = [paragraph(Code(registry.variable))]
    if registry.absent:
        content.append(absent(registry.absent))
    elif registry.rows:
        columns = column("key"), *(column(title.lower(), title) for title in registry.columns)
        rows = (
            row(pattern_tree(each.key), *(terms_text(catalog, cell) for cell in each.cells), key=each.key.name)
            for each in registry.rows
        )
        content.append(Table(columns, tuple(rows), "entries"))
    elif registry.group == "pattern_utils":
        content.append(
            paragraph(
                "It is empty: PyTorch registers nothing here, because FX now ",
                PageRef("registries", "takes its patterns from a backend config"),
                ". Whatever a module in ",
                Code("atlas_imports"),
                " registers would show here.",
            )
        )
    else:
        content.append(paragraph("It is empty."))
    return Section(registry.name, tuple(content), Target("registry", registry.name))


def match_blocks(catalog: Catalog, name: str) -> tuple[Block, ...]:
    backend = catalog.facts.get(BACKENDS, name)
    if backend.absent:
        return (absent(backend.absent),)
    fusion, quantization = derived_names(name)
    return (
        paragraph("The patterns of ", Ref("backend", name), ". ", _ORDER, style="lead"),
        Section("Fusion", (_matches(backend.fusion_order, fusion),), Target("registry", fusion)),
        Section("Quantization", (_matches(backend.quantize_order, quantization),), Target("registry", quantization)),
    )


def _matches(matches: tuple[Match, ...] | None, name: str) -> Block:
    if matches is None:
        return absent("The function that derives this registry is not in this torch")
    if not matches:
        return paragraph(f"{counted(0, 'pattern')}.")
    rows = (
        row(pattern_tree(each.pattern), str(rank), Code(each.handler), key=each.pattern.name)
        for rank, each in enumerate(matches, 1)
    )
    return Table(
        (column("pattern"), column("rank"), column("handler")), tuple(rows), "patterns", f"registry-{slug(name)}"
    )
