"""Lists the quantizers that we probe, each made as its own documentation makes it. None is a dependency of ours."""

from typing import NamedTuple

from torch_atlas.features.quantization.patterns.records import Mode
from torch_atlas.features.runtimes.records import RUNTIMES

#: Where ``make record`` has torchao and ExecuTorch.
ENVIRONMENT = RUNTIMES["xnnpack"].environment
_TORCHAO, _EXECUTORCH = "torchao.quantization.pt2e.quantizer", "executorch.backends"
_USUAL: tuple[Mode, ...] = ("static", "dynamic", "qat")
_CADENCE = f"{_EXECUTORCH}.cadence.aot"
_PER_CHANNEL = "is_per_channel=True"
_XNNPACK, _SYMMETRIC = f"{_EXECUTORCH}.xnnpack.quantizer.xnnpack_quantizer", "get_symmetric_quantization_config"


class KnownQuantizer(NamedTuple):
    title: str
    module: str
    #: For each mode, Python that makes the quantizer. It calls the module ``library``.
    modes: dict[Mode, str]
    #: A key of scripts.LOWERINGS, if its kernels run here.
    lowering: str = ""
    #: The backend config whose users move to it.
    succeeds: str = ""
    #: A key of scripts.FLOWS, if it has stages of its own.
    flow: str = ""
    #: It looks for layers by the source of each node, of which a strict export tells more.
    reads_sources: bool = False
    #: The quantizer that it is another setting of, and that setting.
    variant_of: tuple[str, str] | None = None

    @property
    def packages(self) -> tuple[str, ...]:
        return ("executorch", "torchao") if self.module.startswith(_EXECUTORCH) else ("torchao",)

    def recipe(self, mode: Mode) -> str:
        return f"import {self.module} as library\n\n{self.modes[mode]}"


def _configured(quantizer: str, config: str, *modes: Mode, extra: str = "") -> dict[Mode, str]:
    options = {"dynamic": "is_dynamic=True", "qat": "is_qat=True"}
    arguments = {mode: ", ".join(filter(None, [options.get(mode), extra])) for mode in modes}
    making = f"quantizer = library.{quantizer}().set_global(config)"
    return {mode: f"config = library.{config}({arguments[mode]})\n{making}" for mode in modes}


def _for_inductor(device: str, *modes: Mode) -> tuple[str, dict[Mode, str]]:
    """Return the module and the modes of one of torchao's quantizers, all of which are named alike."""
    config = f"get_default_{device.lower()}_inductor_quantization_config"
    return f"{_TORCHAO}.{device.lower()}_inductor_quantizer", _configured(f"{device}InductorQuantizer", config, *modes)


KNOWN = {
    "x86-inductor": KnownQuantizer(
        "x86 Inductor", *_for_inductor("X86", *_USUAL), lowering="inductor", succeeds="x86", reads_sources=True
    ),
    "xnnpack": KnownQuantizer(
        "XNNPACK",
        _XNNPACK,
        _configured("XNNPACKQuantizer", _SYMMETRIC, *_USUAL),
        lowering="xnnpack",
        succeeds="qnnpack",
    ),
    "xnnpack-per-channel": KnownQuantizer(
        "XNNPACK per channel",
        _XNNPACK,
        _configured("XNNPACKQuantizer", _SYMMETRIC, "static", "dynamic", extra=_PER_CHANNEL),
        lowering="xnnpack",
        variant_of=("xnnpack", _PER_CHANNEL),
    ),
    "arm-inductor": KnownQuantizer("Arm Inductor", *_for_inductor("Arm", *_USUAL), reads_sources=True),
    "xpu-inductor": KnownQuantizer("XPU Inductor", *_for_inductor("XPU", "static"), reads_sources=True),
    "vulkan": KnownQuantizer(
        "Vulkan",
        f"{_EXECUTORCH}.vulkan.quantizer.vulkan_quantizer",
        _configured("VulkanQuantizer", _SYMMETRIC, "dynamic", "weight-only"),
    ),
    # Its trace() is taken from where it is defined, since the module that wraps it needs Python 3.12.
    "cadence": KnownQuantizer(
        "Cadence",
        f"{_CADENCE}.quantizer.quantizer",
        {"static": f"from {_CADENCE}.compiler_funcs import trace\n\nquantizer = library.CadenceDefaultQuantizer()"},
        flow="cadence",
    ),
    "samsung": KnownQuantizer(
        "Samsung Exynos",
        f"{_EXECUTORCH}.samsung.quantizer",
        {"static": f"from {_EXECUTORCH}.transforms import decompose_sdpa\n\nquantizer = library.EnnQuantizer()"},
        flow="samsung",
    ),
    "embedding": KnownQuantizer(
        "Embedding", f"{_TORCHAO}.embedding_quantizer", {"weight-only": "quantizer = library.EmbeddingQuantizer()"}
    ),
}
BUILTIN_QUANTIZERS = tuple(KNOWN)
