"""Gives names to the arguments of a call. A function written in C++ has no signature, so its operator's stands in."""

import inspect
import keyword
import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

import torch

from torch_atlas.calls.extract.overloads.example import Parameter, parameters, tensors_in
from torch_atlas.calls.extract.python.names import Public, plain_overloads
from torch_atlas.worker.public_names import closure_of

_BY_POSITION = (inspect.Parameter.POSITIONAL_ONLY, inspect.Parameter.POSITIONAL_OR_KEYWORD)
_VARIADIC = (inspect.Parameter.VAR_POSITIONAL, inspect.Parameter.VAR_KEYWORD)


class Argument(NamedTuple):
    name: str
    value: Any
    #: Its place in the signature; None if it can only be passed by keyword.
    position: int | None = None
    required: bool = False
    takes_keyword: bool = True
    #: It goes to the module's constructor, and not to its call.
    of_constructor: bool = False


def python_signature(public: Public, *, of_forward: bool = False) -> inspect.Signature:
    """Return the signature without ``self``, or raise ValueError where there is none."""
    function = (
        (public.value.forward if of_forward else public.value.__init__) if public.kind == "module" else public.value
    )
    if inspect.isfunction(function):
        # Such a function chooses between two others by a flag.
        function = closure_of(function).get("if_false", function)
    if not inspect.isfunction(inspect.unwrap(function)):
        raise ValueError(public.name)
    found = list(inspect.signature(function).parameters.values())
    return inspect.Signature(found[public.kind != "function" :])


def bound(
    public: Public, args: Sequence[Any], kwargs: Mapping[str, Any], *, of_forward: bool = False
) -> list[Argument]:
    """Give each argument its name and place. A method's tensor is the first of ``args``."""
    receiver = [Argument("self", each, 0, True, False) for each in args[: public.kind in ("method", "property")]]
    found = None
    with suppress(ValueError):
        found = _by_signature(python_signature(public, of_forward=of_forward), args, len(receiver))
    found = receiver + (_by_schema(public, args, kwargs)[len(receiver) :] if found is None else found)
    needed = _required_names(public, of_forward)
    found += [Argument(name, value, *needed.get(name, (None, False))) for name, value in kwargs.items()]
    return [each._replace(of_constructor=public.kind == "module" and not of_forward) for each in found]


def _required_names(public: Public, of_forward: bool) -> dict[str, tuple[int, bool]]:
    with suppress(ValueError):
        listed = python_signature(public, of_forward=of_forward).parameters.values()
        return {
            each.name: (place, each.default is each.empty)
            for place, each in enumerate(listed, public.kind == "method")
            if each.kind in _BY_POSITION
        }
    return {}


def _by_signature(signature: inspect.Signature, args: Sequence[Any], start: int) -> list[Argument]:
    named = [each for each in signature.parameters.values() if each.kind in _BY_POSITION]
    rest = next((each.name for each in signature.parameters.values() if each.kind is each.VAR_POSITIONAL), "args")
    found = [
        Argument(each.name, value, place, each.default is each.empty, each.kind is not each.POSITIONAL_ONLY)
        for place, (each, value) in enumerate(zip(named, args[start:], strict=False), start)
    ]
    return found + _unnamed(rest, args, start + len(found))


def _unnamed(stem: str, args: Sequence[Any], start: int) -> list[Argument]:
    return [Argument(f"{stem}{place + 1}", args[place], place, True, False) for place in range(start, len(args))]


def _schemas(public: Public) -> list[list[Parameter]]:
    schemas = [list(parameters(op)) for op in plain_overloads(public)]
    # A method's tensor comes first, wherever the schema has it.
    return (
        [sorted(each, key=lambda one: one.name != "self") for each in schemas] if public.kind == "method" else schemas
    )


def _by_schema(public: Public, args: Sequence[Any], kwargs: Mapping[str, Any]) -> list[Argument]:
    schemas = _schemas(public)
    fewest = min((sum(not (each.has_default or each.keyword_only) for each in schema) for schema in schemas), default=0)
    for schema in schemas:
        positional = [each for each in schema if not each.keyword_only]
        missing = [each for each in positional[len(args) :] if not (each.has_default or each.name in kwargs)]
        if len(positional) >= len(args) and not missing and all(map(_fits, positional, args)):
            names = ["input" if each.name == "self" else each.name for each in positional]
            return [
                Argument(name, value, place, place < fewest, not keyword.iskeyword(name))
                for place, (name, value) in enumerate(zip(names, args, strict=False))
            ]
    return _unnamed("arg", args, 0)


def _fits(parameter: Parameter, value: Any) -> bool:
    kind = parameter.plain_type
    if value is None:
        return parameter.optional
    if tensors_in(value) or "Tensor" in kind:
        return "Tensor" in kind and bool(tensors_in(value)) and kind.startswith("List") != torch.is_tensor(value)
    for python_type, name in ((str, "str"), (torch.dtype, "ScalarType")):
        if isinstance(value, python_type) or kind == name:
            return isinstance(value, python_type) and kind == name
    if isinstance(value, list | tuple):
        return kind.startswith("List")
    if isinstance(value, bool):
        return kind in ("bool", "number")
    return kind != "bool" and (not kind.startswith("List") or bool(parameter.length))


def parameter_names(public: Public) -> tuple[str, ...]:
    """List the parameters that can be passed by position, without a method's own tensor."""
    with suppress(ValueError):
        return tuple(each.name for each in python_signature(public).parameters.values() if each.kind in _BY_POSITION)
    longest = max(_schemas(public), key=len, default=[])
    return tuple(each.name for each in longest if not each.keyword_only)[public.kind != "function" :]


def defaults(public: Public) -> list[tuple[str, Any]]:
    if public.kind == "module":
        # An LSTM passes its arguments on to its base.
        signatures = (inspect.signature(each.__init__) for each in public.value.__mro__)
        listed = {each.name: each for one in reversed(list(signatures)) for each in one.parameters.values()}
        return [(each.name, each.default) for each in listed.values()]
    found = [(each.name, each.default) for schema in _schemas(public) for each in schema if each.has_default]
    with suppress(ValueError):
        return [(each.name, each.default) for each in python_signature(public).parameters.values()]
    return found


def options(public: Public) -> list[Argument]:
    """List each parameter that takes a bool or a string, with its default or else an empty string."""
    found: list[Argument] = []
    if public.kind == "module":
        found += [each._replace(of_constructor=True) for each in _python_options(public, False)]
        return found + _python_options(public, True)
    try:
        return _python_options(public, False)
    except ValueError:
        for each in (each for schema in _schemas(public) for each in schema):
            if each.plain_type == "str" or (each.plain_type == "bool" and each.has_default):
                found.append(Argument(each.name, each.default if each.default is not None else ""))
            elif each.name == "reduction":
                # Python spells it as a word, and the schema as a number.
                found.append(Argument(each.name, ""))
    return found


def _python_options(public: Public, of_forward: bool) -> list[Argument]:
    found = []
    for each in python_signature(public, of_forward=of_forward).parameters.values():
        if each.kind not in _VARIADIC and not each.name.startswith("_"):
            if isinstance(each.default, bool | str):
                found.append(Argument(each.name, each.default))
            elif each.default is None and (kind := re.search(r"\b(str|bool)\b", str(each.annotation))):
                found.append(Argument(each.name, "" if kind[1] == "str" else False))
            elif re.search(r"\bstr\b", str(each.annotation)):
                found.append(Argument(each.name, ""))
    return found
