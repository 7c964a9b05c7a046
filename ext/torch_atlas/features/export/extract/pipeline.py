"""Traces overloads in stages: it finds examples and runs the entries, then exports, and then changes the table."""

import linecache
from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import partial
from typing import Any, NamedTuple

import torch
from msgspec.structs import replace

from torch_atlas.calls.call import DYNAMIC_SHAPES, Call
from torch_atlas.calls.extract.overloads.example import Example
from torch_atlas.calls.extract.overloads.finding import ExampleSupply
from torch_atlas.calls.extract.overloads.kernels import asks_about_shape, has_core_tag, is_composite
from torch_atlas.calls.extract.overloads.scope import Scope, scope_of
from torch_atlas.calls.extract.overloads.variations import differences
from torch_atlas.calls.higher_order import export_script, written_calls
from torch_atlas.core.errors import AtlasError
from torch_atlas.core.events import Request
from torch_atlas.core.project import DEFAULT_TABLE
from torch_atlas.features.export.extract.choosing import second_try, worth_exporting
from torch_atlas.features.export.extract.entries import EntryRunner
from torch_atlas.features.export.extract.recorder import expand
from torch_atlas.features.export.traces import (
    ENTRY,
    EXPANSION,
    OPT_IN,
    OPT_IN_TABLES,
    WITHOUT_ENTRY,
    EntryTrace,
    Expansion,
    OverloadChoice,
    Traces,
)
from torch_atlas.observe.exports import EXPORT, Export
from torch_atlas.observe.extract.exporting import EXPORT_SECONDS, operators_in
from torch_atlas.observe.extract.notebook import Notebook, failure
from torch_atlas.observe.extract.tables import BATCH_SIZE, export_with
from torch_atlas.worker import patches
from torch_atlas.worker.isolation import Guard, LostStepError, unprepared
from torch_atlas.worker.live_tables import default_table
from torch_atlas.worker.loading import find_overload, is_operator, overload_name

#: One call in fifteen fails with another table's entries, and costs its batch a retry.
_OPT_IN_BATCH_SIZE = 16
_EXPANDED_TABLES = ("export", "decomp")
#: A change to the table did not have the effect that it was tried for.
_NOT_REACHED = Export("falls-back")

#: It exports a batch of calls, whose examples it is given by call id.
_Exporter = Callable[[Mapping[str, Example], list[Call], Guard], list[Export]]


class _Traced(NamedTuple):
    choice: OverloadChoice
    #: The typical example comes first.
    to_export: list[Example] = []
    #: It is exported too if export raises for all the others.
    second_try: Example | None = None
    #: What eager mode said to each example of the user's that it refused.
    refused: list[str] = []


def extract(request: Request) -> Traces:
    patches.apply(patches.FOR_EXPORT)
    return _Pipeline(Notebook(request, Traces), scope_of(request)).run()


