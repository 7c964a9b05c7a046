"""Shows the stored timings: which way to run a Linear is fastest at which shape, and then every figure."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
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
    lines,
    paragraph,
    row,
    text,
)
from torch_atlas.document.phrases import prose
from torch_atlas.document.plain import plain
from torch_atlas.features.quantization.benchmarks.file import stored_timings
from torch_atlas.features.quantization.benchmarks.plots import speedup_plot
from torch_atlas.features.quantization.benchmarks.records import (
    MODES,
    Benchmarks,
    Contender,
    Entrant,
    PathResult,
    ShapeResult,
    is_lossy,
)
from torch_atlas.features.quantization.patterns.outcomes import LOSSY
from torch_atlas.features.quantization.patterns.surveys import LOSSY_DB, NOISE_DB

_TITLE = "Quantized Linear against float32"
_TURNS = (
    "Each layer is timed with `torch.utils.benchmark`. For each shape the contenders take turns, {} times over. "
    "The median is over those turns, and the spread is their interquartile range. One whose calls are slow stops after "
    "about a second. On an engine, static Linear takes and returns a quantized tensor, so its time leaves out the "
    "conversions. Dynamic Linear takes a float tensor and quantizes it on each call."
)
_WEIGHTS = (
    "All contenders have the weights of one float layer, for an engine quantized per tensor and packed. Weight bytes "
    "count the values, without padding. The error is the ratio of signal to noise against the float32 output, so "
    "higher is better."
)
_PATHS = (
    "The other paths take and return float tensors; bfloat16 takes and returns bfloat16. Compiled means "
    "`torch.compile` with Inductor's freezing on, and its time includes the checks of each call, which a whole model "
    "pays once. PT2E uses the default config of `X86InductorQuantizer`. torchao's paths use `quantize_` with "
    "`Int8DynamicActivationInt8WeightConfig` or `Int8WeightOnlyConfig`, and `set_inductor_config=False`. All quantize "
    "weights per channel. Their speed depends much on the CPU's int8 and bfloat16 instructions. Without VNNI, PT2E's "
    "eight-bit activations saturate, which shows in its error."
)
_MOST_NAMED = 3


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
        cure = "Run `torch-atlas bench -o data/benchmarks.json` in the folder of `conf.py`, or name another file in "
        return (prose(f"There are no stored results. {cure}`atlas_benchmarks`.", style="warning"),)
    lead = wins_sentence(results), " Whether int8 is faster depends on the shape and on the engine."
    found: list[Block] = [paragraph(*lead, style="lead"), machine(results)]
    if results.torch != torch_version:
        warning = f"These results are from torch {results.torch}, but this site describes torch {torch_version}."
        found.append(paragraph(warning, style="warning"))
    found += fastest_blocks(results)
    summary = Table(
        tuple(map(column, ("engine", "mode", "faster-on", "worst", "best"))), tuple(_summary(results)), "contenders"
    )
    scale = paragraph("A speed-up below 1 means that it is slower than eager float32.")
    found.append(Section("Each against float32", (scale, summary)))
    if plots := tuple(filter(None, _plots(results))):
        found.append(Section("Speed-up against size", plots))
    return (*found, Section("All timings", (table(results),)), Section("Method", (*_method(results),)))


def machine(results: Benchmarks) -> Block:
    threads = counted(results.threads, "thread")
    torchao = f" and torchao {results.torchao}" if results.torchao else ""
    cpu = f"{results.cpu} ({results.platform}, {results.instructions})"
    warning = " That CPU lacks VNNI, the instructions made for int8, so a newer one may rank them differently."
    return paragraph(
        f"Measured with torch {results.torch}{torchao} on {cpu}, with {threads}.",
        warning if results.lacks_vnni else None,
    )


def _plots(results: Benchmarks) -> Iterator[Picture | None]:
    for mode in MODES:
        labels = [each.label for each in results.entrants if isinstance(each, Contender) and each.mode == mode]
        yield speedup_plot(results, f"{mode.capitalize()} int8 Linear on each engine", labels)
    for compiled, title in ((False, "Eager"), (True, "Compiled")):
        paths = [each for each in results.entrants if isinstance(each, PathResult) and each.compiled == compiled]
        yield speedup_plot(results, f"{title} Linear with no engine", [each.label for each in paths])


def _name(each: Entrant) -> tuple[Piece, str]:
    """Return what stands in the columns of the engine and the mode."""
    if isinstance(each, Contender):
        return Ref("engine", each.engine), each.mode
    return "Inductor" if each.compiled else "eager", each.recipe


def _summary(results: Benchmarks) -> Iterator[Row]:
    for each in results.entrants:
        if found := sorted((speedup, shape.label) for shape, speedup in results.speedups(each.label)):
            lossy = results.lossy_shapes(each.label)
            wins = f"{sum(speedup > 1 for speedup, _ in found)} of {counted(len(found), 'shape')}"
            extremes = (f"{_factor(value)}× at {shape}" for value, shape in (found[0], found[-1]))
            yield row(*_name(each), text(wins, text("; ", LOSSY, f" at {lossy}") if lossy else None), *extremes)
        else:
            yield row(*_name(each), _failure(each), "", "")


def _failure(each: Entrant) -> Text:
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
    """Yield a table for each shape that is narrow enough for a terminal, and each reason for a failure once."""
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
    yield paragraph(wins_sentence(results))


def _row(result: ShapeResult, each: Entrant) -> Row:
    engine, mode = _name(each)
    facets = {"Engine": (plain(text(engine)),), "Mode": (mode,)}
    figures: tuple[Piece, ...] = (_failure(each), "", "", "", "")
    if each.timing:
        error = "" if each == result.baseline else _error_text(each)
        spread = "one call" if each.timing.turns == 1 else f"{each.timing.iqr_us:,.1f}"
        speedup = _factor(result.speedup(each) or 0)
        figures = f"{each.timing.median_us:,.1f}", spread, speedup, f"{each.weight_bytes:,}", error
    # The mark is not beside the error, which must stay a number to be sorted.
    marked = text(mode, _error_mark(each))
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


def _method(results: Benchmarks) -> Iterator[Block]:
    yield prose(_TURNS, str(results.rounds))
    yield paragraph(_WEIGHTS)
    if kernels := tuple(_kernels(results)):
        yield prose(_PATHS)
        yield Table((column("path"), column("kernel", "Multiplies with")), kernels, "paths")


def _fastest_of(result: ShapeResult, entrants: Iterable[Entrant]) -> Entrant:
    """Return the fastest of these and eager float32, passing over any whose output is mostly noise."""
    sound = (each for each in entrants if each.error_db is None or each.error_db > NOISE_DB)
    return max((result.baseline, *sound), key=lambda each: result.speedup(each) or 0)


def wins_sentence(results: Benchmarks) -> str:
    wins = Counter(plain(_marked(_fastest_of(each, each.entrants))) for each in results.results)
    most = wins.most_common(_MOST_NAMED)
    named = [f"{label} at {count}" for label, count in most]
    if rest := wins.total() - sum(count for _, count in most):
        named.append(f"another at {rest}")
    return f"Of {counted(wins.total(), 'shape')}, the fastest is {'; '.join(named)}." if wins else "No shape was timed."


def _error_mark(each: Entrant) -> Text:
    """Make the mark that follows a result whose output is far from float32's. For any other it is empty."""
    if not is_lossy(each):
        return ()
    return text(" ", LOSSY if (each.error_db or 0) > NOISE_DB else Mark("wrong"))


