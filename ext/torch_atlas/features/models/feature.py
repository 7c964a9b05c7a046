"""Declares the command that models add. They have no page."""

from torch_atlas.core.feature import Feature
from torch_atlas.features.models import command

FEATURE = Feature(commands=(command.COMMAND,))
