"""Builds a Linear in each of the ways that are timed."""

import copy
import importlib
import importlib.util
import re
import time
from collections.abc import Iterator
from typing import Any

import torch

from torch_atlas.features.quantization.benchmarks.records import LinearPath, QuantizationMode
from torch_atlas.worker import compat

_PT2E = "quantization.pt2e"
_CONFIGS = {
    "torchao int8 dynamic": "Int8DynamicActivationInt8WeightConfig",
    "torchao int8 weight-only": "Int8WeightOnlyConfig",
}
_PRODUCT = re.compile(r"linear|mm($|_)|matmul")
#: Seven-bit activations: without VNNI the x86 kernels saturate on eight.
_ACTIVATION_LEVELS = 127


class NotInstalledError(Exception):
    """The message is the reason why a path was not run."""


def on_path(linear: Any, x: Any, path: LinearPath) -> tuple[Any, Any, int]:
    """Return a layer with the weights of ``linear``, its input, and the bytes of its weight."""
    if path.compiled:
        config = compat.private("torch._inductor.config")
        # Without freezing, a PT2E model stays a simulation in float.
        config.freezing = True
        # A pool of compile workers would run beside the timings.
        config.compile_threads = 1
    model = torch.nn.Sequential(copy.deepcopy(linear)).eval()
    if path.recipe.startswith("PT2E"):
        model = _through_pt2e(model, x, is_dynamic=path.recipe == "PT2E dynamic")
    else:
        if path.recipe == "bfloat16":
            model, x = model.bfloat16(), x.bfloat16()
        elif path.recipe in _CONFIGS:
            torchao = _torchao("quantization")
            # By default it changes settings of the whole process, and so the other contenders.
            torchao.quantize_(model, getattr(torchao, _CONFIGS[path.recipe])(set_inductor_config=False))
        model = model[0]
    size = min(each.nbytes for each in _tensors(model) if each.numel() == linear.weight.numel())
    # With fullgraph, what cannot be compiled raises, and is not timed in eager mode under the wrong name.
    return torch.compile(model, fullgraph=True, dynamic=False) if path.compiled else model, x, size


def product_kernel(layer: Any, x: Any) -> tuple[str, float]:
    """Return the operator that multiplies the matrices, unless it is the compiler's own loop, and a call's seconds."""
    with torch.autograd.profiler.profile() as profile:
        start = time.perf_counter()
        layer(x)
        seconds = time.perf_counter() - start
    names = [event.name for event in profile.function_events if "::" in event.name and _PRODUCT.search(event.name)]
    # These two only pass the work on.
    return next((name for name in names if name not in ("aten::linear", "aten::matmul")), ""), seconds


def _through_pt2e(model: Any, x: Any, *, is_dynamic: bool) -> Any:
    flow, x86 = _torchao(f"{_PT2E}.quantize_pt2e"), _torchao(f"{_PT2E}.quantizer.x86_inductor_quantizer")
    config = x86.get_default_x86_inductor_quantization_config(is_dynamic=is_dynamic)
    prepared = flow.prepare_pt2e(
        torch.export.export(model, (x,)).module(), x86.X86InductorQuantizer().set_global(config)
    )
    prepared(x)
    return flow.convert_pt2e(prepared)


def _torchao(module: str) -> Any:
    if not importlib.util.find_spec("torchao"):
        raise NotInstalledError("torchao is not installed. Install it beside torch to time this path.")
    return importlib.import_module(f"torchao.{module}")


def _tensors(model: Any) -> Iterator[Any]:
    """Yield a model's tensors. For a weight of torchao's, those are the quantized ones inside it."""
    for each in model.state_dict().values():
        inner = each.__tensor_flatten__()[0] if hasattr(each, "__tensor_flatten__") else ()
        yield from [getattr(each, name) for name in inner] or [each]


def on_engine(linear: Any, x: Any, mode: QuantizationMode) -> tuple[Any, Any]:
    """Return a quantized layer with the weights of ``linear``, and its input."""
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
