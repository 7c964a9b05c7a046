"""The part that holds TorchScript's own overloads."""

from torch_atlas.core.part import Part
from torch_atlas.features.operators.parts import BESIDE_OPERATORS, OPERATORS
from torch_atlas.features.torchscript.records import ScriptOverloads

SCRIPT_OVERLOADS = Part(
    "script_overloads",
    ScriptOverloads,
    "torch_atlas.features.torchscript.extract:extract",
    settings=OPERATORS.settings,
    process=BESIDE_OPERATORS,
    loader=OPERATORS.loader,
)
