"""What the operator pages add to the site."""

from torch_atlas.core.directive import Directive
from torch_atlas.core.feature import Feature
from torch_atlas.features.decompositions.parts import TRACES
from torch_atlas.features.operator_pages import command, lists, pages
from torch_atlas.features.operator_pages.json_record import json_files

FEATURE = Feature(
    pages=(lists.pages, pages.pages),
    directives=(
        Directive("operator", pages.embedded, arguments=1, recordings=lambda facts, call: facts.recordings(TRACES)),
    ),
    lookup=pages.lookup_lines,
    files=json_files,
    commands=(command.COMMAND,),
)
