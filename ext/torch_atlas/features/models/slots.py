"""Where a feature may add to what ``model`` says."""

from typing import NamedTuple

from torch_atlas.core.catalog import Slot
from torch_atlas.document.elements import Text
from torch_atlas.features.models.records import ExportedModel


class Outlook(NamedTuple):
    """How a model is likely to fare on one runtime."""

    runtime: str
    line: Text
    #: Something is missing, or is known to fail.
    is_blocked: bool
    data: dict[str, object]


#: One for each runtime that the model was prepared for.
MODEL_OUTLOOKS = Slot[ExportedModel, Outlook]()
