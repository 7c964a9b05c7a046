"""Writes the smallest model that holds a pattern, as a call."""

import inspect
import pkgutil
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import torch
from msgspec.structs import replace

from torch_atlas.calls.call import Call, Change
from torch_atlas.calls.extract.patterns.arguments import Departure, LayerArguments, arguments_for
from torch_atlas.calls.patterns import WILDCARD, Pattern

METHOD = "torch.Tensor."
_IMAGE_DIMENSIONS = 4
_SIZE = 8
#: For each operation of a pattern, in their order, its row and the spatial dimensions in its name.
_Rows = dict[str, tuple[LayerArguments, int | None]]
_TOKENS, _HEADS = {"x": "torch.randn(2, 8, 8)"}, dict.fromkeys("qkv", "torch.randn(2, 2, 8, 8)")
#: The expression, inputs and layers of the operations that take sequences, and so fit no row of ``arguments``.
_WRITTEN: dict[str, tuple[str, dict[str, str], dict[str, str]]] = {
    "torch.nn.RMSNorm": ("self.layer(x)", _TOKENS, {"layer": "torch.nn.RMSNorm(8)"}),
    "torch.nn.functional.rms_norm": ("torch.nn.functional.rms_norm(x, [8])", _TOKENS, {}),
    "torch.nn.MultiheadAttention": ("self.layer(x, x, x)[0]", _TOKENS, {"layer": "torch.nn.MultiheadAttention(8, 2)"}),
    "torch.nn.functional.scaled_dot_product_attention": (
        "torch.nn.functional.scaled_dot_product_attention(q, k, v)",
        _HEADS,
        {},
    ),
}
#: Those of them that real models mostly call in another form.
_WRITTEN_REAL = {
    "torch.nn.functional.scaled_dot_product_attention": Call(
        "",
        expression="torch.nn.functional.scaled_dot_product_attention(q, k, v, attn_mask=mask, scale=0.25)",
        inputs=_HEADS | {"mask": "torch.ones(2, 1, 8, 8, dtype=torch.bool).tril()"},
        differs=(Change("value", "attn_mask", "mask"), Change("value", "scale", "0.25")),
    ),
}


class CannotProbeError(Exception):
    """We cannot put the question to PyTorch. The message is the reason for "not run"."""


def live_item(item: str) -> Any:
    """Return what FX calls this operation: a class, a function, or the name of a Tensor method."""
    if item.startswith(METHOD):
        return item.removeprefix(METHOD)
    unknown = CannotProbeError(f"torch-atlas has no example inputs for {item}.")
    # FX traces into anything else, so the pattern would never match, and not by the backend's fault.
    if not item.startswith(("torch.", "operator.")):
        raise unknown
    try:
        return pkgutil.resolve_name(item)
    except (ImportError, AttributeError, ValueError):
        raise unknown from None


def calls_holding(pattern: Pattern, target: str, *, bare: bool = False) -> list[Call]:
    """Return the typical model that holds the pattern, and then other ways to write it, each with one change.

    ``target`` is the pattern's own name, or that of the fused or QAT module that FX makes of it.
    """
    if pattern.item == WILDCARD:
        raise CannotProbeError("The pattern ends in a wildcard, so it names no operation to run.")
    if pattern.name in _WRITTEN_REAL and not bare:
        return [replace(_WRITTEN_REAL[pattern.name], target=target, origin="written")]
    if pattern.name in _WRITTEN:
        return [Call(target, {}, *_WRITTEN[pattern.name], origin="written")]
    rows = {item: arguments_for(item, bare=bare) for item in (*pattern.items, WILDCARD)}
    fallbacks = ({item: each} for item in pattern.items for each in rows[item][0].fallbacks)
    calls = (_ModelWriter(rows, each).call(pattern, target) for each in ({}, *fallbacks))
    # A fallback that is about the function leaves the module as it is.
    return list({each.id: each for each in calls}.values())


def bare_call(pattern: Pattern) -> Call | None:
    """Return one operation's call with its required arguments alone, if its typical call has more."""
    with suppress(CannotProbeError):
        typical, bare = (calls_holding(pattern, pattern.name, bare=each)[0] for each in (False, True))
        return None if pattern.inputs or bare.text == typical.text else bare
    return None


def _dimensions(rows: _Rows) -> int:
    """Return the rank of the inputs, which the first operation that cares decides."""
    # Only in two dimensions do these mean the same by a channel.
    if {"torch.nn.Linear", "torch.nn.BatchNorm1d"} <= rows.keys():
        return 2
    for layer_arguments, spatial in rows.values():
        if spatial or layer_arguments.dimensions:
            return layer_arguments.dimensions or 2 + (spatial or 0)
    return _IMAGE_DIMENSIONS


