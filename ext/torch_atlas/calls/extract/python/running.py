"""Runs a call from its text, as the script on its page does."""

import warnings
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import torch

from torch_atlas.calls.call import Call
from torch_atlas.calls.extract.overloads.example import reseed, tensors_in
from torch_atlas.calls.extract.python.forms import STYLES, Form
from torch_atlas.calls.scripts import model_class
from torch_atlas.worker.isolation import Guard, LostStepError
from torch_atlas.worker.messages import error_text
from torch_atlas.worker.patches import OperatorLog

#: Their results hold whatever was in memory.
_UNINITIALISED = ("aten::empty", "aten::new_empty", "aten::resize", "aten::set_")


def inputs_of(call: Call, seed: int = 0) -> list[torch.Tensor]:
    """Make a call's tensors, with the same values each time."""
    reseed(seed)
    return [eval(source, {"torch": torch}) for source in call.inputs.values()]


def model_of(call: Call) -> torch.nn.Module:
    """Make the module whose ``forward`` takes the inputs and makes the call."""
    namespace: dict[str, Any] = {"torch": torch, "__name__": __name__}
    reseed()
    exec(f"{call.preamble}\n{model_class(call)}", namespace)
    model = namespace["Model"]()
    if call.lazy:
        model(*inputs_of(call))
    return model


@dataclass(frozen=True)
class Ran:
    """Holds a form that eager mode accepted, with what it did."""

    form: Form
    call: Call
    #: The operators that it dispatched. Two calls that differ in these may well differ in export.
    dispatched: frozenset[str]
    #: A result holds NaN, or no value at all.
    degenerate: bool
    #: Its first result equals its first input.
    changes_nothing: bool
    gives_tensors: bool
    #: The first warning of eager mode.
    warning: str
    #: All that it dispatched works on each element by itself.
    is_pointwise: bool
    gives_floats: bool

    @property
    def warned(self) -> bool:
        return bool(self.warning)

    @property
    def idleness(self) -> tuple[bool, bool, bool]:
        """Give a key by which a call that does something to float32 data sorts first."""
        has_float32 = any(each.dtype == torch.float32 for each in self.form.tensors)
        return not has_float32, has_float32 and not self.gives_floats, self.changes_nothing


class _FunctionLog(torch.overrides.TorchFunctionMode):
    """Lists the functions of torch that are called under it, each with its flags and numbers."""

    def __init__(self) -> None:
        super().__init__()
        self.called: list[tuple[str, list[object]]] = []

    def __torch_function__(self, function: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        given = [*args, *(kwargs or {}).values()]
        self.called.append((function.__name__, [each for each in given if isinstance(each, int | float)]))
        return function(*args, **(kwargs or {}))


class Runner:
    """Tries the forms of one name in eager mode."""

    def __init__(self, guard: Guard) -> None:
        self._guard = guard
        self._known: dict[str, Ran | None] = {}
        self.errors: list[Exception] = []

    def run(self, form: Form) -> Ran | None:
        """Run a form with the most usual tensors that it accepts and that give numbers."""
        first = None
        for call in _calls(form):
            key = call.id
            if key not in self._known:
                self._known[key] = self._try(form, call, key)
            if (ran := self._known[key]) and not ran.degenerate:
                return ran
            first = first or ran
        return first

    def functions_called(self, call: Call) -> list[tuple[str, list[object]]]:
        """List the functions of torch that an accepted call comes down to, each with its flags and numbers."""
        log = _FunctionLog()
        with suppress(LostStepError), self._guard.step(f"functions of {call.id}"):
            model, inputs = model_of(call), inputs_of(call)
            with log:
                model(*inputs)
        return log.called

    def _try(self, form: Form, call: Call, step: str) -> Ran | None:
        try:
            with self._guard.step(step), warnings.catch_warnings(record=True) as warned:
                warnings.simplefilter("always")
                model, inputs, log = model_of(call), inputs_of(call), OperatorLog()
                # Some functions check their arguments only where no mode is watching. Nor may it be luck that it runs.
                for seed in range(2):
                    model(*inputs_of(call, seed))
                with log:
                    returned = tensors_in(model(*inputs))
                results = [each for each in returned if each.layout == torch.strided and not each.is_quantized]
                if log.called and all(op.name().startswith(_UNINITIALISED) for op in log.called):
                    results = []
                # Here a mode sees composites before they are opened.
                with suppress(Exception), torch.inference_mode():
                    again = inputs_of(call)
                    with log:
                        model(*again)
                before = inputs_of(call)[:1]
                unchanged = any(_equal(*pair) for pair in zip(results, before, strict=False))
                degenerate = any(each.is_floating_point() and bool(each.isnan().any()) for each in results)
                degenerate |= bool(returned) and not any(each.numel() for each in returned)
        except Exception as error:
            # Its frames would keep the model alive.
            self.errors.append(error.with_traceback(None))
            return None
        warning = _warning_text(warned[0].message) if warned else ""
        dispatched = frozenset(op.name() for op in log.called)
        is_pointwise = bool(log.called) and all(torch.Tag.pointwise in op.tags for op in log.called)
        gives_floats = any(each.is_floating_point() for each in returned)
        return Ran(form, call, dispatched, degenerate, unchanged, bool(returned), warning, is_pointwise, gives_floats)


def _warning_text(warning: Warning | str) -> str:
    return error_text(Warning(warning)).removeprefix("Warning: ").partition(" (Triggered internally")[0]


def _equal(one: torch.Tensor, other: torch.Tensor) -> bool:
    return other.layout == torch.strided and one.dtype == other.dtype and torch.equal(one, other)


def _calls(form: Form) -> Iterator[Call]:
    for style in STYLES:
        with suppress(ValueError):
            yield form.call(style)
