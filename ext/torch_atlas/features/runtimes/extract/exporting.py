"""Exports the deciding example of each overload with each runtime's table."""

from functools import partial
from typing import Any

import msgspec
from msgspec.structs import replace

from torch_atlas.calls.call import Call
from torch_atlas.core.request import Request
from torch_atlas.features.runtimes.records import LoweringOrder
from torch_atlas.observe.exports import Export, Exports
from torch_atlas.observe.extract.lowerings import table_of
from torch_atlas.observe.extract.notebook import Notebook
from torch_atlas.observe.extract.tables import BATCH_SIZE, export_with
from torch_atlas.worker import patches
from torch_atlas.worker.isolation import Guard
from torch_atlas.worker.loading import load_operators


def extract(request: Request) -> Exports:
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
