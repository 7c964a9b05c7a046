"""A sample's arguments with their names, and how they are written as Python."""

import ast
import keyword
import math
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import torch

from torch_atlas.calls.call import Call
from torch_atlas.calls.extract.overloads.example import tensors_in
from torch_atlas.calls.extract.python.names import Public
from torch_atlas.calls.extract.python.signatures import Argument, bound
from torch_atlas.calls.extract.real_forms import real_source
from torch_atlas.calls.signs import subscript
from torch_atlas.core.spellings import BINARY_SIGNS, UNARY_SIGNS

_SHORT = 12
_LONGEST = 150
#: The ways to write a floating tensor, from the most usual on. The last gives its own values.
STYLES = range(5)
_NORMAL, _UNIT, _ABOVE_ONE, _NEAR_IDENTITY, _LITERAL = STYLES


class PythonText(NamedTuple):
    """Holds a value that is given as Python text."""

    text: str


class ExactFloat(float):
    """Is written with all its digits. Those of a sample are random, and are rounded."""


def value_source(value: Any, tensor: Callable[[torch.Tensor], str]) -> str:
    """Write a value as Python, or raise ValueError for one that has no text, such as a function."""
    if isinstance(value, PythonText):
        return value.text
    if isinstance(value, torch.Tensor):
        return tensor(value)
    if isinstance(value, list | tuple):
        items = ", ".join(value_source(item, tensor) for item in value)
        return f"[{items}]" if isinstance(value, list) else f"({items}{',' if len(value) == 1 else ''})"
    if isinstance(value, float):
        shown = value if isinstance(value, ExactFloat) else round(value, 2) or value
        return repr(shown) if math.isfinite(value) else f"float('{value}')"
    if isinstance(value, torch.device):
        return repr(str(value))
    if value is None or isinstance(value, int | complex | str | slice | torch.dtype | torch.memory_format):
        return repr(value)
    if value is Ellipsis:
        return "..."
    raise ValueError(type(value).__name__)


def tensor_source(tensor: torch.Tensor, style: int) -> str:
    if tensor.layout != torch.strided or tensor.is_quantized or tensor.is_nested:
        raise ValueError("not a dense tensor")
    if style == _NORMAL and (source := real_source(tensor)):
        return source
    if is_transposed(tensor):
        return (
            f"({tensor_source(tensor.mT, style)}).mT"
            if style in (_ABOVE_ONE, _NEAR_IDENTITY)
            else f"{tensor_source(tensor.mT, style)}.mT"
        )
    shape = tuple(tensor.shape)
    dtype = "" if tensor.dtype in (torch.float32, torch.int64, torch.bool) else f", dtype={tensor.dtype}"
    if tensor.is_floating_point() or tensor.is_complex():
        if style != _LITERAL:
            return _random_source(shape, dtype, style)
    elif tensor.numel() > _SHORT and style != _LITERAL:
        if tensor.dtype == torch.bool:
            return f"torch.rand({_sizes(shape)}) > 0.5"
        return f"torch.randint({int(tensor.min())}, {int(tensor.max()) + 1}, {shape}{dtype})"
    if not 0 < tensor.numel() <= _LONGEST:
        raise ValueError("too many values to write, or none")
    return f"torch.tensor({value_source(tensor.tolist(), str)}{dtype})"


def is_transposed(tensor: torch.Tensor) -> bool:
    return tensor.dim() > 1 and not tensor.is_contiguous() and tensor.mT.is_contiguous()


def _sizes(shape: tuple[int, ...]) -> str:
    return ", ".join(map(str, shape)) or "()"


def _random_source(shape: tuple[int, ...], dtype: str, style: int) -> str:
    if style == _NEAR_IDENTITY and len(shape) > 1 and shape[-1] == shape[-2]:
        batch = f".repeat({_sizes((*shape[:-2], 1, 1))})" if len(shape) > 2 else ""
        return f"torch.eye({shape[-1]}{dtype}){batch} + 0.1"
    function = "rand" if style in (_UNIT, _ABOVE_ONE) else "randn"
    return f"torch.{function}({_sizes(shape)}{dtype}){' + 1' if style == _ABOVE_ONE else ''}"


#: Private arguments, and those that say where a result goes or lives.
_LEFT_OUT = re.compile(r"_\w+|device|requires_grad|out|generator|pin_memory|layout")
_MAIN_INPUT = re.compile(r"self|input|args?1")
_SORTED = ("sorted_sequence", "boundaries")
#: Each of its indices lies in its own window.
_POOLING_BACKWARD = re.compile(r"max_pool\w*_backward")


class Sample(NamedTuple):
    args: Sequence[Any] = ()
    kwargs: Mapping[str, Any] = {}
    #: The arguments of a module's constructor.
    constructor: "Sample | None" = None


