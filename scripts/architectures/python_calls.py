"""Notes the public Python names that a model's code calls, with the arguments that it wrote."""

import functools
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any
from unittest import mock

import torch

from architectures.real_calls import RealCall, described, leaves_of, results_of
from torch_atlas.calls.extract.python.names import Public, public_names

_TORCH = str(Path(torch.__file__).parent) + "/"
#: A call passes through these on its way from the model's code to a mode.
_PASSED_THROUGH = ("overrides.py", "_tensor.py", "functional.py", "nn/functional.py", "_jit_internal.py")
_MADE_WITH = "_constructor_arguments"


@functools.cache
def _module_names() -> dict[Any, str]:
    return {each.value: name for name, each in public_names().items() if each.kind == "module"}


@functools.cache
def _names_by_value() -> dict[Any, list[Public]]:
    found: dict[Any, list[Public]] = {}
    for each in public_names().values():
        found.setdefault(each.value, []).append(each)
    return found


@contextmanager
def constructors_noted() -> Iterator[None]:
    """Make each module of torch.nn that is built meanwhile remember its constructor's arguments."""

    def noting(original: Callable[..., None]) -> Callable[..., None]:
        @functools.wraps(original)
        def construct(self: Any, /, *args: Any, **kwargs: Any) -> None:
            vars(self).setdefault(_MADE_WITH, described((args, kwargs)))
            original(self, *args, **kwargs)

        return construct

    originals = {each: each.__init__ for each in _module_names() if each is not torch.nn.Module}
    with ExitStack() as stack:
        for each, original in originals.items():
            stack.enter_context(mock.patch.object(each, "__init__", noting(original)))
        yield


class PythonCalls(torch.overrides.TorchFunctionMode):
    """Collects calls while a model runs. What a noted function calls in turn is not noted."""

    def __init__(self) -> None:
        super().__init__()
        self.calls: list[RealCall] = []
        # It keeps each tensor alive, so that no other takes its id.
        self._held: dict[int, Any] = {}
        self._busy = False

    @contextmanager
    def watching(self, held: Iterable[Any]) -> Iterator[None]:
        self._held = {id(each): each for each in held}
        with ExitStack() as stack:
            # A mode is told of x + y as x.add(y), so the operators are watched where Python looks them up.
            for name, each in public_names().items():
                if each.last.startswith("__") and not each.last.endswith("item__"):
                    stack.enter_context(mock.patch.object(torch.Tensor, each.last, self._operator(name, each.value)))
            stack.enter_context(torch.nn.modules.module.register_module_forward_hook(self._module, with_kwargs=True))
            stack.enter_context(self)
            yield

    def __torch_function__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        value = func.__self__ if getattr(func, "__name__", "") == "__get__" else func
        return self._run(None if self._busy else _name_of(value), func, args, kwargs or {})

    def _operator(self, name: str, original: Any) -> Callable[..., Any]:
        @functools.wraps(original)
        def operator(*args: Any, **kwargs: Any) -> Any:
            return self._run(name, original, args, kwargs)

        return operator

    def _run(self, name: str | None, function: Any, args: Any, kwargs: Any) -> Any:
        if self._busy:
            return function(*args, **kwargs)
        with self._unwatched():
            given, by_keyword = described((args, kwargs), self._is_held)
            result = function(*args, **kwargs)
            if name and result is not NotImplemented and _is_called_by_model():
                self.calls.append(RealCall(name, given, by_keyword, results=results_of(result)))
            sources = [each for each in leaves_of((args, kwargs)) if isinstance(each, torch.Tensor)]
            if sources and all(map(self._is_held, sources)):
                self._held |= {id(each): each for each in leaves_of(result) if isinstance(each, torch.Tensor)}
        return result

    def _module(self, module: Any, args: Any, kwargs: Any, result: Any) -> None:
        base: Any = next(each for each in type(module).__mro__ if each in _module_names())
        if type(module).forward is base.forward and "forward" not in vars(module):
            with self._unwatched():
                given, by_keyword = described((args, kwargs), self._is_held)
                made_with = vars(module).get(_MADE_WITH)
                self.calls.append(RealCall(_module_names()[base], given, by_keyword, made_with, results_of(result)))

    def _is_held(self, tensor: Any) -> bool:
        return id(tensor) in self._held

    @contextmanager
    def _unwatched(self) -> Iterator[None]:
        before, self._busy = self._busy, True
        try:
            yield
        finally:
            self._busy = before


def _callers() -> Iterator[Any]:
    frame: Any = sys._getframe()
    while frame := frame.f_back:
        if frame.f_code.co_filename != __file__:
            yield frame


def _caller() -> Any:
    return next(each for each in _callers() if each.f_code.co_filename.removeprefix(_TORCH) not in _PASSED_THROUGH)


def _is_called_by_model() -> bool:
    file = _caller().f_code.co_filename
    return not file.startswith(_TORCH) or file.startswith(_TORCH + "nn/modules/")


def _name_of(value: Any) -> str | None:
    """Name a function. Of ``torch.conv2d`` and ``F.conv2d``, which are one object, take what the caller can see."""
    found = _names_by_value().get(value, [])
    if len(found) > 1:
        words = _caller().f_code.co_names
        is_functional = "F" in words or "functional" in words
        found = sorted(found, key=lambda each: (each.last not in words, (".functional." in each.name) != is_functional))
    # A function that chooses between two others by a flag reports the one that it chose.
    return found[0].name if found else _functional_name(getattr(value, "__name__", ""))


def _functional_name(last: str) -> str | None:
    name = f"torch.nn.functional.{last}"
    return name if "max_pool" in last and name in public_names() else None
