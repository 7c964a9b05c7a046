"""What TorchScript's own overloads add to the site and to the lookup."""

from torch_atlas.core.feature import Feature
from torch_atlas.features.operators.slots import OVERLOAD_FIELDS
from torch_atlas.features.torchscript import pages
from torch_atlas.features.torchscript.parts import SCRIPT_OVERLOADS

FEATURE = Feature(
    parts=(SCRIPT_OVERLOADS,),
    pages=(pages.pages,),
    additions=(OVERLOAD_FIELDS.filled_by(pages.twin_field),),
    aliases=pages.aliases,
)
