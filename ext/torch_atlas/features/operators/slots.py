"""This defines the ``atlas:op`` type, and the places where a feature may add to an operator's page."""

from torch_atlas.core.catalog import Slot
from torch_atlas.core.feature import ObjectType
from torch_atlas.core.spellings import HIGHER_ORDER, RULES, KindRules
from torch_atlas.document.elements import Block, Piece
from torch_atlas.document.phrases import Fact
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


OPERATOR = ObjectType(
    "op",
    "operator",
    KindRules(
        tag="operator", qualifier=r"^[^.]*\.", rank=3, preferred=(RULES.default_namespace, HIGHER_ORDER), has_parts=True
    ),
)
