"""What the code generators' files share: lists of names, or of records with ``op`` or ``func``."""

from collections.abc import Iterator
from dataclasses import replace

from torch_atlas.features.op_sets.records import Dialect
from torch_atlas.features.op_sets.rows.nesting import nested_groups
from torch_atlas.features.op_sets.rows.row import Group, Row
from torch_atlas.features.op_sets.rows.source import Source
from torch_atlas.features.op_sets.rows.tree import Items, Node, Pairs, fields_of, written


def records_in(node: Node) -> list[Pairs]:
    return [item for item in node.items if isinstance(item, Pairs)] if isinstance(node, Items) else []


def declared(node: Node, dialect: Dialect, source: Source, under: tuple[str, ...] = ()) -> Iterator[Group]:
    """To a code generator, a bare name is the default overload."""
    rows, others = [], []
    for item in node.items if isinstance(node, Items) else [node]:
        if isinstance(item, Pairs) and (name := item.get(key := "op") or item.get(key := "func")):
            rows.append(Row(written(name), name.line, fields_of(item, key), under=under, exact=True, dialect=dialect))
        else:
            others.append(item)
    yield rows
    for group in nested_groups(Items(node.line, others), source, under):
        yield [replace(row, exact=True, dialect=dialect) for row in group]
