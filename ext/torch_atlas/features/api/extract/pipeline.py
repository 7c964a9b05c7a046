"""The stages of observing: choose the calls of each name, differentiate them, and export them."""

import inspect
import logging
import re
from collections.abc import Hashable

import torch
from msgspec.structs import replace

from torch_atlas.core.request import Request
from torch_atlas.features.api.extract.backward import backwards
from torch_atlas.features.api.extract.choosing import choose_all
from torch_atlas.features.api.extract.dynamic import with_dynamic_shapes
from torch_atlas.features.api.extract.exporting import in_batches, read_graphs, read_paths
from torch_atlas.features.api.extract.names import public_names
from torch_atlas.features.api.records import RECORDED, Call, Calls, Dynamic, Observed
from torch_atlas.worker import patches
from torch_atlas.worker.loading import load_operators

_CHOICE = re.compile(r"=('|True$|False$)")


def extract(request: Request) -> Calls:
    # Export logs each failure at length before it raises.
    logging.disable(logging.CRITICAL)
    patches.apply(patches.FOR_EXPORT)
    load_operators(request.project)
    # Whether a call warns must not depend on what ran before it.
    torch.set_warn_always(True)
    chosen = choose_all([name for name in public_names() if not request.only or name in request.only])
    owners = [name for name, each in chosen.items() for _ in each.calls]
    calls = [call for each in chosen.values() for call in each.calls]
    calls = [replace(call, backward=each) for call, each in zip(calls, backwards(calls), strict=True)]
    by_name: dict[str, list[Call]] = {name: [] for name in chosen}
    for name, call in zip(owners, _with_paths(calls, [not chosen[name].gives_tensors for name in owners]), strict=True):
        by_name[name].append(call)
    dynamic = _dynamic_shapes({name: each[0] for name, each in by_name.items() if each and each[0].graph})
    return Calls({name: _observed(by_name[name], dynamic.get(name), each.reason) for name, each in chosen.items()})


def _with_paths(calls: list[Call], apart: list[bool]) -> list[Call]:
    """Decomposing is the slow stage, so it is done once for each graph."""
    recorded = in_batches(calls, apart, read_graphs, "exporting Python calls")
    graphs = ["".join(each.stages) for each in recorded]
    places = sorted({graph: place for place, graph in enumerate(graphs) if graph}.values())
    found = in_batches([calls[i] for i in places], [apart[i] for i in places], read_paths, "decomposing them")
    paths = {graphs[place]: path for place, path in zip(places, found, strict=True)}
    results = (paths.get(graph, first) for graph, first in zip(graphs, recorded, strict=True))
    return [
        replace(call, stages=tuple(map(tuple, result.stages)), graph=graph, error=result.error)
        for call, graph, result in zip(calls, graphs, results, strict=True)
    ]


def _dynamic_shapes(ordinary: dict[str, Call]) -> dict[str, Dynamic | None]:
    def key(name: str, call: Call) -> Hashable:
        """A binding in C++ only passes its arguments on, so a function and its method fare alike."""
        only_passes_on = call.operators(RECORDED) and not (
            call.module or inspect.isfunction(public_names()[name].value)
        )
        return (call.graph, *call.inputs) if only_passes_on else name

    calls = {key(name, call): call for name, call in ordinary.items()}
    found = dict(zip(calls, with_dynamic_shapes(list(calls.values())), strict=True))
    return {name: found[key(name, call)] for name, call in ordinary.items()}


def _observed(calls: list[Call], dynamic: Dynamic | None, reason: str) -> Observed:
    if not calls:
        return Observed(reason=reason)
    ordinary, *others = calls
    kept: list[Call] = []
    same: list[Call] = []
    for call in others:
        # A backend may take one word or flag and refuse another, where the operators are the same.
        if call.graph != ordinary.graph and all(map(_CHOICE.search, call.differs)):
            kept.append(call)
        elif not _adds_nothing(call, [*kept, *same]):
            (same if call.path == ordinary.path else kept).append(call)
    return Observed((ordinary, *kept), tuple(each.differs for each in same), dynamic)


def _adds_nothing(call: Call, earlier: list[Call]) -> bool:
    """A call that differs in less, or only in the numbers of the same arguments, has its path."""

    def changed(one: Call) -> set[str]:
        return {each if "='" in each else each.partition("=")[0] for each in one.differs}

    return any(each.path == call.path and changed(each) <= changed(call) for each in earlier)
