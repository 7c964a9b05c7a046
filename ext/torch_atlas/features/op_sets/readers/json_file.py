"""JSON."""

import json
import re
from collections.abc import Iterator
from typing import Any

from torch_atlas.core import limits
from torch_atlas.features.op_sets.readers.schemes import tree_groups
from torch_atlas.features.op_sets.rows.row import Group
from torch_atlas.features.op_sets.rows.source import Source
from torch_atlas.features.op_sets.rows.tree import Items, Node, Pairs, Scalar

#: In valid JSON, each match is the start of one key or value.
_TOKEN = re.compile(r'"(?:[^"\\]|\\.)*+"|[\[{]|[^\s,:\]}]+')


def read(text: str, source: Source) -> Iterator[Group]:
    try:
        value = json.loads(text, object_pairs_hook=tuple, parse_int=str, parse_float=str, parse_constant=str)
    except json.JSONDecodeError as error:
        raise source.error(error.lineno, f"it is not valid JSON ({error.msg}). Correct that line.") from None
    return tree_groups(_node(value, _lines(text, source), source, 1), source)


def _lines(text: str, source: Source) -> Iterator[int]:
    """The line of each key and value in turn, which the parser does not keep."""
    line, position = 1, 0
    for count, token in enumerate(_TOKEN.finditer(text)):
        source.check_size(count, limits.OP_SET_VALUES, "values")
        line += text.count("\n", position, position := token.start())
        yield line


def _node(value: Any, lines: Iterator[int], source: Source, depth: int) -> Node:
    if not isinstance(value, list | tuple):
        return _scalar(value, next(lines))
    line = next(lines)
    source.check_size(len(value))
    if depth > limits.OP_SET_DEPTH:
        raise source.too_deep(line)
    if isinstance(value, list):
        return Items(line, [_node(item, lines, source, depth + 1) for item in value])
    return Pairs(line, [(_scalar(key, next(lines)), _node(item, lines, source, depth + 1)) for key, item in value])


def _scalar(value: str | bool | None, line: int) -> Scalar:
    text = value if isinstance(value, str) else json.dumps(value)
    # Half of an escaped emoji cannot be stored or printed.
    return Scalar(line, text.strip().encode(errors="replace").decode())
