"""The stored timings of quantized Linear."""

from collections.abc import Iterator
from itertools import groupby

from torch_atlas.core.catalog import Catalog
from torch_atlas.core.environment import Engine
from torch_atlas.document.elements import (
    Block,
    Code,
    Mark,
    Page,
    PageRef,
    Picture,
    Piece,
    Ref,
    Row,
    Section,
    Table,
    Text,
    column,
    counted,
    joined,
    paragraph,
    row,
    text,
)
from torch_atlas.document.plain import plain
from torch_atlas.features.quantization.benchmarks import fastest
from torch_atlas.features.quantization.benchmarks.file import stored_timings
from torch_atlas.features.quantization.benchmarks.plots import speedup_plot
from torch_atlas.features.quantization.benchmarks.records import MODES, Benchmarks, Contender, PathResult, ShapeResult
from torch_atlas.features.quantization.patterns.outcomes import LOSSY

_TITLE = "Quantized Linear against float32"


def pages(catalog: Catalog) -> Iterator[Page]:
    description = "Which way to run a Linear is fastest at which shape: int8 on each engine, PT2E, torchao or float."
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
            fastest.sentence(results),
            " Whether int8 is faster depends on the shape and on the engine.",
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
    found += fastest.blocks(results)
    summary = Table(
        tuple(map(column, ("engine", "mode", "faster-on", "worst", "best"))), tuple(_summary(results)), "contenders"
    )
    scale = paragraph("A speed-up below 1 means that it is slower than eager float32.")
    found.append(Section("Each against float32", (scale, summary)))
    if plots := tuple(filter(None, _plots(results))):
        found.append(Section("Speed-up against size", plots))
    return (*found, Section("All timings", (table(results),)), Section("Method", _method(results)))


def machine(results: Benchmarks) -> Block:
    threads = counted(results.threads, "thread")
    torchao = f" and torchao {results.torchao}" if results.torchao else ""
    return paragraph(
        f"Measured with torch {results.torch}{torchao} on {results.cpu} ({results.platform}, "
        f"{results.instructions}), with {threads}.",
        " That CPU lacks VNNI, the instructions made for int8, so a newer one may rank them differently."
        if results.lacks_vnni
        else "",
    )


def _plots(results: Benchmarks) -> Iterator[Picture | None]:
    for mode in MODES:
        labels = [each.label for each in results.entrants if isinstance(each, Contender) and each.mode == mode]
        yield speedup_plot(results, f"{mode.capitalize()} int8 Linear on each engine", labels)
    for compiled, title in ((False, "Eager"), (True, "Compiled")):
        paths = [each for each in results.entrants if isinstance(each, PathResult) and each.compiled == compiled]
        yield speedup_plot(results, f"{title} Linear with no engine", [each.label for each in paths])


def _name(each: Contender | PathResult) -> tuple[Piece, str]:
    """For the columns of the engine and the mode."""
    if isinstance(each, Contender):
        return Ref("engine", each.engine), each.mode
    return "Inductor" if each.compiled else "eager", each.recipe


def _summary(results: Benchmarks) -> Iterator[Row]:
    for each in results.entrants:
        if found := sorted((speedup, shape.label) for shape, speedup in results.speedups(each.label)):
            lossy = fastest.lossy_shapes(results, each.label)
            wins = text(
                f"{sum(speedup > 1 for speedup, _ in found)} of {counted(len(found), 'shape')}",
                text("; ", LOSSY, f" at {lossy}") if lossy else None,
            )
            yield row(
                *_name(each), wins, *(f"{fastest.factor(value)}× at {shape}" for value, shape in (found[0], found[-1]))
            )
        else:
            yield row(*_name(each), _failure(each), "", "")


def _failure(each: Contender | PathResult) -> Text:
    return text(Mark("raises" if each.raised else "unknown"), " ", each.raised or each.not_run)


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
    rows = tuple(_row(result, each) for result in results.results for each in (result.baseline, *result.entrants))
    return Table(tuple(column(*pair) for pair in titles.items()), rows, "timings", "benchmarks")


