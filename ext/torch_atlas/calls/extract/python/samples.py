"""Arguments for each public name, from PyTorch's OpInfo and ModuleInfo databases."""

import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from itertools import islice
from typing import Any

import torch

from torch_atlas.calls.extract.overloads.example import USUAL_DTYPES, tensors_in
from torch_atlas.calls.extract.overloads.opinfo import database, op_infos, reseed_samples
from torch_atlas.calls.extract.python.forms import Sample
from torch_atlas.calls.extract.python.names import Public, public_names
from torch_atlas.worker.isolation import Guard

_MOST_SAMPLES = 150
_LARGEST_TENSOR = 20_000
#: What a name may have beyond that of another which takes the same arguments.
_AFFIXES = re.compile(r"(_with_indices|_copy|_)$|^(unsafe_|native_|Lazy)")


@cache
def covered() -> dict[str, list[Any]]:
    """Return the OpInfos or ModuleInfos that test each public name."""
    found = defaultdict(list)
    for info in op_infos():
        for name in (info.name, *(alias.name.removeprefix("torch.") for alias in info.aliases)):
            for each in (f"torch.{name}", f"torch.{name}_", f"torch.Tensor.{name}", f"torch.Tensor.{name}_"):
                found[each].append(info)
    for info in database("common_modules", "module_db"):
        found[f"torch.nn.{info.module_cls.__name__}"].append(info)
    return {name: infos for name, infos in found.items() if name in public_names()}


@cache
def _by_stem() -> dict[str, list[str]]:
    found = defaultdict(list)
    for name in covered():
        found[name.rpartition(".")[2]].append(name)
    return found


def namesakes(public: Public) -> list[str]:
    """List the covered names that are likely to take the same arguments: ``F.relu`` for ``torch.relu_``."""
    return _by_stem().get(public.last) or _by_stem().get(_AFFIXES.sub("", public.last), [])


def samples_of(name: str, guard: Guard) -> list[Sample]:
    found: list[Sample] = []
    for place, info in enumerate(covered().get(name, ())):
        # What fails, in whatever way, is just not a sample.
        with suppress(Exception), guard.step(f"samples {name} {place}", seconds=30):
            reseed_samples()
            found.extend(_of_module(info) if hasattr(info, "module_cls") else _of_function(info, public_names()[name]))
    return found


def _of_module(info: Any) -> Iterator[Sample]:
    made = info.module_inputs_func(info, device="cpu", dtype=torch.float32, requires_grad=False, training=True)
    for each in islice(made, _MOST_SAMPLES):
        constructor = Sample(each.constructor_input.args, each.constructor_input.kwargs)
        yield Sample(each.forward_input.args, each.forward_input.kwargs, constructor)


def _of_function(info: Any, public: Public) -> Iterator[Sample]:
    supported = info.supported_dtypes("cpu")
    for dtype in [each for each in USUAL_DTYPES if each in supported][:1]:
        # Not info.sample_inputs, which inspects the stack for each sample.
        for each in islice(info.sample_inputs_func(info, "cpu", dtype, False), _MOST_SAMPLES):
            sample = Sample((each.input, *each.args), each.kwargs)
            if all(one.numel() <= _LARGEST_TENSOR for one in tensors_in([sample.args, list(each.kwargs.values())])):
                is_wrapped = public.kind == "function" and getattr(info.op, "__name__", "") != public.last
                yield (is_wrapped and _as_passed_on(info, sample, public)) or sample
                if hasattr(info, "rhs_make_tensor_kwargs") and each.input.dim() > 2 and tensors_in(each.args[:1]):
                    # The samples of a binary function are there to test broadcasting.
                    left, right = (one[0].clone() for one in torch.broadcast_tensors(each.input, each.args[0]))
                    yield from (Sample((left, operand), each.kwargs) for operand in (right, 2))


class _Catching(torch.overrides.TorchFunctionMode):
    def __init__(self, function: Any) -> None:
        super().__init__()
        self._function = function
        self.caught: Sample | None = None

    def __torch_function__(self, function: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        if function is self._function:
            self.caught = Sample(args, kwargs or {})
        return function(*args, **(kwargs or {}))


def _as_passed_on(info: Any, sample: Sample, public: Public) -> Sample | None:
    """Catch the arguments that reach the function, since an OpInfo may wrap it and pass them in another order."""
    with suppress(Exception), _Catching(public.value) as catching:
        info.op(*sample.args, **sample.kwargs)
    return catching.caught
