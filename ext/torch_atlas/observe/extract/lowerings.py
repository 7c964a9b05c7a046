"""Makes a runtime's table again from PyTorch's own entries."""

from functools import cache, partial
from typing import Any

import torch

from torch_atlas.calls.extract.overloads.kernels import is_composite
from torch_atlas.core.project import DEFAULT_TABLE
from torch_atlas.observe.exports import KEPT_COMPOSITES, RuntimeTable
from torch_atlas.worker.live_tables import assertions_doing_nothing, by_operator
from torch_atlas.worker.loading import dispatcher_overloads, overload_name, untouched_tables


@cache
def kept_composites() -> dict[Any, Any]:
    """The kernels of the composites that export keeps whole as Core ATen, such as ``upsample_nearest2d.vec``."""
    opened = by_operator(untouched_tables()[DEFAULT_TABLE])
    return {
        op: partial(op._op_dk, torch.DispatchKey.CompositeImplicitAutograd)
        for op in dispatcher_overloads().values()
        if torch.Tag.core in op.tags and is_composite(op) and op not in opened
        # A question about a size has no kernel to open.
        if not op.__name__.startswith("sym_")
    }


def default_table() -> dict[Any, Any]:
    return dict(torch.export.default_decompositions().items())


def table_of(lowering: RuntimeTable) -> dict[Any, Any] | None:
    if not lowering.decomposes:
        return None
    found = assertions_doing_nothing() if lowering.drops_assertions else {}
    tables = untouched_tables() | {KEPT_COMPOSITES: kept_composites()}
    for source, names in lowering.entries.items():
        wanted = set(names)
        for op, function in by_operator(tables.get(source, {})).items():
            # The default table also opens the composites that a user registers.
            is_users = source == DEFAULT_TABLE and op.namespace != "aten"
            if overload_name(op) in wanted or (is_users and overload_name(op) not in lowering.preserved):
                found[op] = function
    return found
