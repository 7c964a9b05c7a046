"""This makes the front page, the guide to the tables, the legend and the page of file formats."""

import json
from collections.abc import Iterator
from typing import Any

from torch_atlas.core.catalog import Catalog
from torch_atlas.document.elements import (
    Block,
    Download,
    Mark,
    Page,
    PageRef,
    Ref,
    Section,
    SiteFile,
    Strong,
    Table,
    Text,
    bullets,
    column,
    counted,
    paragraph,
    row,
    text,
)
from torch_atlas.document.marks import sorted_marks
from torch_atlas.document.phrases import prose
from torch_atlas.features.export.overviews import escapes
from torch_atlas.features.export.pages import purpose
from torch_atlas.features.export.parts import TABLES
from torch_atlas.features.operators.index import all_overloads
from torch_atlas.features.operators.phrases import census
from torch_atlas.features.quantization.benchmarks.file import BENCHMARK_FILE
from torch_atlas.features.quantization.fx.backends import DEPRECATION
from torch_atlas.features.reports.records import REPORT_FILE
from torch_atlas.site.guide.overview import overview
from torch_atlas.store.formats import StoredFormat, envelope_format


def pages(catalog: Catalog) -> Iterator[Page]:
    description = f"Operators, decompositions and quantization configs of torch {catalog.facts.build.version}."
    yield Page("index", "PyTorch reference", overview(catalog), description, parent="")
    description = "Core ATen, composites, the decomposition tables and the engines, in short."
    yield Page("guide", "Which table is which", tuple(_guide(catalog)), description, rank=10)
    yield Page("legend", "Legend", tuple(_legend()), "What each mark on these pages means.", rank=100)
    description = "The JSON files of this site, and the schemas of the files that torch-atlas writes."
    yield Page("formats", "Data for tools", (_formats(catalog),), description, rank=110)


def _guide(catalog: Catalog) -> Iterator[Block]:
    aten = [each for each in all_overloads(catalog).values() if each.name.startswith("aten.")]
    operators = prose(
        "A PyTorch program is a series of calls to operators, such as `aten.add`. An operator has overloads, such as "
        "`aten.add.Tensor`, each with its own schema. Graphs and tables name overloads. The aten namespace has {}.",
        census(aten),
    )
    yield Section("Operators and overloads", (operators,))
    core = prose(
        "That is too many to implement, so PyTorch names a small set for compilers: {}. Export tries to rewrite all "
        "else into these. It does not always succeed: on our examples it left {}.",
        PageRef("operators/core", f"the {counted(sum(each.core for each in aten), 'overload')} of Core ATen"),
        PageRef("escapes", counted(len(escapes(catalog)), "other overload")),
    )
    yield Section("Core ATen", (core,))
    composites = paragraph(
        f"{counted(sum(each.composite for each in aten), 'overload')} of aten are composites: their C++ kernel only "
        "calls other operators. An eager backend never sees them, and export opens them by default. A decomposition "
        "does the same job in Python, for an operator that usually has a kernel of its own."
    )
    yield Section("Composites", (composites,))
    advice = prose(
        "If you consume exported programs, you want {}, and perhaps a few entries of {}.",
        Ref("table", "export"),
        Ref("table", "decomp"),
    )
    columns = column("table"), column("entries", "Overloads"), column("use", "Who uses it")
    rows = tuple(
        row(Ref("table", name), f"{len(catalog.facts.get(TABLES, name).entries):,}", purpose(name))
        for name in catalog.facts.names(TABLES)
    )
    yield Section("The tables", (advice, Table(columns, rows, "tables")))
    engines = prose(
        "An [engine](engines) is a library of int8 kernels, chosen at run time. A [backend config](backends) is a "
        "list of claims, which FX quantization reads to decide what to convert. They share names, but selecting an "
        "engine does not select its config: unless you pass one, FX uses {}. A claim may be wrong, so we ran each one "
        "that we could.",
        Ref("backend", "native"),
    )
    today = " Start new work there. These pages are for the models that use it today."
    yield Section("Engines and backend configs", (engines, paragraph(DEPRECATION, today, style="warning")))


def _legend() -> Iterator[Block]:
    kinds = {
        "Declared": ", in an outline: a registry says so, or it is foreseen from other calls.",
        "Observed": ", filled: it ran here, on the inputs shown. Other inputs may give another result.",
        "Unknown": ", dashed: it was not run, and the page says why.",
    }
    yield bullets(text(Strong(kind), meaning) for kind, meaning in kinds.items())
    rows = tuple(row(Mark(kind), style.evidence, style.meaning) for kind, style in sorted_marks())
    yield Table((column("mark"), column("evidence"), column("meaning")), rows, "marks")
    yield prose(
        "Inputs read as in `self=f32[2, 3]`: a float32 tensor of shape 2 × 3. Arguments at their defaults are left out."
    )


def _formats(catalog: Catalog) -> Block:
    def schema(title: str, name: str, stored: StoredFormat[Any]) -> Text:
        download = Download(f"{name}.schema.json", json.dumps(stored.json_schema(), indent=1) + "\n")
        return text(f"{title} files, format version {stored.version}: ", download)

    operators = prose(
        "Each operator has a JSON file at `_atlas/ops/NAME.json`, linked from its page. It holds what "
        "`torch-atlas op NAME --json` prints, less the calls and scripts for the runtimes."
    )
    return bullets(
        [
            operators.text,
            "Each large table has a CSV and a JSON file in _atlas/tables, named as its downloads are. If the table has "
            "filters, the files are compressed with gzip and end in .gz.",
            text(SiteFile("../llms.txt", "llms.txt"), " lists the main pages."),
            schema("Snapshot", "snapshot", envelope_format(*catalog.facts.parts)),
            schema("Benchmark", "benchmarks", BENCHMARK_FILE),
            schema("Report", "report", REPORT_FILE),
        ]
    )
