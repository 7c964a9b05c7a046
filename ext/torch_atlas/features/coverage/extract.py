"""Exports calls with a backend's table, from which the operators that it implements are taken out."""

from collections.abc import Callable
from typing import Any

import msgspec

from torch_atlas.calls.call import Call
from torch_atlas.core.events import Request
from torch_atlas.core.project import Project
from torch_atlas.features.coverage.records import OWN_OPERATOR, ExportRequest, users_own, with_met
from torch_atlas.observe.exports import WHOLE_TABLE, Export, Exports
from torch_atlas.observe.extract.notebook import Notebook
from torch_atlas.observe.extract.tables import BATCH_SIZE, export_with
from torch_atlas.worker import patches
from torch_atlas.worker.isolation import Guard
from torch_atlas.worker.live_tables import live_tables
from torch_atlas.worker.loading import find_overload, overload_name

_ENTRY_SECONDS = 10
_TRIAL_SIZE = 16


def extract(request: Request) -> Exports:
    wanted, notebook = msgspec.json.decode(request.options, type=ExportRequest), Notebook(request, Exports)
    table, own = _table(wanted, request.project), users_own(wanted.versions)
    patches.apply(patches.FOR_EXPORT)
    probe = f"table {wanted.versions[WHOLE_TABLE]}"
    suspects: set[Any] = set()

    def export(calls: list[Call], guard: Guard) -> list[Export]:
        guarded = {op: _guarded(name, each, guard) for op, each in table.items() if (name := overload_name(op)) in own}
        results = export_with(table | guarded, calls, guard, suspects=suspects)
        # The kernels of a user's operator run even where no table is asked about it.
        return [with_met(each, wanted.versions, own & {call.target}) for call, each in zip(calls, results, strict=True)]

    def observe(calls: list[Call], what: str, size: int) -> None:
        results = notebook.observe(probe, [[call] for call in calls], Export, export, what, size)
        for call, each in zip(calls, results, strict=True):
            # A batch that was lost has met no entry, and would otherwise hold for every table.
            if each.outcome == "not-run":
                notebook.note(probe, call, with_met(each, wanted.versions, [WHOLE_TABLE]))
            if each.error and call.target in own:
                suspects.add(find_overload(call.target))

    holding = notebook.earlier.holding_for(wanted.calls, wanted.versions)
    for call, found in holding.values():
        notebook.recall(probe, call, found)
    # The user's entries go first. One that breaks export would have each batch that meets it halved to the end.
    observe([call for call in wanted.calls if call.target in own], "trying your entries", _TRIAL_SIZE)
    rest = [call for call in wanted.calls if call.target not in own and call.id not in holding]
    observe(rest, "exporting", BATCH_SIZE)
    return notebook.survey()


def _table(wanted: ExportRequest, project: Project) -> dict[Any, Any]:
    # A user's operator has a version even where it has no entry, or is kept whole.
    versions = {name: version for name, version in wanted.versions.items() if version != OWN_OPERATOR}
    return {
        op: function
        for source, entries in live_tables(project).items()
        for op, function in entries.items()
        if (version := versions.get(overload_name(op))) and source == (wanted.table or version)
    }


def _guarded(name: str, function: Callable[..., Any], guard: Guard) -> Callable[..., Any]:
    """Make an entry that hangs or crashes cost its own time limit, and not that of a batch for each call in it."""

    def entry(*args: Any, **kwargs: Any) -> Any:
        with guard.step(f"entry {name}", _ENTRY_SECONDS):
            return function(*args, **kwargs)

    return entry
