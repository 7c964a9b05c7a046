"""Operators as objects that can be linked to. Their pages need more features, and so are one of their own."""

from torch_atlas.core.feature import Feature
from torch_atlas.features.operators.object_type import OPERATOR
from torch_atlas.features.operators.parts import OPERATORS

FEATURE = Feature(parts=(OPERATORS,), object_types=(OPERATOR,))