class _Pipeline:
    def __init__(self, notebook: Notebook[Traces], scope: Scope) -> None:
        self._notebook, self._scope = notebook, scope
        self._supply = ExampleSupply(scope.ops, scope.traced)
        self._traced: dict[str, _Traced] = {}
        self._targets: dict[str, OverloadChoice] = {}
        #: By call id, for export of a call that its text does not describe, such as a sparse one.
        self._examples: dict[str, Example] = {}

    def run(self) -> Traces:
        names = list(self._scope.traced)
        for name, found in zip(names, self._notebook.run(self._trace, names, "tracing decompositions"), strict=True):
            if isinstance(found, LostStepError):
                found = _Traced(OverloadChoice(reason=unprepared(found)))
            if found.refused:
                raise AtlasError(f"atlas_examples: {name} refuses an example ({found.refused[0]}). Correct it.")
            self._traced[name], self._targets[name] = found, found.choice
        self._export({name: each.to_export for name, each in self._traced.items() if each.to_export})
        so_far = self._survey()
        failed = (name for name in names if all(each.error for _, each in so_far.exports(name)))
        self._export({name: [example] for name in failed if (example := self._traced[name].second_try)})
        if DEFAULT_TABLE in self._scope.tables:
            self._try_recipes()
        return self._survey().restricted(names)

    def _survey(self) -> Traces:
        return self._notebook.survey(targets=self._targets)

    def _trace(self, name: str, guard: Guard) -> _Traced:
        op = self._scope.ops[name]
        if not isinstance(op, torch._ops.OpOverload):
            return _Traced(self._higher_order(name, guard))
        finder = self._supply.finder(name, guard)
        found = finder.find(self._scope.examples.get(name, []))
        if not found.examples:
            return _Traced(OverloadChoice(reason=found.reason, runs_on_cpu=found.runs_on_cpu), refused=found.refused)
        typical = found.examples[0].call(op)
        for table in self._scope.traced[name]:
            runner = EntryRunner(table, op, self._scope.tables[table][op], guard)
            # An entry that is known is not run, and so gives no example to expand.
            self._notebook.known(EXPANSION + table, typical, Expansion)
            self._notebook.once(ENTRY + table, typical, EntryTrace, partial(runner.trace, found.examples))
            if table in _EXPANDED_TABLES and runner.graph_examples:
                with suppress(Exception), guard.step(f"expand {table}"):
                    expansion = expand(op, self._scope.tables[table], runner.graph_examples[0])
                    self._notebook.note(EXPANSION + table, typical, expansion)
        choice = OverloadChoice((typical,), examples=len(found.examples))
        if name not in self._scope.exported:
            return _Traced(choice, refused=found.refused)
        to_export = worth_exporting(finder.trials, found, self._scope.tables, guard)
        return _Traced(choice, to_export, second_try(finder.trials, found), found.refused)

    def _higher_order(self, name: str, guard: Guard) -> OverloadChoice:
        if not (written := written_calls(name)):
            return OverloadChoice(
                reason="A higher-order operator has no schema to make examples from, and we wrote none."
            )
        calls = tuple(
            call
            for call in written
            if self._notebook.once(EXPORT, call, Export, partial(_export_script, call, guard)).outcome != "not-run"
        )
        reason = "" if calls else "In this torch, the call that we wrote for it does not lead to it."
        return OverloadChoice(calls, reason, len(calls))

    def _export(self, examples: dict[str, list[Example]]) -> None:
        """Add the examples to their overloads' calls, and export them with the default table."""
        for name, chosen in examples.items():
            op, first = self._scope.ops[name], self._traced[name].to_export[0]
            pairs = [(each.call(op, differences(op, first, each)), each) for each in chosen]
            # With static shapes export answers such a question itself, and leaves nothing.
            if asks_about_shape(op):
                pairs.append((replace(pairs[0][0], dynamic=True, differs=(DYNAMIC_SHAPES,)), chosen[0]))
            calls = {call.id: call for call in self._targets[name].calls}
            for call, example in pairs:
                # Examples that differ only in their tensors' values are one call.
                calls.setdefault(call.id, call)
                self._examples.setdefault(call.id, example)
            self._targets[name] = replace(self._targets[name], calls=tuple(calls.values()))
        so_far = self._survey()
        new = [call for name in examples for call in so_far.calls_of(name) if not so_far.find(EXPORT, call, Export)]
        self._observe(EXPORT, new, _by_default, "exporting")

    def _observe(self, probe: str, calls: list[Call], work: _Exporter, what: str, size: int = BATCH_SIZE) -> None:
        self._notebook.observe(probe, [[call] for call in calls], Export, partial(work, self._examples), what, size)

    def _try_recipes(self) -> None:
        """Try the two changes that people make to the default table: removing an entry, and adding another table's."""
        default, traces, ops = self._scope.tables[DEFAULT_TABLE], self._survey(), self._scope.ops
        main = [
            self._targets[name].calls[0]
            for name, each in self._traced.items()
            if each.to_export and traces.exports_to(name) and not ops[name]._schema.is_mutable
        ]
        listed = [call for call in main if ops[call.target] in default]
        self._observe(WITHOUT_ENTRY, listed, _without_entry, "exporting without an entry")
        for table in (table for table in OPT_IN_TABLES if table in self._scope.tables):
            spare, traces = _spare_entries(self._scope.tables[table], default), self._survey()
            candidates = [call for call in main if self._may_reach_core(traces, call.target, table, spare)]
            self._observe(
                OPT_IN + table, candidates, partial(_opt_in, spare), f"adding entries of {table}", _OPT_IN_BATCH_SIZE
            )

    def _may_reach_core(self, traces: Traces, name: str, table: str, spare: dict[Any, Any]) -> bool:
        """Say whether the table has an entry for all that is left outside core, and none is known to end in prims."""
        outside = [each for each in traces.exports_to(name)[0] if not _is_core(each)]
        ends_in_prims = outside == [name] and any(
            each.startswith("prims.") for each in traces.entry(table, name).always
        )
        has_entries = all(self._scope.ops.get(op) in spare for op in outside)
        return bool(outside) and has_entries and not ends_in_prims and not traces.opt_in(name)


