"""A stand-in for export where none can be run: a snapshot, with an op set that it was not made with.

It follows the stored traces from entry to entry. Whatever shows such a result marks it as an estimate.
"""

from collections.abc import Collection

from torch_atlas.core.catalog import Catalog
from torch_atlas.features.coverage.exports import default_exports
from torch_atlas.features.coverage.records import ExampleCall, TableExport
from torch_atlas.features.decompositions.parts import DEFAULT_TABLE, TABLES
from torch_atlas.features.decompositions.traces import ExportResult
from torch_atlas.features.operators.index import all_overloads, functional_form


class Estimator:
    def __init__(self, catalog: Catalog, table: str, kept: Collection[str]) -> None:
        self._catalog, self._table, self._kept = catalog, table, kept
        self._traces = default_exports(catalog)
        self._entries = {entry.overload for entry in catalog.facts.get(TABLES, table).entries}
        self._default_entries = {entry.overload for entry in catalog.facts.get(TABLES, DEFAULT_TABLE).entries}

    def result(self, call: ExampleCall, default: ExportResult) -> TableExport:
        if default.error:
            return TableExport(call, error=default.error)
        # Keeping an operator of the op set whole cannot make matters worse than default export does.
        if call.dynamic or (self._table == DEFAULT_TABLE and set(default.operators) <= set(self._kept)):
            return TableExport(call, default.operators, applied=default.applied or ())
        applied: dict[str, None] = {}
        left = self._left_of(call.overload, applied, ())
        if left is None:
            return TableExport(call, error="The snapshot has no trace of an entry on its way.")
        if self._table == DEFAULT_TABLE and left.isdisjoint(self._kept):
            left = set(default.operators)
        return TableExport(call, tuple(sorted(left)), applied=tuple(applied))

    def _left_of(self, name: str, applied: dict[str, None], above: tuple[str, ...]) -> set[str] | None:
        steps = (name,) if name in self._kept or name in above else self._first_step(name)
        if steps is None or steps == (name,):
            return None if steps is None else {name}
        if name in self._entries:
            applied[name] = None
        parts = [self._left_of(step, applied, (*above, name)) for step in steps]
        return None if None in parts else {each for part in parts for each in part or ()}

    def _first_step(self, name: str) -> tuple[str, ...] | None:
        if (functional := functional_form(self._catalog, name)) != name:
            return (functional,)
        if name in self._entries:
            return next(iter(self._traces.operator_sets(self._table, name)), None)
        overload = all_overloads(self._catalog).get(name)
        # Export opens the composites that it cannot keep, and those are in no table.
        if overload and overload.composite and name not in self._default_entries:
            return next(iter(self._traces.exports_to(name)), None)
        return (name,)
