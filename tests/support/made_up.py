"""A tiny made-up torch, for results that can be worked out by hand."""

from support.facts import Snapshot, stored_facts
from torch_atlas.calls.call import Call
from torch_atlas.core.catalog import Catalog
from torch_atlas.core.environment import Build
from torch_atlas.features.export.tables import DecompositionTable, TableEntry
from torch_atlas.features.export.traces import ENTRY, EntryTrace, OverloadChoice, TracedGraph, Traces
from torch_atlas.features.operators.records import Operators, Overload
from torch_atlas.observe.report import Report


def full(name):
    return f"aten.{name}" if "." in name else f"aten.{name}.default"


def catalog_of(graphs, *extra):
    """``graphs`` gives, for each entry of the export table, the operators of each graph. No graph means not run."""
    names = {*graphs, *(name for found in graphs.values() for graph in found for name in graph.split())}
    overloads = {full(name): Overload(full(name), "") for name in names} | {each.name: each for each in extra}
    table = DecompositionTable("export", entries=tuple(TableEntry(full(name), "python") for name in graphs))
    traces = traces_of(ENTRY + "export", *((Call(full(name)), _trace(found)) for name, found in graphs.items()))
    build = Build("9.9.0", "", "", "", "")
    snapshot = Snapshot(
        build=build, operators=Operators(tuple(overloads.values())), tables={"export": table}, traces=traces
    )
    return Catalog(stored_facts(snapshot))


def _trace(graphs):
    found = tuple(TracedGraph(tuple(sorted(map(full, graph.split()))), "") for graph in graphs)
    return EntryTrace("runs" if graphs else "not-run", graphs=found)


def traces_of(probe, *pairs):
    """Each pair is a call, and what the probe observed of it."""
    targets = {
        name: OverloadChoice(tuple(call for call, _ in pairs if call.target == name))
        for name in {call.target for call, _ in pairs}
    }
    return Traces(targets, (Report(observations={probe: {call.id: each for call, each in pairs}}),))
