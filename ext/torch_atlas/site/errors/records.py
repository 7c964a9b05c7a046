"""What takes the place of float arithmetic on quantized tensors."""

from torch_atlas.core.record import Record


class StandIn(Record, frozen=True):
    #: Of FloatFunctional.
    method: str
    #: What the dispatcher refused when the method was given quantized tensors before it was converted.
    refused: str
    #: What the method calls once it is converted.
    overload: str


class StandIns(Record, frozen=True):
    found: tuple[StandIn, ...] = ()
