"""Chooses the calls of each public name, differentiates them and exports them."""

import operator
import re
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Any

import torch
from msgspec.structs import replace

from torch_atlas.calls.call import TRAINING_MODE, UNEVEN_SIZES, Call, Change
from torch_atlas.calls.extract.python.finding import Chosen, choose_all
from torch_atlas.calls.extract.python.names import public_names
from torch_atlas.calls.extract.python.running import inputs_of, model_of
from torch_atlas.core.digests import digest
from torch_atlas.core.events import Request
from torch_atlas.core.grouping import by_key
from torch_atlas.features.python_api.records import ExportPath, PythonCalls, PythonChoice, TriedCall
from torch_atlas.observe.backward import BACKWARD, Backward
from torch_atlas.observe.exports import EXPORT, OperatorSet
from torch_atlas.observe.extract.backward import observe_backward
from torch_atlas.observe.extract.exporting import (
    ExportJob,
    StageReader,
    Stages,
    Traced,
    export_all,
    nodes_by_call,
    operators_in,
)
from torch_atlas.observe.extract.notebook import Notebook, failure
from torch_atlas.worker import patches
from torch_atlas.worker.isolation import Guard, LostStepError
from torch_atlas.worker.loading import load_operators
from torch_atlas.worker.messages import export_error_text
from torch_atlas.worker.values import leaves

_BATCH_SIZE = 32
_BACKWARD_SECONDS = 120
_DIGEST_LENGTH = 12


def extract(request: Request) -> PythonCalls:
    notebook = Notebook(request, PythonCalls)
    patches.apply(patches.FOR_EXPORT)
    load_operators(request.project)
    # Whether a call warns must not depend on what ran before it.
    torch.set_warn_always(True)
    chosen = choose_all([name for name in public_names() if not request.only or name in request.only])
    calls = [call for each in chosen.values() for call in each.calls]
    notebook.observe(BACKWARD, [[call] for call in calls], Backward, _backward, "differentiating Python calls")
    warnings = {call.id: said for each in chosen.values() for call, said in zip(each.calls, each.warnings, strict=True)}
    new = [call for call in calls if not notebook.known(EXPORT, call, ExportPath)]
    _export(notebook, new, warnings, {call.id for call in new if not chosen[call.target].gives_tensors})
    tried = notebook.survey(targets={name: PythonChoice(tuple(each.calls)) for name, each in chosen.items()})
    shown = {name: _worth_showing(tried.of(name).calls, each) for name, each in chosen.items()}
    return replace(tried, targets=shown).restricted(shown)


def _backward(calls: list[Call], guard: Guard) -> list[Backward]:
    [call] = calls
    try:
        with guard.step(BACKWARD, _BACKWARD_SECONDS):
            model = model_of(call)
            return [observe_backward(model, inputs_of(call), model.parameters(), list(call.inputs))]
    except LostStepError as lost:
        return [failure(Backward, lost)]


def _export(notebook: Notebook[PythonCalls], calls: list[Call], warnings: dict[str, str], doubtful: set[str]) -> None:
    """Note the path of each call. Export is likely to refuse those whose ids are in ``doubtful``."""

    def exported(batch: list[Call], read: StageReader[Any], guard: Guard) -> list[Stages[Any]]:
        apart = [place for place, call in enumerate(batch) if call.id in doubtful]
        return export_all(list(map(ExportJob.of, batch)), read, guard, apart)

    def graphs(batch: list[Call], guard: Guard) -> list[str]:
        return ["".join(each.results) for each in exported(batch, read_graphs, guard)]

    def path(call: Call, found: Stages[OperatorSet]) -> ExportPath:
        ending = failure(ExportPath, found.error, export_error_text) if found.error else ExportPath("runs")
        return replace(ending, stages=found.results, graph=graph_of[call.id], warning=warnings[call.id])

    def paths(batch: list[Call], guard: Guard) -> list[ExportPath]:
        return list(map(path, batch, exported(batch, _read_paths, guard)))

    recorded = notebook.in_batches(graphs, calls, "exporting Python calls", _BATCH_SIZE)
    graph_of = {call.id: each if isinstance(each, str) else "" for call, each in zip(calls, recorded, strict=True)}
    doubtful |= {key for key, graph in graph_of.items() if not graph}
    # Decomposing is the slow stage, so it is done once for each graph. A call that has none fails by itself.
    groups = by_key(((graph_of[call.id] or call.id, warnings[call.id]), call) for call in calls)
    notebook.observe(EXPORT, list(groups.values()), ExportPath, paths, "decomposing them", _BATCH_SIZE)


