"""Tries, through real export, what spares a backend a kernel: dropping assertions, and PyTorch's other entries."""

from collections import defaultdict
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from torch_atlas.core.errors import AtlasError
from torch_atlas.core.project import DEFAULT_TABLE
from torch_atlas.features.models.extract.calls import GraphCall, calls_in, mark_origins, origin_in
from torch_atlas.features.models.extract.programs import exporting
from torch_atlas.features.models.records import ModelRequest, WayOut
from torch_atlas.observe.extract.tables import WatchedTable
from torch_atlas.worker.live_tables import assertions_doing_nothing, by_operator
from torch_atlas.worker.loading import overload_name, untouched_tables

_ASSERTIONS = "dropped assertions"
#: Where each attempt takes entries from, the least change first.
_ATTEMPTS = (
    (),
    (_ASSERTIONS,),
    (_ASSERTIONS, DEFAULT_TABLE),
    (_ASSERTIONS, DEFAULT_TABLE, "decomp"),
    (_ASSERTIONS, DEFAULT_TABLE, "inductor"),
)


def ways_out(target: str, program: Any, table: Mapping[Any, Any] | None, order: ModelRequest) -> dict[str, WayOut]:
    """Find a way out of each overload that the op set lacks. ``table`` is the one that was applied, if any."""
    native = frozenset(order.native or ())
    missing = [call for call in calls_in(program.graph_module) if call.name not in native]
    mark_origins(program)
    sources = {name: by_operator(each) for name, each in untouched_tables().items()}
    sources[_ASSERTIONS] = assertions_doing_nothing()
    found: dict[str, WayOut] = {}
    for names in _ATTEMPTS:
        spare = {
            op: name
            for name in reversed(names)
            for op in sources.get(name, ())
            if op not in (table or ()) and overload_name(op) not in native
        }
        rest = [call.op for call in missing if call.name not in found]
        # Any table makes a program functional and opens some composites, so there even no entry may help.
        if rest and (table is None or any(spare.get(op) in names[-1:] for op in rest)):
            entries = {**(table or {}), **{op: sources[name][op] for op, name in spare.items()}}
            origins = {overload_name(op): name for op, name in spare.items()}
            # An attempt that export refuses is just no way out.
            with suppress(AtlasError), exporting(target):
                found = _attempt(program, entries, origins, missing, order) | found
    return dict(sorted(found.items()))


def _attempt(
    program: Any, table: Mapping[Any, Any], spare: Mapping[str, str], missing: list[GraphCall], order: ModelRequest
) -> dict[str, WayOut]:
    """Apply a larger table, and return the ways out that it shows. ``spare`` gives the source of each added entry."""
    watched = WatchedTable(table, origin_in, forgiving=True)
    left = list(calls_in(watched.apply_to(program).graph_module))
    native = frozenset(order.native or ())
    lacking = [call for call in left if call.name not in native or _is_in_other_dtype(call, order)]
    spoilt = {origin_in(call.node.meta) for call in lacking if not call.is_higher_order} | watched.failed
    # What is inside a region, such as no_grad, comes out of export under the region's name.
    owners: dict[str, set[str]] = defaultdict(set)
    for call in missing:
        owners[call.name] |= set() if call.is_higher_order else {overload_name(each.target) for each in call.context}
    dropped = {name for applied in watched.applied.values() for name in applied if spare.get(name) == _ASSERTIONS}
    found = {}
    for name in owners.keys() - {call.name for call in left}:
        used = defaultdict(list)
        applied = {each for owner in owners[name] for each in watched.applied[owner] if each in spare}
        # What had no entry applied is gone because only an assertion read its result.
        for entry in sorted(applied or dropped):
            used[spare[entry]].append(entry)
        if spoilt.isdisjoint(owners[name]):
            assertions = tuple(used.pop(_ASSERTIONS, ()))
            found[name] = WayOut({source: tuple(entries) for source, entries in used.items()}, assertions)
    return found


def _is_in_other_dtype(call: GraphCall, order: ModelRequest) -> bool:
    return call.name in order.dtypes and not set(call.dtypes) <= set(order.dtypes[call.name])
