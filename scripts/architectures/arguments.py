"""Gives names to the arguments of a real call, and says what kind of operator it calls."""

import functools
import inspect
import re
from collections.abc import Callable
from typing import Any

import torch

from architectures.real_calls import Described, RealCall, mapped, tensors_of
from torch_atlas.calls.extract.overloads.example import parameters
from torch_atlas.calls.extract.python.names import public_names
from torch_atlas.calls.extract.python.signatures import bound, defaults
from torch_atlas.worker.loading import dispatcher_overloads, find_overload

#: These treat each element alike, though no tag says so.
_ALSO_POINTWISE = """
to tocopy typeas type float double half long int bool clone contiguous copy detach dropout identity fill zero
asserttensormetadata assertasync liftfreshcopy zeroslike oneslike fulllike emptylike randlike randnlike maskedfill
and or xor invert truediv floordiv floordivide mod gelu hardswish hardsigmoid leakyrelu relu6 shape size dim numel
isfloatingpoint iscontiguous newzeros newones newfull newempty newtensor zeros ones full empty symsize
"""
_ALSO_VIEWS = "unsafeview tensorsplit getitem setitem"
_NAMES: dict[str, tuple[str, ...]] = {}


@functools.cache
def word_of(target: str) -> str:
    """Return what ``aten.relu_.default``, ``torch.relu`` and ``torch.nn.ReLU`` have in common."""
    last = target.split(".")[-1 if target.startswith("torch.") else 1]
    reflected = re.fullmatch(r"__[ri](add|sub|mul|truediv|floordiv|mod|pow|and|or|xor|matmul)__", last)
    return reflected[1] if reflected else last.replace("_", "").lower()


@functools.cache
def _words() -> tuple[set[str], set[str]]:
    overloads = dispatcher_overloads()
    pointwise = {word_of(name) for name, op in overloads.items() if torch.Tag.pointwise in op.tags} - {"max", "min"}
    views = {word_of(name) for name, op in overloads.items() if op.is_view}
    return pointwise | set(_ALSO_POINTWISE.split()), views | set(_ALSO_VIEWS.split())


def is_pointwise(target: str) -> bool:
    return word_of(target) in _words()[0]


def is_view(target: str) -> bool:
    return word_of(target) in _words()[1] and not is_pointwise(target)


@functools.cache
def defaults_of(target: str) -> dict[str, Any]:
    if target in public_names():
        return dict(defaults(public_names()[target]))
    return {each.name: each.default for each in parameters(find_overload(target)) if each.has_default}


def _names(target: str, args: tuple[Any, ...], kwargs: dict[str, Any], of_forward: bool) -> tuple[str, ...]:
    if not args:
        return ()
    key = repr((target, mapped(args, type), list(kwargs), of_forward))
    if key not in _NAMES:
        values = mapped(args, lambda each: torch.empty(0) if isinstance(each, Described) else each)
        found = bound(public_names()[target], values, kwargs, of_forward=of_forward)
        _NAMES[key] = tuple(each.name for each in found[: len(args)])
    return _NAMES[key]


def changed(call: RealCall, change: Callable[[str, Any], Any]) -> RealCall:
    """Copy a call, and change each argument, given its name and value. Those of a constructor come last."""

    def part(args: tuple[Any, ...], kwargs: dict[str, Any], of_forward: bool) -> Any:
        by_position = map(change, _names(call.target, args, kwargs, of_forward), args)
        return tuple(by_position), {name: change(name, value) for name, value in kwargs.items()}

    args, kwargs = part(call.args, call.kwargs, call.constructor is not None)
    return call._replace(args=args, kwargs=kwargs, constructor=call.constructor and part(*call.constructor, False))


def arguments_of(call: RealCall) -> dict[str, Any]:
    found: dict[str, Any] = {}
    changed(call, found.setdefault)
    return found


def without_defaults(call: RealCall) -> RealCall:
    """Drop the keywords that a function written in Python fills in before it tells a mode of the call."""
    if call.target not in public_names() or not inspect.isfunction(public_names()[call.target].value):
        return call
    usual = defaults_of(call.target)
    given = {name: value for name, value in call.kwargs.items() if name not in usual or value != usual[name]}
    return call._replace(kwargs={name: value for name, value in given.items() if not name.startswith("_")})


def with_an_input(call: RealCall) -> RealCall:
    """Make one tensor an input if all are held, since a runtime would fold such a call away."""
    given = {name: tensors for name, value in arguments_of(call).items() if (tensors := tensors_of(value))}
    if not given or not all(each.held for tensors in given.values() for each in tensors):
        return call
    main = min(given, key=lambda name: name not in ("input", "indices", "mat1", "batch1"))

    def released(value: Any) -> Any:
        return value._replace(held=False) if isinstance(value, Described) else value

    return changed(call, lambda name, value: mapped(value, released) if name == main else value)
