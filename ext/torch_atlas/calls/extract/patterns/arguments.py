"""Says what each kind of operation needs in order to run. The module, function and method spellings share a row.

A row holds only what the float call cannot do without. Anything else is a Departure, which the page then states.
Where real models mostly call an operation in another form, ``_REAL_FORMS`` changes its row. A test checks that.
Every dimension but the batch is 8, and layers keep the number of channels, so that any layer can feed any other.
"""

import re
from dataclasses import dataclass, replace
from typing import Any

RANDN = "torch.randn({shape})"


@dataclass(frozen=True)
class Departure:
    """Holds what a call has beyond its defaults. Each field is filled in as those of LayerArguments are."""

    #: Arguments of the module's constructor, and of the function or method, each as ``name=value``.
    module: tuple[str, ...] = ()
    call: tuple[str, ...] = ()
    #: The function gets the values alone, in this order.
    by_position: bool = False
    #: Python for the input.
    data: str = ""
    #: A statement about the module, after ``layer.``.
    setup: str = ""


@dataclass(frozen=True)
class LayerArguments:
    """In arguments and shapes, ``{ones}`` is a 1 for each spatial dimension, and ``{weight}`` is that parameter."""

    #: Required arguments of the module's constructor.
    module: str = ""
    #: Required arguments of the function or method, after its tensor operands.
    call: str = ""
    #: Name and shape of each parameter that the function can take.
    tensors: tuple[tuple[str, str], ...] = ()
    operands: int = 1
    #: The operands go in one list.
    listed: bool = False
    #: Dimensions of the input, where the name has no "2d" to tell.
    dimensions: int | None = None
    #: Python for the input, where {shape} is its shape.
    data: str = RANDN
    #: Picks the tensor out of what the module returns.
    pick: str = ""
    #: What it adds to the size of each spatial dimension, where another input may have to match that.
    growth: int = 0
    #: Part of every call, as the defaults would show nothing, or as real models give it.
    always: Departure = Departure()
    #: Tried in turn where the ordinary call fails.
    fallbacks: tuple[Departure, ...] = ()


_BIAS = ("bias", "8")
_CONV = (("weight", "8, 8, {threes}"), _BIAS)
_AFFINE = (("weight", "8"), _BIAS)
_TABLE = (("weight", "8, 8"),)
_INDICES = "torch.randint(8, ({shape}))"
_WITH_AFFINE = Departure(("affine=True",), ("weight={weight}", "bias={bias}"))
_IN_UNIT_RANGE = "torch.rand({shape})"
_STRIDE_AND_PADDING = ("bias={bias}", "stride=[{ones}]", "padding=[{zeros}]")


def _convolution(growth: int, *rest: str) -> LayerArguments:
    spelled_out = Departure(call=(*_STRIDE_AND_PADDING, *rest), by_position=True)
    fallbacks = (Departure(call=("stride=1",)), spelled_out)
    return LayerArguments("8, 8, 3", "{weight}", _CONV, growth=growth, fallbacks=fallbacks)


