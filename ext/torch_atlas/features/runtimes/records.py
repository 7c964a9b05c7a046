"""Holds the runtimes that we know, and the records of what each declares and of how calls are put to them."""

import re
from dataclasses import dataclass
from typing import Literal

from torch_atlas.calls.call import Call, Choice
from torch_atlas.core.digests import digest
from torch_atlas.core.environment import minor_of
from torch_atlas.core.record import Record
from torch_atlas.features.op_sets.records import OpSet
from torch_atlas.observe.exports import GraphStep, RuntimeTable
from torch_atlas.observe.observation import Observation
from torch_atlas.observe.report import Survey

#: The title of an entry's field that says how the runtime serves it, where that is not with a kernel of its own.
HOW = "How"
EAGER_FALLBACK = "falls back to the eager kernel"
DEFAULT_KERNEL = "PyTorch's default kernel, which may call others"

#: The names of the probes. A runtime that recommends tracing has a second front end, for exported programs. The Python
#: that defines each one's ``run(model, inputs)`` is stored under the same name.
DEPLOYMENT, RUN, EXPORTED = "deployment", "run", "run exported"
#: The stages of a failure that is not the runtime's: PyTorch cannot capture the call, or a model fails without it too.
CAPTURE, CONTROL = "capture", "control"
HALVES = ("float16", "bfloat16")
#: The runtime whose kernels run what a delegate leaves.
PORTABLE = "executorch-portable"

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


class TensorKind(Record, frozen=True, array_like=True, order=True):
    """Describes an input or a result of a model, as far as a runtime may refuse it for that alone."""

    dtype: str = "float32"
    #: It is 2 for every rank that all runtimes take.
    rank: int = 2

    @property
    def text(self) -> str:
        return self.dtype if self.rank == TensorKind().rank else f"{self.rank}-D {self.dtype}"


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
    #: With ``first`` it gives several results, and the others are for a backward pass.
    returns: Literal["tensor", "first", "several", "nothing"] = "tensor"
    #: Its results are random, or not specified.
    random: bool = False
    #: Its layers are in training mode, and would give other results in eval mode.
    depends_on_mode: bool = False
    #: The kinds of the model's inputs and results, other than plain float32.
    boundary: tuple[TensorKind, ...] = ()
    #: The places of its complex inputs, and how its complex results are held. The model has pairs of reals for both.
    complex_inputs: tuple[int, ...] = ()
    complex_results: Literal["", "plain", "conjugate"] = ""
    #: Its one member, an ``nn.Sequential``, is the whole model.
    is_sequence: bool = False

    @property
    def is_training(self) -> bool:
        return self.depends_on_mode or any(each.starts_training for step in self.steps for each in step.options)


class Cases(Survey[Choice, Deployment], frozen=True):
    """This holds the deployment of each Python call, and of the calls of its targets: overloads, and blocks of layers.

    An overload's calls are written as Python here. One of them may follow in other dtypes.
    """

    def deployment(self, call: Call) -> Deployment:
        return self.find(DEPLOYMENT, call, Deployment) or Deployment()


class CaseRequest(Record, frozen=True):
    #: The Python calls, by their program.
    groups: dict[str, list[Call]]
    targets: tuple[str, ...]


class RunRequest(Record, frozen=True):
    """A runtime is to run one of these calls, which are all the same program."""

    deployment: Deployment
    calls: list[Call]
    #: Real models make the call as it is.
    is_real: bool = False


class RunnerRequest(Record, frozen=True):
    """A function of the user's is to run these calls."""

    target: str
    orders: list[RunRequest]
    #: How many processes may call it at a time.
    jobs: int = 1


class RunnerRuns(Survey[Choice, Observation], frozen=True):
    #: The version of each installed package that the function's module is, or that it loaded.
    versions: dict[str, str] = {}


def held_inputs(call: Call) -> tuple[int, ...]:
    """Return the places of the inputs that a real model would hold. One input always stays."""
    names = call.held or [name for name in call.inputs if _HELD.fullmatch(name)]
    held = tuple(place for place, name in enumerate(call.inputs) if name in names)
    return held if len(held) < len(call.inputs) else ()


