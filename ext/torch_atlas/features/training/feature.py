"""What training adds to the site."""

from torch_atlas.core.feature import Feature
from torch_atlas.features.operators.slots import OPERATOR_CARD, OVERLOAD_DETAILS, OVERLOAD_FIELDS, OVERLOAD_JSON
from torch_atlas.features.training import errors, pages, sections
from torch_atlas.features.training.index import BACKWARDS

FEATURE = Feature(
    parts=(BACKWARDS,),
    pages=(pages.pages,),
    additions=(
        OPERATOR_CARD.filled_by(sections.card_facts),
        OVERLOAD_FIELDS.filled_by(sections.overload_fields),
        OVERLOAD_DETAILS.filled_by(sections.overload_details),
        OVERLOAD_JSON.filled_by(sections.overload_json),
    ),
    known_errors=errors.KNOWN_ERRORS,
)
