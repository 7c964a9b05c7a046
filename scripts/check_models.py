"""Hold the verdict and the time of `torch-atlas model` against a plain script's, for the best-known architectures.

The script shares with the command only the building of the shrunk model. The exit status is 1 if a verdict differs.
"""

import argparse
import math
import os
import statistics
import subprocess
import sys
import time
from pathlib import Path

import environments
from torch_atlas.calls.architectures import real_architectures
from torch_atlas.features.runtimes.records import RUNTIMES

_MOST = 40
_OPENING = """
import os, sys
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
sys.modules["openvino_telemetry"] = None
import torch
from torch.utils._pytree import tree_leaves
from torch_atlas.features.models.extract.named_models import named_model
model, args, kwargs, _ = named_model(sys.argv[1])
with torch.no_grad():
    expected = [each for each in tree_leaves(model(*args, **kwargs)) if torch.is_tensor(each)]
print("built")
"""
_RUNNING = {
    "onnx": "results = torch.onnx.export(model, args, kwargs=kwargs, dynamo=True)(*args, **kwargs)",
    "xnnpack": """
from executorch.backends.xnnpack.partition.xnnpack_partitioner import XnnpackPartitioner
from executorch.exir import to_edge_transform_and_lower
from executorch.runtime import Runtime
edge = to_edge_transform_and_lower(torch.export.export(model, args, kwargs), partitioner=[XnnpackPartitioner()])
program = Runtime.get().load_program(edge.to_executorch().buffer)
results = program.load_method("forward").execute([*args, *kwargs.values()])
""",
}
_COMPARING = """
for ours, theirs in zip(expected, [each for each in results if torch.is_tensor(each)], strict=True):
    torch.testing.assert_close(theirs, ours, rtol=1e-3, atol=1e-3, equal_nan=True, check_dtype=False)
"""


def timed(*command: str | Path) -> tuple[str, float]:
    """Return the verdict that a command's status and output give, and its seconds on the clock."""
    variables = os.environ | {
        "PYTHONPATH": str(environments.packages_of(environments.LIBRARIES)),
        "OMP_NUM_THREADS": "1",
    }
    start = time.monotonic()
    done = subprocess.run(command, env=variables, capture_output=True, text=True)
    if not done.stdout:
        sys.exit(f"It did not get as far as the runtime:\n{done.stderr[-2000:]}")
    verdict = "fails" if done.returncode else "unknown" if "does not settle" in done.stderr else "works"
    return verdict, time.monotonic() - start


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("runtime", nargs="?", choices=_RUNNING, default="onnx")
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"default: the {_MOST} best known")
    options = parser.parse_args()
    environments.installed(environments.LIBRARIES)
    environment = RUNTIMES[options.runtime].environment
    assert environment is not None
    python, script = environments.installed(environment), _OPENING + _RUNNING[options.runtime] + _COMPARING
    names = [each.name for each in real_architectures().architectures if not each.name.startswith("nn:")]
    ratios, differences = [], 0
    for name in options.names or names[:_MOST]:
        plain, plain_seconds = timed(python, "-c", script, name)
        ours, seconds = timed(python, "-m", "torch_atlas", "model", name, "--op-set", options.runtime, "--check")
        print(f"{name}: the script {plain} in {plain_seconds:.1f} s, and the command says {ours} in {seconds:.1f} s")
        differences += plain != ours
        ratios += [seconds / plain_seconds] if plain == ours == "works" else []
    ratios = ratios or [math.nan]
    print(
        f"{differences} verdicts differ. Time: median {statistics.median(ratios):.2f} ×, at most {max(ratios):.2f} ×."
    )
    return 1 if differences else 0


if __name__ == "__main__":
    sys.exit(main())
