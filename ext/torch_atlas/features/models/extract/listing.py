"""Applies a backend's table to an exported program, and lists what is left."""

import dataclasses
from collections import defaultdict
from collections.abc import Mapping
from contextlib import nullcontext
from typing import Any, NamedTuple

from msgspec.structs import replace

from torch_atlas.calls.extract.overloads.kernels import is_composite
from torch_atlas.core.project import DEFAULT_TABLE, Project
from torch_atlas.features.models.extract.calls import arithmetic_in, calls_in, mark_origins, names_in, uses_in
from torch_atlas.features.models.extract.programs import SourceProgram, exporting
from torch_atlas.features.models.extract.training_steps import training_step
from torch_atlas.features.models.extract.ways_out import ways_out
from torch_atlas.features.models.records import DynamicShapes, ExportedModel, ModelRequest, Training
from torch_atlas.observe.extract.dimensions import dimensions_of
from torch_atlas.observe.extract.tables import WatchedTable, table_of
from torch_atlas.worker.live_tables import table_without, torchs_table_for
from torch_atlas.worker.loading import load_operators, overload_name


class _Lowered(NamedTuple):
    program: Any
    #: The overloads that it had, or that the table passed through.
    passed: set[str]
    training: Training | None


def _lowered(
    target: str, source: SourceProgram, table: Mapping[Any, Any] | None, name: str, order: ModelRequest
) -> _Lowered:
    program = source.program
    passed, training = names_in(program), None
    if order.backward:
        own = {op: each for op, each in (table or {}).items() if not torchs_table_for(op, name, each)}
        program, training = training_step(target, source, own)
        left, calls = names_in(program), calls_in(source.program.graph_module)
        composites = {call.name for call in calls if not call.is_higher_order and is_composite(call.op)}
        training = replace(training, opened=tuple(sorted(composites.intersection(order.native or ()) - left)))
        passed |= left
    if table is not None:
        mark_origins(program)
        watched = WatchedTable(table, lambda meta: None, forgiving=False)
        with exporting(target):
            program = watched.apply_to(program)
        passed |= watched.applied[None].keys()
    return _Lowered(program, passed, training)


def _dynamic_shapes(source: SourceProgram, program: Any, static: Any | None) -> DynamicShapes:
    found = DynamicShapes(dimensions_of(source.program, source.causes), arithmetic=arithmetic_in(program.graph_module))
    if static is None:
        return found
    ours, theirs = names_in(program), names_in(static)
    return replace(found, added=tuple(sorted(ours - theirs)), dropped=tuple(sorted(theirs - ours)))


def listed(target: str, source: SourceProgram, order: ModelRequest, project: Project) -> ExportedModel:
    load_operators(project)
    name = order.table or ("" if source.is_given else DEFAULT_TABLE)
    native = frozenset(order.native or ())
    if order.runtime:
        table = table_of(order.lowering)
        name, known = order.runtime * (table is not None), set(order.lowering.preserved)
    else:
        table = table_without(name, native, project) if name else None
        known = set(map(overload_name, table_without(name, (), project))) if name else set()
    with source.causes.watching(in_table=True) if order.dynamic else nullcontext():
        program, passed, training = _lowered(target, source, table, name, order)
    dynamic = None
    # This comes before the ways out are tried, since their entries may fix further sizes.
    if order.dynamic:
        twin = dataclasses.replace(source, program=source.static)
        static = None if source.is_given else _lowered(target, twin, table, name, order).program
        dynamic = _dynamic_shapes(source, program, static)
    uses = uses_in(program)
    wrapped = defaultdict(set)
    for call in calls_in(program.graph_module):
        if call.op is not call.node.target:
            wrapped[overload_name(call.node.target)].add(call.name)
    return ExportedModel(
        name,
        uses,
        tuple(sorted(passed - uses.keys())),
        tuple(each for each in uses if each in native and each in known),
        {} if order.native is None else ways_out(target, program, table, order),
        {wrapper: tuple(sorted(names)) for wrapper, names in wrapped.items()},
        training,
        dynamic,
    )
