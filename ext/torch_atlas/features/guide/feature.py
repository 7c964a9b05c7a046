"""What the guide adds to the site."""

from torch_atlas.core.directive import Directive
from torch_atlas.core.feature import Feature
from torch_atlas.features.guide import pages

FEATURE = Feature(
    pages=(pages.pages,),
    directives=(Directive("overview", lambda catalog, call: pages.overview(catalog), names_its_torch=True),),
)
