"""Holds the runtimes that we know, and the records of what each declares and of how calls are put to them."""

import re
from dataclasses import dataclass
from typing import Literal

from torch_atlas.calls.call import Call, Choice
from torch_atlas.core.digests import digest
from torch_atlas.core.record import Record
from torch_atlas.features.op_sets.records import OpSet
from torch_atlas.observe.exports import GraphStep, RuntimeTable
from torch_atlas.observe.observation import Observation
from torch_atlas.observe.report import Survey

#: The title of an entry's field that says how the runtime serves it, where that is not with a kernel of its own.
HOW = "How"
EAGER_FALLBACK = "falls back to the eager kernel"
DEFAULT_KERNEL = "PyTorch's default kernel, which may call others"

#: The names of the probes, and of the Python that defines a runtime's ``run(model, inputs)``.
DEPLOYMENT, RUN = "deployment", "run"

_HELD = re.compile(r"(\w+_)?(weight|bias)|bias_[kv]|running_\w+|window|[wb]_[ih]h|params\d+")


class Declared(Record, frozen=True):
    op_set: OpSet
    lowering: RuntimeTable = RuntimeTable()
    #: The version of each package that was read.
    versions: dict[str, str] = {}
    #: How many keys its registry has.
    keys: int = 0
    #: It calls the eager kernel for any overload that it does not list, such as a user's own.
    falls_back: bool = False
    #: Its own tracing leaves an in-place or ``out=`` overload as it is, where export would make it functional.
    keeps_mutations: bool = False


class LoweringRequest(Record, frozen=True):
    """The worker is to export these calls with one runtime's table."""

    lowering: RuntimeTable
    calls: tuple[Call, ...]


class Deployment(Observation, frozen=True):
    """This says how a call is put into a model for a runtime. If it cannot be, the message says why."""

    #: It is equal for calls that give a runtime the same graph, outputs and values, and that so share a result.
    program: str = ""
    #: The calls that export records, with their words and flags.
    steps: tuple[GraphStep, ...] = ()
    #: The places of the inputs that a model would hold, such as a weight. Some runtimes take those only as constants.
    held: tuple[int, ...] = ()
    #: The places of the inputs that it changes.
    changed: tuple[int, ...] = ()
    returns: Literal["tensor", "several", "nothing"] = "tensor"
    #: Its results are random, or not specified.
    random: bool = False


class Cases(Survey[Choice, Deployment], frozen=True):
    """This holds the deployment of each Python call, and of the calls of the overloads that are its targets.

    An overload's typical call is written as Python here. If it is Core ATen, and pointwise or a reduction, that call
    follows in other dtypes.
    """

    def deployment(self, call: Call) -> Deployment:
        return self.find(DEPLOYMENT, call, Deployment) or Deployment()


class CaseRequest(Record, frozen=True):
    #: The Python calls, by their program.
    groups: dict[str, list[Call]]
    overloads: tuple[str, ...]


class RunRequest(Record, frozen=True):
    """A runtime is to run one of these calls, which are all the same program."""

    deployment: Deployment
    calls: list[Call]


def held_inputs(call: Call) -> tuple[int, ...]:
    """Return the places of the inputs that a real model would hold, going by their names. One input always stays."""
    held = tuple(place for place, name in enumerate(call.inputs) if _HELD.fullmatch(name))
    return held if len(held) < len(call.inputs) else ()


def program_of(call: Call, graph: str = "") -> str:
    """Return the key of the calls that share a result. ``graph`` is the digest of what export records, if any."""
    return digest(f"{graph or call.text} {list(call.inputs.values())} {held_inputs(call)}".encode())[:12]


@dataclass(frozen=True)
class Virtualenv:
    """``make record`` installs these packages into an environment of their own."""

    name: str
    pins: dict[str, str]
    #: The packages that these ask for are left out.
    bare: bool = False


@dataclass(frozen=True)
class Runtime:
    name: str
    title: str
    #: What its list of operators is.
    registry: str
    #: None if it is part of torch.
    environment: Virtualenv | None = None
    #: What we do with a call. Empty if it is only declared.
    tried: str = ""
    #: What it does about an operator that it lacks, if it does not refuse the model.
    fallback: str = ""
    #: It can be tried here, but gives no results to compare.
    only_converts: bool = False
    #: Its list and table are those of another front end. The one that we try takes a program as export records it.
    skips_table: bool = False

    @property
    def packages(self) -> tuple[str, ...]:
        return tuple(self.environment.pins) if self.environment else ()


_ONNX = Virtualenv("onnx", {"onnxscript": "0.7.2", "onnx": "1.24.0", "onnxruntime": "1.32.0"})
_EXECUTORCH = Virtualenv("executorch", {"executorch": "1.4.1", "torchao": "0.18.0"})
# With NumPy 2.4, its TorchScript front end fails wherever a model computes with a size.
_COREML = Virtualenv("coreml", {"coremltools": "9.0", "numpy": "2.3.5"})
# Bare, so that openvino-telemetry stays out.
_OPENVINO = Virtualenv("openvino", {"openvino": "2026.5.1"}, bare=True)
_TO_PORTABLE = "leaves it to ExecuTorch's portable kernels"

_KNOWN = (
    Runtime("onnx", "ONNX", "the registry of torch.onnx.export", _ONNX, "exported it and ran it in ONNX Runtime"),
    Runtime(
        "executorch-portable",
        "ExecuTorch portable",
        "functions.yaml of its portable kernels",
        _EXECUTORCH,
        "lowered it with no delegate and ran it",
    ),
    Runtime(
        "xnnpack",
        "XNNPACK",
        "the configs of ExecuTorch's XNNPACK partitioner",
        _EXECUTORCH,
        "lowered it with XnnpackPartitioner and ran it",
        _TO_PORTABLE,
    ),
    Runtime("vulkan", "Vulkan", "the registry of ExecuTorch's Vulkan delegate", _EXECUTORCH, fallback=_TO_PORTABLE),
    Runtime(
        "coreml", "Core ML", "the registry of coremltools' torch front end", _COREML, "converted it", only_converts=True
    ),
    Runtime(
        "openvino",
        "OpenVINO",
        "the list of its torch.compile backend, though convert_model takes more",
        _OPENVINO,
        "gave it to convert_model and ran it on the CPU",
        skips_table=True,
    ),
    Runtime("inductor", "Inductor", "its lowerings and its fallbacks", fallback="calls the eager kernel"),
    Runtime(
        "mps",
        "MPS",
        "native_functions.yaml",
        fallback="runs it on the CPU if PYTORCH_ENABLE_MPS_FALLBACK=1, and else raises",
    ),
)
RUNTIMES = {each.name: each for each in _KNOWN}