class _ModelWriter:
    """Writes one model. Whatever it takes from a Departure, it also notes as a way in which the call differs."""

    def __init__(self, rows: _Rows, fallbacks: dict[str, Departure]) -> None:
        self._rows, self._dimensions, self._fallbacks = rows, _dimensions(rows), fallbacks
        self._members: dict[str, str] = {}
        self._inputs: dict[str, str] = {}
        self._setup: list[str] = []
        self._differs: list[Change] = []

    def call(self, pattern: Pattern, target: str) -> Call:
        return Call(
            target,
            expression=self._expression(pattern),
            inputs=self._inputs,
            members=self._members,
            setup=tuple(self._setup),
            preamble="import operator" if any(item.startswith("operator.") for item in pattern.items) else "",
            differs=tuple(dict.fromkeys(self._differs)),
            origin="written",
        )

    def _expression(self, pattern: Pattern) -> str:
        row, spatial = self._rows[pattern.item]
        extras = (row.always, self._fallbacks.get(pattern.item, Departure()))
        size = _SIZE + self._growth(pattern) - row.growth
        feeds = [*pattern.inputs, *[Pattern(WILDCARD)] * (row.operands - len(pattern.inputs))]
        operands = [
            self._input(row, extras, size) if each.item == WILDCARD else self._expression(each) for each in feeds
        ]
        live = live_item(pattern.item)
        if inspect.isclass(live):
            return f"{self._layer(pattern.item, row, extras)}({', '.join(operands)}){row.pick}"
        rest = self._call_arguments(row, extras, spatial or 0)
        if isinstance(live, str):
            _check_method(live)
            return f"{operands[0]}.{live}({', '.join(operands[1:] + rest)})"
        operands = [f"[{', '.join(operands)}]"] if row.listed else operands
        return f"{pattern.item}({', '.join(operands + rest)})"

    def _growth(self, pattern: Pattern) -> int:
        return self._rows[pattern.item][0].growth + next(filter(None, map(self._growth, pattern.inputs)), 0)

    def _layer(self, item: str, row: LayerArguments, extras: Sequence[Departure]) -> str:
        options = [option for each in extras for option in each.module]
        layer = self._member(
            item.rpartition(".")[2].lower(), f"{item}({', '.join(filter(None, [row.module, *options]))})"
        )
        setup = [f"{layer}.{each.setup}" for each in extras if each.setup]
        self._setup += setup
        self._differs += map(_given, options)
        self._differs += (Change("code", value=each.removeprefix("self.")) for each in setup)
        return layer

    def _call_arguments(self, row: LayerArguments, extras: Sequence[Departure], spatial: int) -> list[str]:
        fields = {
            name: ", ".join(str(digit) * spatial) for digit, name in enumerate(("zeros", "ones", "twos", "threes"))
        }
        options = [(option, each.by_position) for each in extras for option in each.call]
        written = [row.call, *(option.partition("=")[2] if bare else option for option, bare in options)]
        for name, shape in row.tensors:
            if f"{{{name}}}" in "".join(written):
                fields[name] = self._member(name, f"torch.nn.Parameter(torch.randn({shape.format(**fields)}))")
        self._differs += (_given(option.format(**fields)) for option, _ in options)
        if any(bare for _, bare in options):
            self._differs[-1] = replace(self._differs[-1], value=f"{self._differs[-1].value} by position")
        return [each.format(**fields) for each in written if each]

    def _member(self, name: str, value: str) -> str:
        self._members[name := self._unused(name)] = value
        return f"self.{name}"

    def _input(self, row: LayerArguments, extras: Sequence[Departure], size: int) -> str:
        name = self._unused("x")
        shape = (_SIZE if self._dimensions == 2 else 2, _SIZE, *[size] * (self._dimensions - 2))
        other = next((each.data for each in extras if each.data), "")
        self._inputs[name] = (other or row.data).format(shape=", ".join(map(str, shape)))
        if other:
            self._differs.append(Change("code", value=f"{name} = {self._inputs[name]}"))
        return name

    def _unused(self, name: str) -> str:
        taken = self._members | self._inputs
        candidates = (name, *(f"{name}{number}" for number in range(2, len(taken) + 2)))
        return next(each for each in candidates if each not in taken)


def _given(option: str) -> Change:
    return Change("value", *option.split("=", 1))


def _check_method(name: str) -> None:
    if not (name.isidentifier() and hasattr(torch.Tensor, name)):
        raise CannotProbeError(f"Tensors have no method called {name}, so no working model holds this pattern.")
    if not callable(getattr(torch.Tensor, name)):
        raise CannotProbeError(f"Tensor.{name} is an attribute, not a method, so no working model holds this pattern.")
