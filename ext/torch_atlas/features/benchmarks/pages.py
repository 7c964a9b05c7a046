"""The stored timings of quantized Linear."""

from collections.abc import Iterator

from torch_atlas.core.build import Engine
from torch_atlas.core.catalog import Catalog
from torch_atlas.document.elements import (
    Block,
    Code,
    Mark,
    Page,
    PageRef,
    Piece,
    Ref,
    Row,
    Section,
    Table,
    column,
    counted,
    paragraph,
    row,
    text,
)
from torch_atlas.features.benchmarks.file import stored_timings
from torch_atlas.features.benchmarks.plots import speedup_plot
from torch_atlas.features.benchmarks.records import MODES, Benchmarks, Contender, ShapeResult, Timing

_TITLE = "Quantized Linear against float32"


def pages(catalog: Catalog) -> Iterator[Page]:
    description = "When quantized Linear is faster than float32, and when it is slower, on each engine."
    yield Page("benchmarks", _TITLE, blocks(catalog), description, parent="engines")


def engine_fields(catalog: Catalog, engine: Engine) -> Iterator[tuple[str, Piece]]:
    results = stored_timings(catalog)
    if catalog.whole_site or (results and engine.name in results.engines):
        yield "Speed", PageRef("benchmarks", _TITLE)


def blocks(catalog: Catalog) -> tuple[Block, ...]:
    results, torch_version = stored_timings(catalog), catalog.facts.build.version
    if results is None:
        cure = text("Run ", Code("torch-atlas bench -o data/benchmarks.json"), " in the folder of ", Code("conf.py"))
        return (
            paragraph(
                "There are no stored results. ",
                cure,
                ", or name another file in ",
                Code("atlas_benchmarks"),
                ".",
                style="warning",
            ),
        )
    found: list[Block] = [
        paragraph(
            "Whether int8 is faster depends on the shape and on the engine. A speed-up below 1 means that it is "
            "slower than float32.",
            style="lead",
        ),
        machine(results),
    ]
    if results.torch != torch_version:
        found.append(
            paragraph(
                f"These results are from torch {results.torch}, but this site describes torch {torch_version}.",
                style="warning",
            )
        )
    found.append(
        Table(
            tuple(map(column, ("engine", "mode", "faster-on", "worst", "best"))), tuple(_summary(results)), "contenders"
        )
    )
    if plots := tuple(filter(None, (speedup_plot(results, mode) for mode in MODES))):
        found.append(Section("Speed-up against size", plots))
    return (*found, Section("All timings", (table(results),)), Section("Method", _method(results)))


def machine(results: Benchmarks) -> Block:
    threads = counted(results.threads, "thread")
    return paragraph(
        f"Measured with torch {results.torch} on {results.cpu} ({results.platform}, {results.instructions}), with "
        f"{threads}."
    )


def _summary(results: Benchmarks) -> Iterator[Row]:
    for engine in results.engines:
        for mode in MODES:
            found = sorted((speedup, shape.label) for shape, speedup in results.speedups(engine, mode))
            if found:
                wins = f"{sum(speedup > 1 for speedup, _ in found)} of {counted(len(found), 'shape')}"
                yield row(
                    Ref("engine", engine),
                    mode,
                    wins,
                    *(f"{value:.2f}× at {shape}" for value, shape in (found[0], found[-1])),
                )


def table(results: Benchmarks) -> Table:
    titles = {
        "shape": "Batch × in × out",
        "engine": "Engine",
        "mode": "Mode",
        "time": "Median µs",
        "spread": "Spread µs",
        "speed-up": "Speed-up",
        "bytes": "Weight bytes",
        "error": "Error dB",
    }
    rows = []
    for result in results.results:
        cells = (
            result.shape.label,
            "",
            "float32",
            *_timing(result.float32),
            "1.00",
            f"{result.float32_weight_bytes:,}",
            "",
        )
        rows.append(row(*cells, key=result.shape.label, facets={"Mode": ("float32",)}))
        rows += (_row(result, each) for each in result.contenders)
    return Table(tuple(column(*pair) for pair in titles.items()), tuple(rows), "timings", "benchmarks")


def _timing(timing: Timing) -> tuple[str, str]:
    return f"{timing.median_us:,.1f}", f"{timing.iqr_us:,.1f}"


def _row(result: ShapeResult, each: Contender) -> Row:
    head = result.shape.label, Ref("engine", each.engine), each.mode
    facets = {"Engine": (each.engine,), "Mode": (each.mode,)}
    if each.timing is None:
        return row(*head, text(Mark("raises"), " ", each.raised), "", "", "", "", key=result.shape.label, facets=facets)
    error = "exact" if each.error_db is None else f"{each.error_db:g}"
    figures = *_timing(each.timing), f"{result.speedup(each):.2f}", f"{each.weight_bytes:,}", error
    return row(*head, *figures, key=result.shape.label, facets=facets)


def _method(results: Benchmarks) -> tuple[Block, ...]:
    return (
        paragraph(
            "Each layer is timed with ",
            Code("torch.utils.benchmark"),
            f". For each shape the contenders take turns, {results.rounds} times over. The median is over those "
            "turns, and the "
            "spread is their interquartile range. Static Linear takes and returns a quantized tensor, so its time "
            "leaves out the conversions. Dynamic Linear takes a float tensor and quantizes it on each call.",
        ),
        paragraph(
            "All contenders have the weights of one float layer, quantized per tensor and packed for the engine. "
            "Weight "
            "bytes count the values, without an engine's padding. The error is the ratio of signal to noise against "
            "the "
            "float32 output, so higher is better."
        ),
    )
