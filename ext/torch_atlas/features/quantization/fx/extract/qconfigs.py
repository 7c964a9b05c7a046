"""Writes the qconfig that asks for one dtype config. FX ignores a qconfig that misses any of its constraints."""

from typing import Any, NamedTuple

import torch

from torch_atlas.calls.extract.patterns.models import CannotProbeError

_FLOATS = (torch.float32, torch.float16, torch.bfloat16)


class MappingDefaults(NamedTuple):
    """Holds what PyTorch's default mapping does for a pattern and engine, for all that a dtype config leaves open."""

    activation: Any
    weight: Any
    #: Seven-bit activations, which keep some engines from saturating on CPUs without VNNI.
    reduce_range: bool


def qconfig_source(config: Any, defaults: MappingDefaults, *, qat: bool) -> str:
    """Return Python that leaves a QConfigMapping in ``mapping``."""
    observers = f"activation = {_activation(config, defaults, qat)}\nweight = {_weight(config, defaults, qat)}"
    return f"{observers}\nmapping = tq.QConfigMapping().set_global(tq.QConfig(activation, weight))"


def activation_dtype(config: Any, defaults: MappingDefaults) -> Any:
    return config.input_dtype or config.output_dtype or defaults.activation


def has_plain_dtype(config: Any) -> bool:
    """Say whether it has a dtype that no quantized tensor has, such as torch.int8."""
    dtypes = filter(None, (config.input_dtype, config.output_dtype, config.weight_dtype))
    return any(each not in _FLOATS and not str(each).startswith("torch.q") for each in dtypes)


def _activation(config: Any, defaults: MappingDefaults, qat: bool) -> str:
    dtype = activation_dtype(config, defaults)
    if config.output_dtype not in (None, torch.float32 if config.is_dynamic else dtype):
        raise CannotProbeError(
            f"A QConfig has one activation dtype, so none can ask for {dtype} in and {config.output_dtype} out."
        )
    sides = [config.input_dtype_with_constraints, config.output_dtype_with_constraints]
    sides = [side for side in sides if side.dtype == dtype]
    dynamic = {"is_dynamic": True} if config.is_dynamic else {}
    if dtype in _FLOATS:
        return _observer("PlaceholderObserver", {"dtype": dtype, **dynamic})
    settings = {"dtype": dtype, **_limits(sides)}
    if config.is_dynamic:
        if qat:
            return _observer("MinMaxObserver", settings | dynamic | {"averaging_constant": 1}, qat=True)
        return _observer("PlaceholderObserver", settings | dynamic)
    if fixed := _fixed_observer(sides, settings):
        return fixed
    if defaults.reduce_range and dtype == torch.quint8 and "quant_min" not in settings:
        settings |= {"quant_min": 0, "quant_max": 127}
    return _observer("MinMaxObserver", settings, qat=qat)


def _weight(config: Any, defaults: MappingDefaults, qat: bool) -> str:
    dtype = config.weight_dtype or defaults.weight
    if dtype in _FLOATS and qat:
        raise CannotProbeError(f"A QAT module needs a fake-quantize for its weight, and PyTorch has none for {dtype}.")
    if dtype in _FLOATS:
        return _observer("PlaceholderObserver", {"dtype": dtype})
    settings = {"dtype": dtype, **_limits([config.weight_dtype_with_constraints])}
    if fixed := _fixed_observer([config.weight_dtype_with_constraints], settings):
        return fixed
    if config.input_dtype == torch.float32 and not config.is_dynamic:
        # Weight-only kernels take a scale and an offset for each row.
        by_row = {"qscheme": torch.per_channel_affine_float_qparams, "ch_axis": 0}
        return _observer("PerChannelMinMaxObserver", settings | by_row, qat=qat)
    symmetric = {"qscheme": torch.per_tensor_symmetric} if "uint" not in str(dtype) else {}
    return _observer("MinMaxObserver", settings | symmetric, qat=qat)


def _limits(sides: list[Any]) -> dict[str, Any]:
    """Return the tightest of the bounds, under the names that observers give them."""
    lows, highs, scales = (
        [value for side in sides if (value := getattr(side, field)) is not None]
        for field in ("quant_min_lower_bound", "quant_max_upper_bound", "scale_min_lower_bound")
    )
    # FX checks a range only when both ends are declared, and an observer takes both or neither.
    limits: dict[str, Any] = {"quant_min": int(max(lows)), "quant_max": int(min(highs))} if lows and highs else {}
    return limits | ({"eps": _at_least(float(max(scales)))} if scales else {})


def _at_least(bound: float) -> float:
    """Return an eps that stays within the bound, though observers round it to float32."""
    return bound if torch.tensor(bound).item() >= bound else bound * 1.001


def _fixed_observer(sides: list[Any], settings: dict[str, Any]) -> str:
    for side in sides:
        if side.scale_exact_match is not None and side.zero_point_exact_match is not None:
            fixed = {"scale": float(side.scale_exact_match), "zero_point": int(side.zero_point_exact_match)}
            return _observer("FixedQParamsObserver", fixed | {key: settings[key] for key in settings if key != "eps"})
    return ""


def _observer(name: str, settings: dict[str, Any], *, qat: bool = False) -> str:
    arguments = ", ".join(f"{key}={value}" for key, value in settings.items())
    if qat:
        return f"tq.FakeQuantize.with_args(\n    observer=tq.MovingAverage{name}, {arguments}\n)"
    one_line = f"tq.{name}.with_args({arguments})"
    return one_line if len(one_line) < 88 else f"tq.{name}.with_args(\n    {arguments}\n)"
