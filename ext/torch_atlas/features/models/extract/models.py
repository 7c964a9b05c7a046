"""Exports users' models with a backend's table, and with the operators that it implements kept whole."""

import logging
from collections import defaultdict
from typing import Any

import msgspec

from torch_atlas.core.project import Project
from torch_atlas.core.request import Request
from torch_atlas.features.decompositions.extract.watched_table import WatchedTable
from torch_atlas.features.decompositions.parts import DEFAULT_TABLE
from torch_atlas.features.models.extract.calls import calls_in, mark_origins, uses_in
from torch_atlas.features.models.extract.programs import exporting, program_of
from torch_atlas.features.models.extract.ways_out import ways_out
from torch_atlas.features.models.records import ExportedModel, ExportedModels, ModelOrder
from torch_atlas.worker import user_code
from torch_atlas.worker.live_tables import table_without
from torch_atlas.worker.loading import load_operators, overload_name


def extract(request: Request) -> ExportedModels:
    logging.disable(logging.CRITICAL)
    order = msgspec.json.decode(request.options, type=ModelOrder)
    for module in request.project.imports:
        user_code.import_module(module, "--import")
    # First, since a table is read once, and a model's module may register operators that belong in it.
    programs = {target: program_of(target) for target in order.targets}
    load_operators(request.project)
    return ExportedModels({target: _model(target, *programs[target], order, request.project) for target in programs})


def _model(target: str, program: Any, is_final: bool, order: ModelOrder, project: Project) -> ExportedModel:
    name = order.table or ("" if is_final else DEFAULT_TABLE)
    native = frozenset(order.native or ())
    passed = {call.name for call in calls_in(program.graph_module)}
    table, listed = {}, set()
    if name:
        table, listed = table_without(name, native, project), set(map(overload_name, table_without(name, (), project)))
        mark_origins(program)
        watched = WatchedTable(table, lambda meta: None, forgiving=False)
        with exporting(target):
            program = watched.apply_to(program)
        passed |= watched.applied[None].keys()
    uses = uses_in(program)
    wrapped = defaultdict(set)
    for call in calls_in(program.graph_module):
        if call.op is not call.node.target:
            wrapped[overload_name(call.node.target)].add(call.name)
    return ExportedModel(
        name,
        uses,
        tuple(sorted(passed - uses.keys())),
        tuple(each for each in uses if each in native and each in listed),
        {} if order.native is None else ways_out(target, program, table if name else None, order),
        {wrapper: tuple(sorted(names)) for wrapper, names in wrapped.items()},
    )