_ROWS = {
    "conv": _convolution(-2, "dilation=[{ones}]", "groups=1"),
    "convtranspose": _convolution(2, "output_padding=[{zeros}]", "groups=1", "dilation=[{ones}]"),
    "linear": LayerArguments(
        "8, 8",
        "{weight}",
        (("weight", "8, 8"), _BIAS),
        dimensions=2,
        fallbacks=(Departure(call=("bias={bias}",), by_position=True),),
    ),
    # A new batch norm changes nothing, so a fusion that lost it would go unnoticed.
    "batchnorm": LayerArguments("8", always=Departure(setup="running_var.fill_(0.25)")),
    "instancenorm": LayerArguments("8", tensors=_AFFINE, fallbacks=(_WITH_AFFINE,)),
    "groupnorm": LayerArguments("2, 8", "2", _AFFINE, fallbacks=(Departure(call=_WITH_AFFINE.call),)),
    "layernorm": LayerArguments("8", "[8]", _AFFINE, fallbacks=(Departure(call=_WITH_AFFINE.call),)),
    "lstm gru rnn": LayerArguments("8, 8", dimensions=3, pick="[0]"),
    "lstmcell": LayerArguments("8, 8", dimensions=2, pick="[0]"),
    "grucell rnncell": LayerArguments("8, 8", dimensions=2),
    "embeddingbag": LayerArguments(
        "8, 8",
        "{weight}",
        _TABLE,
        dimensions=2,
        data=_INDICES,
        fallbacks=(Departure(('mode="sum"',), ('mode="sum"',)),),
    ),
    "embedding": LayerArguments("8, 8", "{weight}", _TABLE, dimensions=2, data=_INDICES),
    "add sub mul div truediv matmul maximum minimum": LayerArguments(operands=2),
    "bmm": LayerArguments(operands=2, dimensions=3),
    "mm": LayerArguments(operands=2, dimensions=2),
    "addmm": LayerArguments(operands=3, dimensions=2),
    "cat concat concatenate stack": LayerArguments(operands=2, listed=True),
    "sigmoid hardsigmoid tanh": LayerArguments(fallbacks=(Departure(data=_IN_UNIT_RANGE),)),
    "softmax": LayerArguments(call="1", fallbacks=(Departure(data=_IN_UNIT_RANGE),)),
    "logsoftmax": LayerArguments(call="1"),
    "avgpool maxpool adaptiveavgpool adaptivemaxpool pixelshuffle pixelunshuffle channelshuffle": LayerArguments(
        "2", "2"
    ),
    "floordiv pow repeatinterleave": LayerArguments(call="2"),
    "interpolate upsample": LayerArguments("scale_factor=2.0", "scale_factor=2.0"),
    "pad constantpad": LayerArguments("1, 0.0", "[1, 1]"),
    "reflectionpad replicationpad zeropad": LayerArguments("1"),
    # By default the function drops at random even in eval mode, which leaves nothing to compare with.
    "dropout": LayerArguments(always=Departure(call=("training=self.training",))),
    "clamp clip": LayerArguments(call="-1.0", fallbacks=(Departure(call=("max=1.0",)),)),
    "mean sum": LayerArguments(fallbacks=(Departure(call=("dim=1",)),)),
    "unsqueeze": LayerArguments(call="1"),
    "squeeze": LayerArguments(data="torch.randn(1, {shape})", dimensions=2),
    "narrow": LayerArguments(call="1, 0, 4"),
    "transpose": LayerArguments(call="0, 1"),
    "permute permutecopy": LayerArguments(call="[1, 0]", dimensions=2),
    "repeat": LayerArguments(call="2, 1", dimensions=2),
    "reshape view resize": LayerArguments(call="[4, 16]", dimensions=2),
}
_BY_NAME = {name: row for names, row in _ROWS.items() for name in names.split()}


def _giving(*options: str, by_position: bool = False, **fields: Any) -> dict[str, Any]:
    """Return the fields of a row whose calls have these optional arguments too, and so need no fallback."""
    return {"always": Departure(options, options, by_position), "fallbacks": (), **fields}


def _spelled_out(bias: str, stride: str, padding: str, *rest: str, **fields: Any) -> dict[str, Any]:
    options = f"bias={bias}", f"stride=[{stride}]", f"padding=[{padding}]", *rest
    return _giving(*options, by_position=True, **fields)


