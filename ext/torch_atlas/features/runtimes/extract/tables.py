"""Makes a runtime's table again from PyTorch's own entries."""

from typing import Any

from torch_atlas.features.decompositions.parts import DEFAULT_TABLE
from torch_atlas.features.runtimes.records import Lowering
from torch_atlas.worker.live_tables import assertions_doing_nothing, by_operator
from torch_atlas.worker.loading import overload_name, untouched_tables


def table_of(lowering: Lowering) -> dict[Any, Any] | None:
    if not lowering.decomposes:
        return None
    found = assertions_doing_nothing() if lowering.drops_assertions else {}
    tables = untouched_tables()
    for source, names in lowering.entries.items():
        wanted = set(names)
        for op, function in by_operator(tables.get(source, {})).items():
            # The default table also opens the composites that a user registers.
            is_users = source == DEFAULT_TABLE and op.namespace != "aten"
            if overload_name(op) in wanted or (is_users and overload_name(op) not in lowering.preserved):
                found[op] = function
    return found
