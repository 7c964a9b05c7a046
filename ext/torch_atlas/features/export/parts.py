"""The parts that hold the tables, and what was observed of their entries and of export."""

import dataclasses
from collections.abc import Callable, Collection
from typing import TypeVar

from torch_atlas.core.part import Names, Only, OtherParts, Part
from torch_atlas.core.project import BUILTIN_TABLES, Project
from torch_atlas.features.export.foreign import checked_table
from torch_atlas.features.export.tables import DecompositionTable
from torch_atlas.features.export.traces import Traces
from torch_atlas.features.operators.parts import BESIDE_OPERATORS, OPERATORS, with_tables
from torch_atlas.observe.report import AnySurvey

_PIPELINE = "torch_atlas.features.export.extract.pipeline"

S = TypeVar("S", bound=AnySurvey)

TABLES = Part(
    "tables",
    DecompositionTable,
    "torch_atlas.features.export.extract.tables:extract",
    Names("table", "tables", BUILTIN_TABLES),
    settings=with_tables,
    process=BESIDE_OPERATORS,
    loader=OPERATORS.loader,
    checked=checked_table,
)


def with_the_projects(
    parts: OtherParts, extracted: Callable[[Project, Only], S], only: Only, record: type[S], also: Collection[str] = ()
) -> S:
    """Put together a survey of overloads. PyTorch's own share takes minutes, so it is kept apart from the user's.

    Theirs is about their operators, their examples and the overloads in ``also``.
    """
    project = parts.project.narrowed(tables=parts.project.tables, examples=parts.project.examples)
    own = {each.name for each in parts.get(OPERATORS).overloads if each.from_project} if project != Project() else set()
    torchs = None if only is None else set(only) - own
    found = extracted(Project(), torchs) if torchs is None or torchs else record()
    asked = {*own, *also} if only is None else {*own, *also}.intersection(only)
    if asked or (project.examples and (only is None or only)):
        return found.merged(extracted(project, only))
    return found


def _with_the_projects_tables(parts: OtherParts, extracted: Callable[[Project, Only], Traces], only: Only) -> Traces:
    has_own_code = parts.project.narrowed(tables=parts.project.tables) != Project()
    tables = [parts.get(TABLES, name) for name in parts.names(TABLES)] if has_own_code else []
    traces = with_the_projects(parts, extracted, only, Traces, {name for table in tables for name in table.own})
    for table in tables:
        traces = traces.with_shared_entries(table.name, table.taken_from)
    return traces


# PyTorch's OpInfo database, the source of most examples, imports these.
_OPINFO_PACKAGES = ("expecttest", "numpy")

TRACES = Part(
    "traces",
    Traces,
    f"{_PIPELINE}:extract",
    packages=_OPINFO_PACKAGES,
    loader=OPERATORS.loader,
    recorded=True,
    assemble=_with_the_projects_tables,
)
#: The same without what a project adds, which would trace the user's entries.
TORCHS_TRACES = dataclasses.replace(TRACES, assemble=None)
#: Half the work, for a comparison of releases that needs nothing else. No snapshot holds it.
EXPORTS_ALONE = Part("exports", Traces, f"{_PIPELINE}:extract_exports", packages=_OPINFO_PACKAGES, loader=TRACES.loader)
