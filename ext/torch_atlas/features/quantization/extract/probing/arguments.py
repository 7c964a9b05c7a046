"""What each kind of operation needs in order to run. The module, function and method spellings share a row.

Every dimension but the batch is 8 and layers keep that shape, so that any layer can feed any other.
"""

import re
from dataclasses import dataclass


@dataclass(frozen=True)
class Kind:
    """In ``module``, ``call`` and ``tensors``, ``{ones}`` is a 1 for each spatial dimension, and so on."""

    #: Arguments of the module's constructor.
    module: str = ""
    #: Arguments of the function or method, after its tensor operands.
    call: str = ""
    #: Name and shape of each parameter that the function takes.
    tensors: tuple[tuple[str, str], ...] = ()
    operands: int = 1
    #: The operands go in one list.
    listed: bool = False
    #: Dimensions of the input, where the name has no "2d" to tell.
    dimensions: int | None = None
    #: Python for the input, where {shape} is its shape.
    data: str = "torch.randn({shape})"
    #: Picks the tensor out of what the module returns.
    pick: str = ""
    #: A statement that sets the module up, where {layer} is the module.
    setup: str = ""


_BIAS = ("bias", "8")
_CONV = (("weight", "8, 8, {threes}"), _BIAS)
_AFFINE = (("weight", "8"), _BIAS)
_TABLE = (("weight", "8, 8"),)
_INDICES = "torch.randint(8, ({shape}))"

_ROWS = {
    # Lowering hands these arguments to a prepack operator that has no defaults, so all are spelled out.
    "conv": Kind("8, 8, 3, padding=1", "{weight}, {bias}, [{ones}], [{ones}], [{ones}], 1", _CONV),
    "convtranspose": Kind("8, 8, 3, padding=1", "{weight}, {bias}, [{ones}], [{ones}], [{zeros}], 1, [{ones}]", _CONV),
    "linear": Kind("8, 8", "{weight}, {bias}", (("weight", "8, 8"), _BIAS), dimensions=2),
    # A new batch norm changes nothing, so a fusion that lost it would go unnoticed.
    "batchnorm": Kind("8", setup="{layer}.running_var.fill_(0.25)"),
    "instancenorm": Kind("8, affine=True", "weight={weight}, bias={bias}", _AFFINE),
    "groupnorm": Kind("2, 8", "2, {weight}, {bias}", _AFFINE),
    "layernorm": Kind("8", "[8], {weight}, {bias}", _AFFINE),
    "lstm gru rnn": Kind("8, 8", dimensions=3, pick="[0]"),
    "lstmcell": Kind("8, 8", dimensions=2, pick="[0]"),
    "grucell rnncell": Kind("8, 8", dimensions=2),
    # The quantized module sums, whatever the mode of the float one.
    "embeddingbag": Kind('8, 8, mode="sum"', '{weight}, mode="sum"', _TABLE, dimensions=2, data=_INDICES),
    "embedding": Kind("8, 8", "{weight}", _TABLE, dimensions=2, data=_INDICES),
    "add sub mul div truediv matmul maximum minimum": Kind(operands=2),
    "bmm": Kind(operands=2, dimensions=3),
    "mm": Kind(operands=2, dimensions=2),
    "addmm": Kind(operands=3, dimensions=2),
    "cat concat concatenate stack": Kind(operands=2, listed=True),
    # FX observes the input of these with the fixed range of their output, which would clip anything wider.
    "sigmoid hardsigmoid tanh": Kind(data="torch.rand({shape})"),
    "softmax": Kind("dim=1", "1", data="torch.rand({shape})"),
    "logsoftmax": Kind("dim=1", "1"),
    "avgpool maxpool adaptiveavgpool adaptivemaxpool pixelshuffle pixelunshuffle channelshuffle": Kind("2", "2"),
    "floordiv pow repeatinterleave": Kind(call="2"),
    "interpolate upsample": Kind("scale_factor=2.0", "scale_factor=2.0"),
    "pad constantpad": Kind("1, 0.0", "[1, 1]"),
    "reflectionpad replicationpad zeropad": Kind("1"),
    "dropout": Kind(call="training=False"),
    "clamp clip": Kind(call="-1.0, 1.0"),
    "mean sum unsqueeze": Kind(call="1"),
    "squeeze": Kind(data="torch.randn(1, {shape})", dimensions=2),
    "narrow": Kind(call="1, 0, 4"),
    "transpose": Kind(call="0, 1"),
    "permute permutecopy": Kind(call="[1, 0]", dimensions=2),
    "repeat": Kind(call="2, 1", dimensions=2),
    "reshape view resize": Kind(call="[4, 16]", dimensions=2),
    "contiguous": Kind(call="memory_format=torch.channels_last"),
}
_KINDS = {name: kind for names, kind in _ROWS.items() for name in names.split()}

#: For an operation with no row. Most take one tensor and nothing else; the float run shows whether this one does.
UNARY = Kind()


def kind_of(item: str) -> tuple[Kind, int | None]:
    """The kind of a public name such as ``torch.nn.Conv2d``, and the number of spatial dimensions in that name."""
    word = item.rpartition(".")[2].replace("_", "").lower()
    spatial = re.fullmatch(r"(.+)([123])d", word)
    return _KINDS.get(spatial[1] if spatial else word, UNARY), int(spatial[2]) if spatial else None
