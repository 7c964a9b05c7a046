"""Fills PyTorch's registries in one fixed order, and finds operators in them by name."""

import functools
import pkgutil
from contextlib import suppress
from typing import Any

import torch

from torch_atlas.core.names import overload_from_schema
from torch_atlas.core.project import BUILTIN_TABLES, Project
from torch_atlas.worker import compat, patches, user_code
from torch_atlas.worker.interpreter import kept_for_good


@functools.cache
def _load_torch() -> frozenset[str]:
    patches.apply(patches.FOR_TABLES)
    for module in (*compat.REGISTERING_MODULES, *_higher_order_modules()):
        if module == compat.LOWERINGS:
            patches.apply(patches.FOR_LOWERINGS)
        with suppress(compat.NotInThisTorchError), kept_for_good():
            compat.private(module)
    return frozenset((*_dispatcher_names(), *_higher_order_registry()))


def _higher_order_modules() -> list[str]:
    package = compat.HIGHER_ORDER_PACKAGE
    with suppress(compat.NotInThisTorchError):
        return [each.name for each in pkgutil.iter_modules(compat.private(package, "__path__"), f"{package}.")]
    return []


def _higher_order_registry() -> dict[str, Any]:
    with suppress(compat.NotInThisTorchError):
        return {overload_name(op): op for op in compat.private("torch._ops", "_higher_order_ops").values()}
    return {}


def higher_order_operators() -> dict[str, Any]:
    """Return PyTorch's and the user's by name, but none that torch registers later, as that depends on what has run."""
    builtin = _load_torch()
    return {
        name: op
        for name, op in sorted(_higher_order_registry().items())
        if name in builtin or not type(op).__module__.startswith("torch.")
    }


@functools.cache
def untouched_tables() -> dict[str, dict[Any, Any]]:
    """Return copies of PyTorch's tables from before the user's code ran, which may change them."""
    _load_torch()
    tables = {}
    with patches.inductor_table_unfixed():
        for name in BUILTIN_TABLES:
            with suppress(compat.NotInThisTorchError):
                tables[name] = dict(compat.builtin_table(name)[0].items())
    return tables


def load_operators(project: Project) -> frozenset[str]:
    """Import all that registers operators or table entries, and return the overloads that the user's code added."""
    builtin = _load_torch()
    if project != Project():
        untouched_tables()
    for module in project.imports:
        user_code.import_module(module, "atlas_imports")
    for name, target in project.own("tables").items():
        user_code.find(target, table_setting(name, project))
    if not (project.imports or project.own("tables")):
        return frozenset()
    return frozenset((*_dispatcher_names(), *higher_order_operators())) - builtin


def table_setting(name: str, project: Project) -> str:
    """Name a user's table for a message: by its setting, or as it was typed on the command line."""
    return f"table {name}" if project.own("tables")[name] == name else f"atlas_tables[{name!r}]"


def _dispatcher_names() -> list[str]:
    return sorted(map(overload_from_schema, torch._C._dispatch_get_all_op_names()))


def overload_name(op: Any) -> str:
    """Name an overload as in ``aten.add.Tensor``, and a higher-order operator as in ``higher_order.cond``."""
    if isinstance(op, torch._ops.OpOverload):
        return overload_from_schema(op.name())
    return f"{op.namespace}.{op.name()}"


def is_operator(value: object) -> bool:
    return isinstance(value, torch._ops.OpOverload | torch._ops.HigherOrderOperator)


def find_overload(name: str) -> Any | None:
    try:
        found = functools.reduce(getattr, name.split("."), torch.ops)
    except (AttributeError, RuntimeError):
        return None
    return found if is_operator(found) else None


def dispatcher_overloads() -> dict[str, Any]:
    """Return every overload that the dispatcher knows, by name. That leaves out TorchScript's, as ``aten.add.int``."""
    return {name: op for name in _dispatcher_names() if (op := find_overload(name)) is not None}


def overloads_of(packet: Any) -> list[Any]:
    """List the overloads of an operator packet that the dispatcher knows."""
    overloads = (getattr(packet, name) for name in packet.overloads())
    return [op for op in overloads if torch._C._dispatch_has_kernel(op.name())]
