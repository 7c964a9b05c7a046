"""Where a feature may add to the page of a Python name. Each takes that name."""

from torch_atlas.core.catalog import Slot
from torch_atlas.document.cards import Fact
from torch_atlas.document.elements import Block, Piece

#: In the card about the ordinary call.
API_CARD = Slot[str, Fact]()
#: Below the arguments that change its path.
API_DETAILS = Slot[str, Block]()
#: Under "See also", as a label and a value.
API_RELATED = Slot[str, tuple[str, Piece]]()
