"""The part that holds the backward of every overload."""

import dataclasses
from collections.abc import Callable

from torch_atlas.core.part import Only, OtherParts, Part
from torch_atlas.core.project import Project
from torch_atlas.features.decompositions.parts import TRACES
from torch_atlas.features.operators.parts import OPERATORS
from torch_atlas.features.training.records import Backwards


def _with_the_projects(parts: OtherParts, extracted: Callable[[Project, Only], Backwards], only: Only) -> Backwards:
    """PyTorch's own take minutes, so they are kept apart from anything that a user edits."""
    project = parts.project.narrowed(tables=parts.project.tables, examples=parts.project.examples)
    own = set() if project == Project() else {each.name for each in parts.get(OPERATORS).overloads if each.from_project}
    torchs = None if only is None else set(only) - own
    found = extracted(Project(), torchs).overloads if torchs is None or torchs else {}
    if project.examples or (own if only is None else own.intersection(only)):
        found = found | extracted(project, only).overloads
    return Backwards(found)


BACKWARDS = Part(
    "backwards",
    Backwards,
    "torch_atlas.features.training.extract.overloads:extract",
    packages=TRACES.packages,
    loader=TRACES.loader,
    recorded=True,
    assemble=_with_the_projects,
)
#: The same without what a project adds, which would run the user's operators.
TORCHS_BACKWARDS = dataclasses.replace(BACKWARDS, assemble=None)
