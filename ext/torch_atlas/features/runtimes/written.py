"""Holds the calls that we wrote for runtimes: those that quantization adds to a model, and layers that go together."""

from torch_atlas.calls.call import Call, Change

_OPS = "torch.ops.quantized_decomposed"
_INT8 = "-128, 127, torch.int8"
_REGISTERING = "import torch.ao.quantization.fx._decomposed"
_WEIGHTS = {
    "weight": "torch.nn.Buffer(torch.randint(-127, 128, (5, 6), dtype=torch.int8))",
    "scales": "torch.nn.Buffer((torch.rand(5) + 1) / 400)",
    "zeros": "torch.nn.Buffer(torch.zeros(5, dtype=torch.int64))",
}
_PER_CHANNEL = "self.scales, self.zeros, 0, -127, 127, torch.int8"
_ROUNDED = f"""{_REGISTERING}


def through_int8(x):
    x = {_OPS}.quantize_per_tensor.default(x, 0.031, 3, {_INT8})
    return {_OPS}.dequantize_per_tensor.default(x, 0.031, 3, {_INT8})"""
_ROUNDED_BY_ITS_RANGE = f"""{_REGISTERING}


def through_int8(x):
    scale, zero = {_OPS}.choose_qparams.tensor(x, -128, 127, 2**-12, torch.int8)
    x = {_OPS}.quantize_per_tensor.tensor(x, scale, zero, {_INT8})
    return {_OPS}.dequantize_per_tensor.tensor(x, scale, zero, {_INT8})"""
_LINEAR = f"torch.nn.functional.linear(through_int8(x), {_OPS}.dequantize_per_channel.default(self.weight, {_PER_CHANNEL}))"
_X = {"x": "torch.randn(4, 6)"}
_ALONE = (Change("words", value="no layer beside it"),)


def _quantizing(expression: str, preamble: str, differs: tuple[Change, ...] = ()) -> Call:
    members = {name: made for name, made in _WEIGHTS.items() if f"self.{name}" in expression}
    return Call("", {}, expression, _X, members, preamble=preamble, differs=differs, origin="written")


_STATIC = _quantizing(f"through_int8({_LINEAR})", _ROUNDED), _quantizing("through_int8(x)", _ROUNDED, _ALONE)
_DYNAMIC = _quantizing(_LINEAR, _ROUNDED_BY_ITS_RANGE), _quantizing("through_int8(x)", _ROUNDED_BY_ITS_RANGE, _ALONE)

#: The calls of the overloads that PT2E quantization adds. The first has them around a linear layer, as it leaves them.
QUANTIZING = {
    f"quantized_decomposed.{overload}": calls
    for overload, calls in {
        "quantize_per_tensor.default": _STATIC,
        "dequantize_per_tensor.default": _STATIC,
        "dequantize_per_channel.default": _STATIC[:1],
        "choose_qparams.tensor": _DYNAMIC,
        "quantize_per_tensor.tensor": _DYNAMIC,
        "dequantize_per_tensor.tensor": _DYNAMIC,
    }.items()
}

#: The member of a call that is itself the model that a runtime gets.
SEQUENCE = "layers"
_IMAGE, _TOKENS = "torch.randn(2, 4, 8, 8)", "torch.randn(2, 5, 8)"
_LAYERS = {
    "Convolution, batch norm, ReLU and max pooling": (
        _IMAGE,
        {"conv": "Conv2d(4, 6, 3, padding=1)", "norm": "BatchNorm2d(6)", "relu": "ReLU()", "pool": "MaxPool2d(2)"},
    ),
    "Depthwise and pointwise convolution": (
        _IMAGE,
        {"depth": "Conv2d(4, 4, 3, groups=4)", "norm": "BatchNorm2d(4)", "relu": "ReLU6()", "point": "Conv2d(4, 6, 1)"},
    ),
    "A classifier's head": (_IMAGE, {"pool": "AdaptiveAvgPool2d(1)", "flat": "Flatten()", "linear": "Linear(4, 3)"}),
    "A transformer's feed-forward block": (
        _TOKENS,
        {"norm": "LayerNorm(8)", "up": "Linear(8, 16)", "gelu": "GELU()", "down": "Linear(16, 8)"},
    ),
    "A U-Net's upsampling": (
        _IMAGE,
        {"up": "Upsample(scale_factor=2)", "conv": "Conv2d(4, 6, 3)", "norm": "GroupNorm(2, 6)", "silu": "SiLU()"},
    ),
}


def _in_a_row(title: str, given: str, layers: dict[str, str]) -> tuple[Call, Call]:
    members = {name: f"torch.nn.{made}" for name, made in layers.items()}
    nested = "".join(f"self.{name}(" for name in reversed(members)) + "x" + ")" * len(members)
    sequence = {SEQUENCE: f"torch.nn.Sequential({', '.join(members.values())})"}
    numbered = (Change("words", value="layers named by number, as in a plain nn.Sequential"),)
    return (
        Call(title, {}, nested, {"x": given}, members, origin="written"),
        Call(title, {}, f"self.{SEQUENCE}(x)", {"x": given}, sequence, differs=numbered, origin="written"),
    )


#: A runtime may fuse layers, and fail where each works alone. Each block is tried with named layers, then numbered.
BLOCKS = {title: _in_a_row(title, *each) for title, each in _LAYERS.items()}
