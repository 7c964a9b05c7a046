"""Reads a runtime's registry and its decomposition table, and exports with that table."""

import importlib
import logging
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from functools import partial
from importlib import metadata
from typing import Any

import msgspec
from msgspec.structs import replace

from torch_atlas.calls.call import Call
from torch_atlas.calls.extract.overloads.kernels import is_composite
from torch_atlas.core.events import Request
from torch_atlas.features.op_sets.records import Dialect, OpSet, OpSetEntry
from torch_atlas.features.runtimes.records import RUNTIMES, Declared, LoweringOrder
from torch_atlas.observe.exports import KEPT_COMPOSITES, Export, Exports, RuntimeTable
from torch_atlas.observe.extract.notebook import Notebook
from torch_atlas.observe.extract.tables import BATCH_SIZE, export_with, kept_composites, table_of
from torch_atlas.worker import patches
from torch_atlas.worker.isolation import Guard
from torch_atlas.worker.live_tables import by_operator, default_table, torchs_table_for
from torch_atlas.worker.loading import load_operators, overload_name, untouched_tables
from torch_atlas.worker.public_names import members_of, operator_text


@dataclass(frozen=True)
class Registry:
    entries: Iterable[OpSetEntry]
    #: What it gives ``run_decompositions``. None if it does not call that.
    table: Mapping[Any, Any] | None
    drops_assertions: bool = False
    #: The size of the registry, where a key may stand for several entries.
    keys: int = 0


def backend_module(name: str) -> Any:
    return importlib.import_module(f"{__package__}.backends.{name.replace('-', '_')}")


def entries_of_object(registry: Any, dialect: Dialect = "") -> list[OpSetEntry]:
    """Return an entry for each key of a registry whose values are kernels."""
    names = sorted({operator_text(key) for key in members_of(registry)})
    return [OpSetEntry(name, exact=True, dialect=dialect) for name in names]


def composite_entries(but: Collection[str] = ()) -> dict[Any, Any]:
    """The dispatcher opens composites before eager mode or Inductor sees them."""
    entries = dict(default_table().items()) | kept_composites()
    return {op: each for op, each in entries.items() if is_composite(op) and overload_name(op) not in but}


def extract(request: Request) -> Declared:
    logging.disable(logging.CRITICAL)
    load_operators(request.project)
    # First, so that these are PyTorch's own and not what an import adds to them.
    default = {overload_name(op) for op in default_table()}
    untouched_tables()
    registry = backend_module(request.name).read()
    entries = tuple(registry.entries)
    versions = {name: metadata.version(name) for name in RUNTIMES[request.name].packages}
    return Declared(OpSet(request.name, entries), _lowering(registry, default), versions, registry.keys or len(entries))


def _lowering(registry: Registry, default: set[str]) -> RuntimeTable:
    if registry.table is None:
        return RuntimeTable(decomposes=False)
    sources = defaultdict(list)
    for op, function in by_operator(registry.table).items():
        is_kept = function is kept_composites().get(op)
        sources[KEPT_COMPOSITES if is_kept else torchs_table_for(op, "", function)].append(overload_name(op))
    listed = {name for names in sources.values() for name in names}
    # The others are the composites of the runtime's own namespaces.
    own = tuple(sorted(name for name in sources.pop("", ()) if name.startswith("aten.")))
    entries = {table: tuple(sorted(names)) for table, names in sorted(sources.items())}
    return RuntimeTable(
        True, entries, own, tuple(sorted(default - listed)) if listed else (), registry.drops_assertions
    )


def extract_exports(request: Request) -> Exports:
    notebook = Notebook(request, Exports)
    load_operators(request.project)
    patches.apply(patches.FOR_EXPORT)
    for runtime, order in msgspec.json.decode(request.options, type=dict[str, LoweringOrder]).items():
        export = partial(_export, table_of(order.lowering) or {})
        notebook.observe(
            runtime, [[each] for each in order.calls], Export, export, f"exporting for {runtime}", BATCH_SIZE
        )
    return notebook.survey()


def _export(table: dict[Any, Any], calls: list[Call], guard: Guard) -> list[Export]:
    # No other table is ever asked about these results, so the entries that they met are not kept.
    return [replace(each, applied=(), seen=()) for each in export_with(table, calls, guard)]
