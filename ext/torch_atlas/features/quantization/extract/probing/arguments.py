"""What each kind of operation needs in order to run. The module, function and method spellings share a row.

Every dimension but the batch is 8 and layers keep that shape, so that any layer can feed any other.
"""

import re
from dataclasses import dataclass


@dataclass(frozen=True)
class LayerArguments:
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
    "conv": LayerArguments("8, 8, 3, padding=1", "{weight}, {bias}, [{ones}], [{ones}], [{ones}], 1", _CONV),
    "convtranspose": LayerArguments(
        "8, 8, 3, padding=1", "{weight}, {bias}, [{ones}], [{ones}], [{zeros}], 1, [{ones}]", _CONV
    ),
    "linear": LayerArguments("8, 8", "{weight}, {bias}", (("weight", "8, 8"), _BIAS), dimensions=2),
    # A new batch norm changes nothing, so a fusion that lost it would go unnoticed.
    "batchnorm": LayerArguments("8", setup="{layer}.running_var.fill_(0.25)"),
    "instancenorm": LayerArguments("8, affine=True", "weight={weight}, bias={bias}", _AFFINE),
    "groupnorm": LayerArguments("2, 8", "2, {weight}, {bias}", _AFFINE),
    "layernorm": LayerArguments("8", "[8], {weight}, {bias}", _AFFINE),
    "lstm gru rnn": LayerArguments("8, 8", dimensions=3, pick="[0]"),
    "lstmcell": LayerArguments("8, 8", dimensions=2, pick="[0]"),
    "grucell rnncell": LayerArguments("8, 8", dimensions=2),
    # The quantized module sums, whatever the mode of the float one.
    "embeddingbag": LayerArguments('8, 8, mode="sum"', '{weight}, mode="sum"', _TABLE, dimensions=2, data=_INDICES),
    "embedding": LayerArguments("8, 8", "{weight}", _TABLE, dimensions=2, data=_INDICES),
    "add sub mul div truediv matmul maximum minimum": LayerArguments(operands=2),
    "bmm": LayerArguments(operands=2, dimensions=3),
    "mm": LayerArguments(operands=2, dimensions=2),
    "addmm": LayerArguments(operands=3, dimensions=2),
    "cat concat concatenate stack": LayerArguments(operands=2, listed=True),
    # FX observes the input of these with the fixed range of their output, which would clip anything wider.
    "sigmoid hardsigmoid tanh": LayerArguments(data="torch.rand({shape})"),
    "softmax": LayerArguments("dim=1", "1", data="torch.rand({shape})"),
    "logsoftmax": LayerArguments("dim=1", "1"),
    "avgpool maxpool adaptiveavgpool adaptivemaxpool pixelshuffle pixelunshuffle channelshuffle": LayerArguments(
        "2", "2"
    ),
    "floordiv pow repeatinterleave": LayerArguments(call="2"),
    "interpolate upsample": LayerArguments("scale_factor=2.0", "scale_factor=2.0"),
    "pad constantpad": LayerArguments("1, 0.0", "[1, 1]"),
    "reflectionpad replicationpad zeropad": LayerArguments("1"),
    "dropout": LayerArguments(call="training=False"),
    "clamp clip": LayerArguments(call="-1.0, 1.0"),
    "mean sum unsqueeze": LayerArguments(call="1"),
    "squeeze": LayerArguments(data="torch.randn(1, {shape})", dimensions=2),
    "narrow": LayerArguments(call="1, 0, 4"),
    "transpose": LayerArguments(call="0, 1"),
    "permute permutecopy": LayerArguments(call="[1, 0]", dimensions=2),
    "repeat": LayerArguments(call="2, 1", dimensions=2),
    "reshape view resize": LayerArguments(call="[4, 16]", dimensions=2),
    "contiguous": LayerArguments(call="memory_format=torch.channels_last"),
}
_BY_NAME = {name: row for names, row in _ROWS.items() for name in names.split()}

#: For an operation with no row. Most take one tensor and nothing else; the float run shows whether this one does.
UNARY = LayerArguments()


def arguments_for(item: str) -> tuple[LayerArguments, int | None]:
    """The row for a public name such as ``torch.nn.Conv2d``, and the number of spatial dimensions in that name."""
    word = item.rpartition(".")[2].replace("_", "").lower()
    spatial = re.fullmatch(r"(.+)([123])d", word)
    return _BY_NAME.get(spatial[1] if spatial else word, UNARY), int(spatial[2]) if spatial else None
