"""These records say which torch the facts came from, and where they were read or observed."""

import re
from collections.abc import Iterable
from urllib.parse import quote

from torch_atlas.core.record import Record


class Environment(Record, frozen=True):
    torch: str
    #: Empty when the build does not record it, as on conda-forge.
    commit: str = ""
    #: A digest that tells apart the builds of one version.
    build: str = ""
    #: The version of each other package that was read.
    packages: dict[str, str] = {}
    python: str = ""
    platform: str = ""
    cpu: str = ""
    #: Whether the CPU has each of the instructions that results depend on. One that is not listed is unknown.
    cpu_features: dict[str, bool] = {}
    device: str = "cpu"
    #: It came with torch-atlas, and was not observed on the reader's machine.
    recorded: bool = False
    #: It is shown for another torch, of which nothing is recorded.
    stands_in: bool = False
    #: What the device calls itself, if it is not the CPU.
    hardware: str = ""


def version_of(torch: str) -> str:
    """Leave out what only tells builds apart, as ``+cpu`` does."""
    return torch.partition("+")[0]


def minor_of(torch: str) -> str:
    """Return the minor version, such as ``2.13`` for ``2.13.0+cpu``."""
    return ".".join(torch.split(".")[:2])


def recorded_notice(provenances: Iterable[Environment | None]) -> str:
    """Say in a sentence with what and where the shipped observations were made. Return "" if none was shipped."""
    by_torch: dict[tuple[str, str], list[Environment]] = {}
    for each in provenances:
        if each and each.recorded:
            by_torch.setdefault((each.torch, each.platform), []).append(each)
    settings = []
    for (torch, platform), found in by_torch.items():
        packages = sorted(
            {f"{name} {version}" for each in found for name, version in each.packages.items() if name != "torch"}
        )
        kinds = list(dict.fromkeys(each.cpu for each in found))
        # This stands on every page. Where a result depends on the CPU, its own page names that.
        cpus = " and ".join(kinds) if len(kinds) <= 2 else f"on {len(kinds)} kinds of CPU"
        settings.append(f"{', '.join([f'torch {torch}', *packages])} on {platform}, {cpus}")
    if not settings:
        return ""
    nearest = sorted({version_of(each.torch) for found in by_torch.values() for each in found if each.stands_in})
    standing_in = f" Where nothing is recorded of this torch, {' and '.join(nearest)} stands in." * bool(nearest)
    return f"Observations of PyTorch's own registries were recorded with {'; and '.join(settings)}.{standing_in}"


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
    #: It has ``torch.jit.trace``, on which one front end of some runtimes depends.
    can_trace: bool = True

    @property
    def release(self) -> str:
        return minor_of(self.version)

    @property
    def description(self) -> str:
        return f"torch {self.version}, {self.accelerator} build for {self.platform}"

    def source_url(self, path: str, first_line: int = 0, last_line: int = 0) -> str:
        """Return the URL at which GitHub shows a file of this torch, given its path in PyTorch's repository."""
        revision = self.commit or "v" + re.split(r"[^\d.]", self.version)[0].rstrip(".")
        lines = f"#L{first_line}-L{last_line or first_line}" if first_line else ""
        # A snapshot's path must not lead out of the repository.
        below = "/".join(quote(each) for each in f"{revision}/{path}".split("/") if each != "..")
        return f"https://github.com/pytorch/pytorch/blob/{below}{lines}"
