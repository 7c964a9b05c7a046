"""Times each way to run a Linear against eager float32."""

import statistics
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, TypeVar

import msgspec
import torch
from msgspec.structs import replace
from torch.utils.benchmark import Timer

from torch_atlas.core.events import Request
from torch_atlas.core.machine import cpu_name, platform_name
from torch_atlas.features.quantization.benchmarks.extract.paths import (
    NotInstalledError,
    on_engine,
    on_path,
    product_kernel,
)
from torch_atlas.features.quantization.benchmarks.records import (
    MODES,
    PATHS,
    BenchmarkOptions,
    Benchmarks,
    Contender,
    LinearPath,
    PathResult,
    QuantizationMode,
    Shape,
    ShapeResult,
    Timing,
)
from torch_atlas.observe.extract.comparing import decibels, rounded
from torch_atlas.worker import compat, progress
from torch_atlas.worker.build import check_engine, cpu_lacks_vnni, supported_engines
from torch_atlas.worker.messages import error_text

Result = TypeVar("Result", Contender, PathResult)
#: A first call that takes longer is not explained by cold caches.
_SURELY_SLOW_SECONDS = 0.1


@dataclass
class _TimedLayer:
    layer: Callable[[Any], Any]
    input: Any
    #: A layer runs on the engine that packed its weights, but some kernels still ask which one is selected.
    engine: str = ""
    microseconds: list[float] = field(default_factory=list)
    #: In one turn. None until the first, and 0 if a single call is longer than a turn.
    calls: int | None = None

    def take_turn(self, options: BenchmarkOptions) -> None:
        if self.engine:
            torch.backends.quantized.engine = self.engine
        timer = Timer("layer(x)", globals={"layer": self.layer, "x": self.input}, num_threads=options.threads)
        if self.calls is None:
            once = self._seconds_of_one_call()
            if once > _SURELY_SLOW_SECONDS:
                self.calls, self.microseconds = 0, [once * 1e6]
                return
            self.calls = int(options.seconds_per_turn / timer.timeit(1).median)
        if self.calls:
            self.microseconds.append(timer.timeit(self.calls).median * 1e6)
        elif sum(self.microseconds) < options.most_seconds * 1e6:
            # The timer would warm up with two more calls.
            self.microseconds.append(self._seconds_of_one_call() * 1e6)

    def _seconds_of_one_call(self) -> float:
        start = time.perf_counter()
        self.layer(self.input)
        return time.perf_counter() - start

    def timing(self, rounds: int) -> Timing:
        turns = len(self.microseconds)
        low, median, high = statistics.quantiles(self.microseconds * (2 if turns == 1 else 1), n=4, method="inclusive")
        return Timing(round(median, 2), round(high - low, 2), turns if turns < rounds else 0)


def extract(request: Request) -> Benchmarks:
    options = msgspec.json.decode(request.options, type=BenchmarkOptions)
    for engine in options.engines:
        check_engine(engine)
    engines = list(options.engines or supported_engines())
    # A layer is compiled for a number of threads, and would be compiled again for the timer's.
    torch.set_num_threads(options.threads)
    results: list[ShapeResult] = []
    with torch.no_grad():
        for shape in options.shapes:
            progress.report(len(results), len(options.shapes), "timing Linear")
            results.append(_measure(shape, engines, options))
    progress.report(len(results), len(options.shapes), "timing Linear")
    return Benchmarks(
        str(torch.__version__),
        cpu_name(),
        platform_name(),
        torch.backends.cpu.get_cpu_capability(),
        options.threads,
        options.rounds,
        tuple(results),
        getattr(sys.modules.get("torchao"), "__version__", ""),
        cpu_lacks_vnni(),
    )


def _measure(shape: Shape, engines: list[str], options: BenchmarkOptions) -> ShapeResult:
    torch.manual_seed(0)
    linear = torch.nn.Linear(shape.in_features, shape.out_features)
    x = torch.randn(shape.batch, shape.in_features)
    baseline = _TimedLayer(linear, x)
    contenders = [_contender(linear, x, engine, mode) for engine in engines for mode in MODES]
    if "torch._dynamo" in sys.modules:
        # Dynamo keeps only a few compilations of one function.
        torch.compiler.reset()
    paths = [_path(linear, x, PATHS[name]) for name in options.paths]
    # Turns alternate, so that a busy moment of the machine slows all alike.
    for _ in range(options.rounds):
        for each in (baseline, *(runner for _, runner in (*contenders, *paths) if runner)):
            each.take_turn(options)
    rounds = options.rounds
    return ShapeResult(
        shape, baseline.timing(rounds), linear.weight.nbytes, _timed(contenders, rounds), _timed(paths, rounds)
    )


def _timed(results: list[tuple[Result, _TimedLayer | None]], rounds: int) -> tuple[Result, ...]:
    return tuple(replace(each, timing=runner.timing(rounds)) if runner else each for each, runner in results)


def _contender(linear: Any, x: Any, engine: str, mode: QuantizationMode) -> tuple[Contender, _TimedLayer | None]:
    torch.backends.quantized.engine = engine
    try:
        layer, given = on_engine(linear, x, mode)
        error = rounded(decibels(layer(given).dequantize(), linear(x)))
    except compat.NotInThisTorchError as gone:
        return Contender(engine, mode, not_run=f"{gone}."), None
    except RuntimeError as raised:
        return Contender(engine, mode, raised=error_text(raised)), None
    return Contender(engine, mode, None, layer.weight().int_repr().nbytes, error), _TimedLayer(layer, given, engine)


def _path(linear: Any, x: Any, path: LinearPath) -> tuple[PathResult, _TimedLayer | None]:
    result = PathResult(path.recipe, path.compiled)
    try:
        layer, given, size = on_path(linear, x, path)
        error = rounded(decibels(layer(given), linear(x)))
    except NotInstalledError as absent:
        return replace(result, not_run=str(absent)), None
    except Exception as raised:
        return replace(result, raised=error_text(raised)), None
    kernel, seconds = product_kernel(layer, given)
    # So slow a call is not worth making again, and the profiler adds nothing to it.
    runner = _TimedLayer(layer, given, "", [seconds * 1e6], 0) if seconds > 1 else _TimedLayer(layer, given)
    return replace(result, weight_bytes=size, error_db=error, kernel=kernel), runner
