"""Holds, for each runtime that can be tried, the Python that gives it a model as the runtime's own guide does."""

from typing import NamedTuple

from torch_atlas.features.runtimes.records import EXPORTED, RUN

_EXPORTING = "torch.export.export(model, inputs).run_decompositions()"
_TRACING = "torch.jit.trace(model, inputs)"


class FrontEnd(NamedTuple):
    #: Python that defines ``run(model, inputs)``. That prints only what the runtime leaves to other kernels, and
    #: into how many partitions a delegate cuts the model.
    source: str
    #: Python that has PyTorch capture the model as this front end does, with no runtime.
    capture: str = _EXPORTING
    #: It reads the TorchScript of a call, which may differ between calls that export alike.
    traces: bool = False


_ONNX = """\
import os

os.environ["ORT_DISABLE_TELEMETRY"] = "1"


def run(model, inputs):
    return torch.onnx.export(model, inputs, dynamo=True, verbose=False)(*inputs)"""
_EXECUTORCH_IMPORTS = """\
import executorch.kernels.quantized
from executorch.exir import to_edge_transform_and_lower
from executorch.runtime import Runtime"""
_EXECUTING = """\
    program = Runtime.get().load_program(edge.to_executorch().buffer)
    return [each.clone() for each in program.load_method("forward").execute(inputs)]"""
_PORTABLE = f"""\
{_EXECUTORCH_IMPORTS}


def run(model, inputs):
    edge = to_edge_transform_and_lower(torch.export.export(model, inputs))
{_EXECUTING}"""
_XNNPACK = f"""\
{_EXECUTORCH_IMPORTS}
from executorch.backends.xnnpack.partition.xnnpack_partitioner import XnnpackPartitioner


def run(model, inputs):
    edge = to_edge_transform_and_lower(torch.export.export(model, inputs), partitioner=[XnnpackPartitioner()])
    called = [node.target.__name__ for node in edge.exported_program().graph.nodes if node.op == "call_function"]
    print("Partitions:", called.count("executorch_call_delegate"))
    if left := sorted(set(called) - {{"executorch_call_delegate", "getitem"}}):
        print("Not delegated:", ", ".join(left))
{_EXECUTING}"""
_REAL_INPUTS = "inputs = tuple(torch.view_as_real(each) if each.is_complex() else each for each in inputs)"
_COREML = f"""\
import coremltools as ct  # Its version 9.0 needs numpy<2.4 for traced models.


def run(model, inputs):
    {_REAL_INPUTS}
    {{capturing}}
    ct.convert(captured, {{types}}minimum_deployment_target=ct.target.iOS18, skip_model_load=True)"""
_COREML_TRACING = """\
captured = torch.jit.trace(model, inputs)
    # It takes no input of rank 0.
    types = [ct.TensorType(shape=each.shape or [1], dtype=each.numpy().dtype.type) for each in inputs]"""
_COREML_EXPORTING = "captured = torch.export.export(model, inputs).run_decompositions({})"
_OPENVINO = f"""\
import {{module}}
import sys

sys.modules["openvino_telemetry"] = None  # Importing OpenVINO would report to Intel.
import openvino as ov


def run(model, inputs):
    {_REAL_INPUTS}
    {{converting}}
    # On a CPU with bfloat16 it would compute in that.
    compiled = ov.compile_model(converted, "CPU", {{{{"INFERENCE_PRECISION_HINT": "f32"}}}})
    # NumPy has no bfloat16, so those bits travel in float16 arrays.
    given = [
        ov.Tensor(x.view(torch.half).numpy(), x.shape, ov.Type.bf16) if x.dtype == torch.bfloat16 else x.numpy()
        for x in inputs
    ]
    results = [(torch.tensor(each), port.element_type) for port, each in compiled(given).items()]
    return [each.view(torch.bfloat16) if kind == ov.Type.bf16 else each for each, kind in results]"""
_OPENVINO_TRACING = (
    "converted = ov.convert_model(copy.deepcopy(model), example_input=inputs, input=[each.shape for each in inputs])"
)
_OPENVINO_EXPORTING = """\
program, shapes = torch.export.export(model, inputs), [each.shape for each in inputs]
    # It drops an input whose values nothing reads, and then takes no shapes.
    with contextlib.suppress(Exception):
        if len(ports := ov.convert_model(program).inputs) < len(inputs):
            kept, shapes = {name for port in ports for name in port.names}, None
            inputs = [x for name, x in zip(program.graph_signature.user_inputs, inputs) if name in kept]
    converted = ov.convert_model(program, input=shapes)"""
_INDUCTOR = """\
import copy
import re

from torch._inductor.utils import run_and_get_code


def run(model, inputs):
    with torch.no_grad():
        results, code = run_and_get_code(torch.compile(copy.deepcopy(model), fullgraph=True), *inputs)
    calls = re.findall(r"\\n +(?:\\w+ = )?(?:torch\\.ops\\.|(?=aten\\.))(\\w+\\.[\\w.]+)\\(", "".join(code))
    if left := sorted(set(calls)):
        print("Eager kernels:", ", ".join(left))
    return torch.utils._pytree.tree_leaves(results)"""

#: Each front end of a runtime is a probe. The one that the runtime's guide recommends comes first.
FRONT_ENDS = {
    "onnx": {RUN: FrontEnd(_ONNX)},
    "executorch-portable": {RUN: FrontEnd(_PORTABLE)},
    "xnnpack": {RUN: FrontEnd(_XNNPACK)},
    "coreml": {
        RUN: FrontEnd(_COREML.format(capturing=_COREML_TRACING, types="inputs=types, "), _TRACING, traces=True),
        EXPORTED: FrontEnd(_COREML.format(capturing=_COREML_EXPORTING, types="")),
    },
    "openvino": {
        # It would put the model itself into eval mode.
        RUN: FrontEnd(_OPENVINO.format(module="copy", converting=_OPENVINO_TRACING), _TRACING, traces=True),
        EXPORTED: FrontEnd(_OPENVINO.format(module="contextlib", converting=_OPENVINO_EXPORTING)),
    },
    "inductor": {RUN: FrontEnd(_INDUCTOR, 'torch.compile(model, backend="aot_eager", fullgraph=True)(*inputs)')},
}

#: A report may be a stranger's, so it does not get to name what a script imports. The reader does, in this variable.
RUNNER_VARIABLE = "RUNNER"
OWN_RUNNER = FrontEnd(f"""\
import copy
import os
import pkgutil


def run(model, inputs):
    # Set {RUNNER_VARIABLE} to the package.module:function that `torch-atlas collect --runner` was given.
    results = pkgutil.resolve_name(os.environ["{RUNNER_VARIABLE}"])(*copy.deepcopy((model, inputs)))
    if results is not None:
        return [torch.as_tensor(each).cpu() for each in torch.utils._pytree.tree_leaves(results)]""")


def front_ends_of(runtime: str, *, can_trace: bool = True) -> dict[str, FrontEnd]:
    """Return the front ends of a runtime that can be tried, or else the one of a runner."""
    every = FRONT_ENDS.get(runtime) or {RUN: OWN_RUNNER}
    return {probe: each for probe, each in every.items() if can_trace or not each.traces}