def read_graphs(traced: Traced) -> Iterator[dict[int, str]]:
    """Yield a digest of each call's graph, of the order in which it takes its inputs, and of its outputs."""
    graph, nodes = traced.program.graph, nodes_by_call(traced.program, traced.batch)
    inputs, outputs = graph.find_nodes(op="placeholder"), iter(graph.output_node().args[0])
    yield {place: _digest(inputs, nodes[place], list(islice(outputs, traced.outputs[place]))) for place in traced.batch}


def _digest(inputs: list[Any], nodes: list[Any], outputs: list[Any]) -> str:
    places: dict[Any, int] = {}

    def value(node: Any) -> Any:
        if node.target is operator.getitem:
            return value(node.args[0]), node.args[1]
        tensors = [each for each in leaves(node.meta.get("val")) if torch.is_tensor(each)]
        layouts = [(t.dtype, t.shape, t.stride() if t.layout == torch.strided else t.layout) for t in tensors]
        return places.setdefault(node, len(places)), layouts, [each.requires_grad for each in tensors]

    steps = [(n.target, torch.fx.map_arg((n.args, dict(n.kwargs)), value), value(n), len(n.users)) for n in nodes]
    results = list(torch.fx.map_arg(outputs, value))
    order = [places[each] for each in inputs if each in places]
    # Sizes that depend on data, and the nodes that check them, are numbered through the whole batch.
    numbers: dict[str, int] = {}
    text = re.sub(r" on node '\w+'", "", repr([order, steps, results]))
    text = re.sub(r"\bu\d+\b", lambda found: f"u{numbers.setdefault(found[0], len(numbers))}", text)
    return digest(text.encode())[:_DIGEST_LENGTH]


def _read_paths(traced: Traced) -> Iterator[dict[int, OperatorSet]]:
    program = traced.program
    for stage in (lambda: program, lambda: program.run_decompositions({}), program.run_decompositions):
        yield {place: operators_in(nodes) for place, nodes in nodes_by_call(stage(), traced.batch).items()}


def _worth_showing(tried: Sequence[TriedCall], chosen: Chosen) -> PythonChoice:
    """Keep the typical call, the other real ones, and the variants that show something new."""
    if not tried:
        return PythonChoice(reason=chosen.reason)
    typical, *others = tried
    kept: list[TriedCall] = []
    same: list[TriedCall] = []
    unchanged = {typical.export.graph, *(each.export.graph for each in others if each.call.id == chosen.ours)}
    for each in others:
        # A backend may take one word or flag and refuse another, where the operators are the same.
        is_a_choice = each.call.id in chosen.choices and each.export.graph not in unchanged
        if is_a_choice or _is_always_shown(each.call, chosen):
            kept.append(each)
        elif TRAINING_MODE in each.call.differs:
            kept += [each] if _operators([each]) - _operators([typical, *kept]) else []
        elif not any(one.path == each.path and _changed(one) <= _changed(each) for one in (*kept, *same)):
            (same if each.path == typical.path else kept).append(each)
    calls = tuple(each.call for each in (typical, *kept))
    return PythonChoice(calls, same_path=tuple(each.call.differs for each in same), working=chosen.working)


def _is_always_shown(call: Call, chosen: Chosen) -> bool:
    if call.origin == "model" or call.id == chosen.working:
        return True
    # Our own typical call has the rank of our sample, which by itself tells nothing.
    is_our_typical = call.id == chosen.ours and any(each.kind != "rank" for each in call.differs)
    return is_our_typical or UNEVEN_SIZES in call.differs or call.differs == (TRAINING_MODE,)


def _operators(calls: Sequence[TriedCall]) -> set[str]:
    return {name for each in calls for names in (*each.export.stages, each.backward.operators) for name in names}


def _changed(tried: TriedCall) -> set[Change]:
    """Return a call's changes without their numbers and flags, since a second value of those seldom adds anything."""
    return {
        replace(each, value="") if each.kind == "value" and not each.value.startswith("'") else each
        for each in tried.call.differs
    }
