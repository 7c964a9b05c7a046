"""Examples from PyTorch's OpInfo database: the calls that its samples make, forward and backward."""

import random
from collections import defaultdict
from collections.abc import Callable, Collection, Hashable, Iterator
from contextlib import suppress
from functools import cache, partial
from itertools import islice
from typing import Any

import numpy
import torch

from torch_atlas.calls.extract.choosing import SampleSource, typical_call
from torch_atlas.calls.extract.overloads.defaults import public_defaults
from torch_atlas.calls.extract.overloads.example import Example, invoke, named, reseed, tensors_in, traits
from torch_atlas.calls.extract.overloads.kernels import family, is_composite, letters
from torch_atlas.calls.extract.overloads.oddness import shortlist
from torch_atlas.calls.extract.overloads.trials import Trials
from torch_atlas.calls.extract.overloads.variations import ExampleRanking
from torch_atlas.worker import compat, patches
from torch_atlas.worker.interpreter import kept_for_good
from torch_atlas.worker.isolation import Guard, LostStepError, run_isolated
from torch_atlas.worker.loading import overload_name
from torch_atlas.worker.patches import DispatchMode
from torch_atlas.worker.values import leaves

#: How many samples are looked at. The other dtypes are there to show casts, for which a few are enough.
_SAMPLES = {torch.float32: 150, torch.float16: 6, torch.int64: 6, torch.bool: 3, torch.complex64: 3}
#: Functions whose operators go by quite another name.
_ALSO_TESTS = {"interpolate": "upsample"}
_LARGEST_TENSOR = 20_000
_KEPT_PER_OVERLOAD = 20
_PLAIN = (type(None), int, float, complex, str, torch.dtype, torch.layout, torch.memory_format, torch.device)

Harvest = dict[str, list[Example]]


def database(module: str, name: str) -> list[Any]:
    """Return one of the lists of samples that PyTorch's tests use, or nothing if this torch lacks it."""
    with suppress(compat.NotInThisTorchError), kept_for_good():
        patches.apply(patches.FOR_OPINFO)
        return list(compat.private(f"torch.testing._internal.{module}", name))
    return []


def op_infos() -> list[Any]:
    return database("common_methods_invocations", "op_db")


def reseed_samples() -> None:
    """Seed all three generators that PyTorch's samples draw from."""
    reseed()
    random.seed(0)
    numpy.random.seed(0)


@cache
def _stems(info_name: str, *other_names: str) -> tuple[str, ...]:
    names = (info_name.rpartition(".")[2], *(name.rpartition(".")[2] for name in other_names))
    names += tuple(_ALSO_TESTS[name] for name in names if name in _ALSO_TESTS)
    return tuple(letters(family(f"aten.{name}")) for name in names if name)


def is_about(info: Any, operator_family: str) -> bool:
    """Say whether the names suggest that an OpInfo tests this family, as ``softmax`` does ``softmax_backward_data``."""
    own = letters(operator_family)
    stems = _stems(info.name, info.aten_name or "", info.aten_backward_name or "", *(a.name for a in info.aliases))
    return any(stem == own or (len(stem) > 2 and stem in own) for stem in stems)


def _is_usable(value: Any) -> bool:
    if not isinstance(value, torch.Tensor):
        return isinstance(value, _PLAIN)
    dense = value.layout == torch.strided and not (value.is_nested or value.is_quantized or value._is_zerotensor())
    return dense and value.device.type == "cpu" and value.numel() <= _LARGEST_TENSOR


