"""Times quantized Linear against float32."""

import math
import statistics
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import msgspec
import torch
from torch.utils.benchmark import Timer

from torch_atlas.core.errors import AtlasError
from torch_atlas.core.machine import cpu_name, platform_name
from torch_atlas.core.request import Request
from torch_atlas.features.benchmarks.records import (
    MODES,
    BenchmarkOptions,
    Benchmarks,
    Contender,
    QuantizationMode,
    Shape,
    ShapeResult,
    Timing,
)
from torch_atlas.features.quantization.extract.engines import check_engine, supported_engines
from torch_atlas.worker import compat, progress
from torch_atlas.worker.messages import error_text

#: Seven-bit activations: without VNNI the x86 kernels saturate on eight.
_ACTIVATION_LEVELS = 127


@dataclass
class _TimedLayer:
    layer: Callable[[Any], Any]
    input: Any
    #: A layer runs on the engine that packed its weights, but some kernels still ask which one is selected.
    engine: str = ""
    microseconds: list[float] = field(default_factory=list)
    calls: int = 0

    def take_turn(self, options: BenchmarkOptions) -> None:
        if self.engine:
            torch.backends.quantized.engine = self.engine
        timer = Timer("layer(x)", globals={"layer": self.layer, "x": self.input}, num_threads=options.threads)
        self.calls = self.calls or max(1, round(options.seconds_per_turn / timer.timeit(1).median))
        self.microseconds.append(timer.timeit(self.calls).median * 1e6)

    @property
    def timing(self) -> Timing:
        low, median, high = statistics.quantiles(self.microseconds, n=4, method="inclusive")
        return Timing(round(median, 2), round(high - low, 2))


def extract(request: Request) -> Benchmarks:
    options = msgspec.json.decode(request.options, type=BenchmarkOptions)
    for engine in options.engines:
        check_engine(engine)
    engines = options.engines or supported_engines()
    if not engines:
        raise AtlasError("This build of torch has no quantization engine, so there is nothing to time.")
    results: list[ShapeResult] = []
    with torch.no_grad():
        for shape in options.shapes:
            progress.report(len(results), len(options.shapes), "timing Linear")
            results.append(_measure(shape, list(engines), options))
    progress.report(len(results), len(options.shapes), "timing Linear")
    return Benchmarks(
        str(torch.__version__),
        cpu_name(),
        platform_name(),
        torch.backends.cpu.get_cpu_capability(),
        options.threads,
        options.rounds,
        tuple(results),
    )


def _measure(shape: Shape, engines: list[str], options: BenchmarkOptions) -> ShapeResult:
    torch.manual_seed(0)
    linear = torch.nn.Linear(shape.in_features, shape.out_features)
    x = torch.randn(shape.batch, shape.in_features)
    expected = linear(x)
    baseline = _TimedLayer(linear, x)
    contenders: list[tuple[Contender, _TimedLayer | None]] = []
    for engine in engines:
        torch.backends.quantized.engine = engine
        for mode in MODES:
            try:
                runner = _TimedLayer(*_quantized(linear, x, expected, mode), engine)
                error = _decibels(expected, runner.layer(runner.input).dequantize())
                weight_bytes = runner.layer.weight().int_repr().nbytes  # type: ignore[attr-defined]
                contenders.append((Contender(engine, mode, None, weight_bytes, error), runner))
            except RuntimeError as raised:
                contenders.append((Contender(engine, mode, raised=error_text(raised)), None))
    # Turns alternate, so that a busy moment of the machine slows all alike.
    for _ in range(options.rounds):
        for each in (baseline, *(runner for _, runner in contenders if runner)):
            each.take_turn(options)
    timed = tuple(
        msgspec.structs.replace(each, timing=runner.timing) if runner else each for each, runner in contenders
    )
    return ShapeResult(shape, baseline.timing, linear.weight.nbytes, timed)


def _quantized(linear: Any, x: Any, expected: Any, mode: QuantizationMode) -> tuple[Any, Any]:
    """A quantized layer with the weights of ``linear``, and its input."""
    try:
        module = compat.private("torch.ao.nn.quantized" + (".dynamic" if mode == "dynamic" else ""), "Linear")
    except compat.NotInThisTorchError as error:
        raise AtlasError(f"{error}, so there is nothing to time.") from error
    layer = module(linear.in_features, linear.out_features)
    weight = torch.quantize_per_tensor(linear.weight, linear.weight.abs().max().item() / 127, 0, torch.qint8)
    # Assigning to layer.weight would not reach the packed weights.
    layer.set_weight_bias(weight, linear.bias)
    if mode == "dynamic":
        return layer, x
    layer.scale, layer.zero_point = _scale_and_zero_point(expected, 255)
    return layer, torch.quantize_per_tensor(x, *_scale_and_zero_point(x, _ACTIVATION_LEVELS), torch.quint8)


def _scale_and_zero_point(values: Any, levels: int) -> tuple[float, int]:
    low, high = min(values.min().item(), 0.0), max(values.max().item(), 0.0)
    scale = (high - low) / levels or 1.0
    return scale, round(-low / scale)


def _decibels(expected: Any, actual: Any) -> float | None:
    noise = (expected - actual).norm().item()
    return round(20 * math.log10(expected.norm().item() / noise), 1) if noise else None
