"""A made-up snapshot with ten times as many operators."""

import re
from typing import TypeVar

import msgspec
from msgspec.structs import replace

from torch_atlas.features.export.traces import Traces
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
    traces = Traces({name: found for each in copies(snapshot.traces) for name, found in each.overloads.items()})
    return replace(snapshot, operators=replace(snapshot.operators, overloads=overloads), tables=tables, traces=traces)
