"""The file from which torchgen makes a backend's stubs, such as XLA's xla_native_functions.yaml."""

from collections.abc import Iterator
from dataclasses import replace

from torch_atlas.features.op_sets.readers.declarations import declared, records_in
from torch_atlas.features.op_sets.rows.nesting import nested_groups
from torch_atlas.features.op_sets.rows.row import Group
from torch_atlas.features.op_sets.rows.source import Source
from torch_atlas.features.op_sets.rows.tree import Items, Node, Pairs, Scalar

_KERNELS = {"supported", "autograd", "full_codegen"}
#: These say how to generate what the other lists hold, and register no kernel.
_DETAILS = {"symint", "ir_gen", "non_native"}


def matches(root: Node) -> bool:
    keys = root.keys() if isinstance(root, Pairs) else set()
    return bool(keys & _KERNELS and keys & {"backend", "cpp_namespace", "full_codegen"})


def read(root: Node, source: Source) -> Iterator[Group]:
    assert isinstance(root, Pairs)
    others = []
    listed: set[str] = set()
    for key, value in root.pairs:
        if key.text in _KERNELS or (key.text not in _DETAILS and any(each.get("func") for each in records_in(value))):
            for rows in declared(value, "torchgen", source, (key.text,)):
                listed.update(row.name.partition("(")[0] for row in rows)
                yield rows
        elif key.text not in _DETAILS:
            others.append((key, value))
    for key, value in root.pairs:
        if key.text in _DETAILS:
            doubt = (
                "" if source.choice(key.text) is not None else f"it is only in {key.text}, which registers no kernel"
            )
            for rows in declared(value, "torchgen", source, (key.text,)):
                yield [replace(row, doubt=doubt) for row in rows if row.name.partition("(")[0] not in listed]
    # The empty list makes these count only under a key that says so.
    rest = Pairs(root.line, [(Scalar(root.line, "ops"), Items(root.line, [])), *others])
    for rows in nested_groups(rest, source):
        yield [replace(row, exact=True, dialect="torchgen") for row in rows]
