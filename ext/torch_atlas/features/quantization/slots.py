"""Where a feature may add to the page of a pattern."""

from torch_atlas.core.catalog import Slot
from torch_atlas.document.elements import Piece
from torch_atlas.features.quantization.records import Pattern

#: In its list of facts, as a label and a value.
PATTERN_FIELDS = Slot[Pattern, tuple[str, Piece]]()
