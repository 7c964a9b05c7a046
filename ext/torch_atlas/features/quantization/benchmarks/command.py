"""Implements ``torch-atlas bench``."""

import argparse
import re
from collections.abc import Sequence
from itertools import product
from pathlib import Path

import msgspec

from torch_atlas.core import limits
from torch_atlas.core.errors import AtlasError
from torch_atlas.core.feature import Command, Feature
from torch_atlas.core.names import unknown_name
from torch_atlas.core.part import Part
from torch_atlas.core.project import Project
from torch_atlas.features.quantization.benchmarks import pages
from torch_atlas.features.quantization.benchmarks.file import BENCHMARK_FILE
from torch_atlas.features.quantization.benchmarks.records import PATHS, BenchmarkOptions, Benchmarks, Shape
from torch_atlas.store.child import run_once
from torch_atlas.terminal import output

#: The short and long shapes of PyTorch's own quantized Linear microbenchmark.
_PYTORCH_SHAPES = ((1, 1, 1), (4, 256, 128), (16, 512, 256), *product((32, 64), (128, 512), (64, 128)))
_TRANSFORMER_SHAPES = ((1, 768, 3072), (128, 768, 768), (64, 1024, 1024), (128, 768, 3072))
_MOST_THREADS = 1024
_NO_PATHS = "none"
_TIMINGS = Part("benchmarks", Benchmarks, "torch_atlas.features.quantization.benchmarks.extract.timing:extract")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("-o", "--output", type=Path, metavar="FILE", help="store the results here")
    parser.add_argument("--shapes", "--shape", nargs="+", action="extend", metavar="BATCHxINxOUT")
    parser.add_argument("--engines", "--engine", nargs="+", action="extend", metavar="ENGINE")
    choices = f"beside the engines, only these: {', '.join(PATHS)}, or {_NO_PATHS}"
    parser.add_argument("--paths", "--path", nargs="+", action="extend", metavar="PATH", help=choices)
    parser.add_argument("--threads", type=int, default=1)


def run(options: argparse.Namespace, features: Sequence[Feature]) -> int:
    if not 1 <= options.threads <= _MOST_THREADS:
        raise AtlasError(f"--threads is {options.threads}. Give a number from 1 to {_MOST_THREADS}.")
    shapes = set(map(_shape, options.shapes or ())) or {
        Shape(*each) for each in (*_PYTORCH_SHAPES, *_TRANSFORMER_SHAPES)
    }
    engines, paths = _names(options.engines), _names(options.paths) or list(PATHS)
    if strangers := [name for name in paths if name not in (*PATHS, _NO_PATHS)]:
        raise unknown_name("path", strangers[0], [*PATHS, _NO_PATHS])
    if options.output:
        BENCHMARK_FILE.check_writable(options.output)
    wanted = BenchmarkOptions(
        tuple(sorted(shapes, key=lambda each: (each.multiply_adds, each))),
        tuple(dict.fromkeys(engines)),
        options.threads,
        tuple(name for name in PATHS if name in paths),
    )
    with output.progress_bars() as bars:
        results = run_once(_TIMINGS, _TIMINGS.request("", Project(), msgspec.json.encode(wanted).decode()), bars)
    if options.output:
        BENCHMARK_FILE.write(options.output, results, indent=True)
    if options.json:
        output.show(BENCHMARK_FILE.encode(results, indent=True).decode())
    else:
        output.show_blocks(list(pages.terminal_blocks(results)))
    return 0


def _names(given: list[str] | None) -> list[str]:
    return [name.strip().lower() for each in given or () for name in each.split(",")]


def _shape(text: str) -> Shape:
    found = re.fullmatch(r"([1-9]\d{0,11})[x×,]([1-9]\d{0,11})[x×,]([1-9]\d{0,11})", text.lower().replace(" ", ""))
    if not found:
        raise AtlasError(f"{text!r} is not a shape. Write three positive numbers, BATCHxINxOUT, as in 64x1024x1024.")
    batch, inputs, outputs = map(int, found.groups())
    if max(batch * inputs, inputs * outputs, batch * outputs) > limits.BENCHMARK_ELEMENTS:
        raise AtlasError(
            f"The shape {text} has a tensor over the limit of {limits.BENCHMARK_ELEMENTS:,} elements. Use a smaller "
            "one."
        )
    return Shape(batch, inputs, outputs)


COMMAND = Command(
    "bench", "time quantized Linear against float32", add_arguments, run, reads_torch=False, reads_snapshot=False
)
