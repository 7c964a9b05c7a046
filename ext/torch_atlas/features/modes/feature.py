"""Declares what the modes add to the site."""

from torch_atlas.core.feature import Feature
from torch_atlas.features.modes import errors, pages, questions
from torch_atlas.features.modes.records import DETERMINISM, MODE_RUNS
from torch_atlas.features.operators.slots import OPERATOR_CARD, OVERLOAD_JSON
from torch_atlas.features.python_api.index import API_CALL_JSON, API_CARD

FEATURE = Feature(
    parts=(MODE_RUNS, DETERMINISM),
    pages=(pages.pages,),
    additions=(
        OPERATOR_CARD.filled_by(pages.overload_card),
        API_CARD.filled_by(pages.python_card),
        OVERLOAD_JSON.filled_by(pages.overload_json),
        API_CALL_JSON.filled_by(pages.call_json),
    ),
    known_errors=(*errors.KNOWN_ERRORS, *questions.QUESTIONS),
)
