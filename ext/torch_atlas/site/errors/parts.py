"""The part that holds the stand-ins."""

from torch_atlas.core.part import Part
from torch_atlas.features.operators.parts import BESIDE_OPERATORS, OPERATORS
from torch_atlas.site.errors.records import StandIns

STAND_INS = Part(
    "stand_ins",
    StandIns,
    "torch_atlas.site.errors.extract:extract",
    settings=OPERATORS.settings,
    process=BESIDE_OPERATORS,
    loader=OPERATORS.loader,
)
