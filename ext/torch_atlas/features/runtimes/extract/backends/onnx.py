"""ONNX, through PyTorch's exporter and ONNX Runtime."""

import os

from torch_atlas.features.runtimes.extract.reading import Registry, entries_of_object
from torch_atlas.worker import compat, patches

RUN = """\
import os

os.environ["ORT_DISABLE_TELEMETRY"] = "1"


def run(model, inputs):
    return torch.onnx.export(model, inputs, dynamo=True, verbose=False)(*inputs)"""

PATCHES = patches.FOR_ONNX
_EXPORTER = "torch.onnx._internal.exporter"


def read() -> Registry:
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    opset = compat.private("torch.onnx._constants", "ONNX_DEFAULT_OPSET")
    registry = compat.private(f"{_EXPORTER}._registration", "ONNXRegistry").from_torchlib(opset)
    decomp = compat.private(f"{_EXPORTER}._decomp")
    table = decomp.create_onnx_friendly_decomposition_table(set(decomp.get_onnx_implemented_overloads(registry)))
    return Registry(entries_of_object(registry), table, drops_assertions=True)
