"""The selected_operators.yaml of a selective build, of PyTorch or of ExecuTorch."""

from collections.abc import Iterator

from torch_atlas.features.op_sets.records import Dialect
from torch_atlas.features.op_sets.rows.row import Group, Row
from torch_atlas.features.op_sets.rows.source import Source
from torch_atlas.features.op_sets.rows.tree import Node, Pairs, fields_of, written
from torch_atlas.features.op_sets.rows.words import Says, answer


def matches(root: Node) -> bool:
    if not isinstance(root, Pairs) or not isinstance(operators := root.get("operators"), Pairs):
        return False
    records = (value for _, value in operators.pairs if isinstance(value, Pairs))
    return bool(root.get("include_all_operators")) or any(record.get("include_all_overloads") for record in records)


def read(root: Node, source: Source) -> Iterator[Group]:
    assert isinstance(root, Pairs)
    operators = root.get("operators")
    assert isinstance(operators, Pairs)
    if (everything := root.get("include_all_operators")) and answer(written(everything)) is Says.YES:
        raise source.error(
            everything.line, "it selects every operator of a build, and does not list them. Give the kernels' own file."
        )
    dialect: Dialect = "executorch" if root.get("et_kernel_metadata") else "selective-build"
    rows = []
    for key, value in operators.pairs:
        fields, remark = (fields_of(value), "") if isinstance(value, Pairs) else ({}, written(value))
        # As in torchgen, it is true unless the file says otherwise.
        exact = answer(fields.get("include_all_overloads", "true")) is not Says.YES
        rows.append(Row(key.text, key.line, fields, remark, exact=exact, dialect=dialect))
    yield rows
