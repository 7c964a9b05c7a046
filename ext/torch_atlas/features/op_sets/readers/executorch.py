"""ExecuTorch's kernel libraries, such as its functions.yaml and quantized.yaml."""

from collections.abc import Iterator

from torch_atlas.features.op_sets.readers.declarations import declared, records_in
from torch_atlas.features.op_sets.rows.row import Group
from torch_atlas.features.op_sets.rows.source import Source
from torch_atlas.features.op_sets.rows.tree import Node


def matches(root: Node, *, is_yaml: bool) -> bool:
    keys = [record.keys() for record in records_in(root)]
    has_kernels = any(each >= {"op", "dispatch"} or ("kernels" in each and each & {"op", "func"}) for each in keys)
    return has_kernels or (is_yaml and {"op"} in keys and all(each <= {"op", "func", "variants"} for each in keys))


def read(root: Node, source: Source) -> Iterator[Group]:
    return declared(root, "executorch", source)
