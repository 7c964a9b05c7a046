"""Reads each runtime's list of operators, and its decomposition table, from the runtime's own package."""

import os
import sys
from collections.abc import Collection, Iterable, Mapping
from importlib import resources
from pathlib import Path
from typing import Any, NamedTuple

from msgspec.structs import replace
from torch import DispatchKey

from torch_atlas.calls.extract.overloads.kernels import has_own_cpu_kernel, is_composite
from torch_atlas.features.op_sets.readers.files import read_op_set_file
from torch_atlas.features.op_sets.records import Dialect, OpSetEntry
from torch_atlas.features.runtimes.records import DEFAULT_KERNEL, EAGER_FALLBACK, HOW
from torch_atlas.observe.extract.tables import kept_composites
from torch_atlas.worker import compat
from torch_atlas.worker.declarations import native_functions
from torch_atlas.worker.live_tables import default_table
from torch_atlas.worker.loading import dispatcher_overloads, overload_name
from torch_atlas.worker.public_names import members_of, operator_text
from torch_atlas.worker.sources import is_fallback

_ONNX_EXPORTER = "torch.onnx._internal.exporter"
_COREML_FRONT_END = "coremltools.converters.mil.frontend.torch"
_OPENVINO_BACKEND = "openvino.frontend.pytorch.torchdynamo"
_DELEGATES = "executorch.backends"
#: It picks a kernel by device, so what an export on the CPU makes of it says nothing.
_ATTENTION, _ATTENTION_KERNEL = "scaled_dot_product_attention", "_scaled_dot_product_attention_math_for_mps"
_OPENED, _NO_KERNEL = "decomposed before it is lowered", "needs no kernel"


class RuntimeRegistry(NamedTuple):
    entries: Iterable[OpSetEntry]
    #: What it gives ``run_decompositions``, or what has the same effect as its own tracing.
    table: Mapping[Any, Any]
    drops_assertions: bool = False
    #: The size of the registry, where a key may stand for several entries.
    keys: int = 0
    falls_back: bool = False
    keeps_mutations: bool = False


def _entries(registry: Any, dialect: Dialect = "") -> list[OpSetEntry]:
    """Return an entry for each key of a registry whose values are kernels."""
    names = sorted({operator_text(key) for key in members_of(registry)})
    return [OpSetEntry(name, exact=True, dialect=dialect) for name in names]


def _composite_kernels(but: Collection[str] = ()) -> dict[Any, Any]:
    """Return the kernels of the composites, which the dispatcher opens before eager mode or Inductor sees them."""
    entries = dict(default_table().items()) | kept_composites()
    return {op: each for op, each in entries.items() if is_composite(op) and overload_name(op) not in but}


def _onnx() -> RuntimeRegistry:
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    opset = compat.private("torch.onnx._constants", "ONNX_DEFAULT_OPSET")
    registry = compat.private(f"{_ONNX_EXPORTER}._registration", "ONNXRegistry").from_torchlib(opset)
    decomp = compat.private(f"{_ONNX_EXPORTER}._decomp")
    table = decomp.create_onnx_friendly_decomposition_table(set(decomp.get_onnx_implemented_overloads(registry)))
    return RuntimeRegistry(_entries(registry), table, drops_assertions=True)


def _edge_table(preserved: Any = ()) -> dict[Any, Any]:
    table = compat.private("executorch.exir.tracer", "_default_decomposition_table")()
    return {op: function for op, function in table.items() if op not in preserved}


def _executorch_portable() -> RuntimeRegistry:
    entries = read_op_set_file(Path(str(resources.files("executorch.kernels.portable") / "functions.yaml")))
    kernels = [replace(each, fields={}, line=0) for each in entries]
    return RuntimeRegistry([*kernels, *_about_sizes()], _edge_table(), drops_assertions=True)


def _about_sizes() -> list[OpSetEntry]:
    """List the operators on sizes that ExecuTorch itself has, whichever kernels it is built with."""
    passed_on = compat.private("executorch.exir.passes.executorch_prim_ops_registry", "_EXECUTORCH_SYM_OPS")
    registered = compat.private("executorch.runtime", "Runtime").get().operator_registry.operator_names
    names = (overload_name(op) for op in passed_on if op.namespace == "aten" and op.name() in registered)
    return [OpSetEntry(name, fields={HOW: "built into the runtime"}) for name in sorted(names)]


def _xnnpack() -> RuntimeRegistry:
    configs = [each() for each in compat.private(f"{_DELEGATES}.xnnpack.partition.config", "ALL_PARTITIONER_CONFIGS")]
    preserved = {op for each in configs if (op := each.get_original_aten())}
    # A config names its operator without the namespace.
    names = sorted({each.target_name for each in configs})
    # ExecuTorch swaps a few overloads for its own before the partitioner sees them.
    swaps = compat.private("executorch.exir.passes.dim_order_ops_registry", "DimOrderOpsMap")
    swapped = [old for old, new in swaps.items() if new.__name__.partition(".")[2] in names]
    entries = _entries([*names, *swapped], "executorch")
    return RuntimeRegistry(entries, _edge_table(preserved), drops_assertions=True, keys=len(names))


