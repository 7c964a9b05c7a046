"""Holds the calls that we wrote for runtimes: those that quantization adds to a model, and layers that go together."""

from msgspec.structs import replace

from torch_atlas.calls.call import Call, Change

_OPS = "torch.ops.quantized_decomposed"
_INT8 = "-128, 127, torch.int8"
_REGISTERING = "import torch.ao.quantization.fx._decomposed"
_MEMBERS = {
    "weight": "torch.nn.Buffer(torch.randint(-127, 128, (5, 6), dtype=torch.int8))",
    "floats": "torch.nn.Parameter(torch.randn(5, 6) / 8)",
    "scales": "torch.nn.Buffer((torch.rand(5) + 1) / 400)",
    "zeros": "torch.nn.Buffer(torch.zeros(5, dtype=torch.int64))",
    "step": "torch.nn.Buffer(torch.tensor([0.031], dtype=torch.float64))",
    "middle": "torch.nn.Buffer(torch.tensor([3]))",
}
#: For each way to quantize a weight, the rest of its overloads' names and their arguments after the tensor.
_PER_TENSOR = "per_tensor.default", "0.0043, 0, -127, 127, torch.int8"
_PER_CHANNEL = "per_channel.default", "self.scales, self.zeros, 0, -127, 127, torch.int8"
_BY_NUMBERS = f"""{_REGISTERING}


def through_int8(x):
    x = {_OPS}.quantize_per_tensor.default(x, 0.031, 3, {_INT8})
    return {_OPS}.dequantize_per_tensor.default(x, 0.031, 3, {_INT8})"""
_BY_TENSORS = f"""{_REGISTERING}


def through_int8(x, scale, zero):
    x = {_OPS}.quantize_per_tensor.tensor(x, scale, zero, {_INT8})
    return {_OPS}.dequantize_per_tensor.tensor(x, scale, zero, {_INT8})"""
_CHOSEN = f"{_OPS}.choose_qparams.tensor(x, -128, 127, 2**-12, torch.int8)"
_LINEAR = "torch.nn.functional.linear"
_ALONE = Change("words", value="no layer beside it")
_UNFOLDED = Change("words", value="float weights, as fold_quantize=False leaves them")


def _quantizing(expression: str, preamble: str, *differs: Change) -> Call:
    members = {name: made for name, made in _MEMBERS.items() if f"self.{name}" in expression}
    return Call(
        "", {}, expression, {"x": "torch.randn(4, 6)"}, members, (), preamble, differs=differs, origin="written"
    )


def _weight(way: tuple[str, str], is_folded: bool = True) -> str:
    name, arguments = way
    stored = "self.weight" if is_folded else f"{_OPS}.quantize_{name}(self.floats, {arguments})"
    return f"{_OPS}.dequantize_{name}({stored}, {arguments})"


def _static(way: tuple[str, str]) -> tuple[Call, Call]:
    folded, unfolded = (f"through_int8({_LINEAR}(through_int8(x), {_weight(way, each)}))" for each in (True, False))
    return _quantizing(folded, _BY_NUMBERS), _quantizing(unfolded, _BY_NUMBERS, _UNFOLDED)


_STATIC = *_static(_PER_TENSOR), _quantizing("through_int8(x)", _BY_NUMBERS, _ALONE)
_DYNAMIC = _quantizing(f"{_LINEAR}(through_int8(x, *{_CHOSEN}), {_weight(_PER_CHANNEL)})", _BY_TENSORS)
_FIXED = _quantizing(
    "through_int8(x, self.step, self.middle)", _BY_TENSORS, _ALONE, Change("removed", "choose_qparams")
)

#: The calls of the overloads that PT2E quantization adds. The first has them around a linear layer, as it leaves them.
QUANTIZING = {
    f"quantized_decomposed.{overload}": calls
    for overload, calls in {
        "quantize_per_tensor.default": _STATIC,
        "dequantize_per_tensor.default": _STATIC,
        "quantize_per_channel.default": (replace(_static(_PER_CHANNEL)[1], differs=()),),
        "dequantize_per_channel.default": _static(_PER_CHANNEL),
        "choose_qparams.tensor": (_DYNAMIC, _quantizing(_CHOSEN, _REGISTERING, _ALONE)),
        "quantize_per_tensor.tensor": (_DYNAMIC, _FIXED),
        "dequantize_per_tensor.tensor": (_DYNAMIC, _FIXED),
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
