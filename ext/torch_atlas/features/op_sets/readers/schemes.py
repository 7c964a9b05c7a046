"""Tells the files that are written for a code generator, by their keys, from any other JSON or YAML."""

from collections.abc import Iterator
from pathlib import Path

from torch_atlas.features.op_sets.readers import executorch, native_functions, selected_operators, torchgen_backend
from torch_atlas.features.op_sets.rows.nesting import nested_groups
from torch_atlas.features.op_sets.rows.row import Group
from torch_atlas.features.op_sets.rows.source import Source
from torch_atlas.features.op_sets.rows.tree import Node


def tree_groups(root: Node, source: Source) -> Iterator[Group]:
    is_yaml = Path(source.origin).suffix.lower() != ".json"
    if selected_operators.matches(root):
        return selected_operators.read(root, source)
    if executorch.matches(root, is_yaml=is_yaml):
        return executorch.read(root, source)
    if is_yaml and torchgen_backend.matches(root):
        return torchgen_backend.read(root, source)
    if native_functions.matches(root):
        return native_functions.read(root, source)
    return nested_groups(root, source)
