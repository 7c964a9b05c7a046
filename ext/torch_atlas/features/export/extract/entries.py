"""Runs one table's entry on an overload's examples."""

from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import torch
from msgspec.structs import replace

from torch_atlas.calls.extract.overloads.example import Example, invoke, parameters
from torch_atlas.calls.extract.overloads.kernels import has_own_cpu_kernel
from torch_atlas.features.export.extract.judging import NOT_FINITE, SELF_COMPARED, Execution, edge_examples, judge, run
from torch_atlas.features.export.extract.recorder import Recorder
from torch_atlas.features.export.extract.tables import is_composite_entry
from torch_atlas.features.export.traces import (
    DIFFERS_ON_GUESSES,
    Comparison,
    Difference,
    EntryTrace,
    NoGraph,
    TracedGraph,
)
from torch_atlas.observe.exports import OperatorSet
from torch_atlas.observe.extract.notebook import failure
from torch_atlas.worker.isolation import Guard
from torch_atlas.worker.live_tables import torchs_table_for
from torch_atlas.worker.loading import overload_name
from torch_atlas.worker.messages import error_text

#: An entry that never returns would otherwise cost the time limit for each example.
_MOST_HANGS = 2


class EntryRunner:
    def __init__(self, table: str, op: Any, function: Any, guard: Guard) -> None:
        self._table, self._op, self._function, self._guard = table, op, function, guard
        self._graphs: dict[OperatorSet, TracedGraph] = {}
        self._failures: dict[tuple[str, str], NoGraph] = {}
        self._verdicts: Counter[str] = Counter()
        self._differences: list[tuple[tuple[bool, int], Difference]] = []
        #: The example behind each graph.
        self.graph_examples: list[Example] = []

    def trace(self, examples: Sequence[Example]) -> EntryTrace:
        hangs = 0
        for index, example in enumerate(examples):
            try:
                self._trace(f"{self._table} {index}", example)
            except Exception as error:
                found = failure(NoGraph, error, inputs=example.text, origin=example.origin)
                if isinstance(error, TypeError) and self._trace_without_outs(f"{self._table} {index}", example):
                    found = replace(found, message=f"{found.message}. The graphs are of calls without out=.")
                self._fail(found)
                if (hangs := hangs + (found.outcome == "hangs")) >= _MOST_HANGS:
                    break
        failures = tuple(self._failures.values())
        smallest = min(self._differences, key=lambda pair: pair[0])[1] if self._differences else None
        matched = self._verdicts.pop("", 0)
        comparison = Comparison(matched, len(self._differences), smallest, dict(sorted(self._verdicts.items())))
        outcome = "runs" if self._graphs else failures[0].outcome
        return EntryTrace(outcome, graphs=tuple(self._graphs.values()), failures=failures, comparison=comparison)

    def _trace_without_outs(self, step: str, example: Example) -> bool:
        """Try again without the out= arguments, which some entries of an out= overload do not take."""
        outs = {each.name for each in parameters(self._op) if each.is_out}
        if not outs:
            return False
        rest = Example({name: each for name, each in example.arguments.items() if name not in outs}, example.origin)
        arguments = rest.fresh()
        try:
            with self._guard.step(f"{step} without out"), Recorder(arguments) as recorder:
                result = invoke(self._function, self._op, arguments)
        except Exception:
            return False
        if result is not NotImplemented:
            self._keep_graph(rest, recorder, result)
            self._verdicts["the entry does not take the out= arguments"] += 1
        return result is not NotImplemented

    def _trace(self, step: str, example: Example) -> None:
        arguments = example.fresh()
        recorder = Recorder(arguments)
        returned = []

        def execute() -> Any:
            with torch.jit.optimized_execution(False), recorder:
                returned.append(invoke(self._function, self._op, arguments))
            return returned[0]

        with self._guard.step(step):
            actual = Execution.of(self._op, arguments, execute)
        if returned[0] is NotImplemented:
            self._fail(NoGraph("declines", inputs=example.text, origin=example.origin))
            return
        if tuple(sorted(recorder.operators)) not in self._graphs:
            self.graph_examples.append(example)
        self._keep_graph(example, recorder, returned[0])
        verdict = self._compare(step, example, actual, recorder)
        if isinstance(verdict, Difference):
            self._differences.append(((example.size == 0, example.size), verdict))
        else:
            self._verdicts[verdict] += 1

    def _compare(self, step: str, example: Example, actual: Execution, recorder: Recorder) -> Difference | str:
        composite = is_composite_entry(self._function) and not has_own_cpu_kernel(self._op)
        if composite or recorder.operators == {overload_name(self._op)}:
            return SELF_COMPARED
        try:
            with self._guard.step(f"compare {step}"):
                verdict = judge(self._op, self._function, example, actual)
        except Exception:
            return "the results are of a kind that we cannot compare"
        return verdict if _differs(verdict) else self._difference_on_edges(step, example) or verdict

    def _difference_on_edges(self, step: str, example: Example) -> Difference | str:
        """Try a user's entry on harder values. A variant that eager mode refuses says nothing."""
        if torchs_table_for(self._op, self._table, self._function):
            return ""
        left_open = ""
        for label, variant in edge_examples(self._op, example):
            with suppress(Exception):
                with self._guard.step(f"{step} with {label} in eager mode"):
                    run(self._op, self._op, variant.fresh())
                verdict = self._on_edge(f"{step} with {label}", variant)
                if isinstance(verdict, Difference):
                    return replace(verdict, detail=f"With {label}: {verdict.detail}")
                if _differs(verdict):
                    return verdict
                if verdict == NOT_FINITE:
                    left_open = verdict
        return left_open

    def _on_edge(self, step: str, variant: Example) -> Difference | str:
        try:
            with self._guard.step(step):
                actual = run(self._function, self._op, variant.fresh())
        except Exception as error:
            return Difference(variant.text, "values", f"The entry fails: {error_text(error)}", variant.origin)
        with self._guard.step(f"compare {step}"):
            return judge(self._op, self._function, variant, actual)

    def _keep_graph(self, example: Example, recorder: Recorder, result: Any) -> None:
        operators = tuple(sorted(recorder.operators))
        if known := self._graphs.get(operators):
            self._graphs[operators] = replace(known, examples=known.examples + 1)
            return
        returns = recorder.text(result)
        self._graphs[operators] = TracedGraph(
            operators,
            example.text,
            example.origin,
            calls=tuple(recorder.calls),
            omitted=recorder.omitted,
            returns=returns[1:-1] if isinstance(result, tuple) else returns,
            outputs=recorder.names_in(result),
        )

    def _fail(self, found: NoGraph) -> None:
        key = found.outcome, found.message.partition(":")[0]
        known = self._failures.get(key)
        self._failures[key] = replace(known, examples=known.examples + 1) if known else found


def _differs(verdict: Difference | str) -> bool:
    return isinstance(verdict, Difference) or verdict == DIFFERS_ON_GUESSES
