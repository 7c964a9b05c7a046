"""The quantizers that we probe, each made as its own documentation makes it. None is a dependency of ours."""

from dataclasses import dataclass

from torch_atlas.features.quantization.patterns.records import Mode
from torch_atlas.features.runtimes.records import RUNTIMES

#: Where ``make record`` has torchao and ExecuTorch.
ENVIRONMENT = RUNTIMES["xnnpack"].environment
_TORCHAO, _EXECUTORCH = "torchao.quantization.pt2e.quantizer", "executorch.backends"


@dataclass(frozen=True)
class KnownQuantizer:
    name: str
    title: str
    module: str
    #: For each mode, Python that makes the quantizer. It calls the module ``library``.
    modes: dict[Mode, str]
    #: A key of scripts.LOWERINGS, if its kernels run here.
    lowering: str = ""
    #: The backend config whose users move to it.
    succeeds: str = ""
    #: It finds nothing in a program that was exported with the defaults.
    strict: bool = False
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


_USUAL: tuple[Mode, ...] = ("static", "dynamic", "qat")
_PER_CHANNEL = "is_per_channel=True"

KNOWN = {
    each.name: each
    for each in (
        KnownQuantizer(
            "x86-inductor",
            "x86 Inductor",
            f"{_TORCHAO}.x86_inductor_quantizer",
            _configured("X86InductorQuantizer", "get_default_x86_inductor_quantization_config", *_USUAL),
            lowering="inductor",
            succeeds="x86",
        ),
        KnownQuantizer(
            "xnnpack",
            "XNNPACK",
            f"{_EXECUTORCH}.xnnpack.quantizer.xnnpack_quantizer",
            _configured("XNNPACKQuantizer", "get_symmetric_quantization_config", *_USUAL),
            lowering="xnnpack",
            succeeds="qnnpack",
        ),
        KnownQuantizer(
            "xnnpack-per-channel",
            "XNNPACK per channel",
            f"{_EXECUTORCH}.xnnpack.quantizer.xnnpack_quantizer",
            _configured("XNNPACKQuantizer", "get_symmetric_quantization_config", "dynamic", extra=_PER_CHANNEL),
            lowering="xnnpack",
            variant_of=("xnnpack", _PER_CHANNEL),
        ),
        KnownQuantizer(
            "arm-inductor",
            "Arm Inductor",
            f"{_TORCHAO}.arm_inductor_quantizer",
            _configured("ArmInductorQuantizer", "get_default_arm_inductor_quantization_config", *_USUAL),
        ),
        KnownQuantizer(
            "xpu-inductor",
            "XPU Inductor",
            f"{_TORCHAO}.xpu_inductor_quantizer",
            _configured("XPUInductorQuantizer", "get_default_xpu_inductor_quantization_config", "static"),
        ),
        KnownQuantizer(
            "vulkan",
            "Vulkan",
            f"{_EXECUTORCH}.vulkan.quantizer.vulkan_quantizer",
            _configured("VulkanQuantizer", "get_symmetric_quantization_config", "dynamic", "weight-only"),
        ),
        KnownQuantizer(
            "cadence",
            "Cadence",
            f"{_EXECUTORCH}.cadence.aot.quantizer.quantizer",
            {"static": "quantizer = library.CadenceDefaultQuantizer()"},
            strict=True,
        ),
        KnownQuantizer(
            "samsung",
            "Samsung Exynos",
            f"{_EXECUTORCH}.samsung.quantizer",
            {"static": "quantizer = library.EnnQuantizer()"},
        ),
        KnownQuantizer(
            "embedding",
            "Embedding",
            f"{_TORCHAO}.embedding_quantizer",
            {"weight-only": "quantizer = library.EmbeddingQuantizer()"},
        ),
    )
}
BUILTIN_QUANTIZERS = tuple(KNOWN)
