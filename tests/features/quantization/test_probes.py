import json
import random
import re

import pytest
from msgspec.structs import replace

from support.commands import python
from support.facts import observed_now
from torch_atlas.document.urls import slug
from torch_atlas.features.quantization.parts import BACKENDS, PROBES

ENGINES = ("x86", "fbgemm", "qnnpack", "onednn")
# Each script runs in a fork of its own, so that none sees what another did.
RUNNER = """
import contextlib, io, json, multiprocessing, sys, torch._dynamo, torch._inductor, torch.ao.quantization.quantize_fx

def output(script):
    with contextlib.redirect_stdout(io.StringIO()) as printed:
        try:
            exec(script, scope := {"__name__": "__main__"})
        except Exception as error:
            return f"raised {type(error).__name__}", []
    # The profiler shares no code with our recorder, and sees calls at every depth, with their dtypes.
    with torch.autograd.profiler.profile(record_shapes=True) as profile:
        exec(next(line for line in script.splitlines() if line.startswith("actual = ")), scope)
    return printed.getvalue(), [(event.name(), event.dtypes()) for event in profile.kineto_results.events()]

with multiprocessing.get_context("fork").Pool(1, maxtasksperchild=1) as pool:
    print(json.dumps(pool.map(output, json.load(sys.stdin), 1)))
"""


def cells_of(facts, backend):
    return [(name, cell) for name, each in facts.get(PROBES, backend).patterns.items() for cell in each.cells]


def test_nine_cells_in_ten_have_an_outcome_and_the_rest_a_reason(full_facts):
    cells = [cell for engine in ENGINES for _, cell in cells_of(full_facts, engine)]
    declared = sum(len(each.dtype_configs) for engine in ENGINES for each in full_facts.get(BACKENDS, engine).patterns)
    assert len(cells) == declared
    assert sum(cell.outcome != "not-run" for cell in cells) >= 0.9 * declared
    assert all(cell.detail for cell in cells if cell.outcome in ("not-run", "raises"))


def test_backends_without_an_engine_of_their_own(full_facts):
    assert full_facts.get(PROBES, "native").engine == full_facts.build.default_engine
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
    cell = full_facts.get(PROBES, backend).cell(pattern, 0)
    assert (cell.outcome, cell.kernels) == (outcome, (kernel,))
    assert cell.error_db > 20


def profiled(overloads):
    return {"::".join(name.split(".")[:2]) for name in overloads}


def test_printed_scripts_reproduce_their_outcomes(full_site, full_facts):
    ran = [(engine, *pair) for engine in ENGINES for pair in cells_of(full_facts, engine) if pair[1].script]
    counts = {"quantized": 10, "fused": 4, "float": 3, "raises": 3}
    sample = [
        chosen
        for outcome, count in counts.items()
        for chosen in random.Random(0).sample([each for each in ran if each[2].outcome == outcome], count)
    ]
    namespaces = {name.partition(".")[0] for *_, cell in sample for name in cell.kernels}
    assert namespaces == {"aten", "quantized"}
    scripts = [full_facts.get(PROBES, engine).script(cell) for engine, _, cell in sample]
    outputs = json.loads(python("-c", RUNNER, input=json.dumps(scripts)).stdout)
    for (_, pattern, cell), script, (output, calls) in zip(sample, scripts, outputs, strict=True):
        assert script in [
            each.text_content() for each in full_site.page(f"reference/patterns/{slug(pattern)}").iter("pre")
        ]
        if cell.outcome == "raises":
            assert output == f"raised {cell.detail.partition(':')[0]}"
            continue
        assert output.startswith("kernels:")
        quantized = {
            name for name, dtypes in calls if name.startswith("quantized::") or re.search(r"::qu?int", str(dtypes))
        }
        assert profiled(cell.kernels) <= quantized, pattern
        assert profiled(cell.float_kernels) <= {name for name, dtypes in calls if "float" in dtypes}, pattern
        if cell.error_db is not None:
            assert float(re.search(r"error: (\S+) dB", output)[1]) == pytest.approx(cell.error_db, abs=0.2)


@pytest.mark.parametrize(("backend", "count"), [("qnnpack", 80), ("onednn", 40)])
def test_a_fresh_observation_gives_what_the_site_shows(full_facts, backend, count):
    shown = full_facts.get(PROBES, backend)
    names = {*random.Random(0).sample(sorted(shown.patterns), count), "torch.nn.Sigmoid", "torch.nn.PixelShuffle"}
    fresh, shown = observed_now(PROBES, backend, names), shown.restricted(names)
    if fresh.cpu == shown.cpu:
        assert fresh == replace(shown, torch=fresh.torch)
    # Another CPU may round in another way.
    assert verdicts(fresh) == verdicts(shown)


def verdicts(probes):
    cells = {name: (*each.cells, each.usual) for name, each in probes.patterns.items()}
    return {
        name: [(cell.outcome, cell.kernels, probes.script(cell)) for cell in found] for name, found in cells.items()
    }
