"""What op sets add to the site."""

from torch_atlas.core.directive import Directive
from torch_atlas.core.feature import Feature
from torch_atlas.features.coverage import command, pages
from torch_atlas.features.coverage.stored import OP_SETS_EXPORTS
from torch_atlas.features.decompositions.parts import TRACES
from torch_atlas.features.operators.slots import OVERLOAD_FIELDS

FEATURE = Feature(
    parts=(OP_SETS_EXPORTS,),
    pages=(pages.pages,),
    additions=(OVERLOAD_FIELDS.filled_by(pages.overload_fields),),
    directives=(
        Directive(
            "coverage",
            pages.embedded,
            arguments=1,
            options=("table", "show"),
            recordings=lambda facts, call: facts.recordings(TRACES),
        ),
    ),
    commands=(command.COMMAND,),
)