def terminal_blocks(results: Benchmarks) -> Iterator[Block]:
    """A table for each shape, narrow enough for a terminal. Each reason for a failure is given once."""
    whole = table(results)
    reasons: dict[Text, None] = {}
    yield machine(results)
    for shape, rows in groupby(whole.rows, lambda each: each.key):
        narrow = []
        for _, engine, mode, time, *figures in (each.cells for each in rows):
            if isinstance(time[0], Mark):
                reasons[time] = None
            narrow.append(row(mode, engine, time[:1], *figures))
        columns = (whole.columns[2], whole.columns[1], *whole.columns[3:])
        yield Section(shape, (Table(columns, tuple(narrow)),))
    yield from map(paragraph, reasons)
    yield paragraph(fastest.sentence(results))


def _row(result: ShapeResult, each: Contender | PathResult) -> Row:
    engine, mode = _name(each)
    facets = {"Engine": (plain(text(engine)),), "Mode": (mode,)}
    figures: tuple[Piece, ...] = (_failure(each), "", "", "", "")
    if each.timing:
        error = "" if each == result.baseline else fastest.error_text(each)
        spread = "one call" if each.timing.turns == 1 else f"{each.timing.iqr_us:,.1f}"
        figures = (
            f"{each.timing.median_us:,.1f}",
            spread,
            fastest.factor(result.speedup(each) or 0),
            f"{each.weight_bytes:,}",
            error,
        )
    # The mark is not beside the error, which must stay a number to be sorted.
    marked = text(mode, fastest.error_mark(each))
    return row(result.shape.label, engine, marked, *figures, key=result.shape.label, facets=facets)


def _kernels(results: Benchmarks) -> Iterator[Row]:
    found: dict[str, dict[str, list[str]]] = {}
    for result in results.results:
        for each in (each for each in result.paths if each.timing):
            found.setdefault(each.label, {}).setdefault(each.kernel, []).append(result.shape.label)
    for label, kernels in found.items():
        usual = max(kernels, key=lambda kernel: len(kernels[kernel]))
        named = {kernel: Code(kernel) if kernel else "a loop of Inductor's own" for kernel in kernels}
        others = (text(named[each], f" at {', '.join(kernels[each])}") for each in kernels if each != usual)
        yield row(label, joined([named[usual], *others], "; "))


def _method(results: Benchmarks) -> tuple[Block, ...]:
    return (*_method_for_engines(results), *_method_for_paths(results))


def _method_for_paths(results: Benchmarks) -> Iterator[Block]:
    if kernels := tuple(_kernels(results)):
        yield paragraph(
            "The other paths take and return float tensors; bfloat16 takes and returns bfloat16. Compiled means ",
            Code("torch.compile"),
            " with Inductor's freezing on, and its time includes the checks of each call, which a whole model pays "
            "once. PT2E uses the default config of ",
            Code("X86InductorQuantizer"),
            ". torchao's paths use ",
            Code("quantize_"),
            " with ",
            Code("Int8DynamicActivationInt8WeightConfig"),
            " or ",
            Code("Int8WeightOnlyConfig"),
            ", and ",
            Code("set_inductor_config=False"),
            ". All quantize weights per channel. Their speed depends much on the CPU's int8 and bfloat16 "
            "instructions. Without VNNI, PT2E's eight-bit activations saturate, which shows in its error.",
        )
        yield Table((column("path"), column("kernel", "Multiplies with")), kernels, "paths")


def _method_for_engines(results: Benchmarks) -> tuple[Block, ...]:
    return (
        paragraph(
            "Each layer is timed with ",
            Code("torch.utils.benchmark"),
            f". For each shape the contenders take turns, {results.rounds} times over. The median is over those "
            "turns, and the spread is their interquartile range. One whose calls are slow stops after about a "
            "second. On an engine, static Linear takes and returns a "
            "quantized tensor, so its time leaves out the conversions. Dynamic Linear takes a float tensor "
            "and quantizes it on each call.",
        ),
        paragraph(
            "All contenders have the weights of one float layer, for an engine quantized per tensor and packed. "
            "Weight bytes count the values, without padding. The error is the ratio of signal to noise against the "
            "float32 output, so higher is better."
        ),
    )
