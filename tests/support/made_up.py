"""A tiny made-up torch, for results that can be worked out by hand."""

from support.facts import Snapshot, stored_facts
from torch_atlas.core.catalog import Catalog
from torch_atlas.core.environment import Build
from torch_atlas.features.export.tables import DecompositionTable, Entry
from torch_atlas.features.export.traces import EntryTrace, OverloadTraces, TracedGraph, Traces
from torch_atlas.features.operators.records import Operators, Overload


def full(name):
    return f"aten.{name}" if "." in name else f"aten.{name}.default"


def catalog_of(graphs, *extra):
    """``graphs`` gives, for each entry of the export table, the operators of each graph. No graph means not run."""
    names = {*graphs, *(name for found in graphs.values() for graph in found for name in graph.split())}
    overloads = {full(name): Overload(full(name), "") for name in names} | {each.name: each for each in extra}
    table = DecompositionTable("export", entries=tuple(Entry(full(name), "python") for name in graphs))
    traces = {full(name): OverloadTraces(entries={"export": _trace(found)}) for name, found in graphs.items()}
    build = Build("9.9.0", "", "", "", "")
    snapshot = Snapshot(
        build=build, operators=Operators(tuple(overloads.values())), tables={"export": table}, traces=Traces(traces)
    )
    return Catalog(stored_facts(snapshot))


def _trace(graphs):
    found = tuple(TracedGraph(tuple(sorted(map(full, graph.split()))), "") for graph in graphs)
    return EntryTrace("traced" if graphs else "not-run", found)
