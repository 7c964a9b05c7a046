"""These records say what takes the place of float arithmetic on quantized tensors."""

from torch_atlas.core.part import Part
from torch_atlas.core.record import Record
from torch_atlas.features.operators.records import BESIDE_OPERATORS, OPERATORS


class StandIn(Record, frozen=True):
    #: Of FloatFunctional.
    method: str
    #: What the dispatcher refused when the method was given quantized tensors before it was converted.
    refused: str
    #: What the method calls once it is converted.
    overload: str


class StandIns(Record, frozen=True):
    found: tuple[StandIn, ...] = ()


STAND_INS = Part(
    "stand_ins",
    StandIns,
    "torch_atlas.site.errors.extract:extract",
    settings=OPERATORS.settings,
    process=BESIDE_OPERATORS,
    loader=OPERATORS.loader,
)
