"""Op sets are facts that other features show."""

from torch_atlas.core.feature import Feature
from torch_atlas.features.op_sets.parts import OP_SETS

FEATURE = Feature(parts=(OP_SETS,))