def _export_script(call: Call, guard: Guard) -> Export:
    """Run the script that the page shows. What the subgraphs hold is the caller's own code, and is left out."""
    # Dynamo traces the bodies, and reads their source.
    script, file = export_script(call), f"<{call.id}>"
    linecache.cache[file] = (len(script), None, script.splitlines(keepends=True), file)
    variables: dict[str, Any] = {"__name__": "__main__"}
    try:
        with guard.step(call.id, EXPORT_SECONDS):
            exec(compile(script, file, "exec", dont_inherit=True), variables)
    except ImportError:
        return Export()
    except Exception as error:
        return failure(Export, error)
    recorded, left = (
        operators_in([node for node in variables[name].graph.nodes if is_operator(node.target)])
        for name in ("exported", "program")
    )
    return Export("runs", operators=left) if call.target in (*recorded, *left) else Export()


def _is_core(name: str) -> bool:
    return has_core_tag(find_overload(name))


def _spare_entries(table: Mapping[Any, Any], default: Mapping[Any, Any]) -> dict[Any, Any]:
    """Return a table's entries for what default export leaves outside Core ATen."""
    return {
        op: function
        for op, function in table.items()
        if isinstance(op, torch._ops.OpOverload)
        and not (op in default or has_core_tag(op) or is_composite(op) or op._schema.is_mutable)
    }


def _by_default(examples: Mapping[str, Example], calls: list[Call], guard: Guard) -> list[Export]:
    return export_with(default_table(), calls, guard, examples)


def _opt_in(spare: Mapping[Any, Any], examples: Mapping[str, Example], calls: list[Call], guard: Guard) -> list[Export]:
    """Offer export every spare entry. Where that reaches Core ATen, note the ones that the call really used."""
    offered = set(map(overload_name, spare))
    return [
        Export("runs", operators=found.operators, applied=tuple(sorted(used)))
        if not found.error and all(map(_is_core, found.operators)) and (used := offered.intersection(found.applied))
        else _NOT_REACHED
        for found in export_with(default_table() | dict(spare), calls, guard, examples)
    ]


def _without_entry(examples: Mapping[str, Example], calls: list[Call], guard: Guard) -> list[Export]:
    """Export each call without its own entry. An operator that stays whole meets no other, so one table serves all."""
    removed = {call.target for call in calls}
    table = {op: each for op, each in default_table().items() if overload_name(op) not in removed}
    return [
        Export("runs", operators=found.operators) if found.operators == (call.target,) else _NOT_REACHED
        for call, found in zip(calls, export_with(table, calls, guard, examples), strict=True)
    ]
