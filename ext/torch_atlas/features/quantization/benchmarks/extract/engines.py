"""The quantized Linear modules of the old stack, which run on the selected engine."""

from typing import Any

import torch

from torch_atlas.features.quantization.benchmarks.records import QuantizationMode
from torch_atlas.worker import compat

#: Seven-bit activations: without VNNI the x86 kernels saturate on eight.
_ACTIVATION_LEVELS = 127


def on_engine(linear: Any, x: Any, mode: QuantizationMode) -> tuple[Any, Any]:
    """A quantized layer with the weights of ``linear``, and its input."""
    module = compat.private("torch.ao.nn.quantized" + (".dynamic" if mode == "dynamic" else ""), "Linear")
    layer = module(linear.in_features, linear.out_features)
    weight = torch.quantize_per_tensor(linear.weight, linear.weight.abs().max().item() / 127, 0, torch.qint8)
    # Assigning to layer.weight would not reach the packed weights.
    layer.set_weight_bias(weight, linear.bias)
    if mode == "dynamic":
        return layer, x
    layer.scale, layer.zero_point = _scale_and_zero_point(linear(x), 255)
    return layer, torch.quantize_per_tensor(x, *_scale_and_zero_point(x, _ACTIVATION_LEVELS), torch.quint8)


def _scale_and_zero_point(values: Any, levels: int) -> tuple[float, int]:
    low, high = min(values.min().item(), 0.0), max(values.max().item(), 0.0)
    scale = (high - low) / levels or 1.0
    return scale, round(-low / scale)
