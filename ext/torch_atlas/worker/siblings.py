"""Pairs each overload with its in-place and out= forms, by their schemas."""

from collections import defaultdict
from collections.abc import Mapping
from typing import Any

from torch_atlas.core.names import Variant

_TENSOR_OPTIONS = {"dtype", "layout", "device", "pin_memory"}


def _is_written(argument: Any) -> bool:
    return argument.alias_info is not None and argument.alias_info.is_write


def _is_out(argument: Any) -> bool:
    return argument.kwarg_only and _is_written(argument)


def variant_of(schema: Any) -> Variant:
    if not schema.is_mutable:
        return "functional"
    if any(map(_is_out, schema.arguments)):
        return "out"
    return "inplace" if _functional_name(schema.name) != schema.name else "mutable"


def _functional_name(name: str) -> str:
    namespace, _, base = name.partition("::")
    if base.startswith("__") and base.endswith("__"):
        return name.replace("::__i", "::__")
    return f"{namespace}::{base.removesuffix('_')}"


def _signature(schema: Any, variant: Variant) -> tuple[object, ...]:
    """What the forms of one operation share. An out= form takes its dtype and device from ``out``."""
    arguments = [argument for argument in schema.arguments if not _is_out(argument)]
    if {argument.name for argument in arguments} >= _TENSOR_OPTIONS:
        arguments = [argument for argument in arguments if argument.name not in _TENSOR_OPTIONS]
    name = _functional_name(schema.name) if variant == "inplace" else schema.name
    # The code generator adds this where the plain name is taken, mostly by the form that mutates.
    name = name.removesuffix("_functional") if variant == "functional" else name
    return name, *((argument.name, str(argument.type)) for argument in arguments)


def find_siblings(schemas: Mapping[str, Any]) -> dict[str, tuple[str, ...]]:
    variants = {name: variant_of(schema) for name, schema in schemas.items()}
    groups = defaultdict(list)
    for name, schema in schemas.items():
        groups[_signature(schema, variants[name])].append(name)
    return {
        name: tuple(other for other in group if variants[other] != variants[name])
        for group in groups.values()
        for name in group
    }
