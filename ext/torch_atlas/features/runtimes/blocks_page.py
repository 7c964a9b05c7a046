"""Shows what runtimes did with layers that models put together, on a page of its own and on those that it bears on."""

from collections.abc import Iterator

from torch_atlas.core.catalog import Catalog, per_catalog
from torch_atlas.core.grouping import by_key
from torch_atlas.document.elements import Block, Page, PageRef, Section, Text, bullets, joined, paragraph, text
from torch_atlas.features.python_api.phrases import api_ref
from torch_atlas.features.runtimes.details import scripts
from torch_atlas.features.runtimes.phrases import BLOCKS_PATH, case_label, result_text, runtime_ref, script_link
from torch_atlas.features.runtimes.subjects import RuntimeSupport, of_block
from torch_atlas.features.runtimes.written import BLOCKS

_LEAD = (
    "A runtime may fuse layers, and fail where each works alone. So these blocks were run whole, in eval mode: "
    "once with a name for each layer, and once as a plain nn.Sequential."
)


@per_catalog
def _blocks(catalog: Catalog) -> list[RuntimeSupport]:
    return [found for title in BLOCKS if (found := of_block(catalog, title)).cases] if catalog.whole_site else []


def _layers(block: RuntimeSupport) -> list[str]:
    return [made.partition("(")[0] for made in block.cases[0].call.members.values()]


def pages(catalog: Catalog) -> Iterator[Page]:
    def section(block: RuntimeSupport) -> Section:
        layers = paragraph(joined(map(api_ref, _layers(block)), " → "))
        alike = by_key((line, runtime) for runtime in block.runs if (line := _line(catalog, block, runtime)))
        said = bullets(text(joined(map(runtime_ref, runtimes)), ": ", line) for line, runtimes in alike.items())
        return Section(block.target.name, (layers, said, *scripts(catalog, block)))

    if blocks := _blocks(catalog):
        description = "Whether common blocks of layers run on each runtime, and in how many partitions."
        content: tuple[Block, ...] = (paragraph(_LEAD, style="lead"), *map(section, blocks))
        yield Page(BLOCKS_PATH, "Layers together", content, description, parent="runtimes")


def lines_for(catalog: Catalog, runtime: str) -> list[Text]:
    """Say what one runtime did with each block, in eval mode."""
    found = ((block, _line(catalog, block, runtime)) for block in _blocks(catalog))
    return [text(_titled(catalog, block), ": ", line) for block, line in found if line]


def _titled(catalog: Catalog, block: RuntimeSupport) -> PageRef:
    return script_link(catalog, block, block.cases[0], block.target.name)


def _line(catalog: Catalog, block: RuntimeSupport, runtime: str) -> Text:
    if not (results := block.results(runtime)):
        return ()
    (_, result), *others = results
    exceptions = (
        text(". But ", script_link(catalog, block, case, case_label(case)), ": ", result_text(other))
        for case, other in others
        if other.outcome != result.outcome
    )
    return text(result_text(result), *exceptions)


def with_other_layers(catalog: Catalog, name: str) -> Iterator[Block]:
    """Name the blocks that a module is part of, and give their failures."""
    if blocks := [each for each in _blocks(catalog) if name in _layers(each)]:
        yield paragraph("It was also run ", PageRef(BLOCKS_PATH, "together with other layers"), ".")
        failing = [
            text(_titled(catalog, block), " on ", runtime_ref(runtime), ": ", _line(catalog, block, runtime))
            for block in blocks
            for runtime in block.runs
            if block.failures(runtime)
        ]
        yield from [bullets(failing)] if failing else ()
