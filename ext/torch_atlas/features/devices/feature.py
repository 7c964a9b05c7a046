"""Declares what the reports on devices add to the site."""

from torch_atlas.core.feature import Feature
from torch_atlas.features.devices import kernels, pages, sections
from torch_atlas.features.dtypes.known_errors import DEVICE_KERNELS
from torch_atlas.features.dtypes.strip import DEVICE_LAYERS
from torch_atlas.features.operators.slots import OPERATOR_CARD, OVERLOAD_DETAILS, OVERLOAD_JSON
from torch_atlas.features.python_api.index import API_CALL_JSON, API_CARD, API_DETAILS

FEATURE = Feature(
    pages=(pages.pages,),
    additions=(
        DEVICE_LAYERS.filled_by(sections.layers),
        DEVICE_KERNELS.filled_by(kernels.kernel_answers),
        OPERATOR_CARD.filled_by(sections.overload_card),
        API_CARD.filled_by(sections.python_card),
        OVERLOAD_DETAILS.filled_by(sections.overload_details),
        API_DETAILS.filled_by(sections.python_details),
        OVERLOAD_JSON.filled_by(sections.overload_json),
        API_CALL_JSON.filled_by(sections.call_json),
    ),
)