_FORWARD = ("dilation=[{ones}]", "groups=1")
_TRANSPOSED = ("output_padding=[{zeros}]", "groups=1", "dilation=[{ones}]")
_REAL_FORMS = {
    "nn.Linear nn.LayerNorm": {"dimensions": 3},
    "F.linear": _giving("bias={bias}", by_position=True, dimensions=3),
    "nn.Conv1d": _giving("stride=2", "bias=False"),
    "nn.Conv2d": _giving("bias=False", module="8, 8, 1", growth=0),
    "nn.Conv3d nn.ConvTranspose2d nn.ConvTranspose3d": _giving("stride=2", module="8, 8, 2"),
    "nn.ConvTranspose1d": _giving("stride=2", "padding=1"),
    "F.conv1d": _spelled_out("None", "{twos}", "{zeros}", *_FORWARD),
    "F.conv2d": _spelled_out("None", "{ones}", "{zeros}", *_FORWARD, tensors=(("weight", "8, 8, {ones}"),), growth=0),
    "F.conv3d": _spelled_out("{bias}", "{twos}", "{zeros}", *_FORWARD),
    "F.conv_transpose1d": _spelled_out("{bias}", "{twos}", "{ones}", *_TRANSPOSED),
    "F.conv_transpose2d F.conv_transpose3d": _spelled_out("{bias}", "{twos}", "{zeros}", *_TRANSPOSED),
    "nn.ReLU nn.LeakyReLU F.leaky_relu nn.Hardswish F.hardswish": _giving("inplace=True"),
    "nn.Hardtanh F.hardtanh": _giving("min_val=0.0", "max_val=20.0"),
    "nn.Softmax": {"always": Departure(("dim=-1",))},
    "nn.InstanceNorm2d": _giving("affine=True"),
    "F.instance_norm": _giving(*_WITH_AFFINE.call),
    "F.group_norm F.layer_norm": _giving(*_WITH_AFFINE.call, dimensions=3),
    "nn.LSTM nn.GRU": _giving("batch_first=True"),
    "nn.GRUCell": {"operands": 2},
    # They follow an activation. The mean of numbers of both signs would be too small for the range of the input.
    "nn.AdaptiveAvgPool1d F.adaptive_avg_pool1d nn.AdaptiveAvgPool2d F.adaptive_avg_pool2d": {
        "module": "1",
        "call": "1",
        "always": Departure(data=_IN_UNIT_RANGE),
    },
    "nn.MaxPool2d F.max_pool2d": _giving("stride=2", "padding=1", module="3", call="3"),
    "nn.AvgPool1d F.avg_pool1d F.max_pool1d F.max_pool3d": _giving("stride=2"),
    "nn.AvgPool2d F.avg_pool2d": _giving("stride=1", "padding=1", "count_include_pad=False", module="3", call="3"),
    "F.interpolate": {"call": "size=[12, 12]"},
    "F.pad": {"call": "[0, 0, 0, 1, 0, 1]"},
    "Tensor.mean mean": _giving("dim=-1", "keepdim=True", dimensions=3),
    "cat": _giving("dim=-1", dimensions=3),
    "concat concatenate stack": _giving("dim=1"),
    "Tensor.squeeze": _giving("dim=0"),
    "Tensor.clamp clamp": _giving("max=1.0"),
    "Tensor.repeat": {"call": "2, 1, 1", "dimensions": 3},
    "Tensor.repeat_interleave": _giving("dim=0"),
    "repeat_interleave": _giving("dim=-1"),
    "Tensor.permute": {"call": "1, 0"},
    "Tensor.reshape": {"call": "4, 16"},
    "flatten": _giving("start_dim=1"),
}
_REAL = {
    f"torch.{name.replace('F.', 'nn.functional.')}": fields
    for names, fields in _REAL_FORMS.items()
    for name in names.split()
}

#: For an operation with no row. Most take one tensor and nothing else; the float run shows whether this one does.
UNARY = LayerArguments()


def arguments_for(item: str, *, bare: bool = False) -> tuple[LayerArguments, int | None]:
    """Return the row for a public name such as ``torch.nn.Conv2d``, and the spatial dimensions in that name.

    A ``bare`` row has the required arguments alone, whatever real models give.
    """
    word = item.rpartition(".")[2].replace("_", "").lower()
    spatial = re.fullmatch(r"(.+)([123])d", word)
    row = _BY_NAME.get(spatial[1] if spatial else word, UNARY)
    return row if bare else replace(row, **_REAL.get(item, {})), int(spatial[2]) if spatial else None
