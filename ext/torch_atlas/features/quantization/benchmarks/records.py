"""Holds the timings of quantized Linear against float32, and the options that ask for them."""

from typing import Annotated, Literal, NamedTuple

import msgspec

from torch_atlas.core.record import Record
from torch_atlas.features.quantization.patterns.surveys import LOSSY_DB

QuantizationMode = Literal["static", "dynamic"]
MODES: tuple[QuantizationMode, ...] = ("static", "dynamic")

Count = Annotated[int, msgspec.Meta(ge=1, le=2**40)]
Recipe = Literal[
    "float32", "bfloat16", "PT2E static", "PT2E dynamic", "torchao int8 dynamic", "torchao int8 weight-only"
]


class LinearPath(NamedTuple):
    recipe: Recipe
    compiled: bool


#: By the name that ``--paths`` takes. Eager float32 is the baseline, and an eager PT2E model only simulates int8.
PATHS = {
    "float32-compiled": LinearPath("float32", compiled=True),
    "bfloat16": LinearPath("bfloat16", compiled=False),
    "bfloat16-compiled": LinearPath("bfloat16", compiled=True),
    "pt2e-static": LinearPath("PT2E static", compiled=True),
    "pt2e-dynamic": LinearPath("PT2E dynamic", compiled=True),
    "int8-dynamic": LinearPath("torchao int8 dynamic", compiled=False),
    "int8-dynamic-compiled": LinearPath("torchao int8 dynamic", compiled=True),
    "int8-weight-only": LinearPath("torchao int8 weight-only", compiled=False),
    "int8-weight-only-compiled": LinearPath("torchao int8 weight-only", compiled=True),
}


class Shape(Record, frozen=True, order=True):
    batch: Count
    in_features: Count
    out_features: Count

    @property
    def label(self) -> str:
        return f"{self.batch}×{self.in_features}×{self.out_features}"

    @property
    def multiply_adds(self) -> int:
        return self.batch * self.in_features * self.out_features


class BenchmarkOptions(Record, frozen=True):
    shapes: tuple[Shape, ...]
    #: Empty means every engine that the build supports.
    engines: tuple[str, ...] = ()
    threads: int = 1
    #: Keys of PATHS.
    paths: tuple[str, ...] = ()
    #: How often each contender takes its turn, and for how long.
    rounds: int = 15
    seconds_per_turn: float = 0.02
    #: A contender whose one call outlasts a turn stops taking turns when they add up to this.
    most_seconds: float = 1.0


class Timing(Record, frozen=True):
    """Holds the microseconds that one call took, over all rounds."""

    median_us: Annotated[float, msgspec.Meta(ge=1e-6, le=1e12)]
    iqr_us: Annotated[float, msgspec.Meta(ge=0, le=1e12)]
    #: How many turns it had, if it was too slow to take part in all rounds.
    turns: int = 0


class Contender(Record, frozen=True):
    engine: str
    mode: QuantizationMode
    #: None if it raised.
    timing: Timing | None = None
    weight_bytes: int = 0
    #: Signal to noise ratio against float32. None if it raised, or if the outputs were equal.
    error_db: float | None = None
    raised: str = ""
    #: Why it could not even be tried.
    not_run: str = ""

    @property
    def label(self) -> str:
        return f"{self.engine} {self.mode}"


class PathResult(Record, frozen=True):
    """Holds the result of a way that needs no engine. The fields that a Contender has too mean the same."""

    recipe: str
    compiled: bool
    timing: Timing | None = None
    weight_bytes: int = 0
    error_db: float | None = None
    raised: str = ""
    not_run: str = ""
    #: The operator that multiplied the matrices. Empty if the compiler wrote its own loop.
    kernel: str = ""

    @property
    def label(self) -> str:
        return f"{self.recipe}, {'compiled' if self.compiled else 'eager'}"


Entrant = Contender | PathResult


def is_lossy(each: Entrant) -> bool:
    return each.error_db is not None and each.error_db < LOSSY_DB


class ShapeResult(Record, frozen=True):
    shape: Shape
    float32: Timing
    float32_weight_bytes: int
    contenders: tuple[Contender, ...] = ()
    paths: tuple[PathResult, ...] = ()

    @property
    def baseline(self) -> PathResult:
        return PathResult("float32", False, self.float32, self.float32_weight_bytes)

    @property
    def entrants(self) -> tuple[Entrant, ...]:
        return (*self.contenders, *self.paths)

    def speedup(self, contender: Entrant) -> float | None:
        return self.float32.median_us / contender.timing.median_us if contender.timing else None


class Benchmarks(Record, frozen=True):
    torch: str
    cpu: str
    platform: str
    #: The widest vector instructions that PyTorch uses on this CPU, such as AVX512.
    instructions: str
    threads: int
    rounds: int
    results: tuple[ShapeResult, ...] = ()
    #: Its version, if a path used it.
    torchao: str = ""
    #: Known to be an x86 CPU without the instructions that sum 8-bit products in 32 bits.
    lacks_vnni: bool = False

    @property
    def engines(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(each.engine for result in self.results for each in result.contenders))

    @property
    def entrants(self) -> list[Entrant]:
        """List one result of each contender and path, for the sake of its name."""
        return list({each.label: each for result in self.results for each in result.entrants}.values())

    def speedups(self, label: str) -> list[tuple[Shape, float]]:
        own = ((result, each) for result in self.results for each in result.entrants if each.label == label)
        return [(result.shape, speedup) for result, each in own if (speedup := result.speedup(each))]

    def lossy_shapes(self, label: str) -> int:
        return sum(is_lossy(each) for result in self.results for each in result.entrants if each.label == label)
