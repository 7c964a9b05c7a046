"""Declares what models add: the command, a page for each, their matrix, and the directives for a project's own."""

from torch_atlas.core.directive import Directive
from torch_atlas.core.feature import Feature, ObjectType
from torch_atlas.core.spellings import KindRules
from torch_atlas.features.models import command, matrix, pages
from torch_atlas.features.models.parts import MODELS, SETTING
from torch_atlas.features.operators.slots import OPERATOR_ENDING
from torch_atlas.features.runtimes.parts import RUNS
from torch_atlas.features.runtimes.runtime_pages import RUNNER_FIELDS

FEATURE = Feature(
    parts=(MODELS,),
    settings=(SETTING,),
    pages=(matrix.pages, pages.pages),
    additions=(OPERATOR_ENDING.filled_by(pages.architectures_of), RUNNER_FIELDS.filled_by(matrix.runner_fields)),
    directives=(
        Directive("model", pages.embedded, arguments=1, recordings=lambda facts, call: facts.recordings(RUNS)),
        Directive("model-matrix", matrix.embedded, recordings=lambda facts, call: facts.recordings(RUNS)),
    ),
    object_types=(ObjectType("model", "model", KindRules(qualifier=r"^\w+:", rank=4)),),
    lookup=pages.lookup_lines,
    commands=(command.COMMAND,),
)
