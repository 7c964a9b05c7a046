"""What training adds to the site."""

from torch_atlas.core.feature import Feature
from torch_atlas.features.training.parts import BACKWARDS

FEATURE = Feature(parts=(BACKWARDS,))
