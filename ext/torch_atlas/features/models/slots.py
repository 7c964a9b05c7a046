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
    #: The overloads whose calls in this model are known to fail.
    failing: frozenset[str]
    #: What is neither known to work nor known to fail.
    doubts: tuple[str, ...]


#: One for each runtime that the model was prepared for.
MODEL_OUTLOOKS = Slot[ExportedModel, Outlook]()
