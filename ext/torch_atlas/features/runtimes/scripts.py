"""Writes the script that puts one call through a runtime. The extractor runs these same pieces."""

import re
from collections.abc import Mapping
from functools import cache
from textwrap import indent

from msgspec.structs import replace

from torch_atlas.calls.call import Call
from torch_atlas.calls.scripts import model_class, setup_lines
from torch_atlas.document.elements import Listing
from torch_atlas.features.runtimes.records import RUNTIMES, Deployment

RELATIVE, ABSOLUTE = 1e-3, 1e-4
_BLANK_LINES = re.compile(r"(?<=\n)\n+")

#: For each runtime that can be tried, Python that defines ``run``. It prints only what a delegate leaves to others.
RUNNERS = {
    "onnx": """\
import os

os.environ["ORT_DISABLE_TELEMETRY"] = "1"


def run(model, inputs):
    return torch.onnx.export(model, inputs, dynamo=True, verbose=False)(*inputs)""",
    "executorch-portable": """\
from executorch.exir import to_edge_transform_and_lower
from executorch.runtime import Runtime


def run(model, inputs):
    edge = to_edge_transform_and_lower(torch.export.export(model, inputs))
    program = Runtime.get().load_program(edge.to_executorch().buffer)
    return [each.clone() for each in program.load_method("forward").execute(inputs)]""",
    "xnnpack": """\
from executorch.backends.xnnpack.partition.xnnpack_partitioner import XnnpackPartitioner
from executorch.exir import to_edge_transform_and_lower
from executorch.runtime import Runtime


def run(model, inputs):
    edge = to_edge_transform_and_lower(torch.export.export(model, inputs), partitioner=[XnnpackPartitioner()])
    called = {node.target.__name__ for node in edge.exported_program().graph.nodes if node.op == "call_function"}
    if left := sorted(called - {"executorch_call_delegate", "getitem"}):
        print("Not delegated:", ", ".join(left))
    program = Runtime.get().load_program(edge.to_executorch().buffer)
    return [each.clone() for each in program.load_method("forward").execute(inputs)]""",
    "coreml": """\
import coremltools


def run(model, inputs):
    coremltools.convert(torch.export.export(model, inputs).run_decompositions({}), skip_model_load=True)""",
    "openvino": """\
import sys

sys.modules["openvino_telemetry"] = None  # Importing OpenVINO would report to Intel.
import openvino


def run(model, inputs):
    converted = openvino.convert_model(torch.export.export(model, inputs))
    # On a CPU with bfloat16 it would compute in that.
    compiled = openvino.compile_model(converted, "CPU", {"INFERENCE_PRECISION_HINT": "f32"})
    return [torch.tensor(each) for each in compiled([each.numpy() for each in inputs]).to_tuple()]""",
}
RUNNING = "results = run(model, inputs)"
COMPARING = f"""\
expected = torch.utils._pytree.tree_leaves(model(*inputs))
# A runtime may put the buffers that it changed before the results.
for ours, theirs in zip(expected, results[-len(expected):], strict=True):
    ours = torch.view_as_real(ours.resolve_conj()) if ours.is_complex() and not theirs.is_complex() else ours
    torch.testing.assert_close(theirs, ours, rtol={RELATIVE}, atol={ABSOLUTE}, equal_nan=True, check_dtype=False)"""
_RUNNING_AND_COMPARING = f"if (results := run(model, inputs)) is not None:\n{indent(COMPARING, '    ')}"


def setup(call: Call, deployment: Deployment) -> str:
    """Return Python that leaves ``model`` and ``inputs``. The model holds the inputs that a real one would."""
    values = {name: value.replace(".mT", ".mT.contiguous()") for name, value in call.inputs.items()}
    held = [name for place, name in enumerate(values) if place in deployment.held]
    changed = [name for place, name in enumerate(values) if place in deployment.changed]
    given = {name: value for name, value in values.items() if name not in held}
    members = dict(call.members)
    for name in held:
        is_learnt = name not in changed and not name.startswith(("running", "window"))
        made = f"Parameter({values[name]}, requires_grad=False)" if is_learnt else f"Buffer({values[name]})"
        members[name] = f"torch.nn.{made}"
    first = [f"{name} = self.{name}" for name in held]
    cloned = (name for name in changed if name in given)
    first += (f"{name} = {name}.clone()  # In a model, what is changed is no input." for name in cloned)
    result = call.expression
    if deployment.returns == "nothing" and changed:
        first, result = [*first, result], changed[0]
    elif deployment.returns == "several":
        result = f"[each for each in torch.utils._pytree.tree_leaves({result}) if torch.is_tensor(each)]"
    deployed = replace(call, expression=result, inputs=given, members=members)
    return "\n".join([model_class(deployed, first), "\n\ntorch.manual_seed(0)", *setup_lines(deployed)])


def script(call: Call, deployment: Deployment, runners: Mapping[str, str]) -> Listing:
    """Return the script for these runtimes. If there are several, its argument chooses one.

    It is not highlighted: thousands of them would take a third of a build.
    """
    (first, runner), *others = runners.items()
    opening = _choosing(runners) if others else f"import torch\n{runner}"
    if deployment.random or (not others and RUNTIMES[first].only_converts):
        ending = "run(model, inputs)"
    else:
        ending = _RUNNING_AND_COMPARING if others else f"{RUNNING}\n{COMPARING}"
    shared = (opening, *([] if deployment.random else [ending])) if others else ()
    return Listing(f"{opening}\n\n\n{setup(call, deployment)}\n{ending}", "text", shared)


def _choosing(runners: Mapping[str, str]) -> str:
    first, *others = runners
    choice = f"runtime = sys.argv[1] if sys.argv[1:] else {first!r}  # or {', '.join(others)}"
    branches = "\nel".join(f"if runtime == {name!r}:\n{_as_branch(runner)}" for name, runner in runners.items())
    return f"import sys\n\nimport torch\n\n{choice}\n{branches}"


@cache
def _as_branch(runner: str) -> str:
    return indent(_BLANK_LINES.sub("", runner), "    ")
