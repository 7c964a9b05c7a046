"""The part that holds each op set: read from a file, or by the worker from a Python object."""

from pathlib import Path

from msgspec.structs import replace

from torch_atlas.core.part import Names, Part
from torch_atlas.core.project import Project
from torch_atlas.features.op_sets.records import OpSet


def _read_file(name: str, path: Path) -> OpSet:
    # Imported here to keep the parsers out of every other command's start-up.
    from torch_atlas.features.op_sets.readers.files import read_op_set_file

    return OpSet(name, read_op_set_file(path))


def _with_op_set(project: Project, name: str) -> Project:
    # Its own module is imported last in any case, so a command that also imports it does not read it twice.
    target = project.own("op_sets")[name]
    imports = project.imports[:-1] if project.imports[-1:] == (target.partition(":")[0],) else project.imports
    return replace(project, imports=imports).narrowed(op_sets={name: target})


OP_SETS = Part(
    "op_sets",
    OpSet,
    "torch_atlas.features.op_sets.extract:extract",
    Names("op set", "op_sets"),
    settings=_with_op_set,
    read_file=_read_file,
)
