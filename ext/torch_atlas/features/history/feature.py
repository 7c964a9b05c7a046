"""What the stored releases add to the site."""

from torch_atlas.core.directive import Directive
from torch_atlas.core.feature import Feature
from torch_atlas.features.history import command, comparison, pages, stand_in, timeline
from torch_atlas.features.operators.slots import OPERATOR_CARD, OPERATOR_ENDING, OPERATOR_LEAD, OVERLOAD_DETAILS
from torch_atlas.features.python_api.index import API_CARD

FEATURE = Feature(
    pages=(pages.pages, comparison.page, timeline.absent_pages),
    additions=(
        OPERATOR_LEAD.filled_by(stand_in.known_differences),
        OPERATOR_CARD.filled_by(timeline.of_overload),
        API_CARD.filled_by(timeline.of_name),
        OVERLOAD_DETAILS.filled_by(timeline.blocks),
        OPERATOR_ENDING.filled_by(timeline.absent_sections),
    ),
    directives=(Directive("changes", pages.embedded, arguments=2, names_its_torch=True, selects_in_every_table=True),),
    lookup=timeline.absent_lookup_lines,
    files=comparison.files,
    commands=(command.COMMAND,),
)
