"""The parts that hold the tables, and what was observed of their entries and of export."""

import dataclasses
from collections.abc import Callable

from torch_atlas.core.part import Names, Only, OtherParts, Part
from torch_atlas.core.project import BUILTIN_TABLES, Project
from torch_atlas.features.decompositions.foreign import checked_table
from torch_atlas.features.decompositions.tables import DecompositionTable
from torch_atlas.features.decompositions.traces import Traces
from torch_atlas.features.operators.parts import BESIDE_OPERATORS, OPERATORS, with_tables

#: The one that export applies unless it is given another.
DEFAULT_TABLE = "export"
_PIPELINE = "torch_atlas.features.decompositions.extract.pipeline"

TABLES = Part(
    "tables",
    DecompositionTable,
    "torch_atlas.features.decompositions.extract.tables:extract",
    Names("table", "tables", BUILTIN_TABLES),
    settings=with_tables,
    process=BESIDE_OPERATORS,
    loader=OPERATORS.loader,
    checked=checked_table,
)


def _with_the_projects(parts: OtherParts, extracted: Callable[[Project, Only], Traces], only: Only) -> Traces:
    """PyTorch's own traces take minutes, so they are kept apart from anything that a user edits."""
    if only is not None and not only:
        return Traces()
    traces = extracted(Project(), only)
    project = parts.project.narrowed(tables=parts.project.tables, examples=parts.project.examples)
    if project == Project():
        return traces
    tables = [parts.get(TABLES, name) for name in parts.names(TABLES)]
    own = {name for table in tables for name in table.own}
    own |= {each.name for each in parts.get(OPERATORS).overloads if each.from_project}
    for table in tables:
        traces = traces.with_shared_entries(table.name, table.taken_from)
    if project.examples or (own if only is None else own.intersection(only)):
        traces = traces.merged(extracted(project, only))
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
    assemble=_with_the_projects,
)
#: The same without what a project adds, which would trace the user's entries.
TORCHS_TRACES = dataclasses.replace(TRACES, assemble=None)
#: Half the work, for a comparison of releases that needs nothing else. No snapshot holds it.
EXPORTS_ALONE = Part("exports", Traces, f"{_PIPELINE}:extract_exports", packages=_OPINFO_PACKAGES, loader=TRACES.loader)
