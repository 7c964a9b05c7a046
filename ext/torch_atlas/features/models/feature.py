"""Models add a command, and no page."""

from torch_atlas.core.feature import Feature
from torch_atlas.features.models import command

FEATURE = Feature(commands=(command.COMMAND,))
