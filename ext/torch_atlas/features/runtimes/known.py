"""The runtimes that we know, and the packages that each is read from. None of those is a dependency of ours."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Virtualenv:
    """Where ``make record`` installs some of them."""

    name: str
    pins: dict[str, str]
    #: Without the packages that these ask for.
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

    @property
    def packages(self) -> tuple[str, ...]:
        return tuple(self.environment.pins) if self.environment else ()


_ONNX = Virtualenv("onnx", {"onnxscript": "0.7.2", "onnx": "1.24.0", "onnxruntime": "1.32.0"})
_EXECUTORCH = Virtualenv("executorch", {"executorch": "1.4.1", "torchao": "0.18.0"})
_COREML = Virtualenv("coreml", {"coremltools": "9.0"})
# Bare, so that openvino-telemetry stays out.
_OPENVINO = Virtualenv("openvino", {"openvino": "2026.5.1"}, bare=True)
_TO_PORTABLE = "leaves it to ExecuTorch's portable kernels"

RUNTIMES = {
    each.name: each
    for each in (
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
        Runtime("coreml", "Core ML", "the registry of coremltools' torch front end", _COREML, "converted it"),
        Runtime(
            "openvino",
            "OpenVINO",
            "the list of its torch.compile backend, though convert_model takes more",
            _OPENVINO,
            "gave it to convert_model and ran it on the CPU",
        ),
        Runtime("inductor", "Inductor", "its lowerings and its fallbacks", fallback="calls the eager kernel"),
        Runtime(
            "mps",
            "MPS",
            "native_functions.yaml",
            fallback="runs it on the CPU if PYTORCH_ENABLE_MPS_FALLBACK=1, and else raises",
        ),
    )
}
