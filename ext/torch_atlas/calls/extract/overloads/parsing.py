"""Makes an example again from its text. That is enough for export, which sees no tensor's values."""

import ast
import math
import re
from typing import Any

import torch

from torch_atlas.calls.extract.overloads.example import Example, StoredTensor, dtype_text

_DTYPES = {dtype_text(each): each for each in vars(torch).values() if isinstance(each, torch.dtype)}
_NUMBERS = {"inf": math.inf, "nan": math.nan}
# A string, which stays as it is; an argument's name, which may be a keyword; the strides after a shape; or no shape.
_NOT_PYTHON = re.compile(r"""'(?:\\.|[^'\\])*'|"(?:\\.|[^"\\])*"|(?P<name>\w+)=|\] strides \[|(?<=\w)\[\]""")
_SPELLED = {"] strides [": "][", "[]": "[()]"}


def example_from(text: str) -> Example:
    """Make the example, or raise ValueError for a value that its text does not describe, such as a sparse tensor."""

    def as_python(match: re.Match[str]) -> str:
        return f"'{match['name']}': " if match["name"] else _SPELLED.get(match[0], match[0])

    try:
        tree = ast.parse(f"{{{_NOT_PYTHON.sub(as_python, text)}}}", mode="eval").body
    except SyntaxError as error:
        raise ValueError(text) from error
    assert isinstance(tree, ast.Dict)
    arguments = {ast.literal_eval(key): _value(node) for key, node in zip(tree.keys, tree.values, strict=True) if key}
    if isinstance(arguments.get("device"), str):
        arguments["device"] = torch.device(arguments["device"])
    return Example(arguments, "written")


def _value(node: ast.expr) -> Any:
    match node:
        case ast.List(items):
            return [_value(item) for item in items]
        case ast.Subscript(ast.Name(dtype), shape) if dtype in _DTYPES:
            return StoredTensor(_DTYPES[dtype], _integers(shape), None, b"")
        case ast.Subscript(ast.Subscript(ast.Name(dtype), shape), strides) if dtype in _DTYPES:
            return StoredTensor(_DTYPES[dtype], _integers(shape), _integers(strides), b"")
        case ast.Attribute(ast.Name("torch"), name) if name in vars(torch):
            return vars(torch)[name]
        case ast.Name(name) if name in _NUMBERS:
            return _NUMBERS[name]
        case ast.UnaryOp(ast.USub(), ast.Name() as number):
            return -_value(number)
    return ast.literal_eval(node)


def _integers(node: ast.expr) -> tuple[int, ...]:
    value = ast.literal_eval(node)
    return value if isinstance(value, tuple) else (value,)