def cast_to(call: Call) -> str:
    """Return the dtype into which we put all of a call's float32 tensors, if we did."""
    return next((each.value for each in call.differs if each.kind == "dtype" and not each.name), "")


def program_of(call: Call, graph: str = "") -> str:
    """Return the key of the calls that share a result. ``graph`` is the digest of what export records, if any."""
    return digest(f"{graph or call.preamble + call.text} {list(call.inputs.values())} {held_inputs(call)}".encode())[
        :12
    ]


@dataclass(frozen=True)
class Virtualenv:
    """``make record`` installs these packages into an environment of their own."""

    name: str
    pins: dict[str, str]
    #: The packages that these ask for are left out.
    bare: bool = False
    #: If the packages support only some minor releases of torch: those, each with the pins that it changes.
    releases: dict[str, dict[str, str]] | None = None

    def supports(self, torch: str) -> bool:
        return self.releases is None or minor_of(torch) in self.releases

    def pins_for(self, torch: str) -> dict[str, str]:
        return self.pins | (self.releases or {}).get(minor_of(torch), {})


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
    #: Its list and table are those of another front end. Those that we try apply no table.
    skips_table: bool = False
    #: Each call takes it so long that it is given only those that real models make.
    only_real: bool = False

    @property
    def is_delegate(self) -> bool:
        return self.fallback == _TO_PORTABLE

    @property
    def packages(self) -> tuple[str, ...]:
        return tuple(self.environment.pins) if self.environment else ()


_ONNX = Virtualenv("onnx", {"onnxscript": "0.7.2", "onnx": "1.24.0", "onnxruntime": "1.32.0"})
# Each of its releases is built against one of torch's.
_EXECUTORCH = Virtualenv(
    "executorch", {"executorch": "1.4.1", "torchao": "0.18.0"}, releases={"2.13": {}, "2.15": {"executorch": "1.6.0"}}
)
# With NumPy 2.4, its TorchScript front end fails wherever a model computes with a size. It claims no torch
# after 2.7, so it gets our oldest.
_COREML = Virtualenv("coreml", {"coremltools": "9.0", "numpy": "2.3.5"}, releases={"2.13": {}})
# Bare, so that openvino-telemetry stays out. Its convert_model traces a module, which torch 2.16 can no longer do.
_OPENVINO = Virtualenv("openvino", {"openvino": "2026.5.1"}, bare=True, releases={"2.13": {}, "2.15": {}})
_TO_PORTABLE = "leaves it to ExecuTorch's portable kernels"

_KNOWN = (
    Runtime("onnx", "ONNX", "the registry of torch.onnx.export", _ONNX, "exported it and ran it in ONNX Runtime"),
    Runtime(
        PORTABLE,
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
        "coreml",
        "Core ML",
        "the registry of coremltools' torch front end",
        _COREML,
        "traced it, exported it, and converted both for iOS 18",
    ),
    Runtime(
        "openvino",
        "OpenVINO",
        "the list of its torch.compile backend, though convert_model takes more",
        _OPENVINO,
        "gave it to convert_model, to trace and as exported, and ran both on the CPU",
        skips_table=True,
    ),
    Runtime(
        "inductor",
        "Inductor",
        "its lowerings and its fallbacks",
        tried="gave it to torch.compile and ran it on the CPU, if real models make it",
        fallback="calls the eager kernel",
        only_real=True,
    ),
    Runtime(
        "mps",
        "MPS",
        "native_functions.yaml",
        fallback="runs it on the CPU if PYTORCH_ENABLE_MPS_FALLBACK=1, and else raises",
    ),
)
RUNTIMES = {each.name: each for each in _KNOWN}


def runtime_of(name: str) -> Runtime:
    """Return a built-in runtime, or else describe a runner, of which we know nothing but its report."""
    return RUNTIMES.get(name) or Runtime(name, name, "", tried="gave a model and its inputs to the runner")
