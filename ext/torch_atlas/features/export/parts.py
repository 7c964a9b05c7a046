"""The parts that hold the tables, and what was observed of their entries and of export."""

import dataclasses
from collections import defaultdict
from collections.abc import Callable, Collection, Sequence
from hashlib import sha256
from typing import TypeVar

from msgspec.structs import replace

from torch_atlas.core.catalog import Catalog, per_catalog
from torch_atlas.core.foreign_code import TABLE_PLACES, commented_out, known_or_commented_out, table_recipe
from torch_atlas.core.part import Names, Only, OtherParts, Part
from torch_atlas.core.project import BUILTIN_TABLES, Project
from torch_atlas.features.export.tables import DecompositionTable, TableEntry
from torch_atlas.features.export.traces import Traces
from torch_atlas.features.operators.records import BESIDE_OPERATORS, OPERATORS, with_tables
from torch_atlas.observe.report import AnySurvey

S = TypeVar("S", bound=AnySurvey)

_RECIPES = frozenset(map(table_recipe, TABLE_PLACES))
#: The digests of PyTorch's TorchScript decompositions, which are the same from torch 2.6 to 2.16.
_TORCHSCRIPT = {
    "e9bf1561a11bec5f86a6f459b54ae124cd9c2feeccd8d3a4d0142e95595d8357",
    "f2d7fc28280e7d1a9e86d7af5df45bd582dc2dad8a4e0a310efa2a35a45073ca",
}


def checked_table(table: DecompositionTable, recordings: Sequence[DecompositionTable]) -> DecompositionTable:
    """Check the recipe, and the TorchScript that libtorch would run. Other source is only ever quoted."""
    compiled = {entry.source for entry in table.entries if entry.key}
    sources = tuple(
        replace(each, code=commented_out(each.code))
        if index in compiled and sha256(each.code.encode()).hexdigest() not in _TORCHSCRIPT
        else each
        for index, each in enumerate(table.sources)
    )
    return replace(table, recipe=known_or_commented_out(table.recipe, _RECIPES), sources=sources)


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
    project = parts.project.narrowed(tables=parts.project.own("tables"), examples=parts.project.examples)
    own = {each.name for each in parts.get(OPERATORS).overloads if each.from_project} if project != Project() else set()
    torchs = None if only is None else set(only) - own
    found = extracted(Project(), torchs) if torchs is None or torchs else record()
    asked = {*own, *also} if only is None else {*own, *also}.intersection(only)
    if asked or (project.examples and (only is None or only)):
        return found.merged(extracted(project, only))
    return found


def _with_the_projects_tables(parts: OtherParts, extracted: Callable[[Project, Only], Traces], only: Only) -> Traces:
    has_own_code = parts.project.narrowed(tables=parts.project.own("tables")) != Project()
    tables = [parts.get(TABLES, name) for name in parts.names(TABLES)] if has_own_code else []

    def adapted(project: Project, only: Only) -> Traces:
        return extracted(project, only).for_tables(tables if project == Project() else ())

    return with_the_projects(parts, adapted, only, Traces, {name for table in tables for name in table.own})


TRACES = Part(
    "traces",
    Traces,
    "torch_atlas.features.export.extract.pipeline:extract",
    # PyTorch's OpInfo database, the source of most examples, imports these.
    packages=("expecttest", "numpy"),
    loader=OPERATORS.loader,
    recorded=True,
    assemble=_with_the_projects_tables,
)
#: The same without what a project adds, which would trace the user's entries.
TORCHS_TRACES = dataclasses.replace(TRACES, assemble=None)


@per_catalog
def _by_overload(catalog: Catalog) -> dict[str, dict[str, TableEntry]]:
    entries: dict[str, dict[str, TableEntry]] = defaultdict(dict)
    for name in catalog.facts.names(TABLES):
        for entry in catalog.facts.get(TABLES, name).entries:
            entries[entry.overload][name] = entry
    return entries


def entries_of(catalog: Catalog, overload: str) -> dict[str, TableEntry]:
    """Return an overload's entry in each table that has one."""
    return _by_overload(catalog).get(overload, {})
