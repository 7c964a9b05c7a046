"""Exports calls with a backend's table, from which the operators that it implements are taken out."""

import logging
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import msgspec

from torch_atlas.core.project import Project
from torch_atlas.core.request import Request
from torch_atlas.features.coverage.records import (
    OWN_OPERATOR,
    ExampleCall,
    ExportOrder,
    TableExport,
    TableExports,
    met_by,
    users_own,
)
from torch_atlas.features.decompositions.extract.exporting import (
    ExportJob,
    Outcome,
    export_all,
    in_batches,
    job_from_text,
)
from torch_atlas.worker import patches
from torch_atlas.worker.isolation import Guard, LostStepError
from torch_atlas.worker.live_tables import live_tables
from torch_atlas.worker.loading import overload_name

_ENTRY_SECONDS = 10
_TRIAL_SIZE = 16


def extract(request: Request) -> TableExports:
    order = msgspec.json.decode(request.options, type=ExportOrder)
    # Export logs each failure at length before it raises.
    logging.disable(logging.CRITICAL)
    table = _table(order, request.project)
    names = users_own(order.versions)
    own = {op for op in table if overload_name(op) in names}
    patches.apply(patches.FOR_EXPORT)

    suspects: set[Any] = set()

    def export(batch: Sequence[ExportJob], guard: Guard) -> list[Outcome]:
        guarded = {op: _guarded(overload_name(op), table[op], guard) for op in own}
        return export_all(batch, table | guarded, guard, untried=True, suspects=suspects)

    jobs = {call: job for call in order.calls if (job := job_from_text(call.overload, call.inputs, call.dynamic))}
    # The user's entries go first. One that breaks export would have each batch that meets it halved to the end.
    first = {call: job for call, job in jobs.items() if job.op in own}
    outcomes = dict(
        zip(first, in_batches(export, list(first.values()), "trying your entries", _TRIAL_SIZE), strict=True)
    )
    suspects.update(first[call].op for call, each in outcomes.items() if isinstance(each, LostStepError) or each.error)
    rest = {call: job for call, job in jobs.items() if call not in first}
    outcomes |= zip(rest, in_batches(export, list(rest.values()), "exporting"), strict=True)
    return TableExports(tuple(_result(call, outcomes.get(call), order.versions) for call in order.calls))


def _table(order: ExportOrder, project: Project) -> dict[Any, Any]:
    # A user's operator has a version even where it has no entry, or is kept whole.
    versions = {name: version for name, version in order.versions.items() if version != OWN_OPERATOR}
    return {
        op: function
        for source, entries in live_tables(project).items()
        for op, function in entries.items()
        if (version := versions.get(overload_name(op))) and source == (order.table or version)
    }


def _guarded(name: str, function: Callable[..., Any], guard: Guard) -> Callable[..., Any]:
    """An entry that hangs or crashes costs its own time limit, and not that of a batch for each call in it."""

    def entry(*args: Any, **kwargs: Any) -> Any:
        with guard.step(f"entry {name}", _ENTRY_SECONDS):
            return function(*args, **kwargs)

    return entry


def _result(call: ExampleCall, outcome: Outcome | LostStepError | None, versions: Mapping[str, str]) -> TableExport:
    if outcome is None:
        outcome = Outcome(error="Its example cannot be made again from its text.")
    found = Outcome(error=str(outcome)) if isinstance(outcome, LostStepError) else outcome
    # The kernels of a user's operator run even where no table is asked about it.
    own = (call.overload,) if OWN_OPERATOR in versions.get(call.overload, "") else ()
    met = met_by(found.applied, (*found.operators, *found.seen, *own), versions)
    return TableExport(call, found.operators, found.error, found.applied or (), met)
