"""Runtimes are facts that other features show."""

from torch_atlas.core.feature import Feature
from torch_atlas.features.runtimes.parts import DECLARED, LEFT

FEATURE = Feature(parts=(DECLARED, LEFT))
