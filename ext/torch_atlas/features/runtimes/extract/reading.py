"""Puts what a runtime declares into a record, and exports calls with the table that the record names."""

import logging
from collections import defaultdict
from functools import partial
from importlib import metadata
from typing import Any

import msgspec
from msgspec.structs import replace

from torch_atlas.calls.call import Call
from torch_atlas.core.events import Request
from torch_atlas.features.op_sets.records import OpSet
from torch_atlas.features.runtimes.extract.registries import READERS, RuntimeRegistry
from torch_atlas.features.runtimes.records import RUNTIMES, Declared, LoweringRequest
from torch_atlas.observe.exports import KEPT_COMPOSITES, Export, Exports, RuntimeTable
from torch_atlas.observe.extract.notebook import Notebook
from torch_atlas.observe.extract.tables import BATCH_SIZE, export_with, kept_composites, table_of
from torch_atlas.worker import patches
from torch_atlas.worker.isolation import Guard
from torch_atlas.worker.live_tables import by_operator, default_table, torchs_table_for
from torch_atlas.worker.loading import load_operators, overload_name, untouched_tables


def extract(request: Request) -> Declared:
    logging.disable(logging.CRITICAL)
    load_operators(request.project)
    # First, so that these are PyTorch's own and not what an import adds to them.
    default = {overload_name(op) for op in default_table()}
    untouched_tables()
    registry = READERS[request.name]()
    entries = tuple(registry.entries)
    versions = {name: metadata.version(name) for name in RUNTIMES[request.name].packages}
    op_set, keys = OpSet(request.name, entries), registry.keys or len(entries)
    return Declared(op_set, _lowering(registry, default), versions, keys, registry.falls_back, registry.keeps_mutations)


def _lowering(registry: RuntimeRegistry, default: set[str]) -> RuntimeTable:
    sources = defaultdict(list)
    for op, function in by_operator(registry.table).items():
        is_kept = function is kept_composites().get(op)
        sources[KEPT_COMPOSITES if is_kept else torchs_table_for(op, "", function)].append(overload_name(op))
    listed = {name for names in sources.values() for name in names}
    # The others are the composites of the runtime's own namespaces.
    own = tuple(sorted(name for name in sources.pop("", ()) if name.startswith("aten.")))
    entries = {table: tuple(sorted(names)) for table, names in sorted(sources.items())}
    preserved = tuple(sorted(default - listed)) if listed else ()
    return RuntimeTable(True, entries, own, preserved, registry.drops_assertions)


def extract_exports(request: Request) -> Exports:
    notebook = Notebook(request, Exports)
    load_operators(request.project)
    patches.apply(patches.FOR_EXPORT)
    for runtime, order in msgspec.json.decode(request.options, type=dict[str, LoweringRequest]).items():
        export, groups = partial(_export, table_of(order.lowering) or {}), [[each] for each in order.calls]
        notebook.observe(runtime, groups, Export, export, f"exporting for {runtime}", BATCH_SIZE)
    return notebook.survey()


def _export(table: dict[Any, Any], calls: list[Call], guard: Guard) -> list[Export]:
    # No other table is ever asked about these results, so the entries that they met are not kept.
    return [replace(each, applied=(), seen=()) for each in export_with(table, calls, guard)]
