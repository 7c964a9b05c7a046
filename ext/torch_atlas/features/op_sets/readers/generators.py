"""Reads the files that are written for a code generator, which their keys tell from any other JSON or YAML."""

import re
from collections.abc import Iterator
from dataclasses import replace

from torch_atlas.features.op_sets.records import Dialect
from torch_atlas.features.op_sets.rows.nesting import Items, Node, Pairs, fields_of, nested_groups, sections, written
from torch_atlas.features.op_sets.rows.row import Alternative, Claim, Group, OpRow, OpSource
from torch_atlas.features.op_sets.rows.words import Says, dtypes_in, says

#: The keys of torchgen's backend YAML that register kernels, and those that only say how to generate them.
_KERNELS, _DETAILS = {"supported", "autograd", "full_codegen"}, {"symint", "ir_gen", "non_native"}
_PLAIN_RECORD = {"op", "func", "variants", "cpp_no_default_args"}
_SPECIAL_KEY = re.compile(r"(quant|sparse|nested|mkldnn|meta$|zerotensor)|", re.I)


def tree_groups(root: Node, source: OpSource) -> Iterator[Group]:
    is_yaml = not source.is_json
    keys = [record.keys() for record in _records(root)]
    has_kernels = any(each >= {"op", "dispatch"} or ("kernels" in each and each & {"op", "func"}) for each in keys)
    if has_kernels or (is_yaml and {"op"} in keys and all(each <= _PLAIN_RECORD for each in keys)):
        return _declared(root, "executorch", source)
    if not isinstance(root, Pairs):
        return _declared(root, "torchgen", source) if _has_funcs(root) else nested_groups(root, source)
    if isinstance(operators := root.get("operators"), Pairs) and (
        root.get("include_all_operators")
        or any(isinstance(each, Pairs) and each.get("include_all_overloads") for _, each in operators.pairs)
    ):
        return _selected(root, operators, source)
    is_backend = is_yaml and bool(root.keys() & _KERNELS and root.keys() & {"backend", "cpp_namespace", "full_codegen"})
    if is_backend or root.keys() >= {"supported", "symint"} or any(_has_funcs(value) for _, value in root.pairs):
        return _backend(root, source, is_torchgens=is_backend)
    return nested_groups(root, source)


def _records(node: Node) -> list[Pairs]:
    return [item for item in node.items if isinstance(item, Pairs)] if isinstance(node, Items) else []


def _has_funcs(node: Node) -> bool:
    return any(record.get("func") for record in _records(node))


def _declared(node: Node, dialect: Dialect, source: OpSource, under: tuple[str, ...] = ()) -> Iterator[Group]:
    """Read a list of names, or of records with ``op`` or ``func``. A bare name is the default overload."""
    rows, others = [], []
    for item in node.items if isinstance(node, Items) else [node]:
        if isinstance(item, Pairs) and (name := item.get(key := "op") or item.get(key := "func")):
            row = OpRow(written(name), name.line, fields_of(item, key), under=under, exact=True, dialect=dialect)
            rows.append(_limited(row, item))
        else:
            others.append(item)
    yield rows
    for group in nested_groups(Items(node.line, others), source, under):
        yield [replace(row, exact=True, dialect=dialect) for row in group]


def _limited(row: OpRow, record: Pairs) -> OpRow:
    """Keep the limit of a record that has kernels only for some dtypes, or for sparse or other special tensors."""
    if isinstance(aliases := record.get("type_alias"), Pairs) and isinstance(kernels := record.get("kernels"), Items):
        # ExecuTorch's kernels with arg_meta take only the dtypes that their aliases list.
        dtypes = dtypes_in(", ".join(written(each) for _, each in aliases.pairs))
        is_limited = all(written(each.get("arg_meta")) for each in _records(kernels))
        return replace(row, claims=(Claim(None, "type_alias", dtypes * is_limited),))
    keys = dispatch.keys() if isinstance(dispatch := record.get("dispatch"), Pairs) else {written(dispatch)} - {""}
    keys = keys or ({"sparse"} if record.keys() == {"func", "sparse"} else {*row.under[-1:]})
    kinds = {_SPECIAL_KEY.findall(key.strip())[0].lower() for each in keys for key in each.split(",")}
    if not kinds or "" in kinds or record.get("structured_delegate"):
        return row
    if "quant" in kinds:
        return replace(row, claims=(Claim(None, "quantized", ("qint8", "quint8", "qint32")),))
    return replace(row, claims=(Claim(Says.UNREAD, max(kinds)),), only_for=max(kinds))


def _backend(root: Pairs, source: OpSource, *, is_torchgens: bool) -> Iterator[Group]:
    """Read torchgen's backend YAML, or lists of ``func`` records under keys such as ``official``."""
    has_details = is_torchgens or "supported" in root.keys() & _KERNELS
    details = [(key, value) for key, value in root.pairs if has_details and key.text in _DETAILS]
    others, groups = [], list[Group]()
    for key, value in (pair for pair in root.pairs if pair not in details):
        if (is_torchgens and key.text in _KERNELS) or _has_funcs(value):
            # Where there are no details, the records under symint declare kernels like any others.
            groups += _declared(value, "torchgen", source, (Alternative(key.text),) * (key.text != "symint"))
        else:
            others.append((key, value))
    for rows in sections(others, source):
        groups.append([replace(row, exact=True, dialect="torchgen") for row in rows] if is_torchgens else rows)
    yield from groups
    listed = {row.name.partition("(")[0] for rows in groups for row in rows}
    for key, value in details:
        doubt = f"it is only in {key.text}, which registers no kernel" * (source.choice(key.text) is None)
        for rows in _declared(value, "torchgen", source, (key.text,)):
            yield [replace(row, doubt=doubt) for row in rows if row.name.partition("(")[0] not in listed]


def _selected(root: Pairs, operators: Pairs, source: OpSource) -> Iterator[Group]:
    """Read the selected_operators.yaml of a selective build, of PyTorch or of ExecuTorch."""
    if (everything := root.get("include_all_operators")) and says(written(everything)) is Says.YES:
        raise source.error(everything.line, "it selects every operator and lists none. Give the kernels' own file.")
    dialect: Dialect = "executorch" if root.get("et_kernel_metadata") else "selective-build"
    rows = []
    for key, value in operators.pairs:
        fields, remark = (fields_of(value), "") if isinstance(value, Pairs) else ({}, written(value))
        # As in torchgen, it is true unless the file says otherwise.
        exact = says(fields.get("include_all_overloads", "true")) is not Says.YES
        rows.append(OpRow(key.text, key.line, fields, remark, exact=exact, dialect=dialect))
    yield rows
