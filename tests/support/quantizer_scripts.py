"""Runs the scripts of PT2E cells in processes that have torchao and nothing of ours, and compares."""

import json
import re

import pytest

from support.commands import python, runtime_python
from support.probe_scripts import printed_error
from torch_atlas.features.quantization.pt2e.scripts import script_of_all

_RUNNER = """
import contextlib, io, json, multiprocessing, sys, torch
import executorch.backends.xnnpack.quantizer.xnnpack_quantizer, torchao.quantization.pt2e.quantize_pt2e
torch._inductor.config.compile_threads = 1
torch.export.export(torch.nn.ReLU(), (torch.zeros(1),))

def output(job):
    script, *sys.argv[1:] = job
    with contextlib.redirect_stdout(io.StringIO()) as printed:
        try:
            exec(script, {"__name__": "__main__"})
        except Exception as error:
            print("raised", type(error).__name__)
    return printed.getvalue()

with multiprocessing.get_context("fork").Pool(1, maxtasksperchild=1) as pool:
    print(json.dumps(pool.map(output, json.load(sys.stdin), 1)))
"""


def cells_that_ran(quantizers):
    return [
        (quantizer.name, pattern, mode, place, cell)
        for quantizer in quantizers
        for pattern, probed in quantizer.patterns.items()
        for mode, place, cell in probed.each_cell()
        if cell.outcome != "not-run"
    ]


def outputs_of(quantizers, cells):
    """Of the one script on each pattern's page, run with the cell's arguments."""

    def script(pattern):
        return script_of_all((each, each.patterns[pattern]) for each in quantizers).code

    jobs = [(script(pattern), name, mode, place) for name, pattern, mode, place, _ in cells]
    done = python("-c", _RUNNER, executable=runtime_python("xnnpack"), input=json.dumps(jobs))
    return json.loads(done.stdout.splitlines()[-1])


def assert_reproduced(cell, output):
    if cell.outcome == "raises":
        assert output.startswith("raised")
        return
    assert "def forward" in output
    if cell.is_quantized:
        assert "dequantize" in output
        assert re.search(r"^annotated: \w", output, re.MULTILINE)
    if cell.exact:
        assert not printed_error(output) < 100
    elif cell.error_db is not None:
        assert printed_error(output) == pytest.approx(cell.error_db, abs=0.5)
    if cell.lowered:
        assert ("\nraised " in output) == cell.lowered.fails
        assert cell.lowered.fails or all(f"'{name}'" in output for name, _ in cell.lowered.kernels)
