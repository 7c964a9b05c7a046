"""Reads the dtypes that OpInfo lists for other devices, and finds the overloads that each of its entries stands for."""

import runpy
import unittest
from collections import defaultdict
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cache, partial
from itertools import islice
from types import SimpleNamespace
from typing import Any
from unittest import mock

import torch

from torch_atlas.calls.extract.overloads.example import tensors_in
from torch_atlas.calls.extract.overloads.kernels import family, is_composite
from torch_atlas.calls.extract.overloads.opinfo import is_about, reseed_samples
from torch_atlas.features.dtypes.extract.casting import name_of, torch_dtypes
from torch_atlas.features.dtypes.records import DEVICES, DeclaredDtypes, DtypeSupport
from torch_atlas.worker.isolation import Guard
from torch_atlas.worker.loading import overload_name
from torch_atlas.worker.patches import DispatchMode

_MOST_SAMPLES = 40
_BROADCAST = torch.ops.aten.broadcast_tensors.default


def declared(infos: Sequence[Any], observed: DtypeSupport, devices: Sequence[str] = DEVICES) -> DeclaredDtypes:
    """Return the dtypes that all of these OpInfos list for each device."""
    raising = {dtype for dtype, outcome in observed.outcomes.items() if outcome == "raises"}
    # Where an OpInfo lists a dtype that raises on the CPU, its function takes another route for that kind of data.
    astray = {_kind(dtype) for each in infos for dtype in each.supported_dtypes("cpu") if name_of(dtype) in raising}
    dtypes = {}
    for device in devices:
        if found := {each for each in _agreed(infos, device) if _kind(each) not in astray}:
            dtypes[device] = tuple(name for name, dtype in torch_dtypes().items() if dtype in found)
    inherits = any(each.supported_dtypes("xpu") is each.supported_dtypes("cuda") for each in infos)
    sources = tuple(dict.fromkeys(each.full_name for each in infos))
    inherited = ("XPU",) if inherits and "XPU" in dtypes else ()
    expected = {name_of(dtype) for each in infos for dtype in _failing_on_mps(each)}
    failing = tuple(name for name in dtypes.get("MPS", ()) if name in expected)
    return DeclaredDtypes(sources if dtypes else (), dtypes, inherited, {"MPS": failing} if failing else {})


def _agreed(infos: Sequence[Any], device: str) -> set[torch.dtype]:
    # A variant without float32 is there to add dtypes, such as the complex ones, and not to test other arguments.
    lists = defaultdict(list)
    for each in infos:
        lists[torch.float32 in each.supported_dtypes("cpu")].append(_listed(each, device.lower()))
    return {dtype for group in lists.values() for dtype in set.intersection(*group)}


def _kind(dtype: torch.dtype) -> tuple[bool, bool]:
    return dtype.is_floating_point, dtype.is_complex


def _listed(info: Any, device: str) -> set[torch.dtype]:
    """Return an OpInfo's dtypes, without those for which PyTorch expects its own check to fail or runs no test."""
    # An older OpInfo answers for a device that it knows nothing of with the CPU's list.
    if getattr(info, f"dtypesIf{device.upper()}", None) is None:
        return set()
    dtypes = set(info.supported_dtypes(device))
    if device == "xpu" and info.supported_dtypes("xpu") is info.supported_dtypes("cuda"):
        dtypes = _listed(info, "cuda")
    for each in info.decorators:
        if _disowns(each, device):
            dtypes -= set(each.dtypes or dtypes)
    return dtypes


def _disowns(decoration: Any, device: str) -> bool:
    """Say whether a decorator takes dtypes back. A skip of the check alone does not, as other tests still run."""
    if getattr(decoration, "cls_name", "") not in (None, "TestCommon") or not decoration.active_if:
        return False
    if unittest.expectedFailure in decoration.decorators:
        return decoration.test_name in (None, "test_dtypes") and decoration.device_type in (None, device)
    is_skip = any("skip" in getattr(each, "__qualname__", "") for each in decoration.decorators)
    return is_skip and decoration.test_name is None and decoration.device_type == device


def _failing_on_mps(info: Any) -> set[torch.dtype]:
    """Return the dtypes in which the MPS tests expect an OpInfo to fail."""
    bare = SimpleNamespace(name=info.name, variant_test_name=info.variant_test_name, decorators=())
    _mps_modifier()([bare])
    decorations: Sequence[Any] = bare.decorators
    expected = (each for each in decorations if unittest.expectedFailure in each.decorators)
    return {dtype for each in expected for dtype in each.dtypes or torch_dtypes().values()}


@cache
def _mps_modifier() -> Callable[[list[Any]], object]:
    """Load the function that marks OpInfos for the MPS tests, which its module defines only where MPS is available."""
    with suppress(ImportError, KeyError), mock.patch("torch.backends.mps.is_available", return_value=True):
        return runpy.run_module("torch.testing._internal.common_mps")["mps_ops_modifier"]
    return list


class _SoleCalls(DispatchMode):
    """Follows a function for as long as it, and then each composite, hands its tensors to a single operator."""

    def __init__(self) -> None:
        super().__init__()
        self._levels: list[list[list[Any]]] = [[]]

    @property
    def chain(self) -> list[Any]:
        # A loss function first gives its arguments one shape.
        return _sole([each for each in self._levels[0] if each[0] is not _BROADCAST] or self._levels[0])

    def __torch_dispatch__(self, op: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        self._levels.append([])
        try:
            if not is_composite(op):
                return op(*args, **kwargs or {})
            with self:
                return op._op_dk(torch._C.DispatchKey.CompositeImplicitAutograd, *args, **kwargs or {})
        finally:
            inner = self._levels.pop()
            self._levels[-1].append([op, *_sole(inner)])


def _sole(chains: list[list[Any]]) -> list[Any]:
    return chains[0] if len(chains) == 1 else []


def overloads_behind(info: Any, guard: Guard) -> set[str]:
    """Find the overloads that do all the work of an OpInfo's samples, with or without out=, but not in place."""
    supported = info.supported_dtypes("cpu")
    dtype = next((each for each in (torch.float32, *torch_dtypes().values()) if each in supported), None)
    found: set[Any] = set()
    with suppress(Exception), guard.step("samples", seconds=30):
        reseed_samples()
        for sample in islice(info.sample_inputs_func(info, "cpu", dtype, False), _MOST_SAMPLES):
            if all(each.numel() for each in tensors_in(sample.input)):
                for function in (info.op, *(alias.op for alias in info.aliases)):
                    run = partial(function, sample.input, *sample.args, **sample.kwargs)
                    chain, result = _followed(run)
                    if info.supports_out and not found.issuperset(chain):
                        found.update(_followed(partial(run, out=result))[0])
                    found.update(chain)
    return {name for name in map(overload_name, found) if is_about(info, family(name))}


def _followed(function: Callable[[], Any]) -> tuple[list[Any], Any]:
    with suppress(Exception), torch.inference_mode(), torch._C._AutoDispatchBelowAutograd(), _SoleCalls() as mode:
        result = function()
        return mode.chain, result
    return [], None
