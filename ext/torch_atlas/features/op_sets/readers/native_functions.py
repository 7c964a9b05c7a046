"""Lists of ``func:`` records, as in native_functions.yaml: one list, or several under keys such as ``official``."""

from collections.abc import Iterator

from torch_atlas.features.op_sets.readers.declarations import declared, records_in
from torch_atlas.features.op_sets.rows.nesting import nested_groups
from torch_atlas.features.op_sets.rows.row import Group
from torch_atlas.features.op_sets.rows.source import Source
from torch_atlas.features.op_sets.rows.tree import Items, Node, Pairs, Scalar


def matches(root: Node) -> bool:
    return any(map(_declares, [value for _, value in root.pairs] if isinstance(root, Pairs) else [root]))


def read(root: Node, source: Source) -> Iterator[Group]:
    if not isinstance(root, Pairs):
        yield from declared(root, "torchgen", source)
        return
    lists = [(key, value) for key, value in root.pairs if _declares(value)]
    chosen = [(key, value) for key, value in lists if source.choice(key.text)]
    for key, value in lists:
        if not chosen or source.choice(key.text) is not None:
            yield from declared(value, "torchgen", source, (key.text,))
    # The empty list makes these count only under a key that says so.
    others = [(key, value) for key, value in root.pairs if not _declares(value)]
    yield from nested_groups(Pairs(root.line, [(Scalar(root.line, "ops"), Items(root.line, [])), *others]), source)


def _declares(node: Node) -> bool:
    return any(record.get("func") for record in records_in(node))
