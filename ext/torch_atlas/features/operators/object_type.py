"""The ``atlas:op`` type."""

from torch_atlas.core.feature import ObjectType
from torch_atlas.core.spellings import HIGHER_ORDER, RULES, KindRules

OPERATOR = ObjectType(
    "op",
    "operator",
    KindRules(
        tag="operator", qualifier=r"^[^.]*\.", rank=3, preferred=(RULES.default_namespace, HIGHER_ORDER), has_parts=True
    ),
)
