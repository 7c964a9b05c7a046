"""Reads the module-level registries of quantization: patterns, fixed ranges, fusions, swaps and lowerings."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any

from torch_atlas.core.events import Request
from torch_atlas.features.quantization.patterns.extract.backends import from_forward, from_reversed
from torch_atlas.features.quantization.patterns.records import (
    Registries,
    Registry,
    RegistryGroup,
    RegistryRow,
    RegistryValue,
)
from torch_atlas.worker import compat, user_code
from torch_atlas.worker.public_names import operator_name, public_name

Rows = Callable[[Any], Iterable[RegistryRow]]

_PATTERN_UTILS = {
    "fusion-patterns": ("_DEFAULT_FUSION_PATTERNS", "Handler"),
    "quantization-patterns": ("_DEFAULT_QUANTIZATION_PATTERNS", "Handler"),
    "output-observers": ("_DEFAULT_OUTPUT_OBSERVER_MAP", "Observer"),
    "output-fake-quantizers": ("_DEFAULT_OUTPUT_FAKE_QUANTIZE_MAP", "Fake-quantize"),
}
# What the members of a map's values mean. A map that is not named here gets one column, "Becomes".
_COLUMNS = {
    "DEFAULT_MODULE_TO_ACT_POST_PROCESS": ("Output fake-quantize",),
    "STATIC_LOWER_FUSED_MODULE_MAP": ("Holds", "Becomes"),
    "STATIC_LOWER_FUSED_MODULE_TWO_INPUTS_MAP": ("Holds", "Becomes"),
    "DYNAMIC_LOWER_FUSED_MODULE_MAP": ("Holds", "Becomes"),
    "STATIC_LOWER_FUNCTIONAL_MAP": ("Becomes", "With a ReLU after it"),
    "DYNAMIC_LOWER_FUNCTIONAL_MAP": ("Activation and weight dtypes", "Becomes", "With a ReLU after it"),
    "QBIN_RELU_OP_MAPPING": ("With a ReLU after it",),
    "QOP_TO_ARG_NAMES_TO_SKIP": ("Arguments dropped",),
}
_FIXED_FIELDS = ("scale", "zero_point", "dtype", "quant_min", "quant_max")


def extract(request: Request) -> Registries:
    for module in request.project.imports:
        user_code.import_module(module, "atlas_imports")
    registries = [
        _read(name, "pattern_utils", "fx.pattern_utils", variable, (column,), _reversed_pattern_rows)
        for name, (variable, column) in _PATTERN_UTILS.items()
    ]
    titles = tuple(field.replace("_", " ").capitalize() for field in _FIXED_FIELDS)
    fixed = "qconfig_mapping", "_FIXED_QPARAMS_OP_TO_OBSERVER", titles, _fixed_range_rows
    fusions = "fuser_method_mappings", "_DEFAULT_OP_LIST_TO_FUSER_METHOD", ("Fuser",), _map_rows
    registries += _read("fixed-output-ranges", "fixed", *fixed), _read("eager-fusions", "fusion", *fusions)
    registries += _upper_case_maps("swap", "quantization_mappings")
    registries += _upper_case_maps("lowering", "fx._lower_to_native_backend")
    return Registries(tuple(registries))


def _read(
    name: str, group: RegistryGroup, module: str, variable: str, columns: tuple[str, ...], rows: Rows
) -> Registry:
    module = f"{compat.QUANTIZATION}.{module}"
    try:
        return Registry(name, group, f"{module}.{variable}", columns, tuple(rows(compat.private(module, variable))))
    except compat.NotInThisTorchError as error:
        return Registry(name, group, f"{module}.{variable}", absent=str(error))


def _upper_case_maps(group: RegistryGroup, module: str) -> Iterator[Registry]:
    """Find a module's maps by their spelling, so that one which a later torch adds shows up by itself."""
    try:
        variables = vars(compat.private(f"{compat.QUANTIZATION}.{module}"))
    except compat.NotInThisTorchError as error:
        yield Registry(f"{group}-maps", group, f"{compat.QUANTIZATION}.{module}", absent=str(error))
        return
    for variable, value in variables.items():
        if variable.isupper() and isinstance(value, dict):
            columns = _COLUMNS.get(variable, ("Becomes",))
            rows = tuple(_map_rows(value, len(columns)))
            name = variable.strip("_").lower().replace("_", "-")
            yield Registry(name, group, f"{compat.QUANTIZATION}.{module}.{variable}", columns, rows)


def _terms(value: Any) -> tuple[RegistryValue, ...]:
    if value is None:
        return ()
    if isinstance(value, list | tuple):
        return tuple(term for item in value for term in _terms(item))
    if name := operator_name(value):
        return (RegistryValue("op", name),)
    if callable(value):
        return (RegistryValue("python", public_name(value)),)
    return (RegistryValue("text", value if isinstance(value, str) else public_name(value).removeprefix("torch.")),)


def _map_rows(mapping: Mapping[Any, Any], width: int = 1) -> Iterator[RegistryRow]:
    for key, value in mapping.items():
        # A nested map has a row for each of its own keys.
        for values in [(inner, *rest) for inner, rest in value.items()] if isinstance(value, dict) else [value]:
            cells = values if width > 1 and isinstance(values, tuple) and len(values) == width else (values,)
            yield RegistryRow(from_forward(key), tuple(map(_terms, cells)) + ((),) * (width - len(cells)))


def _reversed_pattern_rows(mapping: Mapping[Any, Any]) -> Iterator[RegistryRow]:
    return (RegistryRow(from_reversed(pattern), (_terms(value),)) for pattern, value in mapping.items())


def _fixed_range_rows(mapping: Mapping[Any, Any]) -> Iterator[RegistryRow]:
    for pattern, make_observer in mapping.items():
        observer = make_observer()
        values = (getattr(observer, field) for field in _FIXED_FIELDS)
        cells = tuple(_terms(value.item() if hasattr(value, "item") else value) for value in values)
        yield RegistryRow(from_forward(pattern), cells)
