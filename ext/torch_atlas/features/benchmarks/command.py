"""``torch-atlas bench``"""

import argparse
import re
from itertools import product

import msgspec

from torch_atlas.core import limits
from torch_atlas.core.errors import AtlasError
from torch_atlas.core.request import Request
from torch_atlas.features.benchmarks import pages as benchmarks
from torch_atlas.features.benchmarks.records import BENCHMARK_FILE, Benchmarks, Options, Shape
from torch_atlas.store.child import run as run_in_child
from torch_atlas.terminal import output

#: The short and long shapes of PyTorch's own quantized Linear microbenchmark.
_PYTORCH_SHAPES = ((1, 1, 1), (4, 256, 128), (16, 512, 256), *product((32, 64), (128, 512), (64, 128)))
_TRANSFORMER_SHAPES = ((1, 768, 3072), (128, 768, 768), (64, 1024, 1024), (128, 768, 3072))
_MOST_THREADS = 1024


def run(options: argparse.Namespace) -> int:
    if not 1 <= options.threads <= _MOST_THREADS:
        raise AtlasError(f"--threads is {options.threads}. Give a number from 1 to {_MOST_THREADS}.")
    shapes = [_shape(each) for each in options.shapes or ()] or [
        Shape(*each) for each in (*_PYTORCH_SHAPES, *_TRANSFORMER_SHAPES)
    ]
    engines = [name.strip().lower() for each in options.engines or () for name in each.split(",")]
    if options.output:
        BENCHMARK_FILE.check_writable(options.output)
    wanted = Options(
        tuple(sorted(set(shapes), key=lambda each: (each.multiply_adds, each))),
        tuple(dict.fromkeys(engines)),
        options.threads,
    )
    bars = output.ProgressBars()
    try:
        results = run_in_child(Request("benchmark", options=msgspec.json.encode(wanted).decode()), Benchmarks, bars)
    finally:
        bars.close()
    if options.output:
        BENCHMARK_FILE.write(options.output, results, indent=True)
    if options.json:
        output.show(BENCHMARK_FILE.encode(results, indent=True).decode())
    else:
        output.show_blocks([benchmarks.machine(results), benchmarks.table(results)])
    return 0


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
