"""Where a feature may add to the page of an operator. Each takes the operator's name, or one overload."""

from torch_atlas.core.catalog import Slot
from torch_atlas.document.cards import Fact
from torch_atlas.document.elements import Block, Piece
from torch_atlas.features.operators.records import Overload

#: Above the card.
OPERATOR_LEAD = Slot[str, Block]()
#: In the card, for the overload by which the operator is best known.
OPERATOR_CARD = Slot[Overload, Fact]()
#: Below the table of verdicts.
OPERATOR_OPENING = Slot[str, Block]()
#: In an overload's list of facts, as a label and a value.
OVERLOAD_FIELDS = Slot[Overload, tuple[str, Piece]]()
#: At the end of an overload's section.
OVERLOAD_DETAILS = Slot[Overload, Block]()
#: After the last overload.
OPERATOR_ENDING = Slot[str, Block]()
#: In an overload's JSON record, as a key and a value.
OVERLOAD_JSON = Slot[Overload, tuple[str, object]]()
