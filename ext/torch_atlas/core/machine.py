"""The machine that this process runs on."""

import hashlib
import os
import platform
from contextlib import suppress
from pathlib import Path


def cpu_name() -> str:
    with suppress(OSError), Path("/proc/cpuinfo").open(encoding="utf-8", errors="replace") as lines:
        for line in lines:
            if line.startswith("model name"):
                return line.partition(":")[2].strip()
    return platform.processor() or platform.machine()


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:32]


def file_digest(path: Path) -> str:
    """Of a file's content, or of the names in a folder. Empty if it cannot be read."""
    try:
        if path.is_dir():
            return digest(b"/".join(sorted(bytes(each) for each in path.iterdir() if each.name != "__pycache__")))
        return digest(path.read_bytes())
    except OSError:
        return ""
