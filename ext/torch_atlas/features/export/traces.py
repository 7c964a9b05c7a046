"""What was observed by running decompositions and export on the samples of overloads."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import product
from typing import Any, Literal, NamedTuple, Self

from msgspec.structs import replace

from torch_atlas.calls.call import Choice, Origin
from torch_atlas.core.record import Record
from torch_atlas.core.spellings import HIGHER_ORDER
from torch_atlas.features.export.tables import DecompositionTable
from torch_atlas.observe.exports import EXPORT, Export, OperatorSet
from torch_atlas.observe.observation import Observation
from torch_atlas.observe.report import Report, Seen, Survey

#: The names of the probes. Each of the last three is followed by the name of a table.
WITHOUT_ENTRY = "export without its entry"
ENTRY, EXPANSION, OPT_IN = "entry in ", "expansion with ", "export with entries of "
OPT_IN_TABLES = ("decomp", "inductor")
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


class NoGraph(Observation, frozen=True):
    """The examples on which an entry gave no graph for one reason, with the simplest of them."""

    inputs: str = ""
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


class EntryTrace(Observation, frozen=True, tag="entry"):
    """What one table's entry did with the typical call and its variants. It ``runs`` if any of them gave a graph."""

    #: The main graph, that of the simplest example, comes first.
    graphs: tuple[TracedGraph, ...] = ()
    failures: tuple[NoGraph, ...] = ()
    comparison: Comparison = Comparison()

    @property
    def operators(self) -> OperatorSet:
        """List every operator that some example produced."""
        return tuple(sorted({name for graph in self.graphs for name in graph.operators}))

    @property
    def always(self) -> OperatorSet:
        """List the operators that every traced example produced."""
        return tuple(name for name in self.operators if all(name in graph.operators for graph in self.graphs))


class ExpansionNode(Record, frozen=True):
    """An operator, and what it became when a table was applied again and again to one example."""

    operator: str
    #: ``composite``: in no table, but expanded by its own kernel. ``cycle``: met again inside its own expansion.
    how: Literal["kept", "entry", "composite", "declines", "raises", "cycle"] = "kept"
    steps: tuple["ExpansionNode", ...] = ()


class Expansion(Observation, frozen=True, tag="expansion"):
    inputs: str = ""
    root: ExpansionNode = ExpansionNode("")


class OptIn(NamedTuple):
    """Entries of another table with which real export left only Core ATen operators."""

    table: str
    entries: tuple[str, ...]
    inputs: str
    operators: OperatorSet


class OverloadChoice(Choice, frozen=True):
    #: How many examples the eager operator accepted.
    examples: int = 0
    #: It is false if this build has no kernel that takes dense CPU tensors.
    runs_on_cpu: bool = True

    def merged(self, later: Self) -> Self:
        """Also keep the reason why a later run had no call, since that is why the user's entry was not run."""
        return replace(super().merged(later), reason=later.reason)


class Traces(Survey[OverloadChoice, Export | EntryTrace | Expansion], frozen=True):
    """The calls of each overload, with what export and each table's entry made of them."""

    def for_tables(self, tables: Sequence[DecompositionTable]) -> "Traces":
        """Adapt PyTorch's traces to a project's tables, which share some of its entries and replace others."""

        def adapted(report: Report[Any]) -> Report[Any]:
            seen = defaultdict(dict, {probe: dict(each) for probe, each in report.observations.items()})
            for table in tables:
                for name, source in table.taken_from.items():
                    traces = report.observations.get(ENTRY + source, {})
                    seen[ENTRY + table.name] |= {key: traces[key] for key in ids(name) if key in traces}
                # If the user's entry cannot be observed, the one that it replaced must not speak for it.
                for name, kind in product(table.own, (ENTRY, EXPANSION)):
                    for key in ids(name):
                        seen[kind + table.name].pop(key, None)
            return Report(report.environment, {probe: each for probe, each in seen.items() if each})

        def ids(overload: str) -> list[str]:
            return [call.id for call in self.calls_of(overload)]

        return replace(self, reports=tuple(map(adapted, self.reports))) if tables else self

    def reason(self, overload: str) -> str:
        """Say why an overload has no call, if we know."""
        return self.targets[overload].reason if overload in self.targets else ""

    def entry(self, table: str, overload: str) -> EntryTrace:
        """Return what the table's entry did, or else say why it was not run."""
        for _, trace in self.seen(ENTRY + table, overload, EntryTrace):
            return trace
        if overload.startswith(HIGHER_ORDER):
            return EntryTrace("not-run", "A higher-order operator has no schema to make examples from.")
        return EntryTrace("not-run", self.reason(overload) or "It is not among the stored traces.")

    def expansion(self, table: str, overload: str) -> Expansion | None:
        return next((each for _, each in self.seen(EXPANSION + table, overload, Expansion)), None)

    def operator_sets(self, table: str, overload: str) -> tuple[OperatorSet, ...]:
        """Return the distinct sets that a table's entry produced, the main one first. None at all means unknown."""
        return tuple(graph.operators for graph in self.entry(table, overload).graphs)

    def exports(self, overload: str) -> list[Seen[Export]]:
        """List what default export made of each call, the typical one first."""
        return self.seen(EXPORT, overload, Export)

    def exports_to(self, overload: str) -> tuple[OperatorSet, ...]:
        """Return the distinct sets that default export left. There is none unless the typical call has one."""
        results = [each for _, each in self.exports(overload)]
        if results and results[0].error:
            return ()
        return tuple(dict.fromkeys(each.operators for each in results if not each.error))

    def opt_in(self, overload: str) -> OptIn | None:
        found = ((table, each) for table in OPT_IN_TABLES for each in self.seen(OPT_IN + table, overload, Export))
        reaching = (
            OptIn(table, e.applied, call.text, e.operators) for table, (call, e) in found if e.outcome == "runs"
        )
        return next(reaching, None)

    def is_kept_without_entry(self, overload: str) -> bool:
        """Say whether real export kept the overload whole once its key was out of the default table."""
        return any(each.operators == (overload,) for _, each in self.seen(WITHOUT_ENTRY, overload, Export))
