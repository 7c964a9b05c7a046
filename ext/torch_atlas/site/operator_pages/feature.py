"""The operator pages come with a directive, JSON files, lines for the lookup and the ``op`` command."""

from torch_atlas.core.directive import Directive, DirectiveCall
from torch_atlas.core.environment import Environment
from torch_atlas.core.facts import Facts
from torch_atlas.core.feature import Feature
from torch_atlas.features.operators import torchscript
from torch_atlas.site.operator_pages import command, lists, pages
from torch_atlas.site.operator_pages.json_record import json_files


def _recordings(facts: Facts, call: DirectiveCall) -> list[Environment | None]:
    """Give the recordings of all features, since any may add its observations to an operator's page."""
    return [facts.recording(part) for part in facts.parts if part.recorded and not part.names]


FEATURE = Feature(
    pages=(lists.pages, pages.pages, torchscript.pages),
    directives=(Directive("operator", pages.embedded, arguments=1, recordings=_recordings),),
    lookup=pages.lookup_lines,
    files=json_files,
    commands=(command.COMMAND,),
)
