"""What the runner asks of the child process."""

import re

from torch_atlas.core.record import Record

BUILTIN_BACKENDS = ("native", "x86", "fbgemm", "qnnpack", "onednn", "tensorrt", "executorch")
BUILTIN_TABLES = ("jit", "decomp", "export", "inductor", "jvp")
#: The option of a traces request that skips all but what export leaves.
EXPORT_ONLY = "export-only"


def is_import_string(text: str) -> bool:
    """Tells ``package.module:attribute`` from a name or a path."""
    return re.fullmatch(r"[\w.]+:[\w.]+", text) is not None


class Project(Record, frozen=True):
    """A user's own code. Each mapping goes from a name to ``package.module:attribute``."""

    imports: tuple[str, ...] = ()
    backends: dict[str, str] = {}
    tables: dict[str, str] = {}
    op_sets: dict[str, str] = {}
    examples: str = ""
    #: Backend name to the engine that probes it.
    engines: dict[str, str] = {}
    #: Folders in which the child looks for these modules, ahead of the installed packages.
    path: tuple[str, ...] = ()


class Request(Record, frozen=True):
    """One independent part of a snapshot, or one job such as a benchmark."""

    kind: str
    name: str = ""
    #: Limits the work to these overloads or patterns. Empty means all.
    only: tuple[str, ...] = ()
    project: Project = Project()
    #: JSON that only this kind's extractor understands.
    options: str = ""

    @property
    def label(self) -> str:
        return f"{self.kind} {self.name}".strip()
