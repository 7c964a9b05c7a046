"""Reads an op set that is a Python object: any mapping or collection of things that stand for operators."""

import dataclasses
import enum
from collections.abc import Collection, Iterable, Mapping
from itertools import islice
from types import SimpleNamespace
from typing import Any

import torch
from msgspec.structs import replace

from torch_atlas.core import limits
from torch_atlas.core.errors import AtlasError
from torch_atlas.core.events import Request
from torch_atlas.core.project import split_options
from torch_atlas.features.op_sets.records import OpSet, OpSetEntry
from torch_atlas.features.op_sets.rows.names import is_heading
from torch_atlas.features.op_sets.rows.nesting import (
    NULL,
    Items,
    Node,
    Pairs,
    Scalar,
    fields_of,
    keyed_rows,
    nested_groups,
)
from torch_atlas.features.op_sets.rows.row import Alternative, Group, OpRow, OpSource, rows_of
from torch_atlas.features.op_sets.rows.support import entries_of
from torch_atlas.features.op_sets.rows.titles import kind_of, name_rank
from torch_atlas.worker import user_code
from torch_atlas.worker.public_names import members_of, operator_name, operator_text

#: Of one operator's value. Below and past these lie a backend's internals, not what it says of the operator.
_DEEPEST, _WIDEST = 3, 100


def extract(request: Request) -> OpSet:
    source = OpSource(named := request.project.own("op_sets")[request.name])
    target = split_options(named)[0]
    setting = f"op set {target}" if named == request.name else f"atlas_op_sets[{request.name!r}]"
    for module in request.project.imports:
        user_code.import_module(module, "atlas_imports")
    found = user_code.resolve(target, setting)
    with user_code.running(f"{setting}: reading {target}"):
        members = members_of(found)
        if isinstance(members, str | bytes) or not isinstance(members, Iterable):
            raise AtlasError(
                f"{setting}: {target} is of type {type(found).__name__}. Give a mapping or collection of operators "
                "or of their names, or a function that returns one."
            )
        groups = _groups(members, source, has_values=members is found)
    if not (entries := entries_of(groups, source)):
        raise AtlasError(f"{setting}: {target} is empty. If importing a module fills it, name that with --import.")
    return OpSet(request.name, _distinct(entries, exact=members is not found))


def _distinct(entries: Iterable[OpSetEntry], *, exact: bool) -> tuple[OpSetEntry, ...]:
    distinct = {repr(entry): replace(entry, exact=exact) for entry in entries}
    return tuple(sorted(distinct.values(), key=lambda entry: (entry.text, repr(entry))))


def _groups(members: Any, source: OpSource, under: tuple[str, ...] = (), *, has_values: bool = True) -> list[Group]:
    is_mapping = hasattr(members, "keys")
    items = list(islice(members.keys() if is_mapping else members, limits.REGISTRY_ENTRIES + 1))
    source.check_size(len(items))
    if not has_values:
        return [[OpRow(operator_text(item), 0) for item in items]]
    if not is_mapping or not hasattr(members, "__getitem__"):
        records = [item for item in items if isinstance(item, Mapping)]
        rows = [row for item in items if not isinstance(item, Mapping) for row in _member_rows(item, under)]
        return [rows, *nested_groups(Items(0, [_node(each) or Items(0, []) for each in records]), source, under)]
    values = [(key, members[key]) for key in items]
    lists = [key for key, value in values if isinstance(value, Collection) and not isinstance(value, str)]
    sections = [key for key in lists if not under and isinstance(key, str) and is_heading(key)]
    groups = [group for key in sections for group in _groups(members[key], source, (Alternative(key),))]
    values = [(key, value) for key, value in values if not (isinstance(key, str) and key in sections)]
    nodes = [(Scalar(0, operator_text(key)), _node(value)) for key, value in values]
    # In torch.fx's OperatorSupport, None beside tuples of dtypes means any dtype.
    none_means_any = all(value is None or isinstance(value, tuple) for _, value in values)
    pairs: list[tuple[Scalar, Node]] = [
        (key, Scalar(0, "") if none_means_any and node == Scalar(0, NULL) else node or Scalar(0, "yes"))
        for key, node in nodes
    ]
    rows = keyed_rows(pairs, under)
    # A kernel says yes, which must not make the values beside it a column of yes and no.
    return [*groups, *([[row] for row in rows] if any(node is None for _, node in nodes) else [rows])]


def _member_rows(item: Any, under: tuple[str, ...]) -> Group:
    if isinstance(item, tuple | list) and len(item) == 2 and not hasattr(item, "_fields"):
        return keyed_rows([(Scalar(0, operator_text(item[0])), _node(item[1]) or Scalar(0, ""))], under)
    record = _node(item)
    fields = fields_of(record) if isinstance(record, Pairs) else {}
    text = operator_text(item)
    if text.startswith("<") and (named := [title for title in fields if name_rank(title) is not None]):
        text = fields[min(named, key=lambda title: name_rank(title) or 0)]
    return rows_of(text, 0, {title: value for title, value in fields.items() if value != text}, under)


def _node(value: Any, depth: int = 0) -> Node | None:
    """Turn a value into a node, or into None if it is no data, as a kernel is not."""
    if value is None:
        return Scalar(0, NULL)
    if value is NotImplemented:
        return Scalar(0, "not implemented")
    if isinstance(value, enum.Enum):
        return Scalar(0, value.name or "")
    if isinstance(value, str | bool | int | float | torch.dtype):
        return Scalar(0, str(value).strip())
    if name := operator_name(value):
        return Scalar(0, name)
    if depth > _DEEPEST:
        return None
    if (attributes := _attributes(value)) is not None:
        found = ((_node(key, _DEEPEST), _node(item, depth + 1)) for key, item in islice(attributes.items(), _WIDEST))
        pairs = [(key, item) for key, item in found if isinstance(key, Scalar) and item is not None]
        return Pairs(0, pairs) if pairs or not attributes else None
    if isinstance(value, list | tuple | set | frozenset) and len(value) <= _WIDEST:
        items = [node for item in value if (node := _node(item, depth + 1))]
        if len(items) == len(value):
            return Items(0, sorted(items, key=repr) if isinstance(value, set | frozenset) else items)
    return None


def _attributes(value: Any) -> Mapping[Any, Any] | None:
    if isinstance(value, Mapping):
        return value
    if dataclasses.is_dataclass(value) and not isinstance(value, type):
        return {field.name: getattr(value, field.name, None) for field in dataclasses.fields(value)}
    if isinstance(value, tuple) and hasattr(value, "_fields"):
        return dict(zip(value._fields, value, strict=True))
    if isinstance(value, SimpleNamespace):
        return vars(value)
    # Of any other object, only what plainly speaks of support.
    public = {key: item for key, item in getattr(value, "__dict__", {}).items() if not str(key).startswith("_")}
    return {key: item for key, item in public.items() if kind_of(key) in ("status", "opposite", "dtypes")} or None
