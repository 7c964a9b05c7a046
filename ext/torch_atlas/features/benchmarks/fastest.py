"""Which way to run a Linear is fastest at which shape."""

from collections import Counter
from collections.abc import Iterable, Iterator

from torch_atlas.document.elements import Block, Row, Table, column, counted, paragraph, row
from torch_atlas.features.benchmarks.records import Benchmarks, Contender, PathResult, ShapeResult
from torch_atlas.features.quantization.probes import NOISE_DB

_MOST_NAMED = 3


def fastest_of(result: ShapeResult, entrants: Iterable[Contender | PathResult]) -> Contender | PathResult:
    """Eager float32 takes part. One whose output is mostly noise does not."""
    sound = (each for each in entrants if each.error_db is None or each.error_db > NOISE_DB)
    return max((result.baseline, *sound), key=lambda each: result.speedup(each) or 0)


def sentence(results: Benchmarks) -> str:
    wins = Counter(fastest_of(each, each.entrants).label for each in results.results)
    named = "; ".join(f"{label} at {count}" for label, count in wins.most_common(_MOST_NAMED))
    return f"Of {counted(len(results.results), 'shape')}, the fastest is {named}." if wins else "No shape was timed."


def blocks(results: Benchmarks) -> Iterator[Block]:
    has_both = bool(results.engines) and any(each.paths for each in results.results)
    columns = [column("shape", "Batch × in × out"), column("fastest"), column("speed-up", "Speed-up")]
    columns.append(column("error", "Error dB"))
    if has_both:
        columns += [
            column("without", "Fastest without the deprecated stack"),
            column("its-speed-up", "Its speed-up"),
            column("its-error", "Its error dB"),
        ]
    yield Table(tuple(columns), tuple(_row(each, has_both=has_both) for each in results.results), "shapes")
    if results.engines:
        yield paragraph(
            "Speed-ups are over eager float32. An engine's static Linear is timed without quantizing its input and "
            "dequantizing its output, as in the middle of a quantized model.",
            style="note",
        )


def _row(result: ShapeResult, *, has_both: bool) -> Row:
    winners = [fastest_of(result, result.entrants)]
    winners += [fastest_of(result, result.paths)] if has_both else []
    cells = (cell for each in winners for cell in (each.label, factor(result.speedup(each) or 0), error_text(each)))
    return row(result.shape.label, *cells, key=result.shape.label)


def factor(speedup: float) -> str:
    return f"{speedup:.2f}" if speedup >= 0.1 else f"{speedup:.2g}"


def error_text(each: Contender | PathResult) -> str:
    return "exact" if each.error_db is None else f"{each.error_db:g}"
