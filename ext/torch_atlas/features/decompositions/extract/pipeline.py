"""The stages of tracing: examples and entries for each overload, then export, then the recipes."""

import logging
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import torch
from msgspec.structs import replace

from torch_atlas.core.errors import AtlasError
from torch_atlas.core.request import Request
from torch_atlas.features.decompositions.extract import higher_order, recipes
from torch_atlas.features.decompositions.extract.choosing import second_try, worth_exporting
from torch_atlas.features.decompositions.extract.entries import EntryRunner
from torch_atlas.features.decompositions.extract.expansion import expand
from torch_atlas.features.decompositions.extract.exporting import (
    ExportJob,
    Outcome,
    default_table,
    export_all,
    in_batches,
)
from torch_atlas.features.decompositions.extract.scope import Scope, scope_of
from torch_atlas.features.decompositions.traces import EntryTrace, ExportResult, OverloadTraces, Traces
from torch_atlas.features.operators.extract.examples.example import Example
from torch_atlas.features.operators.extract.examples.kernels import asks_about_shape
from torch_atlas.features.operators.extract.examples.supply import ExampleSupply
from torch_atlas.features.operators.extract.examples.variations import differences
from torch_atlas.worker import patches
from torch_atlas.worker.isolation import Guard, LostStepError, run_isolated

#: One call in fifteen fails with another table's entries, and costs its batch a retry.
_OPT_IN_BATCH_SIZE = 16
_EXPANDED_TABLES = ("export", "decomp")
_OPT_IN_TABLES = ("decomp", "inductor")


@dataclass
class _Traced:
    traces: OverloadTraces
    to_export: list[Example] = field(default_factory=list)
    refused: list[str] = field(default_factory=list)
    second_try: Example | None = None


def extract(request: Request, *, export_only: bool = False) -> Traces:
    # Export logs each failure at length before it raises.
    logging.disable(logging.CRITICAL)
    patches.apply(patches.FOR_EXPORT)
    return _Pipeline(scope_of(request), export_only=export_only).run()


def extract_exports(request: Request) -> Traces:
    return extract(request, export_only=True)


