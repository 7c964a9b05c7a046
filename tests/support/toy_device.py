"""Registers the device ``toy``, which computes on the CPU. The variable TOY_FAULTS plants its faults."""

import os
import signal

import torch
from torch.utils._pytree import tree_leaves, tree_map
from torch.utils.backend_registration import _DummyBackendModule, _setup_privateuseone_for_python_backend

aten = torch.ops.aten
HAS_FAULTS = bool(os.environ.get("TOY_FAULTS"))


class _Module(_DummyBackendModule):
    is_spoilt = False

    def get_device_name(self):
        return "Toy 9000"

    def get_amp_supported_dtype(self):
        return [torch.float16]

    def synchronize(self):
        """As on a GPU, the error of a kernel comes late, and then again for every later call."""
        if self.is_spoilt:
            raise RuntimeError("toy error: device-side assert triggered")


_setup_privateuseone_for_python_backend("toy", module := _Module())


def _planted(op, args):
    """Return what a faulty kernel gives, or None where there is no fault."""
    dtype = next((each.dtype for each in args if torch.is_tensor(each)), None)
    if op is aten.erf.default:
        raise NotImplementedError(f"Could not run 'aten::erf' on the toy backend. See {__file__}")
    # No call that the tests choose needs these, and the collector itself must not.
    if op.overloadpacket in (aten.remainder, aten.sum, aten.ones_like, aten.isclose, aten.equal):
        raise NotImplementedError(f"The collector has called {op}.")
    if op is aten.atan.default and dtype == torch.bfloat16:
        raise RuntimeError("\"toy_k17\" not implemented for 'BFloat16'")
    if op is aten.asinh.default and dtype == torch.float32:
        return op(*args) + 0.01
    if op is aten.tanh_backward.default:
        return -op(*args)
    if op is aten.tan.default and dtype == torch.float16:
        os.kill(os.getpid(), signal.SIGSEGV)
    if op is aten.log2.default and dtype == torch.int32:
        module.is_spoilt = True
    if op is aten.cumsum.default and torch.are_deterministic_algorithms_enabled():
        raise RuntimeError("cumsum_toy does not have a deterministic implementation")
    return None


class ToyTensor(torch.Tensor):
    __torch_function__ = torch._C._disabled_torch_function_impl

    @staticmethod
    def __new__(cls, values):
        if HAS_FAULTS and values.dtype == torch.float64:
            raise TypeError("The toy has no float64.")
        layout = {"strides": values.stride(), "storage_offset": values.storage_offset()}
        tensor = torch.Tensor._make_wrapper_subclass(cls, values.shape, dtype=values.dtype, device="toy:0", **layout)
        tensor.held = values
        return tensor

    @classmethod
    def __torch_dispatch__(cls, op, types, args=(), kwargs=None):
        return _computed(op, *args, **(kwargs or {}))


def _computed(op, *args, **kwargs):
    module.synchronize()
    given = {id(each.held if isinstance(each, ToyTensor) else each): each for each in tree_leaves((args, kwargs))}
    args, kwargs = tree_map(lambda each: each.held if isinstance(each, ToyTensor) else each, (args, kwargs))
    leaves_the_device = str(kwargs.get("device")) == "cpu"
    kwargs |= {"device": "cpu"} if kwargs.get("device") else {}
    result = _planted(op, args) if HAS_FAULTS else None
    result = op(*args, **kwargs) if result is None else result

    def wrapped(value):
        if not torch.is_tensor(value) or leaves_the_device:
            return value
        return given[id(value)] if id(value) in given else ToyTensor(value.resolve_conj())

    return tree_map(wrapped, result)


_library = torch.library.Library("aten", "IMPL")
for _op in (aten.empty.memory_format, aten.empty_strided.default):
    _library.impl(_op, lambda *args, op=_op, **kwargs: _computed(op, *args, **kwargs), "PrivateUse1")
_autocast = torch.library.Library("_", "IMPL")
_autocast.fallback(torch.library.fallthrough_kernel, "AutocastPrivateUse1")
