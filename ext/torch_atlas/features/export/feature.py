"""What decompositions and export add to the site."""

from torch_atlas.core.directive import Directive
from torch_atlas.core.feature import Feature, ObjectType
from torch_atlas.core.project import BUILTIN_TABLES, Setting
from torch_atlas.features.export import jit_registry, overviews, pages
from torch_atlas.features.export.overviews import producer_blocks
from torch_atlas.features.export.parts import TABLES, TRACES
from torch_atlas.features.operators.slots import OVERLOAD_DETAILS

FEATURE = Feature(
    parts=(TABLES, TRACES),
    settings=(Setting("tables", "--table", reserved=BUILTIN_TABLES),),
    pages=(pages.pages, overviews.escapes_page, overviews.what_was_run_page),
    additions=(OVERLOAD_DETAILS.filled_by(producer_blocks),),
    directives=(
        Directive(
            "decompositions",
            pages.embedded,
            arguments=1,
            flags=("observed",),
            recordings=lambda facts, call: facts.recordings(TRACES) if call.observed else (),
        ),
    ),
    object_types=(ObjectType("table", "decomposition table"),),
    lookup=pages.lookup_lines,
    commands=(jit_registry.COMMAND,),
)
