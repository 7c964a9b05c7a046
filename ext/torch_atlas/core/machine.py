"""These functions ask about the machine and the interpreter that this process runs on."""

import gc
import os
import platform
import site
import sysconfig
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

#: With these variables the libraries of int8 kernels compute as they do on a CPU without VNNI.
WITHOUT_VNNI = {"ONEDNN_MAX_CPU_ISA": "AVX2", "FBGEMM_ENABLE_INSTRUCTIONS": "AVX2"}


def cpu_name() -> str:
    return _cpu_info("model name") or platform.processor() or platform.machine()


def cpu_features() -> dict[str, bool]:
    """Say whether an x86 CPU has the instructions that sum 8-bit products in 32 bits, and those for bfloat16.

    Under ``WITHOUT_VNNI`` it counts as having neither.
    """
    flags = set(_cpu_info("flags").split())
    needs = {"vnni": {"avx512_vnni", "avx_vnni"}, "bfloat16": {"avx512_bf16", "amx_bf16"}}
    is_limited = WITHOUT_VNNI.items() <= os.environ.items()
    return {feature: not (is_limited or flags.isdisjoint(each)) for feature, each in needs.items() if flags}


def _cpu_info(field: str) -> str:
    with suppress(OSError), Path("/proc/cpuinfo").open(encoding="utf-8", errors="replace") as lines:
        return next((line.partition(":")[2].strip() for line in lines if line.startswith(field)), "")
    return ""


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def platform_name() -> str:
    return f"{platform.system()} {platform.machine()}"


@contextmanager
def collector_paused() -> Iterator[None]:
    """Pause the garbage collector. Records and blocks hold no cycles, so searching millions only costs time."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


def is_installed(file: str) -> bool:
    """Tell whether a file is in the standard library or in a folder of installed packages, and so not in a checkout."""
    folders = *map(sysconfig.get_path, ("stdlib", "purelib")), *site.getsitepackages(), site.getusersitepackages()
    return file.startswith(tuple(folder + os.sep for folder in folders))
