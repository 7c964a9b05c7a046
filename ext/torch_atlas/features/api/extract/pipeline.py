"""The stages of observing: choose the calls of each name, then export them."""

import logging
from collections.abc import Sequence
from functools import partial
from typing import TypeVar

import torch
from msgspec.structs import replace

from torch_atlas.core.request import Request
from torch_atlas.features.api.extract.backward import backwards
from torch_atlas.features.api.extract.choosing import Chosen, choose, choose_without_samples
from torch_atlas.features.api.extract.exporting import Exported, Reader, export_all, read_graphs, read_paths
from torch_atlas.features.api.extract.names import public_names
from torch_atlas.features.api.extract.samples import covered, operators_named_for
from torch_atlas.features.api.records import Call, Calls, Observed
from torch_atlas.features.operators.extract.examples.supply import ExampleSupply
from torch_atlas.worker import patches
from torch_atlas.worker.isolation import LostStepError, run_isolated
from torch_atlas.worker.loading import dispatcher_overloads, load_operators

T = TypeVar("T")

_BATCH_SIZE = 32


def extract(request: Request) -> Calls:
    # Export logs each failure at length before it raises.
    logging.disable(logging.CRITICAL)
    patches.apply(patches.FOR_EXPORT)
    load_operators(request.project)
    # Whether a call warns must not depend on what ran before it.
    torch.set_warn_always(True)
    chosen = choose_all([name for name in public_names() if not request.only or name in request.only])
    calls = [call for each in chosen.values() for call in each.calls]
    calls = [replace(call, backward=each) for call, each in zip(calls, backwards(calls), strict=True)]
    exported = iter(_with_paths(calls, [not each.gives_tensors for each in chosen.values() for _ in each.calls]))
    return Calls({name: _observed([next(exported) for _ in each.calls], each.reason) for name, each in chosen.items()})


def choose_all(names: list[str]) -> dict[str, Chosen]:
    # Read once, for all the workers.
    covered()
    found = dict(zip(names, map(_or_lost, run_isolated(choose, names, "choosing Python calls")), strict=True))
    if rest := [name for name in names if not found[name].calls]:
        ops = dispatcher_overloads()
        supply = ExampleSupply(ops, [op for name in rest for op in operators_named_for(public_names()[name])])
        again = run_isolated(lambda name, guard: choose_without_samples(name, supply, guard), rest, "guessing calls")
        for name, each in zip(rest, map(_or_lost, again), strict=True):
            found[name] = each if each.calls or name not in covered() else found[name]
    return found


def _or_lost(result: Chosen | LostStepError) -> Chosen:
    return (
        Chosen(reason=f"Preparing its inputs {result.outcome}: {result}.")
        if isinstance(result, LostStepError)
        else result
    )


def in_batches(
    calls: Sequence[Call], apart: Sequence[bool], read: Reader[T], what: str, *, dynamic: bool = False
) -> list[Exported[T]]:
    """A failure costs a batch much of its work, so the calls that are likely to fail are exported ``apart``."""
    together = [place for place in range(len(calls)) if not apart[place]]
    batches = [together[start : start + _BATCH_SIZE] for start in range(0, len(together), _BATCH_SIZE)]
    batches += [[place] for place in range(len(calls)) if apart[place]]
    work = partial(export_all, read=read, dynamic=dynamic)
    answers = run_isolated(lambda batch, guard: work([calls[each] for each in batch], guard=guard), batches, what)
    found: dict[int, Exported[T]] = {}
    for batch, answer in zip(batches, answers, strict=True):
        lost: list[Exported[T]] = [Exported(error=str(answer))] * len(batch)
        found |= zip(batch, lost if isinstance(answer, LostStepError) else answer, strict=True)
    return [found[place] for place in range(len(calls))]


def _with_paths(calls: list[Call], apart: list[bool]) -> list[Call]:
    graphs = in_batches(calls, apart, read_graphs, "exporting Python calls")
    first = {each.stages: place for place, each in reversed(list(enumerate(graphs))) if each.stages}
    places = sorted(first.values())
    found = in_batches(
        [calls[each] for each in places], [apart[each] for each in places], read_paths, "decomposing them"
    )
    paths = {graphs[place].stages: path for place, path in zip(places, found, strict=True)}
    return [
        replace(call, stages=paths[graph.stages].stages, error=paths[graph.stages].error)
        if graph.stages
        else replace(call, error=graph.error)
        for call, graph in zip(calls, graphs, strict=True)
    ]


def _observed(calls: list[Call], reason: str) -> Observed:
    if not calls:
        return Observed(reason=reason)
    ordinary, *others = calls
    kept = [ordinary]
    same: list[str] = []
    for call in others:
        is_same = call.path == ordinary.path
        # A backend may take one word and refuse another, where the operators are the same.
        if any("='" in each for each in call.differs) or not (is_same or _adds_nothing(call, kept[1:])):
            kept.append(call)
        elif is_same and len(call.differs) == 1:
            same += call.differs
    return Observed(tuple(kept), tuple(same))


def _adds_nothing(call: Call, earlier: list[Call]) -> bool:
    """A call that differs in less, or only in the value of the same arguments, has its path."""

    def changed(one: Call) -> set[str]:
        return {each.partition("=")[0] for each in one.differs}

    return any(each.path == call.path and changed(each) <= changed(call) for each in earlier)
