"""Declares what the Python names add to the site."""

from torch_atlas.core.feature import Feature
from torch_atlas.features.operators.slots import OPERATOR_CARD, OPERATOR_LEAD, OPERATOR_OPENING, OVERLOAD_DETAILS
from torch_atlas.features.python_api import command, listing, lookup, operator_sections, pages
from torch_atlas.features.python_api.index import CALLS, DYNAMIC_EXPORTS, PUBLIC_NAMES

FEATURE = Feature(
    parts=(PUBLIC_NAMES, CALLS, DYNAMIC_EXPORTS),
    pages=(listing.pages, pages.pages),
    additions=(
        OPERATOR_LEAD.filled_by(operator_sections.lead),
        OPERATOR_CARD.filled_by(operator_sections.card_facts),
        OPERATOR_OPENING.filled_by(operator_sections.selecting_calls),
        OVERLOAD_DETAILS.filled_by(operator_sections.caller_blocks),
    ),
    object_types=(lookup.API,),
    lookup=lookup.lookup_lines,
    call_forms=lookup.CallForms,
    files=listing.filter_files,
    commands=(command.COMMAND,),
)
