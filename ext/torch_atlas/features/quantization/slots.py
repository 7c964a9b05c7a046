"""Where a feature may add to the page of a pattern."""

from torch_atlas.core.catalog import Slot
from torch_atlas.document.elements import Block, Piece
from torch_atlas.features.quantization.records import Pattern

#: In its list of facts, as a label and a value. The list has to fit the first screen, so keep to a line.
PATTERN_FIELDS = Slot[Pattern, tuple[str, Piece]]()
#: Right after that list, ahead of the evidence for each backend.
PATTERN_SECTIONS = Slot[Pattern, Block]()
