"""Where facts were read or observed."""

from collections.abc import Iterable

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


def recorded_notice(provenances: Iterable[Environment | None]) -> str:
    """A sentence that says with what, and where, the recorded ones were observed. Empty if there is none."""
    by_torch: dict[tuple[str, str], list[Environment]] = {}
    for each in provenances:
        if each and each.recorded:
            by_torch.setdefault((each.torch, each.platform), []).append(each)
    settings = []
    for (torch, platform), found in by_torch.items():
        packages = sorted({f"{name} {version}" for each in found for name, version in each.packages.items()})
        cpus = " and ".join(dict.fromkeys(each.cpu for each in found))
        settings.append(f"{', '.join([f'torch {torch}', *packages])} on {platform}, {cpus}")
    return f"Observations of PyTorch's own registries were recorded with {'; and '.join(settings)}." if settings else ""