class _Pipeline:
    def __init__(self, scope: Scope, *, export_only: bool) -> None:
        self._scope, self._export_only = scope, export_only
        self._supply = ExampleSupply(scope.ops, scope.traced)
        self._traces: dict[str, OverloadTraces] = {}
        self._to_export: dict[str, list[Example]] = {}

    def run(self) -> Traces:
        names = list(self._scope.traced)
        second_tries = {}
        for name, result in zip(names, run_isolated(self._trace, names, "tracing decompositions"), strict=True):
            if isinstance(result, LostStepError):
                result = self._untraced(name, f"Preparing its examples {result.outcome}: {result}.")
            if result.refused:
                raise AtlasError(f"atlas_examples: {name} refuses an example ({result.refused[0]}). Correct it.")
            self._traces[name] = result.traces
            if result.to_export:
                self._to_export[name] = result.to_export
            if result.second_try:
                second_tries[name] = [result.second_try]
        self._export(self._to_export)
        self._export({name: each for name, each in second_tries.items() if self._needs_second_try(name, each[0])})
        if not self._export_only and "export" in self._scope.tables:
            self._try_recipes()
        return Traces(self._traces)

    def _untraced(self, name: str, reason: str, *, runs_on_cpu: bool = True) -> _Traced:
        entries = {table: EntryTrace("not-run", reason=reason) for table in self._scope.traced[name]}
        return _Traced(OverloadTraces(reason=reason, runs_on_cpu=runs_on_cpu, entries=entries))

    def _trace(self, name: str, guard: Guard) -> _Traced:
        op = self._scope.ops[name]
        if not isinstance(op, torch._ops.OpOverload):
            untraced = self._untraced(name, "A higher-order operator has no schema to make examples from.").traces
            return _Traced(replace(higher_order.observe(name, guard), entries=untraced.entries))
        finder = self._supply.finder(name, guard)
        found = finder.find(self._scope.examples.get(name, []))
        if not found.examples:
            return _Traced(self._untraced(name, found.reason, runs_on_cpu=found.runs_on_cpu).traces, [], found.refused)
        entries, expansions = {}, {}
        for table in self._scope.traced[name]:
            if self._export_only and table != "export":
                continue
            runner = EntryRunner(table, op, self._scope.tables[table][op], guard)
            entries[table] = runner.trace(found.examples)
            if table in _EXPANDED_TABLES and runner.graph_examples and not self._export_only:
                with suppress(Exception), guard.step(f"expand {table}"):
                    expansions[table] = expand(op, self._scope.tables[table], runner.graph_examples[0])
        traces = OverloadTraces(len(found.examples), entries=entries, expansions=expansions)
        if name not in self._scope.exported:
            return _Traced(traces, [], found.refused)
        to_export = worth_exporting(finder.trials, found, self._scope.tables, guard)
        return _Traced(traces, to_export, found.refused, second_try(finder.trials, found))

    def _needs_second_try(self, name: str, example: Example) -> bool:
        return all(each.error and each.inputs != example.text for each in self._traces[name].exports)

    def _export(self, examples: dict[str, list[Example]]) -> None:
        pairs = [(name, job) for name, each in examples.items() for job in _jobs(self._scope.ops[name], each)]
        jobs = [job for _, job in pairs]
        results = in_batches(
            lambda batch, guard: export_all(batch, default_table(), guard, untried=True), jobs, "exporting"
        )
        for (name, job), found in zip(pairs, results, strict=True):
            outcome = Outcome(error=str(found)) if isinstance(found, LostStepError) else found
            example = job.example
            differs = ["dynamic shapes"] if job.dynamic else differences(job.op, self._to_export[name][0], example)
            result = ExportResult(
                example.text, origin=example.origin, differs=", ".join(differs), dynamic=job.dynamic, **vars(outcome)
            )
            self._update(name, exports=(*self._traces[name].exports, result))

    def _try_recipes(self) -> None:
        default = self._scope.tables["export"]
        main = {
            name: ExportJob(self._scope.ops[name], examples[0])
            for name, examples in self._to_export.items()
            if not self._traces[name].exports[0].error and not self._scope.ops[name]._schema.is_mutable
        }
        listed = {name: job for name, job in main.items() if job.op in default}
        kept = in_batches(recipes.kept_without_entry, list(listed.values()), "exporting without an entry")
        for name, is_kept in zip(listed, kept, strict=True):
            self._update(name, kept_without_entry=is_kept is True)
        for table in (table for table in _OPT_IN_TABLES if table in self._scope.tables):
            spare = recipes.spare_entries(self._scope.tables[table], default)
            candidates = {name: job for name, job in main.items() if self._may_reach_core(name, table, spare)}
            work = partial(_opt_in, table, spare)
            results = in_batches(work, list(candidates.values()), f"adding entries of {table}", _OPT_IN_BATCH_SIZE)
            for name, found in zip(candidates, results, strict=True):
                self._update(name, opt_in=None if isinstance(found, LostStepError) else found)

    def _may_reach_core(self, name: str, table: str, spare: dict[Any, Any]) -> bool:
        """Whether the table has an entry for all that is left outside core, and none is known to end in prims."""
        traces = self._traces[name]
        outside = [each for each in traces.exports[0].operators if not recipes.all_core([each])]
        own = traces.entries.get(table)
        ends_in_prims = outside == [name] and own and any(each.startswith("prims.") for each in own.always)
        return bool(
            outside
            and not traces.opt_in
            and not ends_in_prims
            and all(self._scope.ops.get(op) in spare for op in outside)
        )

    def _update(self, name: str, **changes: Any) -> None:
        self._traces[name] = replace(self._traces[name], **changes)


def _jobs(op: Any, examples: list[Example]) -> list[ExportJob]:
    jobs = [ExportJob(op, each) for each in examples]
    # With static shapes export answers such a question itself, and leaves nothing.
    return [*jobs, ExportJob(op, examples[0], dynamic=True)] if asks_about_shape(op) else jobs


def _opt_in(table: str, spare: dict[Any, Any], jobs: Sequence[ExportJob], guard: Guard) -> list[Any]:
    return recipes.opt_in(jobs, table, spare, guard)
