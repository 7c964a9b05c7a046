"""Declares what the timings add to the site."""

from torch_atlas.core.directive import Directive
from torch_atlas.core.feature import Feature
from torch_atlas.core.project import Setting
from torch_atlas.features.quantization.benchmarks import command, pages
from torch_atlas.features.quantization.patterns.engines import ENGINE_FIELDS

FEATURE = Feature(
    settings=(Setting("benchmarks", default_file="data/benchmarks.json"),),
    pages=(pages.pages,),
    additions=(ENGINE_FIELDS.filled_by(pages.engine_fields),),
    directives=(Directive("benchmarks", lambda catalog, call: pages.blocks(catalog)),),
    commands=(command.COMMAND,),
)
