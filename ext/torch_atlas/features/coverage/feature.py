"""What op sets add to the site."""

from torch_atlas.core.directive import Directive
from torch_atlas.core.feature import Feature
from torch_atlas.features.coverage import command, pages
from torch_atlas.features.coverage.analysis import project_coverages
from torch_atlas.features.coverage.stored import OP_SETS_EXPORTS
from torch_atlas.features.export.parts import TRACES
from torch_atlas.features.operators.slots import OVERLOAD_FIELDS
from torch_atlas.features.runtimes.standings import OWN_OP_SETS

FEATURE = Feature(
    parts=(OP_SETS_EXPORTS,),
    pages=(pages.pages,),
    additions=(
        OVERLOAD_FIELDS.filled_by(pages.overload_fields),
        OWN_OP_SETS.filled_by(
            lambda catalog, _: [(name, each.standing_of) for name, each in project_coverages(catalog).items()]
        ),
    ),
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
