"""Real export of many Python calls at once. Each is a submodule, by which its nodes are told from the others'."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, Generic, NamedTuple, TypeVar

import torch

from torch_atlas.core.digests import digest
from torch_atlas.features.api.extract.running import inputs_of, model_of
from torch_atlas.features.api.records import Call
from torch_atlas.features.decompositions.extract.exporting import culprit_of, owner_in, unnumbered
from torch_atlas.worker.isolation import Guard, LostStepError, run_isolated
from torch_atlas.worker.loading import is_operator, overload_name
from torch_atlas.worker.messages import error_text
from torch_atlas.worker.values import leaves

T = TypeVar("T")

EXPORT_SECONDS = 120
_BATCH_SIZE = 32
_DIGEST_LENGTH = 12

#: Gives a result for each call of a program, once for each stage.
Reader = Callable[[Any, Sequence[int]], Iterator[Mapping[int, T]]]


class Exported(NamedTuple, Generic[T]):
    #: A result for each stage that succeeded.
    stages: tuple[T, ...] = ()
    error: str = ""


class _Batch(torch.nn.Module):
    def __init__(self, calls: Mapping[int, Call], errors: dict[int, Exception]) -> None:
        super().__init__()
        self.places, self.on_error = list(calls), errors.__setitem__
        for place, call in calls.items():
            self.add_module(f"call_{place}", model_of(call))

    def forward(self, inputs: list[list[torch.Tensor]]) -> list[Any]:
        results = []
        for place, tensors in zip(self.places, inputs, strict=True):
            try:
                results.append(getattr(self, f"call_{place}")(*tensors))
            except Exception as error:
                # Going on finds all the calls that fail at this stage in one pass.
                self.on_error(place, error)
        return results


def in_batches(calls: Sequence[Call], apart: Sequence[bool], read: Reader[T], what: str) -> list[Exported[T]]:
    """A failure costs a batch much of its work, so the calls that are likely to fail are exported ``apart``."""
    together = [place for place in range(len(calls)) if not apart[place]]
    batches = [together[start : start + _BATCH_SIZE] for start in range(0, len(together), _BATCH_SIZE)]
    batches += [[place] for place in range(len(calls)) if apart[place]]
    answers = run_isolated(lambda batch, guard: _export_all([calls[i] for i in batch], read, guard), batches, what)
    found: dict[int, Exported[T]] = {}
    for batch, answer in zip(batches, answers, strict=True):
        lost: list[Exported[T]] = [Exported(error=str(answer))] * len(batch)
        found |= zip(batch, lost if isinstance(answer, LostStepError) else answer, strict=True)
    return [found[place] for place in range(len(calls))]


def _export_all(calls: Sequence[Call], read: Reader[T], guard: Guard) -> list[Exported[T]]:
    """A failure is always that of a call alone, exported as its script does."""
    found: dict[int, Exported[T]] = {}
    pending = [list(range(len(calls)))]
    while pending:
        if not (batch := pending.pop()):
            continue
        errors: dict[int, Exception] = {}
        stages: list[Mapping[int, T]] = []
        try:
            with guard.step(f"export {batch}", EXPORT_SECONDS):
                program = _export({place: calls[place] for place in batch}, errors)
                # A call that failed half way has left nodes behind.
                for stage in () if errors else read(program, batch):
                    stages.append(stage)
        except Exception as error:
            if len(batch) == 1:
                found[batch[0]] = Exported(tuple(each[batch[0]] for each in stages), unnumbered(error_text(error)))
                continue
            if not errors and (culprit := culprit_of(error)) in batch:
                errors[culprit] = error
            elif not errors:
                pending += [batch[: len(batch) // 2], batch[len(batch) // 2 :]]
                continue
        if errors:
            pending += [*([place] for place in errors), [place for place in batch if place not in errors]]
        else:
            found |= {place: Exported(tuple(each[place] for each in stages)) for place in batch}
    return [found[place] for place in range(len(calls))]


def _export(calls: Mapping[int, Call], errors: dict[int, Exception]) -> Any:
    inputs = [inputs_of(call) for call in calls.values()]
    if len(calls) == 1:
        return torch.export.export(model_of(*calls.values()), tuple(inputs[0]), strict=False)
    return torch.export.export(_Batch(calls, errors), (inputs,), strict=False)


def nodes_by_call(program: Any, batch: Sequence[int]) -> dict[int, list[Any]]:
    """Those that call an operator, in subgraphs too."""
    found: dict[int, list[Any]] = {place: [] for place in batch}
    owners: dict[Any, int | None] = {}
    for graph in (module.graph for module in program.graph_module.modules() if hasattr(module, "graph")):
        for node in graph.nodes:
            inherited = next((owners[each] for each in node.all_input_nodes if owners[each] is not None), None)
            own = owner_in(node.meta) if node.op != "placeholder" else None
            owner = owners[node] = batch[0] if len(batch) == 1 else inherited if inherited is not None else own
            if is_operator(node.target):
                if owner is None:
                    raise LookupError("A node belongs to no call, so the batch has to be split.")
                found[owner].append(node)
    return found


def operators_in(nodes: Sequence[Any]) -> tuple[str, ...]:
    return tuple(sorted({overload_name(node.target) for node in nodes}))


def read_graphs(program: Any, batch: Sequence[int]) -> Iterator[dict[int, str]]:
    """A digest of each call's graph. Calls that export records alike are decomposed alike."""

    def described(nodes: list[Any]) -> str:
        places: dict[Any, int] = {}

        def value(node: Any) -> Any:
            tensors = [each for each in leaves(node.meta.get("val")) if torch.is_tensor(each)]
            layouts = [(t.dtype, t.shape, t.stride() if t.layout == torch.strided else t.layout) for t in tensors]
            return places.setdefault(node, len(places)), layouts, [each.requires_grad for each in tensors]

        steps = [(n.target, torch.fx.map_arg((n.args, dict(n.kwargs)), value), value(n), len(n.users)) for n in nodes]
        return digest(_as_if_alone(repr(steps)).encode())[:_DIGEST_LENGTH]

    yield {place: described(nodes) for place, nodes in nodes_by_call(program, batch).items()}


def _as_if_alone(description: str) -> str:
    """Sizes that depend on data, and the nodes that check them, are numbered through the whole batch."""
    numbers: dict[str, int] = {}
    unnamed = re.sub(r" on node '\w+'", "", description)
    return re.sub(r"\bu\d+\b", lambda found: f"u{numbers.setdefault(found[0], len(numbers))}", unnamed)


def read_paths(program: Any, batch: Sequence[int]) -> Iterator[dict[int, tuple[str, ...]]]:
    for stage in (lambda: program, lambda: program.run_decompositions({}), program.run_decompositions):
        yield {place: operators_in(nodes) for place, nodes in nodes_by_call(stage(), batch).items()}
