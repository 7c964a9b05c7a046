"""What the dispatcher says about an overload."""

import re
from functools import cache
from typing import Any

import torch

_COMPOSITE = "CompositeImplicitAutograd"
_OWN_CPU_KERNELS = ("CPU", "CompositeExplicitAutograd", "CompositeExplicitAutogradNonFunctional")


def _has_kernel(op: Any, key: str) -> bool:
    return torch._C._dispatch_has_kernel(op.name()) and torch._C._dispatch_has_kernel_for_dispatch_key(op.name(), key)


@cache
def is_composite(op: Any) -> bool:
    return _has_kernel(op, _COMPOSITE)


def has_own_cpu_kernel(op: Any) -> bool:
    return any(_has_kernel(op, key) for key in _OWN_CPU_KERNELS)


def has_cpu_kernel(op: Any) -> bool:
    """Say whether it can take CPU tensors. TorchScript's own operators, which the dispatcher does not know, can."""
    return is_composite(op) or has_own_cpu_kernel(op) or not torch._C._dispatch_has_kernel(op.name())


def is_missing_kernel(error: Exception) -> bool:
    """Say whether a call ended at an operator that has no CPU kernel, as a generated out= variant of one does."""
    return isinstance(error, NotImplementedError) and "with arguments from the 'CPU' backend" in str(error)


def asks_about_shape(op: Any) -> bool:
    """Say whether it takes a tensor and returns only symbolic sizes, or truths about them."""
    # Only the schema's text tells SymInt from int.
    returned = str(op._schema).rpartition("-> ")[2]
    takes_tensor = any(str(each.type) == "Tensor" for each in op._schema.arguments)
    return takes_tensor and bool(re.fullmatch(r"Sym(Int|Bool)(\[\])?", returned))


def has_core_tag(op: Any) -> bool:
    return torch.Tag.core in getattr(op, "tags", ())


@cache
def letters(name: str) -> str:
    """Strip a name of its case, underscores and rank, as in ``maxpool``, so that it can be sought in another."""
    return re.sub(r"\dd|[^a-z0-9]", "", name.lower())


def family(overload: str) -> str:
    """Name the overloads that are likely to take the same inputs, as ``add`` does for ``aten.add_.Tensor``."""
    namespace, name = overload.split(".")[:2]
    name = re.sub(r"^__[ir]?(and|or|xor|lshift|rshift)__$", r"\1", name).strip("_")
    name = re.sub(r"^(native|special|linalg|unsafe)_|_(copy|functional|ex)$", "", name)
    return name if namespace == "aten" else f"{namespace}.{name}"
