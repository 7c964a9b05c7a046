"""Where a part's facts came from."""

from collections.abc import Iterable

from torch_atlas.core.record import Record


class Dependencies(Record, frozen=True):
    """The files that a cached part was made from, each with its digest. That of a missing file is empty."""

    #: Our own, by path below the package.
    code: dict[str, str] = {}
    #: The user's, by path below a folder on the module search path, in a group for each such folder.
    files: tuple[dict[str, str], ...] = ()
    #: Those that no such path leads to, by full path.
    other_files: dict[str, str] = {}
    missing_modules: tuple[str, ...] = ()
    #: Set if there are other files. Another checkout would read others again, so the part holds for this one alone.
    place: str = ""


class Provenance(Record, frozen=True):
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
    #: It came with torch-atlas, and was not observed on the reader's machine.
    recorded: bool = False
    #: Only in the cache.
    depends: Dependencies | None = None


def recorded_notice(provenances: Iterable[Provenance | None]) -> str:
    """A sentence that says with what, and where, the recorded ones were observed. Empty if there is none."""
    packages: dict[tuple[str, str], dict[str, str]] = {}
    for each in provenances:
        if each and each.recorded:
            packages.setdefault((each.torch, f"{each.platform}, {each.cpu}"), {}).update(each.packages)
    settings = [
        ", ".join([f"torch {torch}", *(f"{name} {version}" for name, version in sorted(others.items()))])
        + f" on {machine}"
        for (torch, machine), others in packages.items()
    ]
    return f"Observations of PyTorch's own registries were recorded with {'; and '.join(settings)}." if settings else ""
