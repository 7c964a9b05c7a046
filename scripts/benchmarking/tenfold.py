"""A made-up snapshot with ten times as many operators."""

import functools
import re
from typing import TypeVar

import msgspec
from msgspec.structs import replace

from torch_atlas.features.export.traces import Traces
from torch_atlas.observe.report import Report
from torch_atlas.store.formats import Envelope

T = TypeVar("T")


def tenfold(snapshot: Envelope) -> Envelope:
    """Each copy of an operator has a name of its own, and decomposes into the operators of its own copy."""
    namespaces = "|".join({each.name.partition(".")[0] for each in snapshot.operators.overloads})
    operator = re.compile(rf'"({namespaces})\.(?=\w)'.encode())

    def copies(value: T) -> list[T]:
        data = msgspec.json.encode(value)
        renamed = (operator.sub(rb'"\1.copy%d_' % number, data) for number in range(1, 10))
        return [value, *(msgspec.json.decode(each, type=type(value)) for each in renamed)]

    overloads = tuple(overload for each in copies(snapshot.operators) for overload in each.overloads)
    tables = {
        name: replace(table, entries=tuple(entry for each in copies(table) for entry in each.entries))
        for name, table in snapshot.tables.items()
    }
    traces = functools.reduce(Traces.merged, (_with_own_ids(each, snapshot.traces) for each in copies(snapshot.traces)))
    return replace(snapshot, operators=replace(snapshot.operators, overloads=overloads), tables=tables, traces=traces)


def _with_own_ids(copy: Traces, original: Traces) -> Traces:
    """Move each result to the id of its renamed call."""
    before, after = ([call.id for each in one.targets.values() for call in each.calls] for one in (original, copy))
    ids = dict(zip(before, after, strict=True))
    moved = {probe: {ids[key]: each for key, each in seen.items()} for probe, seen in copy.observations.items()}
    return replace(copy, reports=(Report(copy.environment, moved),))
