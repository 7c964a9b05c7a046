"""An example: the arguments of one call, in a form that is cheap to send between processes, and as text."""

import math
import re
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from typing import Any

import torch

from torch_atlas.calls.call import Call, Change, Origin
from torch_atlas.worker.loading import overload_name
from torch_atlas.worker.values import leaves

_DTYPE_PREFIXES = {"bfloat": "bf", "float": "f", "uint": "u", "int": "i", "complex": "c"}


def dtype_text(dtype: torch.dtype) -> str:
    name = str(dtype).removeprefix("torch.")
    return re.sub(r"^(bfloat|float|uint|int|complex)", lambda match: _DTYPE_PREFIXES[match[0]], name)


def tensor_text(tensor: torch.Tensor) -> str:
    """Describe a tensor as in ``f32[2, 3]``."""
    if tensor.is_nested:
        return f"nested {dtype_text(tensor.dtype)}"
    layout = "" if tensor.layout == torch.strided else f"{str(tensor.layout).removeprefix('torch.')} "
    return f"{layout}{dtype_text(tensor.dtype)}{list(tensor.shape)}"


def value_text(value: Any, other: Callable[[Any], str | None]) -> str:
    """Write a value as text. ``other`` is asked first about each item, and is how tensors get their text."""
    if (text := other(value)) is not None:
        return text
    if isinstance(value, list | tuple):
        return f"[{', '.join(value_text(item, other) for item in value)}]"
    if isinstance(value, torch.device):
        return repr(str(value))
    if value is None or isinstance(
        value, int | float | complex | str | torch.dtype | torch.layout | torch.memory_format
    ):
        return repr(value)
    return f"<{type(value).__name__}>"


_ORIGINS = ("user", "model", "written", "opinfo", "sibling", "schema")
USUAL_DTYPES = (torch.float32, torch.float16, torch.int64, torch.bool, torch.complex64)
#: Arguments that say nothing at these values.
NEUTRAL = {"layout": torch.strided, "device": torch.device("cpu"), "pin_memory": False}


@dataclass(frozen=True)
class Parameter:
    """Holds what a schema says of one argument, since reading that from torch each time is slow."""

    name: str
    #: As in ``Optional[List[int]]``, with ``ScalarType`` and the like kept apart from ``int``.
    type: str
    length: int | None
    has_default: bool
    default: Any
    keyword_only: bool
    mutated: bool

    @property
    def is_out(self) -> bool:
        return self.keyword_only and self.mutated

    @property
    def optional(self) -> bool:
        return self.type.startswith("Optional[")

    @property
    def plain_type(self) -> str:
        return self.type[len("Optional[") : -1] if self.optional else self.type

    def is_default(self, value: Any) -> bool:
        return self.has_default and type(value) is type(self.default) and bool(value == self.default)


@cache
def parameters(op: Any) -> tuple[Parameter, ...]:
    return tuple(
        Parameter(
            argument.name,
            str(argument.real_type).replace("SymInt", "int").replace("SymBool", "bool"),
            argument.N,
            argument.has_default_value(),
            argument.default_value,
            argument.kwarg_only,
            argument.alias_info is not None and argument.alias_info.is_write,
        )
        for argument in op._schema.arguments
    )


@dataclass(frozen=True)
class StoredTensor:
    dtype: torch.dtype
    shape: tuple[int, ...]
    #: None if contiguous.
    strides: tuple[int, ...] | None
    #: The values in row-major order, or a sparse or quantized tensor as it is.
    data: Any

    @staticmethod
    def of(tensor: torch.Tensor) -> "StoredTensor":
        if tensor.is_mkldnn or tensor.is_nested:
            raise TypeError("its results are of a layout that we cannot keep")
        shape = tuple(tensor.shape)
        if tensor.layout != torch.strided or tensor.is_quantized:
            return StoredTensor(tensor.dtype, shape, None, tensor.detach().clone())
        copy = tensor.detach().resolve_conj().resolve_neg().clone()
        flat = torch.empty(copy.numel(), dtype=copy.dtype).copy_(copy.reshape(-1))
        data = flat.view(torch.uint8).numpy().tobytes()
        return StoredTensor(tensor.dtype, shape, None if copy.is_contiguous() else copy.stride(), data)

    def tensor(self) -> torch.Tensor:
        if isinstance(self.data, torch.Tensor):
            return self.data.clone()
        if self.strides is None:
            tensor = torch.empty(self.shape, dtype=self.dtype)
        else:
            tensor = torch.empty_strided(self.shape, self.strides, dtype=self.dtype)
        if self.data:
            tensor.copy_(torch.frombuffer(bytearray(self.data), dtype=self.dtype).view(self.shape))
        return tensor

    @property
    def text(self) -> str:
        if isinstance(self.data, torch.Tensor):
            return tensor_text(self.data)
        text = f"{dtype_text(self.dtype)}{list(self.shape)}"
        return text if self.strides is None else f"{text} strides {list(self.strides)}"


