"""Tries, through real export, what spares a backend a kernel: dropping assertions, and PyTorch's other entries."""

from collections import defaultdict
from collections.abc import Collection, Mapping
from contextlib import suppress
from typing import Any

from torch_atlas.core.errors import AtlasError
from torch_atlas.features.decompositions.extract.watched_table import WatchedTable
from torch_atlas.features.decompositions.parts import DEFAULT_TABLE
from torch_atlas.features.models.extract.calls import calls_in, mark_origins, origin_in
from torch_atlas.features.models.extract.programs import exporting
from torch_atlas.features.models.records import WayOut
from torch_atlas.worker.live_tables import by_operator
from torch_atlas.worker.loading import dispatcher_overloads, overload_name, untouched_tables

_ASSERTIONS = "dropped assertions"
#: Where each attempt takes entries from, the least change first.
_ATTEMPTS = (
    (),
    (_ASSERTIONS,),
    (_ASSERTIONS, DEFAULT_TABLE),
    (_ASSERTIONS, DEFAULT_TABLE, "decomp"),
    (_ASSERTIONS, DEFAULT_TABLE, "inductor"),
)


def ways_out(target: str, program: Any, table: Mapping[Any, Any] | None, native: Collection[str]) -> dict[str, WayOut]:
    """``table`` is the one that ``program`` has had applied, if any."""
    missing = {call.name: call.op for call in calls_in(program.graph_module) if call.name not in native}
    mark_origins(program)
    sources = {name: by_operator(each) for name, each in untouched_tables().items()} | {_ASSERTIONS: _doing_nothing()}
    found: dict[str, WayOut] = {}
    for names in _ATTEMPTS:
        spare = {
            op: name
            for name in reversed(names)
            for op in sources.get(name, ())
            if op not in (table or ()) and overload_name(op) not in native
        }
        rest = [op for name, op in missing.items() if name not in found]
        # Any table makes a program functional and opens some composites, so there even no entry may help.
        if rest and (table is None or any(spare.get(op) in names[-1:] for op in rest)):
            entries = {**(table or {}), **{op: sources[name][op] for op, name in spare.items()}}
            origins = {overload_name(op): name for op, name in spare.items()}
            # An attempt that export refuses is just no way out.
            with suppress(AtlasError), exporting(target):
                found = _attempt(program, entries, origins, missing, native) | found
    return dict(sorted(found.items()))


def _doing_nothing() -> dict[Any, Any]:
    """An entry for each assertion: an overload of aten that returns nothing, changes nothing and only checks."""
    words = ("assert", "check", "constrain")
    return {
        op: lambda *args, **kwargs: None
        for name, op in dispatcher_overloads().items()
        if name.startswith("aten.") and any(word in name for word in words)
        if not op._schema.returns and not op._schema.is_mutable
    }


def _attempt(
    program: Any, table: Mapping[Any, Any], spare: Mapping[str, str], missing: Collection[str], native: Collection[str]
) -> dict[str, WayOut]:
    """``spare`` gives the source of each entry that the backend's own table lacks."""
    watched = WatchedTable(table, origin_in, forgiving=True)
    lacking = [call for call in calls_in(watched.apply_to(program).graph_module) if call.name not in native]
    still_missing = {call.name for call in lacking} | {origin_in(call.node.meta) for call in lacking} | watched.failed
    dropped = [name for owner in missing for name in watched.applied[owner] if spare.get(name) == _ASSERTIONS]
    found = {}
    for name in missing:
        used = defaultdict(list)
        # What had no entry applied is gone because only an assertion read its result.
        for entry in sorted([each for each in watched.applied[name] if each in spare] or set(dropped)):
            used[spare[entry]].append(entry)
        if name not in still_missing:
            assertions = tuple(used.pop(_ASSERTIONS, ()))
            found[name] = WayOut({source: tuple(entries) for source, entries in used.items()}, assertions)
    return found