class _Collector(DispatchMode):
    """Keeps the calls that succeed. It opens composites itself, to see every level."""

    def __init__(self, info: Any) -> None:
        super().__init__()
        self.found: dict[Any, list[Example]] = defaultdict(list)
        self._info = info
        self._wanted: dict[Any, bool] = {}

    def __torch_dispatch__(self, op: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        kwargs = kwargs or {}
        example = self._example(op, args, kwargs)
        if is_composite(op):
            with self:
                result = op._op_dk(torch._C.DispatchKey.CompositeImplicitAutograd, *args, **kwargs)
        else:
            result = op(*args, **kwargs)
        if example:
            self.found[op].append(example)
        return result

    def _example(self, op: Any, args: Any, kwargs: Any) -> Example | None:
        if op not in self._wanted:
            self._wanted[op] = op.namespace == "aten" and is_about(self._info, family(overload_name(op)))
        if not self._wanted[op]:
            return None
        arguments = named(op, args, kwargs)
        if not all(map(_is_usable, leaves(list(arguments.values())))):
            return None
        return Example.of(op, arguments, "opinfo")


def _novel_samples(info: Any, dtype: torch.dtype, with_grad: bool) -> Iterator[Any]:
    seen: set[Hashable] = set()
    # Not info.sample_inputs, which inspects the stack for each sample.
    for sample in islice(info.sample_inputs_func(info, "cpu", dtype, with_grad), _SAMPLES[dtype]):
        values = [sample.input, *sample.args, *sample.kwargs.values()]
        new = traits([*enumerate([sample.input, *sample.args]), *sample.kwargs.items()])
        if not new <= seen and all(tensor.numel() <= _LARGEST_TENSOR for tensor in tensors_in(values)):
            seen |= new
            yield sample


def _run_forward(function: Callable[[], Any], collector: _Collector) -> None:
    with suppress(Exception), torch.inference_mode(), torch._C._AutoDispatchBelowAutograd(), collector:
        function()


def _run_backward(function: Callable[[], Any], arguments: list[Any], collector: _Collector) -> None:
    inputs = [t for t in tensors_in(arguments) if t.requires_grad]
    outputs = [t for t in tensors_in(function()) if t.requires_grad]
    gradients = [torch.rand_like(output) for output in outputs]
    # Below autograd, the collector also sees the backward operators that are composites.
    with torch._C._AutoDispatchBelowAutograd(), collector:
        torch.autograd.grad(outputs, inputs, gradients, allow_unused=True)


def _replay_ordinary(op: Any, collector: _Collector, guard: Guard) -> None:
    """Run an operator's typical call, so that those below it and its backward get arguments that fit together."""
    trials = Trials(op, None, guard)
    known = shortlist(op, collector.found[op], _KEPT_PER_OVERLOAD)
    examples = trials.accepted((each.fresh() for each in known), "opinfo")
    examples += trials.written() if examples else []
    if not (example := typical_call(ExampleRanking(trials), SampleSource(examples))):
        return
    with suppress(Exception), guard.step(f"replay {op}"):
        reseed()
        _run_forward(partial(invoke, op, op, example.fresh()), collector)
        # Some arguments, such as running statistics, may not ask for a gradient.
        for count in (None, 1):
            arguments = example.fresh()
            floats = [each for each in tensors_in(list(arguments.values())) if each.is_floating_point()]
            with suppress(RuntimeError):
                _run_backward(
                    partial(invoke, op, op, arguments), [each.requires_grad_() for each in floats[:count]], collector
                )
                return


def _harvest_one(info: Any, guard: Guard) -> Harvest:
    collector = _Collector(info)
    supported = info.supported_dtypes("cpu")
    for dtype in (dtype for dtype in _SAMPLES if dtype in supported):
        with_grad = info.supports_autograd and dtype in (torch.float32, torch.float16)
        # A sample that fails, in whatever way, is just not an example.
        with suppress(Exception), guard.step(str(dtype), seconds=30):
            reseed_samples()
            for sample in _novel_samples(info, dtype, with_grad):
                for function in (info.op, *(alias.op for alias in info.aliases)):
                    _run_forward(partial(function, sample.input, *sample.args, **sample.kwargs), collector)
                if with_grad:
                    with suppress(Exception):
                        forward = partial(info.op, sample.input, *sample.args, **sample.kwargs)
                        _run_backward(forward, [sample.input, sample.args, list(sample.kwargs.values())], collector)
    if len(collector.found) > 1:
        for op in [op for op in collector.found if "backward" not in op.name() and not op._schema.is_mutable]:
            _replay_ordinary(op, collector, guard)
    return {overload_name(op): shortlist(op, examples, _KEPT_PER_OVERLOAD) for op, examples in collector.found.items()}


def infos_about(families: Collection[str]) -> list[Any]:
    families = [name for name in families if "." not in name]
    return [info for info in op_infos() if any(is_about(info, name) for name in families)] if families else []


def harvest(families: Collection[str]) -> Harvest:
    """Return OpInfo's examples by overload. Those of one family do not depend on which others are asked for."""
    infos = infos_about(families)
    found: Harvest = defaultdict(list)
    # Read once, for all the workers.
    public_defaults()
    for result in run_isolated(_harvest_one, infos, "reading OpInfo samples"):
        if not isinstance(result, LostStepError):
            for name, examples in result.items():
                found[name] += examples
    return found
