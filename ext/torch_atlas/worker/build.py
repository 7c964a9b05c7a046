"""The version, build and quantization engines of the installed torch."""

import platform
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress

import torch

from torch_atlas.core.environment import Build, Engine
from torch_atlas.core.errors import AtlasError
from torch_atlas.core.events import Request
from torch_atlas.core.machine import cpu_name, platform_name
from torch_atlas.core.names import unknown_name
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
        can_trace=can_trace(),
    )


def can_trace() -> bool:
    return hasattr(torch.jit, "trace")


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


def supported_engines() -> list[str]:
    """List the engines of this build in the order of their ids, without "none", which runs nothing."""
    return [name for name in _known_engines() if name in torch.backends.quantized.supported_engines]


def _known_engines() -> list[str]:
    return [name for name in compat.engine_ids() if name != "none"]


def check_engine(name: str, or_else: Sequence[str] = ()) -> None:
    """Refuse an engine that this build lacks. ``or_else`` are further choices for the message to offer."""
    supported = [*supported_engines(), *or_else]
    if name not in _known_engines():
        raise unknown_name("engine", name, supported)
    if name not in supported:
        cure = f"Choose from: {', '.join(supported)}." if supported else "Install a build that has it."
        raise AtlasError(f"This build of torch ({torch.__version__}) lacks the {name} engine. {cure}")


@contextmanager
def engine_restored() -> Iterator[None]:
    """Select the present engine again after the block, since the choice holds for the whole process."""
    before = torch.backends.quantized.engine
    try:
        yield
    finally:
        # A build may start with "none", which cannot be selected again.
        with suppress(RuntimeError):
            torch.backends.quantized.engine = before
