"""The parts that hold what was observed in each dtype."""

from collections.abc import Callable

import msgspec

from torch_atlas.core.part import Only, OtherParts, Part
from torch_atlas.core.project import Project
from torch_atlas.features.api.parts import CALLS
from torch_atlas.features.api.records import Call
from torch_atlas.features.decompositions.parts import TRACES
from torch_atlas.features.dtypes.records import Dtypes
from torch_atlas.features.operators.parts import OPERATORS

_EXTRACT = "torch_atlas.features.dtypes.extract"


def _with_the_projects(parts: OtherParts, extracted: Callable[[Project, Only], Dtypes], only: Only) -> Dtypes:
    """PyTorch's own operators are kept apart from anything that a user edits."""
    project = parts.project.narrowed(tables=parts.project.tables, examples=parts.project.examples)
    overloads = parts.get(OPERATORS).overloads if project != Project() else ()
    own = {each.name for each in overloads if each.from_project}
    torchs = None if only is None else set(only) - own
    found = extracted(Project(), torchs) if torchs is None or torchs else Dtypes()
    if only is None and (own or project.examples):
        return found.merged(extracted(project, None))
    if only and (project.examples or own.intersection(only)):
        return found.merged(extracted(project, only))
    return found


OPERATOR_DTYPES = Part(
    "dtypes",
    Dtypes,
    f"{_EXTRACT}.operators:extract",
    packages=TRACES.packages,
    loader=TRACES.loader,
    recorded=True,
    assemble=_with_the_projects,
)


def _calls_on_the_pages(parts: OtherParts, only: Only) -> str:
    texts = {
        name: [Call(each.expression, each.inputs, each.module, each.lazy, differs=each.differs) for each in found.calls]
        for name, found in parts.get(CALLS, only=only).names.items()
        if found.calls and (only is None or name in only)
    }
    return msgspec.json.encode(texts).decode()


PYTHON_DTYPES = Part(
    "python_dtypes",
    Dtypes,
    f"{_EXTRACT}.python_names:extract",
    packages=TRACES.packages,
    recorded=True,
    needs=_calls_on_the_pages,
)
