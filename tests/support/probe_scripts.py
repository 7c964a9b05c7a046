"""Runs the scripts of pattern pages in processes that have torch and nothing of ours, and compares."""

import json
import re
from itertools import pairwise

import pytest

from support.commands import python

# Each script runs in a fork of its own, so that none sees what another did.
_RUNNER = """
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


def outputs_of(scripts, **options):
    """For each, what it printed and the calls of its quantized model."""
    return json.loads(python("-c", _RUNNER, input=json.dumps(scripts), **options).stdout)


def printed_error(output):
    return float(re.search(r"error: (\S+) dB", output)[1])


def _profiled(overloads):
    return {"::".join(name.split(".")[:2]) for name in overloads}


def assert_reproduced(seen, output, calls, *, same_cpu=True):
    if seen.fails:
        assert output == f"raised {seen.message.partition(':')[0]}"
        return
    assert output.startswith("kernels:")
    # The profiler gives no dtypes for a list of tensors, so the call that comes next has to show them.
    quantized = {
        name
        for (name, dtypes), (_, following) in pairwise([*calls, ("", [])])
        if name.startswith(("quantized::", "aten::quantized_"))
        or re.search(r"::qu?int", str(following if "TensorList" in dtypes else dtypes))
    }
    assert _profiled(seen.kernels) <= quantized
    assert _profiled(seen.float_kernels) <= {name for name, dtypes in calls if "float" in dtypes}
    # Whether a kernel saturates depends on the CPU.
    if seen.error_db is not None and same_cpu:
        assert printed_error(output) == pytest.approx(seen.error_db, abs=0.2)
    elif seen.wrong and seen.fault:
        assert not printed_error(output) >= 20
