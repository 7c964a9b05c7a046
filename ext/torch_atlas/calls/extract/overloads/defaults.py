"""The value that an argument has when a Python user leaves it out, even where the overload's schema demands it."""

import ast
import inspect
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import cache
from typing import Any

import torch

from torch_atlas.calls.extract.overloads.example import Parameter, parameters
from torch_atlas.calls.extract.overloads.kernels import letters
from torch_atlas.worker.loading import dispatcher_overloads

#: An overload that demands a dimension is the one that people call with a dimension.
DIMENSION = re.compile(r"dim(?!s_)|axis|^source$|^destination$")
_PYTHON_NAMES = {"train": "training"}
_KINDS: dict[str, tuple[type, ...]] = {
    "bool": (bool,),
    "int": (int,),
    "float": (int, float),
    "number": (int, float),
    "str": (str,),
    "List[int]": (int, list),
}
#: So many schemas must agree on a default before it counts for an unrelated operator.
_CONSENSUS = 5
_SHORTEST_STEM = 3


@cache
def usual_values(op: Any) -> dict[str, Any]:
    """Return the usual value of each argument that has no default. One number stands for a list of that number."""
    if op.namespace != "aten":
        return {}
    found = {}
    for parameter in parameters(op):
        if not (parameter.has_default or parameter.is_out or DIMENSION.search(parameter.name)):
            for value in _candidates(op, parameter):
                if (value is None and parameter.optional) or type(value) in _KINDS.get(parameter.plain_type, ()):
                    found[parameter.name] = float(value) if value and parameter.plain_type == "float" else value
                    break
    return found


def is_usual(value: Any, usual: Any) -> bool:
    return bool(collapsed(value) == usual)


def shaped_like(value: Any, usual: Any, parameter: Parameter) -> Any:
    if parameter.plain_type == "List[int]" and isinstance(usual, int):
        return [usual] * (len(value or ()) or parameter.length or 1)
    return usual


def _candidates(op: Any, parameter: Parameter) -> Iterator[Any]:
    """Yield Python's defaults for an argument, first that of the function whose name is nearest to the operator's."""
    own = letters(op._schema.name.partition("::")[2])
    by_stem = public_defaults().get(parameter.name, {})
    by_stem = {**public_defaults().get(_PYTHON_NAMES.get(parameter.name, ""), {}), **by_stem}
    for stem in sorted((each for each in by_stem if each in own), key=lambda each: (-len(each), each)):
        if len(stem) >= _SHORTEST_STEM:
            # Python writes None for a flag that is off.
            yield from (bool(each) if parameter.type == "bool" else each for each in by_stem[stem])
    every = [value for values in by_stem.values() for value in values if not isinstance(value, str | None)]
    if len(every) >= _CONSENSUS and all(value == every[0] for value in every):
        yield every[0]


@cache
def public_defaults() -> dict[str, Mapping[str, list[Any]]]:
    """Collect the defaults of torch.nn.functional, aten's schemas and torch's builtins, by argument and function."""
    found: dict[str, dict[str, list[Any]]] = defaultdict(lambda: defaultdict(list))
    for name, function in sorted(vars(torch.nn.functional).items()):
        if inspect.isfunction(function) and not name.startswith("_"):
            for each in inspect.signature(function).parameters.values():
                if each.default is not each.empty:
                    found[each.name][letters(name)].append(each.default)
    for name, op in sorted(dispatcher_overloads().items()):
        if name.startswith("aten.") and not name.startswith("aten._"):
            for argument in op._schema.arguments:
                if argument.has_default_value():
                    found[argument.name][letters(name.split(".")[1])].append(collapsed(argument.default_value))
    for name, function in sorted(vars(torch).items()):
        if inspect.isbuiltin(function) and not name.startswith("_"):
            for argument, value in _documented_defaults(function):
                found[argument][letters(name)].append(value)
    return dict(found)


def _documented_defaults(function: Any) -> Iterator[tuple[str, Any]]:
    """Yield a builtin's defaults from the first paragraph of its docstring, which is its only signature."""
    signature = (function.__doc__ or "").strip().partition("\n\n")[0]
    for name, text in re.findall(r"(\w+)=([^,)]+)", signature):
        with suppress(ValueError, SyntaxError):
            # None there means that Python calls an overload without this argument.
            if (value := ast.literal_eval(text)) is not None:
                yield name, value


def collapsed(value: Any) -> Any:
    """Return the one number that a list repeats, or else the value as it is."""
    return value[0] if isinstance(value, list) and value and all(each == value[0] for each in value) else value
