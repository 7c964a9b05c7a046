"""What can be checked of the probes for CUDA without a GPU. The CPU stands for it, and its functions are mocks."""

from unittest import mock

import pytest
import torch

from support.commands import python
from torch_atlas.calls.call import Call
from torch_atlas.features.dtypes.device_records import DeviceCall
from torch_atlas.features.dtypes.extract import on_device
from torch_atlas.features.dtypes.extract.devices import Device
from torch_atlas.worker.isolation import run_isolated

NOT_TOUCHING_CUDA = """
import torch
def refuse():
    raise SystemExit("It asked for CUDA.")
torch.cuda.is_available = torch.cuda.device_count = torch.cuda._lazy_init = refuse
import torch.fx.experimental.symbolic_shapes
import torch_atlas.features.dtypes.extract.on_device, torch_atlas.features.runtimes.extract.own_runner
print("untouched")
"""


@pytest.mark.slow
def test_the_process_that_forks_never_asks_for_cuda():
    assert python("-c", NOT_TOUCHING_CUDA).stdout == "untouched\n"


def observed(expression, guard):
    """As on CUDA, ``nonzero`` is refused while waiting is forbidden, and during a capture."""
    cuda, nonzero = mock.MagicMock(spec=torch.cuda), torch.nonzero
    for name in ("graph", "set_sync_debug_mode"):
        setattr(cuda, name, mock.create_autospec(getattr(torch.cuda, name)))
    capture = cuda.graph.return_value = mock.MagicMock()

    def waiting(x):
        if cuda.set_sync_debug_mode.call_args == mock.call("error"):
            raise RuntimeError("called a synchronizing CUDA operation")
        if capture.__enter__.call_count > capture.__exit__.call_count:
            raise RuntimeError("operation not permitted when stream is capturing")
        return nonzero(x)

    device, call = Device("cpu"), Call("", expression=expression, inputs={"x": "torch.ones(3)"})
    probes = on_device._OnDevice(DeviceCall(call), on_device.castable(call), device, guard)
    with mock.patch.object(torch, "cuda", cuda), mock.patch.object(torch, "nonzero", waiting):
        return [(each.outcome, each.message) for each in (probes._without_waiting(), probes._in_graph())]


def test_a_call_that_waits_is_told_from_one_that_does_not():
    assert run_isolated(observed, ["x + 1", "torch.nonzero(x)"], "", memory="free") == [
        [("runs", ""), ("runs", "")],
        [
            ("raises", "RuntimeError: called a synchronizing CUDA operation"),
            ("raises", "RuntimeError: operation not permitted when stream is capturing."),
        ],
    ]
