from torch_atlas.core.feature import Feature
from torch_atlas.features.quantizers.parts import QUANTIZERS

FEATURE = Feature(parts=(QUANTIZERS,))
