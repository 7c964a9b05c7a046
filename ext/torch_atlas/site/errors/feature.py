"""What the known errors add to the site and to the lookup."""

from torch_atlas.core.feature import Feature
from torch_atlas.site.errors import dispatch_keys, pages, verifiers
from torch_atlas.site.errors.records import STAND_INS

FEATURE = Feature(
    parts=(STAND_INS,), pages=(pages.pages,), known_errors=(*dispatch_keys.KNOWN_ERRORS, *verifiers.KNOWN_ERRORS)
)
