"""Op sets are facts that other features show."""

from torch_atlas.core.feature import Feature
from torch_atlas.core.project import Setting
from torch_atlas.features.op_sets.parts import OP_SETS

FEATURE = Feature(parts=(OP_SETS,), settings=(Setting("op_sets", "--op-set", may_be_file=True),))
