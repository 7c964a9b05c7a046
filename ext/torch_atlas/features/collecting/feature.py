"""Declares the command that makes a report."""

from torch_atlas.core.feature import Feature
from torch_atlas.features.collecting.command import COMMAND

FEATURE = Feature(commands=(COMMAND,))
