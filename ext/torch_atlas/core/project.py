"""A user's own code and files, as the settings or the command line name them."""

import re
from typing import Any

from msgspec.structs import replace

from torch_atlas.core.record import Record

BUILTIN_BACKENDS = ("native", "x86", "fbgemm", "qnnpack", "onednn", "tensorrt", "executorch")
BUILTIN_TABLES = ("jit", "decomp", "export", "inductor", "jvp")


def split_options(target: str) -> tuple[str, list[tuple[str, str]]]:
    """An op set's file or import string, and the options that follow it, as in ``ops.csv#supported:NPU``."""
    place, *rest = re.split(r"#(name|supported|unsupported|ignore):", target)
    return place, list(zip(rest[::2], rest[1::2], strict=True))


def is_import_string(text: str) -> bool:
    """Tells ``package.module:attribute`` from a name or a path."""
    return re.fullmatch(r"[\w.]+:[\w.]+", split_options(text)[0]) is not None


class Project(Record, frozen=True):
    """Each mapping goes from a name to ``package.module:attribute``, or for an op set to a file."""

    imports: tuple[str, ...] = ()
    backends: dict[str, str] = {}
    tables: dict[str, str] = {}
    op_sets: dict[str, str] = {}
    examples: str = ""
    #: Backend name to the engine that probes it.
    engines: dict[str, str] = {}
    #: Folders in which the worker looks for these modules, ahead of the installed packages.
    path: tuple[str, ...] = ()
    #: A file from ``torch-atlas bench``.
    benchmarks: str = ""
    quantizers: dict[str, str] = {}

    @property
    def files(self) -> list[str]:
        """Those that are read without the worker."""
        op_sets = (split_options(target)[0] for target in self.op_sets.values() if not is_import_string(target))
        return [*op_sets, *filter(None, [self.benchmarks])]

    @property
    def modules(self) -> set[str]:
        mappings = self.backends, self.tables, self.op_sets, self.quantizers
        targets = (*(target for each in mappings for target in each.values()), self.examples)
        return {*self.imports, *(target.partition(":")[0] for target in targets if is_import_string(target))}

    def narrowed(self, **settings: Any) -> "Project":
        """The imports and these settings alone, so that a change to another does not extract a part again."""
        project = Project(imports=self.imports, **settings)
        return project if project == Project() else replace(project, path=self.path)


#: The one that export applies unless it is given another.
DEFAULT_TABLE = "export"
