"""Which torch the facts came from."""

import re
from urllib.parse import quote

from torch_atlas.core.record import Record


class Engine(Record, frozen=True):
    name: str
    id: int
    supported: bool


class Build(Record, frozen=True):
    version: str
    #: Empty when the build does not record it, as on conda-forge.
    commit: str
    platform: str
    cpu: str
    #: "CPU", "CUDA 12.8", "ROCm 6.4" and so on.
    accelerator: str
    engines: tuple[Engine, ...] = ()
    default_engine: str = ""

    @property
    def release(self) -> str:
        """``2.13`` for ``2.13.0+cpu``."""
        return ".".join(self.version.split(".")[:2])

    @property
    def description(self) -> str:
        return f"torch {self.version}, {self.accelerator} build for {self.platform}"

    def source_url(self, path: str, first_line: int = 0, last_line: int = 0) -> str:
        """Where GitHub shows a file of this torch. ``path`` is relative to the root of PyTorch's repository."""
        revision = self.commit or "v" + re.split(r"[^\d.]", self.version)[0].rstrip(".")
        lines = f"#L{first_line}-L{last_line or first_line}" if first_line else ""
        # A snapshot's path must not lead out of the repository.
        below = "/".join(quote(each) for each in f"{revision}/{path}".split("/") if each != "..")
        return f"https://github.com/pytorch/pytorch/blob/{below}{lines}"