def _vulkan() -> RuntimeRegistry:
    keys = list(compat.private(f"{_DELEGATES}.vulkan.op_registry", "vulkan_supported_ops"))
    preserved = compat.private(f"{_DELEGATES}.vulkan.partitioner.vulkan_partitioner", "ops_not_to_decompose")
    return RuntimeRegistry(_entries(keys, "executorch"), _edge_table(preserved), drops_assertions=True)


def _coreml() -> RuntimeRegistry:
    """Look up each overload as Core ML's converter would, since its keys are names of its own."""
    utils = compat.private(f"{_COREML_FRONT_END}.utils")
    keys = compat.private(f"{_COREML_FRONT_END}.torch_op_registry", "_TORCH_OPS_REGISTRY").name_to_func_mapping
    key_of = {name: utils.unify_inplace_and_functional(utils.sanitize_op_kind(name)) for name in dispatcher_overloads()}
    served = _entries([name for name, key in key_of.items() if key in keys])
    # The brackets keep a name that only its TorchScript front end meets from being read as an overload.
    others = [OpSetEntry(f"<{key}>") for key in sorted(keys.keys() - key_of.values())]
    return RuntimeRegistry([*served, *others], {}, keys=len(keys))


def _openvino() -> RuntimeRegistry:
    """Read the list of its torch.compile backend, which first has make_fx open composites and apply a small table."""
    sys.modules["openvino_telemetry"] = None  # type: ignore[assignment]
    keys = list(compat.private(f"{_OPENVINO_BACKEND}.op_support", "OperatorSupport")(None)._support_dict)
    decomposed = compat.private(f"{_OPENVINO_BACKEND}.decompositions", "get_inf_decomposition_list")()
    own = compat.private("torch._decomp", "get_decompositions")(decomposed)
    listed = {key.removeprefix("torch.ops.") for key in keys}
    table = _composite_kernels(but=listed) | own
    return RuntimeRegistry(_entries(keys), table, drops_assertions=True, keeps_mutations=True)


def _inductor() -> RuntimeRegistry:
    lowering = compat.private(compat.LOWERINGS)
    # An operator's packet is listed too, beside each of its overloads.
    keys = [key for key in lowering.lowerings if not hasattr(key, "overloads")]
    falling_back = {key for key in keys if is_fallback(lowering.lowerings[key])}
    lowered = _entries([key for key in keys if key not in falling_back])
    others = [replace(each, fields={HOW: EAGER_FALLBACK}) for each in _entries(list(falling_back))]
    table = _composite_kernels() | dict(compat.builtin_table("inductor")[0])
    falls_back = compat.private("torch._inductor.config", "implicit_fallbacks")
    unlisted = [
        OpSetEntry(name, exact=True, fields={HOW: how})
        for name, op in sorted(dispatcher_overloads().items())
        if falls_back and op not in lowering.lowerings and (how := _without_lowering(op, table))
    ]
    return RuntimeRegistry([*lowered, *others, *unlisted], table, keys=len(keys), falls_back=falls_back)


def _without_lowering(op: Any, table: Collection[Any]) -> str:
    """Say how Inductor serves an overload that has no lowering, unless export with its table shows that."""
    if op.namespace not in ("aten", "prims") or op._schema.is_mutable:
        return ""
    if op.__name__.startswith("sym_"):
        return _NO_KERNEL
    # Export opens neither a composite that has a kernel of its own too, nor what only autograd decomposes.
    if op in table:
        return _OPENED if is_composite(op) and has_own_cpu_kernel(op) else ""
    if is_composite(op) or not any("Tensor" in str(each.type) for each in op._schema.returns):
        return ""
    return _OPENED if DispatchKey.Autograd in op.py_kernels else EAGER_FALLBACK


def _mps() -> RuntimeRegistry:
    declared = native_functions()
    entries = [
        OpSetEntry(name, fields={} if "MPS" in each.keys else {HOW: DEFAULT_KERNEL}, dialect="torchgen")
        for name, each in declared.items()
        if any(key == "MPS" or key.startswith("CompositeExplicit") for key in each.keys) or name.startswith("aten.sym_")
    ]
    # Export wraps this around a check. Eager mode calls the check itself.
    entries.append(OpSetEntry("higher_order.with_effects", fields={HOW: _NO_KERNEL}))
    if f"aten.{_ATTENTION_KERNEL}.default" in declared:
        entries.append(OpSetEntry(f"aten.{_ATTENTION}.default", fields={HOW: f"through {_ATTENTION_KERNEL}"}))
    return RuntimeRegistry(entries, _composite_kernels(but={each.text for each in entries}), drops_assertions=True)


READERS = {
    "onnx": _onnx,
    "executorch-portable": _executorch_portable,
    "xnnpack": _xnnpack,
    "vulkan": _vulkan,
    "coreml": _coreml,
    "openvino": _openvino,
    "inductor": _inductor,
    "mps": _mps,
}
