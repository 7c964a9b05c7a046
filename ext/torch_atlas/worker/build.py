"""The version, build and quantization engines of the installed torch."""

import platform
import re

import torch

from torch_atlas.core.build import Build, Engine
from torch_atlas.core.machine import cpu_name, platform_name
from torch_atlas.core.request import Request
from torch_atlas.worker import compat


def extract(request: Request) -> Build:
    commit = str(torch.version.git_version)
    engines, default_engine = _engines()
    return Build(
        version=str(torch.__version__),
        commit=commit if re.fullmatch("[0-9a-f]{40}", commit) else "",
        platform=platform_name(),
        cpu=cpu_name(),
        accelerator=_accelerator(),
        engines=engines,
        default_engine=default_engine,
    )


def cpu_lacks_vnni() -> bool:
    return platform.machine() in ("x86_64", "AMD64") and not compat.private("torch.cpu", "_is_vnni_supported")()


def _accelerator() -> str:
    for label, attribute in (("CUDA", "cuda"), ("ROCm", "hip"), ("XPU", "xpu")):
        if version := getattr(torch.version, attribute, None):
            return f"{label} {version}"
    return "CPU"


def _engines() -> tuple[tuple[Engine, ...], str]:
    try:
        supported = compat.private("torch.backends.quantized", "supported_engines")
        default = compat.private("torch.backends.quantized", "engine")
    except compat.NotInThisTorchError:
        return (), ""
    return tuple(Engine(name, number, name in supported) for name, number in compat.engine_ids().items()), default
