"""The pages that explain the rest: the overview, the guide to the tables, the legend and the file formats."""

import json
from collections.abc import Iterator

from torch_atlas.core.catalog import Catalog
from torch_atlas.document.elements import (
    Block,
    Code,
    Download,
    Mark,
    Page,
    PageRef,
    Ref,
    Section,
    SiteFile,
    Strong,
    Table,
    bullets,
    column,
    counted,
    paragraph,
    row,
    text,
)
from torch_atlas.document.marks import MARKS
from torch_atlas.features.export.overviews import escapes
from torch_atlas.features.export.pages import purpose
from torch_atlas.features.export.parts import TABLES
from torch_atlas.features.operators.index import all_overloads
from torch_atlas.features.operators.phrases import census
from torch_atlas.features.quantization.benchmarks.file import BENCHMARK_FILE
from torch_atlas.features.quantization.fx.backends import DEPRECATION
from torch_atlas.site.guide.overview import overview
from torch_atlas.store.formats import envelope_format


def pages(catalog: Catalog) -> Iterator[Page]:
    description = f"Operators, decompositions and quantization configs of torch {catalog.facts.build.version}."
    yield Page("index", "PyTorch reference", overview(catalog), description, parent="")
    yield Page(
        "guide",
        "Which table is which",
        tuple(_guide(catalog)),
        "Core ATen, composites, the decomposition tables and the engines, in short.",
        rank=10,
    )
    yield Page("legend", "Legend", tuple(_legend()), "What each mark on these pages means.", rank=100)
    yield Page(
        "formats",
        "Data for tools",
        tuple(_formats(catalog)),
        "The JSON files of this site, and the schemas of the files that torch-atlas writes.",
        rank=110,
    )


def _guide(catalog: Catalog) -> Iterator[Block]:
    aten = [each for each in all_overloads(catalog).values() if each.name.startswith("aten.")]
    yield Section(
        "Operators and overloads",
        (
            paragraph(
                "A PyTorch program is a series of calls to operators, such as ",
                Code("aten.add"),
                ". An operator has overloads, such as ",
                Code("aten.add.Tensor"),
                f", each with its own schema. Graphs and tables name overloads. The aten namespace has {census(aten)}.",
            ),
        ),
    )
    core = counted(sum(each.core for each in aten), "overload")
    yield Section(
        "Core ATen",
        (
            paragraph(
                "That is too many to implement, so PyTorch names a small set for compilers: ",
                PageRef("operators/core", f"the {core} of Core ATen"),
                ". Export tries to rewrite all else into these. It does not always succeed: on our examples it left ",
                PageRef("escapes", counted(len(escapes(catalog)), "other overload")),
                ".",
            ),
        ),
    )
    composites = counted(sum(each.composite for each in aten), "overload")
    yield Section(
        "Composites",
        (
            paragraph(
                f"{composites} of aten are composites: their C++ kernel only calls other operators. An eager backend "
                "never "
                "sees them, and export opens them by default. A decomposition does the same job in Python, for an "
                "operator "
                "that usually has a kernel of its own."
            ),
        ),
    )
    rows = tuple(
        row(Ref("table", name), f"{len(catalog.facts.get(TABLES, name).entries):,}", purpose(name))
        for name in catalog.facts.names(TABLES)
    )
    advice = paragraph(
        "If you consume exported programs, you want ",
        Ref("table", "export"),
        ", and perhaps a few entries of ",
        Ref("table", "decomp"),
        ".",
    )
    yield Section(
        "The tables",
        (
            advice,
            Table((column("table"), column("entries", "Overloads"), column("use", "Who uses it")), rows, "tables"),
        ),
    )
    yield Section(
        "Engines and backend configs",
        (
            paragraph(
                "An ",
                PageRef("engines", "engine"),
                " is a library of int8 kernels, chosen at run time. A ",
                PageRef("backends", "backend config"),
                " is a list of claims, which FX quantization reads to decide what to convert. They share names, but "
                "selecting "
                "an engine does not select its config: unless you pass one, FX uses ",
                Ref("backend", "native"),
                ". A claim may be wrong, so we ran each one that we could.",
            ),
            paragraph(
                DEPRECATION, " Start new work there. These pages are for the models that use it today.", style="warning"
            ),
        ),
    )


def _legend() -> Iterator[Block]:
    yield bullets(
        [
            text(Strong("Declared"), ", in an outline: a registry says so."),
            text(
                Strong("Observed"), ", filled: it ran here, on the inputs shown. Other inputs may give another result."
            ),
            text(Strong("Unknown"), ", dashed: it was not run, and the page says why."),
        ]
    )
    rows = tuple(row(Mark(kind), style.evidence, style.meaning) for kind, style in MARKS.items())
    yield Table((column("mark"), column("evidence"), column("meaning")), rows, "marks")
    yield paragraph(
        "Inputs read as in ",
        Code("self=f32[2, 3]"),
        ": a float32 tensor of shape 2 × 3. Arguments at their defaults are left out.",
    )


def _formats(catalog: Catalog) -> Iterator[Block]:
    snapshots = envelope_format(*catalog.facts.parts)

    def schema(name: str, content: object) -> Download:
        return Download(f"{name}.schema.json", json.dumps(content, indent=1) + "\n")

    yield bullets(
        [
            text(
                "Each operator has a JSON file at ",
                Code("_atlas/ops/NAME.json"),
                ", linked from its page. It holds what ",
                Code("torch-atlas op NAME --json"),
                " prints, less the calls and scripts for the runtimes.",
            ),
            "Each large table has a CSV and a JSON file in _atlas/tables, named as its downloads are. If the table has "
            "filters, the files are compressed with gzip and end in .gz.",
            text(SiteFile("../llms.txt", "llms.txt"), " lists the main pages."),
            text(f"Snapshot files, format version {snapshots.version}: ", schema("snapshot", snapshots.json_schema())),
            text(
                f"Benchmark files, format version {BENCHMARK_FILE.version}: ",
                schema("benchmarks", BENCHMARK_FILE.json_schema()),
            ),
        ]
    )
