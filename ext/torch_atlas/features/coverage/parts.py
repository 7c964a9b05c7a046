"""Loads an op set from a file, or has the child read it from a Python object."""

from pathlib import Path

import msgspec

from torch_atlas.core.request import Project, Request, is_import_string
from torch_atlas.features.coverage.op_set_files import read_op_set_file
from torch_atlas.features.coverage.records import OpSet
from torch_atlas.store.parts import Parts


def load_op_set(name: str, project: Project, parts: Parts) -> OpSet:
    target = project.op_sets[name]
    if not is_import_string(target):
        return OpSet(name, read_op_set_file(Path(target)))
    narrowed = Project(imports=project.imports, op_sets={name: target}, path=project.path)
    return msgspec.json.decode(parts.get(Request("op_set", name, project=narrowed)), type=OpSet)
