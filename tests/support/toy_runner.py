"""Runners for ``collect --runner``. They run a model in eager mode, and ``faulty`` has three planted faults."""

import os
import signal

import torch

from torch_atlas.worker.patches import DispatchMode

aten = torch.ops.aten


class _Faults(DispatchMode):
    def __torch_dispatch__(self, op, types, args=(), kwargs=None):
        if op is aten.erf.default:
            raise NotImplementedError(f"no kernel for erf in {__file__} <b>\x1b[2J")
        if op is aten.tan.default:
            os.kill(os.getpid(), signal.SIGSEGV)
        result = op(*args, **(kwargs or {}))
        return result + 1 if op is aten.asinh.default else result


def eager(model, inputs):
    return model(*inputs)


def faulty(model, inputs):
    with _Faults():
        return model(*inputs)


def broken(model, inputs):
    raise OSError("The board is not plugged in.")
