"""Which way to run a Linear is fastest at which shape."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

from torch_atlas.document.elements import (
    Block,
    Mark,
    Piece,
    Row,
    Table,
    Text,
    column,
    counted,
    lines,
    paragraph,
    row,
    text,
)
from torch_atlas.document.plain import plain
from torch_atlas.features.quantization.benchmarks.records import Benchmarks, Contender, PathResult, ShapeResult
from torch_atlas.features.quantization.patterns.outcomes import LOSSY
from torch_atlas.features.quantization.patterns.surveys import LOSSY_DB, NOISE_DB

_MOST_NAMED = 3


def fastest_of(result: ShapeResult, entrants: Iterable[Contender | PathResult]) -> Contender | PathResult:
    """Eager float32 takes part. One whose output is mostly noise does not."""
    sound = (each for each in entrants if each.error_db is None or each.error_db > NOISE_DB)
    return max((result.baseline, *sound), key=lambda each: result.speedup(each) or 0)


def sentence(results: Benchmarks) -> str:
    wins = Counter(plain(_marked(fastest_of(each, each.entrants))) for each in results.results)
    most = wins.most_common(_MOST_NAMED)
    named = [f"{label} at {count}" for label, count in most]
    if rest := wins.total() - sum(count for _, count in most):
        named.append(f"another at {rest}")
    return f"Of {counted(wins.total(), 'shape')}, the fastest is {'; '.join(named)}." if wins else "No shape was timed."


def is_lossy(each: Contender | PathResult) -> bool:
    return each.error_db is not None and each.error_db < LOSSY_DB


def lossy_shapes(results: Benchmarks, label: str) -> int:
    """Count the shapes at which the contender or path with this label is lossy."""
    return sum(is_lossy(each) for result in results.results for each in result.entrants if each.label == label)


def error_mark(each: Contender | PathResult) -> Text:
    """Make the mark that follows a result whose output is far from float32's. For any other it is empty."""
    if not is_lossy(each):
        return ()
    return text(" ", LOSSY if (each.error_db or 0) > NOISE_DB else Mark("wrong"))


def _marked(each: Contender | PathResult) -> Text:
    return text(each.label, error_mark(each))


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
    if any(is_lossy(fastest_of(each, among)) for each in results.results for among in (each.entrants, each.paths)):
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


def _row(result: ShapeResult, *, has_both: bool) -> Row:
    without = _cells(result, result.paths) if has_both else ()
    return row(result.shape.label, *_cells(result, result.entrants), *without, key=result.shape.label)


def _cells(result: ShapeResult, entrants: Sequence[Contender | PathResult]) -> tuple[Piece, ...]:
    """Give the name, speed-up and error of the fastest. If it is lossy, a second line has the fastest that is not."""
    best, other = fastest_of(result, entrants), fastest_of(result, (each for each in entrants if not is_lossy(each)))
    instead = f"Else {other.label}: {factor(result.speedup(other) or 0)}×" if is_lossy(best) else None
    return lines([_marked(best), instead]), factor(result.speedup(best) or 0), error_text(best)


def factor(speedup: float) -> str:
    return f"{speedup:.2f}" if speedup >= 0.1 else f"{speedup:.2g}"


def error_text(each: Contender | PathResult) -> str:
    return "exact" if each.error_db is None else f"{each.error_db:g}"
