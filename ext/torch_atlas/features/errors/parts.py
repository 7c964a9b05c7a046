"""The part that holds the stand-ins."""

from torch_atlas.core.part import Part
from torch_atlas.features.errors.records import StandIns
from torch_atlas.features.operators.parts import BESIDE_OPERATORS, OPERATORS

STAND_INS = Part(
    "stand_ins",
    StandIns,
    "torch_atlas.features.errors.extract:extract",
    settings=OPERATORS.settings,
    process=BESIDE_OPERATORS,
    loader=OPERATORS.loader,
)
