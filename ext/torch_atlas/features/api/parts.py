"""The parts that hold the public names, and what their calls became."""

from torch_atlas.core.part import Part
from torch_atlas.features.api.foreign import checked_calls
from torch_atlas.features.api.records import Calls, PublicNames
from torch_atlas.features.decompositions.parts import TRACES
from torch_atlas.features.operators.parts import BESIDE_OPERATORS, OPERATORS, with_tables

PUBLIC_NAMES = Part(
    "public_names",
    PublicNames,
    "torch_atlas.features.api.extract.docs:extract",
    settings=with_tables,
    process=BESIDE_OPERATORS,
    loader=OPERATORS.loader,
)
CALLS = Part(
    "calls",
    Calls,
    "torch_atlas.features.api.extract.pipeline:extract",
    packages=TRACES.packages,
    recorded=True,
    checked=checked_calls,
)