def store(value: Any) -> Any:
    if isinstance(value, list | tuple):
        return [store(item) for item in value]
    return StoredTensor.of(value) if isinstance(value, torch.Tensor) else value


def restore(value: Any) -> Any:
    if isinstance(value, list):
        return [restore(item) for item in value]
    return value.tensor() if isinstance(value, StoredTensor) else value


def argument_text(value: Any) -> str:
    return value_text(value, lambda each: each.text if isinstance(each, StoredTensor) else None)


def stored_in(value: Any) -> list[StoredTensor]:
    return [leaf for leaf in leaves(value) if isinstance(leaf, StoredTensor)]


def tensors_in(value: Any) -> list[torch.Tensor]:
    return [leaf for leaf in leaves(value) if isinstance(leaf, torch.Tensor)]


@dataclass(frozen=True)
class Effect:
    """Says what eager mode made of a call."""

    #: Of the tensors that it returned or wrote to.
    shapes: tuple[tuple[int, ...], ...] = ()
    #: The first of them equals a tensor that it was given.
    changes_nothing: bool = False


@dataclass(frozen=True)
class Example:
    #: By name, in the schema's order, without those at their defaults.
    arguments: dict[str, Any]
    origin: Origin
    effect: Effect = Effect()
    #: How many architectures make a call of this form.
    used_by: int = 0

    @staticmethod
    def of(op: Any, arguments: Mapping[str, Any], origin: Origin) -> "Example":
        stored = {}
        is_factory = all(parameter.name != "self" for parameter in parameters(op))
        for parameter in parameters(op):
            if parameter.name in arguments or (parameter.name == "device" and parameter.has_default):
                value = store(arguments.get(parameter.name, parameter.default))
                neutral = parameter.has_default and parameter.name in NEUTRAL and value == NEUTRAL[parameter.name]
                # A factory is always told its device, and some decompositions count on that.
                if parameter.name == "device" and is_factory and parameter.has_default:
                    stored["device"] = NEUTRAL["device"]
                elif not (neutral or parameter.is_default(value)):
                    stored[parameter.name] = value
        return Example(stored, origin)

    def fresh(self) -> dict[str, Any]:
        return {name: restore(value) for name, value in self.arguments.items()}

    @cached_property
    def texts(self) -> dict[str, str]:
        return {name: argument_text(value) for name, value in self.arguments.items()}

    @cached_property
    def text(self) -> str:
        return Call("", self.texts).text

    def call(self, op: Any, differs: Iterable[Change] = ()) -> Call:
        """Describe it as a call, which keeps the shapes of its tensors and not their values."""
        return Call(overload_name(op), self.texts, differs=tuple(differs), origin=self.origin, used_by=self.used_by)

    @property
    def tensors(self) -> list[StoredTensor]:
        return stored_in(list(self.arguments.values()))

    @property
    def size(self) -> int:
        return sum(math.prod(tensor.shape) for tensor in self.tensors)

    @cached_property
    def dtype_rank(self) -> int:
        """Give 0 for float32, and more for the less usual dtypes."""
        dtypes = [tensor.dtype for tensor in self.tensors if tensor.dtype.is_floating_point or tensor.dtype.is_complex]
        dtypes = dtypes or [tensor.dtype for tensor in self.tensors[:1]]
        dtypes += [value for value in self.arguments.values() if isinstance(value, torch.dtype)]
        return max((USUAL_DTYPES.index(d) if d in USUAL_DTYPES else len(USUAL_DTYPES) for d in dtypes), default=0)

    @cached_property
    def plainness(self) -> tuple[Any, ...]:
        """Give a key that sorts simple examples first. It follows from the text alone, so it lasts between releases."""
        sizes = [math.prod(tensor.shape) for tensor in self.tensors]
        return (
            self.origin not in ("user", "written"),
            self.origin == "schema",
            self.dtype_rank,
            0 in sizes or [] in self.arguments.values(),
            sum(size == 1 for size in sizes),
            sum(tensor.strides is not None for tensor in self.tensors),
            len(self.arguments),
            bool(sizes) and len(self.tensors[0].shape) < 2,
            sum(tensor.shape.count(1) for tensor in self.tensors),
            sum(sizes),
            len(self.text),
            self.text,
            _ORIGINS.index(self.origin),
        )

    @cached_property
    def traits(self) -> frozenset[Hashable]:
        return traits(self.arguments.items())