@dataclass(frozen=True, eq=False)
class Form:
    public: Public
    arguments: tuple[Argument, ...]
    evaluating: bool = False
    #: The method is called on a copy, and so not on an input of the graph.
    on_copy: bool = False

    @staticmethod
    def of(public: Public, sample: Sample) -> "Form":
        def named(each: Sample, of_forward: bool) -> list[Argument]:
            kwargs = {name: value for name, value in each.kwargs.items() if not _LEFT_OUT.fullmatch(name)}
            return bound(public, each.args, kwargs, of_forward=of_forward)

        made_with = named(sample.constructor, False) if sample.constructor else []
        return Form(public, (*made_with, *named(sample, public.kind == "module")))

    @property
    def tensors(self) -> list[torch.Tensor]:
        return tensors_in([each.value for each in self.arguments if not each.of_constructor])

    def get(self, name: str) -> Argument | None:
        return next((each for each in self.arguments if each.name == name), None)

    def without(self, name: str) -> "Form":
        return replace(self, arguments=tuple(each for each in self.arguments if each.name != name))

    def having(self, argument: Argument) -> "Form":
        if not self.get(argument.name):
            return replace(self, arguments=(*self.arguments, argument))
        changed = (
            each._replace(value=argument.value) if each.name == argument.name else each for each in self.arguments
        )
        return replace(self, arguments=tuple(changed))

    def call(self, style: int) -> Call:
        """Write it as a call, or raise ValueError if an argument has no text."""
        inputs: dict[str, str] = {}
        texts: dict[str, str] = {}
        held: list[str] = []

        def source(argument: Argument) -> str:
            def variable(tensor: torch.Tensor) -> str:
                if argument.of_constructor:
                    return tensor_source(tensor, style)
                is_index = self.public.is_indexing and argument.position == 1
                stem = ("mask" if tensor.dtype == torch.bool else "index") if is_index else _stem(argument)
                inputs[name := _variable(stem, argument, inputs)] = self._source_of(argument, tensor, style)
                held.extend([name] if isinstance(tensor, torch.nn.Parameter) else ())
                return name

            return texts.setdefault(argument.name, value_source(argument.value, variable))

        made_with = _written([each for each in self.arguments if each.of_constructor], source)
        given = _written([each for each in self.arguments if not each.of_constructor], source)
        given = [f"{given[0]}.clone()", *given[1:]] if self.on_copy else given
        plain = {each.name: texts[each.name] for each in self.arguments if not tensors_in(each.value)}
        if self.public.kind != "module":
            return Call(self.public.name, plain, _expression(self.public, given), inputs, held=tuple(held))
        module = f"{self.public.name}({', '.join(made_with)}){'.eval()' if self.evaluating else ''}"
        is_lazy = issubclass(self.public.value, torch.nn.modules.lazy.LazyModuleMixin)
        plain |= {"training": "False"} if self.evaluating else {}
        expression = f"self.layer({', '.join(given)})"
        return Call(self.public.name, plain, expression, inputs, {"layer": module}, lazy=is_lazy, held=tuple(held))

    def _source_of(self, argument: Argument, tensor: torch.Tensor, style: int) -> str:
        """Keep to what an operator takes for granted. Eager mode does not check it, and a runtime may rely on it."""
        if argument.name == "indices" and _POOLING_BACKWARD.search(self.public.name):
            return tensor_source(tensor, _LITERAL)
        source = tensor_source(tensor, style)
        if argument.name in _SORTED and not self.get("sorter"):
            return f"{source if source.endswith(')') else f'({source})'}.sort().values"
        return source


def _stem(argument: Argument) -> str:
    stem = "x" if _MAIN_INPUT.fullmatch(argument.name) else re.sub(r"^args?\d+$", "y", argument.name)
    return stem + "_" * keyword.iskeyword(stem)


def _variable(stem: str, argument: Argument, taken: Mapping[str, str]) -> str:
    numbered = (f"{stem}{number}" for number in range(1, len(taken) + 2))
    names: Iterable[str] = (stem, *numbered) if torch.is_tensor(argument.value) else numbered
    return next(name for name in names if name not in taken)


def _written(arguments: list[Argument], source: Callable[[Argument], str]) -> list[str]:
    """Write arguments as people do: tensors and what is required by position, and options by keyword."""
    ordered = sorted(arguments, key=lambda each: (each.position is None, each.position or 0))
    forced = max((place + 1 for place, each in enumerate(ordered) if not each.takes_keyword), default=0)
    written, by_position = [], True
    for place, each in enumerate(ordered):
        is_usual = each.required or bool(tensors_in(each.value))
        by_position = by_position and each.position == place and (place < forced or is_usual)
        if place < forced and not by_position:
            raise ValueError("an argument is missing before one that has no name")
        written.append(source(each) if by_position else f"{each.name}={source(each)}")
    return written


def _expression(public: Public, given: list[str]) -> str:
    if public.kind == "function":
        return f"{public.name}({', '.join(given)})"
    tensor, *rest = given
    word = public.last[2:-2] if public.last.startswith("__") else ""
    if public.kind == "property":
        return f"{tensor}.{public.last}"
    if word in UNARY_SIGNS:
        return UNARY_SIGNS[word] + tensor
    if len(rest) == 1 and word in BINARY_SIGNS:
        return f"{tensor} {BINARY_SIGNS[word]} {rest[0]}"
    # Python turns to the reflected method only where the left operand is no tensor.
    if len(rest) == 1 and word.removeprefix("r") in BINARY_SIGNS and rest[0][0].isdigit():
        return f"{rest[0]} {BINARY_SIGNS[word[1:]]} {tensor}"
    if len(rest) == 1 and word == "getitem":
        return f"{tensor}[{subscript(ast.parse(rest[0], mode='eval').body)}]"
    return f"{tensor}.{public.last}({', '.join(rest)})"
