"""Spares PyTorch the work that it repeats in every export and every probe, and that bears on no result.

A torch that lacks one of these names is only slower. Tests compare the results with those of an untouched torch.
"""

import functools
import typing
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from torch_atlas.worker.compat import QUANTIZATION, NotInThisTorchError, private


@functools.cache
def for_export() -> None:
    _skip_stack_traces()
    for name in ("_materialize_cpp_cia_ops", "_check_valid_to_preserve", "_collect_all_valid_cia_ops_for_namespace"):
        _swap("torch._export.utils", name, functools.cache)
    # Input checks for a module that run_decompositions() makes and drops. Their cost is the square of the inputs.
    _swap("torch.export._unlift", "_ok_to_generate_guards_fn", lambda _: lambda: False)
    # An export evaluates one annotation thousands of times, and typing's alias remembers its subscripts.
    _swap("torch._ops", "Callable", lambda _: typing.Callable)


@functools.cache
def for_probes() -> None:
    _skip_stack_traces()
    _swap(f"{QUANTIZATION}.fx.prepare", "_get_pattern_to_quantize_handlers", functools.cache)
    for module in ("fuse", "prepare", "convert"):
        _swap(f"{QUANTIZATION}.fx.{module}", "get_native_backend_config", functools.cache)
    # FX imports it on first use, which each forked worker would do again.
    with suppress(NotInThisTorchError):
        private("torch._dynamo")


def _skip_stack_traces() -> None:
    _swap("torch.fx.config", "do_not_emit_stack_traces", lambda _: True)


def _swap(module: str, name: str, replacement: Callable[[Any], Any]) -> None:
    with suppress(NotInThisTorchError):
        setattr(private(module), name, replacement(private(module, name)))
