"""OpenVINO, through ``convert_model``, which applies no decomposition."""

import sys

from torch_atlas.features.runtimes.extract.reading import Registry, entries_of_object
from torch_atlas.worker import compat

RUN = """\
import sys

sys.modules["openvino_telemetry"] = None  # Importing OpenVINO would report to Intel.
import openvino


def run(model, inputs):
    converted = openvino.convert_model(torch.export.export(model, inputs))
    # On a CPU with bfloat16 it would compute in that.
    compiled = openvino.compile_model(converted, "CPU", {"INFERENCE_PRECISION_HINT": "f32"})
    return [torch.tensor(each) for each in compiled([each.numpy() for each in inputs]).to_tuple()]"""


def read() -> Registry:
    sys.modules["openvino_telemetry"] = None  # type: ignore[assignment]
    support = compat.private("openvino.frontend.pytorch.torchdynamo.op_support", "OperatorSupport")(None)
    return Registry(entries_of_object(list(support._support_dict)), None)