def _marked(each: Entrant) -> Text:
    return text(each.label, _error_mark(each))


def fastest_blocks(results: Benchmarks) -> Iterator[Block]:
    has_both = bool(results.engines) and any(each.paths for each in results.results)
    columns = [column("shape", "Batch × in × out"), column("fastest"), column("speed-up", "Speed-up")]
    columns.append(column("error", "Error dB"))
    if has_both:
        columns += [
            column("without", "Fastest without the deprecated stack"),
            column("its-speed-up", "Its speed-up"),
            column("its-error", "Its error dB"),
        ]
    yield Table(tuple(columns), tuple(_fastest_row(each, has_both=has_both) for each in results.results), "shapes")
    if any(is_lossy(_fastest_of(each, among)) for each in results.results for among in (each.entrants, each.paths)):
        yield paragraph(
            LOSSY,
            f" means less than {LOSSY_DB} dB of signal to noise against float32. Below such a path stands the fastest "
            "that is not.",
            style="note",
        )
    if results.engines:
        yield paragraph(
            "Speed-ups are over eager float32. An engine's static Linear is timed without quantizing its input and "
            "dequantizing its output, as in the middle of a quantized model.",
            style="note",
        )


def _fastest_row(result: ShapeResult, *, has_both: bool) -> Row:
    without = _fastest_cells(result, result.paths) if has_both else ()
    return row(result.shape.label, *_fastest_cells(result, result.entrants), *without, key=result.shape.label)


def _fastest_cells(result: ShapeResult, entrants: Sequence[Entrant]) -> tuple[Piece, ...]:
    """Give the name, speed-up and error of the fastest. If it is lossy, a second line has the fastest that is not."""
    best, other = _fastest_of(result, entrants), _fastest_of(result, (each for each in entrants if not is_lossy(each)))
    instead = f"Else {other.label}: {_factor(result.speedup(other) or 0)}×" if is_lossy(best) else None
    return lines([_marked(best), instead]), _factor(result.speedup(best) or 0), _error_text(best)


def _factor(speedup: float) -> str:
    return f"{speedup:.2f}" if speedup >= 0.1 else f"{speedup:.2g}"


def _error_text(each: Entrant) -> str:
    return "exact" if each.error_db is None else f"{each.error_db:g}"
