import json
import random
import re

import msgspec
import pytest

from support.commands import python
from torch_atlas.core.names import slug
from torch_atlas.core.request import Request
from torch_atlas.features.quantization.probes import Probes
from torch_atlas.store.child import run

ENGINES = ("x86", "fbgemm", "qnnpack", "onednn")
# Each script runs in a fork of its own, so that none sees what another did.
RUNNER = """
import contextlib, io, json, multiprocessing, sys, torch._dynamo, torch._inductor, torch.ao.quantization.quantize_fx

def output(script):
    with contextlib.redirect_stdout(io.StringIO()) as printed:
        try:
            exec(script, {"__name__": "__main__"})
        except Exception as error:
            print(f"raised {type(error).__name__}")
    return printed.getvalue()

with multiprocessing.get_context("fork").Pool(1, maxtasksperchild=1) as pool:
    print(json.dumps(pool.map(output, json.load(sys.stdin), 1)))
"""


def cells_of(facts, backend):
    return [(name, cell) for name, each in facts.probes(backend).patterns.items() for cell in each.cells]


def test_nine_cells_in_ten_have_an_outcome_and_the_rest_a_reason(full_facts):
    cells = [cell for engine in ENGINES for _, cell in cells_of(full_facts, engine)]
    declared = sum(len(each.dtype_configs) for engine in ENGINES for each in full_facts.backend(engine).patterns)
    assert len(cells) == declared
    assert sum(cell.outcome != "not-run" for cell in cells) >= 0.9 * declared
    assert all(cell.detail for cell in cells if cell.outcome in ("not-run", "raises"))


def test_backends_without_an_engine_of_their_own(full_facts):
    assert full_facts.probes("native").engine == full_facts.build.default_engine
    for backend in ("tensorrt", "executorch"):
        assert {(cell.outcome, "no engine" in cell.detail) for _, cell in cells_of(full_facts, backend)} == {
            ("not-run", True)
        }


@pytest.mark.pinned
@pytest.mark.parametrize(
    ("backend", "pattern", "outcome", "kernel"),
    [
        ("x86", "torch.nn.Linear", "quantized", "quantized.linear.default"),
        ("x86", "torch.nn.Conv2d+torch.nn.ReLU", "fused", "quantized.conv2d_relu.new"),
        # These keep their float class.
        ("x86", "torch.nn.PixelShuffle", "quantized", "aten.pixel_shuffle.default"),
        # FX ignores a qconfig that misses the fixed range.
        ("x86", "torch.nn.Sigmoid", "quantized", "aten.sigmoid.default"),
        ("onednn", "torch.nn.Linear+torch.nn.LeakyReLU", "fused", "quantized.linear_leaky_relu.default"),
    ],
)
def test_the_kernels_decide(full_facts, backend, pattern, outcome, kernel):
    cell = full_facts.probes(backend).cell(pattern, 0)
    assert (cell.outcome, cell.kernels) == (outcome, (kernel,))
    assert cell.error_db > 20


def test_printed_scripts_reproduce_their_outcomes(full_site, full_facts):
    ran = [(engine, *pair) for engine in ENGINES for pair in cells_of(full_facts, engine) if pair[1].script]
    sample = random.Random(0).sample(ran, 16) + [each for each in ran if each[2].outcome == "raises"][::25]
    scripts = [full_facts.probes(engine).script(cell) for engine, _, cell in sample]
    outputs = json.loads(python("-c", RUNNER, input=json.dumps(scripts)).stdout)
    for (_, pattern, cell), script, output in zip(sample, scripts, outputs, strict=True):
        assert script in [
            each.text_content() for each in full_site.page(f"reference/patterns/{slug(pattern)}").iter("pre")
        ]
        if cell.outcome == "raises":
            assert output == f"raised {cell.detail.partition(':')[0]}\n"
            continue
        assert output.startswith("kernels:")
        assert all("::".join(each.split(".")[:2]) in output for each in cell.kernels if each.startswith("quantized."))
        if cell.error_db is not None:
            assert float(re.search(r"error: (\S+) dB", output)[1]) == pytest.approx(cell.error_db, abs=0.2)


def test_a_second_run_gives_the_same_bytes(full_facts):
    assert msgspec.json.encode(run(Request("probes", "qnnpack"), Probes)) == msgspec.json.encode(
        full_facts.probes("qnnpack")
    )
