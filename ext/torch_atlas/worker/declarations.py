"""What PyTorch's code generator declares about aten, and which overloads are forms of one another."""

import json
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
import yaml

from torch_atlas.core.names import COMPOSITE_KEY, Variant, overload_from_schema
from torch_atlas.worker import compat


@dataclass(frozen=True)
class Declaration:
    keys: tuple[str, ...]
    delegate: str


def _read(package: Any, relative: str) -> str:
    try:
        return (Path(package.__file__).parent / relative).read_text(encoding="utf-8")
    except OSError as error:
        raise compat.NotInThisTorchError(f"{package.__name__}/{relative} is not in this torch") from error


def native_functions() -> dict[str, Declaration]:
    text = _read(compat.private("torchgen"), "packaged/ATen/native/native_functions.yaml")
    # This loader leaves every value a string, and so takes half the time.
    entries = yaml.load(text, Loader=getattr(yaml, "CBaseLoader", yaml.BaseLoader))
    by_name = {_aten(entry["func"]): entry for entry in entries}
    declarations = {}
    for name, entry in by_name.items():
        delegate = _aten(entry["structured_delegate"]) if "structured_delegate" in entry else ""
        keys = _own_keys(entry) | (_structured_keys(by_name[delegate]) if delegate else set())
        if not (keys or delegate or "dispatch" in entry or entry.get("manual_kernel_registration") == "True"):
            keys = {COMPOSITE_KEY}
        declarations[name] = Declaration(tuple(sorted(keys)), delegate)
    return declarations


def _aten(schema: str) -> str:
    return overload_from_schema(schema if schema.startswith("aten::") else f"aten::{schema}")


def _own_keys(entry: dict[str, Any]) -> set[str]:
    listed = {key.strip() for keys in entry.get("dispatch") or () for key in keys.split(",")}
    # The generator writes both kernels of a ufunc itself.
    return listed | ({"CPU", "CUDA"} if "ufunc_inner_loop" in entry else set())


def _structured_keys(entry: dict[str, Any]) -> set[str]:
    """Return the keys that a delegate serves. They are the dense devices: other kernels are each overload's own."""
    dense = {key.name for key in compat.private("torchgen.model", "STRUCTURED_DISPATCH_KEYS")}
    return _own_keys(entry) & dense


def kernel_requirements() -> dict[str, bool]:
    """Say of each aten overload whether it has no default kernel, so that a new backend must bring one."""
    requirements = {}
    for line in _read(torch, "include/ATen/RegistrationDeclarations.h").splitlines():
        _, found, comment = line.partition('// {"schema"')
        if found:
            fields = json.loads('{"schema"' + comment)
            required = fields["dispatch"] == "True" and fields["default"] == "False"
            requirements[overload_from_schema(fields["schema"])] = required
    return requirements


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
    """Return what the forms of one operation share. An out= form takes its dtype and device from ``out``."""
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
