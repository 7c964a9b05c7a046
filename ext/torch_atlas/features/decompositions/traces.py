"""What was observed by running decompositions and export.

Overloads are named as in ``aten.add.Tensor``. An ``inputs`` text such as ``self=f32[2, 3], dim=1`` gives every argument
that is not at its default, and a tensor's dtype, shape and, unless it is contiguous, strides. Export sees no tensor
values, so two exports of one overload with equal texts had the same inputs.
"""

from collections.abc import Iterable, Mapping
from typing import Literal

from msgspec.structs import replace

from torch_atlas.core.record import Record
from torch_atlas.features.operators.records import Origin

TraceOutcome = Literal["traced", "declines", "raises", "crashes", "hangs", "not-run"]
OperatorSet = tuple[str, ...]
#: Two of the reasons in Comparison.not_compared.
DIFFERS_BY_ROUNDING = "they are further apart than the tolerance, but by rounding alone"
DIFFERS_ON_GUESSES = "they differ on inputs that we guessed, which may be invalid"


class GraphLine(Record, frozen=True):
    """One line of a graph."""

    operator: str
    arguments: str = ""
    #: Names given to the tensors that it returns.
    results: tuple[str, ...] = ()
    #: Names of the inputs and earlier results among its arguments.
    reads: tuple[str, ...] = ()


class TracedGraph(Record, frozen=True):
    """The examples on which an entry produced one set of operators, with the calls of the simplest of them."""

    #: Sorted. Empty if the entry returns without calling an operator.
    operators: OperatorSet
    inputs: str
    origin: Origin = "opinfo"
    examples: int = 1
    #: The first calls, in order; ``omitted`` counts the rest.
    calls: tuple[GraphLine, ...] = ()
    omitted: int = 0
    returns: str = ""
    #: Names of the tensors in ``returns``.
    outputs: tuple[str, ...] = ()


class NoGraph(Record, frozen=True):
    """The examples on which an entry gave no graph for one reason, with the simplest of them."""

    outcome: TraceOutcome
    inputs: str
    detail: str = ""
    origin: Origin = "opinfo"
    examples: int = 1


class Difference(Record, frozen=True):
    """The smallest example on which an entry and the eager operator disagree."""

    inputs: str
    aspect: Literal["structure", "shape", "dtype", "values"]
    detail: str
    origin: Origin = "opinfo"


class Comparison(Record, frozen=True):
    """Numbers of examples, by how the entry's result compares with the eager operator's."""

    matched: int = 0
    differed: int = 0
    smallest: Difference | None = None
    #: Reason to number of examples.
    not_compared: dict[str, int] = {}


class EntryTrace(Record, frozen=True):
    """One table's entry for one overload."""

    #: ``traced`` if any example gave a graph.
    outcome: TraceOutcome
    #: The main graph, that of the simplest example, comes first.
    graphs: tuple[TracedGraph, ...] = ()
    failures: tuple[NoGraph, ...] = ()
    comparison: Comparison = Comparison()
    #: Why it was not run.
    reason: str = ""

    @property
    def operator_sets(self) -> tuple[OperatorSet, ...]:
        return tuple(graph.operators for graph in self.graphs)

    @property
    def operators(self) -> OperatorSet:
        """Every operator that some example produced."""
        return tuple(sorted({name for graph in self.graphs for name in graph.operators}))

    @property
    def always(self) -> OperatorSet:
        """The operators that every traced example produced."""
        return tuple(name for name in self.operators if all(name in graph.operators for graph in self.graphs))


class ExpansionNode(Record, frozen=True):
    """An operator, and what it became when a table was applied again and again to one example."""

    operator: str
    #: ``composite``: in no table, but expanded by its own kernel. ``cycle``: met again inside its own expansion.
    how: Literal["kept", "entry", "composite", "declines", "raises", "cycle"] = "kept"
    steps: tuple["ExpansionNode", ...] = ()


class Expansion(Record, frozen=True):
    inputs: str
    root: ExpansionNode


class ExportResult(Record, frozen=True):
    """What ``torch.export.export(...).run_decompositions()`` left of one call."""

    inputs: str
    #: Sorted. Python's own functions, such as ``getitem``, are left out.
    operators: OperatorSet = ()
    #: Set if export failed.
    error: str = ""
    origin: Origin = "opinfo"
    #: What sets it apart from the ordinary call, which is the first, as in ``float16`` or ``training=True``.
    differs: str = ""
    #: The dimensions of its tensors were dynamic.
    dynamic: bool = False
    #: The entries that export applied, in order. None if they were not noted: after a crash, or in an old snapshot.
    applied: tuple[str, ...] | None = None
    #: The other operators for which it looked for an entry, and that are not left, as they were dead code.
    seen: tuple[str, ...] = ()


class OptIn(Record, frozen=True):
    """Entries of another table with which real export left only Core ATen operators."""

    table: str
    entries: tuple[str, ...]
    inputs: str
    operators: OperatorSet = ()


class OverloadTraces(Record, frozen=True):
    #: How many examples the eager operator accepted. If none, ``reason`` says why.
    examples: int = 0
    reason: str = ""
    #: False if this build has no kernel that takes dense CPU tensors.
    runs_on_cpu: bool = True
    #: By table.
    entries: dict[str, EntryTrace] = {}
    expansions: dict[str, Expansion] = {}
    exports: tuple[ExportResult, ...] = ()
    opt_in: OptIn | None = None
    #: Whether real export kept the operator once its key was out of the default table.
    kept_without_entry: bool = False


class Traces(Record, frozen=True):
    overloads: dict[str, OverloadTraces] = {}

    def merged(self, other: "Traces") -> "Traces":
        """``other`` laid over these, table by table. Export results stay unless ``other`` has some."""
        overloads = dict(self.overloads)
        for name, new in other.overloads.items():
            old = overloads.get(name, new)
            overloads[name] = replace(
                new if new.exports or not old.examples else old,
                entries=old.entries | new.entries,
                expansions=old.expansions | new.expansions,
            )
        return Traces(dict(sorted(overloads.items())))

    def with_shared_entries(self, table: str, taken_from: Mapping[str, str]) -> "Traces":
        """An entry that ``table`` took from another table does there what it does in that one."""
        overloads = dict(self.overloads)
        for name, origin in taken_from.items():
            if entry := self.entry(origin, name):
                overloads[name] = replace(overloads[name], entries=overloads[name].entries | {table: entry})
        return Traces(overloads)

    def restricted(self, names: Iterable[str]) -> "Traces":
        wanted = set(names)
        return Traces({name: traces for name, traces in self.overloads.items() if name in wanted})

    def entry(self, table: str, overload: str) -> EntryTrace | None:
        traces = self.overloads.get(overload)
        return traces.entries.get(table) if traces else None

    def operator_sets(self, table: str, overload: str) -> tuple[OperatorSet, ...]:
        """The distinct sets that a table's entry produced, the main one first. No set at all means unknown."""
        entry = self.entry(table, overload)
        return entry.operator_sets if entry else ()

    def exports(self, overload: str) -> tuple[ExportResult, ...]:
        traces = self.overloads.get(overload)
        return traces.exports if traces else ()

    def exports_to(self, overload: str) -> tuple[OperatorSet, ...]:
        """The distinct sets that default export left, the ordinary call's first. None at all if that one has none."""
        results = self.exports(overload)
        if results and results[0].error:
            return ()
        return tuple(dict.fromkeys(result.operators for result in results if not result.error))
