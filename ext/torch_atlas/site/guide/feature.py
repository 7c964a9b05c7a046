"""The guide adds its pages and the ``overview`` directive."""

from torch_atlas.core.directive import Directive
from torch_atlas.core.feature import Feature
from torch_atlas.site.guide import glossary, pages
from torch_atlas.site.guide.overview import overview

FEATURE = Feature(
    pages=(pages.pages, glossary.pages),
    directives=(Directive("overview", lambda catalog, call: overview(catalog), names_its_torch=True),),
)
