"""The part that holds each op set: read from a file, or by the worker from a Python object."""

from pathlib import Path

from torch_atlas.core.part import Names, Part
from torch_atlas.features.op_sets.records import OpSet


def _read_file(name: str, path: Path) -> OpSet:
    # Imported here to keep the parsers out of every other command's start-up.
    from torch_atlas.features.op_sets.readers.files import read_op_set_file

    return OpSet(name, read_op_set_file(path))


OP_SETS = Part(
    "op_sets",
    OpSet,
    "torch_atlas.features.op_sets.extract:extract",
    Names("op set", "op_sets"),
    settings=lambda project, name: project.narrowed(op_sets={name: project.op_sets[name]}),
    read_file=_read_file,
)
