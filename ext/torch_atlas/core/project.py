"""A project is the user's own code and files, as conf.py or the command line name them."""

import os
import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path

from msgspec.structs import replace

from torch_atlas.core.digests import digest
from torch_atlas.core.record import Record

BUILTIN_BACKENDS = ("native", "x86", "fbgemm", "qnnpack", "onednn", "tensorrt", "executorch")
BUILTIN_TABLES = ("jit", "decomp", "export", "inductor", "jvp")
#: The table that export applies unless it is given another.
DEFAULT_TABLE = "export"


def split_options(target: str) -> tuple[str, list[tuple[str, str]]]:
    """Split an op set's file or import string from the options after it, as in ``ops.csv#supported:NPU``."""
    place, *rest = re.split(r"#(name|supported|unsupported|ignore):", target)
    return place, list(zip(rest[::2], rest[1::2], strict=True))


def is_import_string(text: str) -> bool:
    """Tell ``package.module:attribute`` from a name or a path."""
    return re.fullmatch(r"[\w.]+:[\w.]+", split_options(text)[0]) is not None


def listed_files(paths: Iterable[str]) -> dict[str, str]:
    """Make the entries of a setting that lists files. Their names get into snapshots, and so are not the paths."""
    return {digest(os.fsencode(path))[:8]: path for path in paths}


class Project(Record, frozen=True):
    """This holds all that the user has named of their own. The default stands for PyTorch alone."""

    imports: tuple[str, ...] = ()
    examples: str = ""
    #: Folders in which the worker looks for the user's modules, ahead of the installed packages.
    path: tuple[str, ...] = ()
    #: The entries of each feature's setting that has any, by the setting's name.
    settings: dict[str, dict[str, str]] = {}

    def own(self, setting: str) -> dict[str, str]:
        """Return the entries of a setting, such as ``{"mine": "my_backend:TABLE"}`` for ``tables``."""
        return self.settings.get(setting, {})

    def with_settings(self, **settings: dict[str, str]) -> "Project":
        return replace(self, settings={name: each for name, each in sorted((self.settings | settings).items()) if each})

    @property
    def modules(self) -> set[str]:
        """Return every module of the user's that is named. Nothing that one has a share in may be cached."""
        targets = (*(target for each in self.settings.values() for target in each.values()), self.examples)
        return {*self.imports, *(target.partition(":")[0] for target in targets if is_import_string(target))}

    def narrowed(self, *, examples: str = "", **settings: dict[str, str]) -> "Project":
        """Keep the imports and these settings alone, so that a change to another does not extract a part again."""
        project = Project(self.imports, examples).with_settings(**settings)
        return project if project == Project() else replace(project, path=self.path)


@dataclass(frozen=True)
class Setting:
    """A feature declares this for conf.py's ``atlas_NAME``, which maps names of the user's choice to texts."""

    name: str
    #: The flag that gives one entry to the ``snapshot`` command, if it takes any, and that flag's help.
    flag: str = ""
    metavar: str = "NAME=TARGET"
    help: str = "add one of your own"
    #: How to write it, for the message about a wrong value.
    form: str = '{"name": "package.module:attribute"}'
    #: The names of PyTorch's own, which no entry may have.
    reserved: tuple[str, ...] = ()
    #: A text that is no import string is a path from conf.py's folder. A change to that file makes the pages again.
    may_be_file: bool = False
    #: It is a list of files and no mapping. The project holds them as ``listed_files`` does.
    is_list: bool = False
    #: For texts that may hold a path in another way. It takes a text and conf.py's folder, and makes the path whole.
    located: Callable[[str, Path], str] = lambda text, folder: text
    #: What its texts name may change unseen, as code does, so each build asks for it again.
    is_volatile: bool = False
    #: If this is given, the setting is one path and no mapping. The project holds it as an entry with an empty name.
    default_file: str = ""
    #: It raises AtlasError if the setting does not fit the rest of conf.py.
    check: Callable[[Project], None] = lambda project: None

    def files(self, project: Project) -> list[str]:
        """Return the paths of the files that the setting names."""
        targets = project.own(self.name).values() if self.may_be_file or self.default_file else ()
        return [split_options(target)[0] for target in targets if not is_import_string(target)]
