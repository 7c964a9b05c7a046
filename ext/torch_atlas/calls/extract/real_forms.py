"""Makes the values of a real form again from its text."""

import ast
from typing import Any

import torch
from torch.utils.weak import WeakIdKeyDictionary

from torch_atlas.calls.architectures import WrittenArguments

_SOURCES = WeakIdKeyDictionary()


def values_of(arguments: WrittenArguments) -> tuple[list[Any], dict[str, Any]]:
    """Return the arguments by position and by keyword, with the same random numbers each time."""

    def value(source: str) -> Any:
        return _value(ast.parse(source, mode="eval").body)

    torch.default_generator.manual_seed(0)
    return list(map(value, arguments.args)), {name: value(source) for name, source in arguments.kwargs.items()}


def _value(node: ast.expr) -> Any:
    if isinstance(node, ast.List | ast.Tuple):
        return (list if isinstance(node, ast.List) else tuple)(map(_value, node.elts))
    value = eval(ast.unparse(node), {"torch": torch})
    if isinstance(value, torch.Tensor):
        bare = node.args[0] if isinstance(value, torch.nn.Parameter) and isinstance(node, ast.Call) else node
        _SOURCES[value] = ast.unparse(bare)
    return value


def real_source(tensor: torch.Tensor) -> str:
    """Return the text that made a tensor of a real form, without ``Parameter``. For any other tensor it is empty.

    That text says more than a shape and a dtype do, as that a mask leaves something of every row.
    """
    source: str = _SOURCES.get(tensor, "")
    return source
