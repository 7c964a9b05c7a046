"""Where a feature may add to the page of a Python name. Each takes that name."""

from torch_atlas.core.catalog import Slot
from torch_atlas.document.elements import Block, Piece

#: In the list of facts about the ordinary call, as a label and a value.
API_FIELDS = Slot[str, tuple[str, Piece]]()
#: Below the arguments that change its path.
API_DETAILS = Slot[str, Block]()