def traits(arguments: Iterable[tuple[Hashable, Any]]) -> frozenset[Hashable]:
    """Return the properties of a call on which a decomposition is likely to branch."""
    found: set[Hashable] = set()
    names, ranks = [], []
    for name, value in arguments:
        names.append(name)
        if isinstance(value, list | tuple):
            found.add((name, "items", min(len(value), 3)))
        for leaf in leaves(value):
            if isinstance(leaf, StoredTensor | torch.Tensor):
                shape = tuple(leaf.shape)
                ranks.append(len(shape))
                found |= {(name, leaf.dtype), (name, "rank", len(shape)), (name, "thinnest", min((*shape, 2)))}
                found.add((name, "strided", getattr(leaf, "strides", None) is not None))
            elif isinstance(leaf, int | float) and not isinstance(leaf, bool):
                found.add(
                    (name, type(leaf).__name__, repr(leaf) if leaf in (0, 1, 2, math.inf, -math.inf) else leaf > 0)
                )
            else:
                found.add((name, value_text(leaf, lambda _: None)))
    return frozenset({*found, tuple(names), ("ranks", *ranks[:2])})


def varied(examples: Iterable[Example], most: int) -> list[Example]:
    """Choose the plainest example of each dtype, and then those that add the most traits. The plainest comes first."""
    by_text: dict[str, Example] = {}
    for example in sorted(examples, key=lambda example: example.plainness):
        by_text.setdefault(example.text, example)
    rest = list(by_text.values())
    chosen = list({example.dtype_rank: example for example in reversed(rest)}.values())[::-1][:most]
    seen = frozenset[Hashable]().union(*(example.traits for example in chosen))
    while rest and len(chosen) < most:
        best = max(
            rest,
            key=lambda example: (example.dtype_rank == 0 and not example.traits <= seen, len(example.traits - seen)),
        )
        if best.traits <= seen:
            break
        chosen.append(best)
        seen |= best.traits
    return sorted(chosen, key=lambda example: example.plainness)


def named(op: Any, args: Sequence[Any], kwargs: Mapping[str, Any]) -> dict[str, Any]:
    return {parameter.name: value for parameter, value in zip(parameters(op), args, strict=False)} | dict(kwargs)


def call_form(op: Any, arguments: Mapping[str, Any]) -> tuple[list[Any], dict[str, Any]]:
    """Arrange arguments as the dispatcher hands them to a decomposition: by position unless they are keyword-only."""
    positional = [parameter for parameter in parameters(op) if not parameter.keyword_only]
    while positional and positional[-1].name not in arguments:
        positional.pop()
    args = [arguments.get(parameter.name, parameter.default) for parameter in positional]
    return args, {p.name: arguments[p.name] for p in parameters(op) if p.keyword_only and p.name in arguments}


def invoke(function: Any, op: Any, arguments: Mapping[str, Any]) -> Any:
    args, kwargs = call_form(op, arguments)
    return function(*args, **kwargs)


def reseed(seed: int = 0) -> None:
    # torch.manual_seed also queues work for every other device, and is slow.
    torch.default_generator.manual_seed(seed)
