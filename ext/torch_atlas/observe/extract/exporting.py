"""Real export of many calls at once. One export costs as much as twenty more operators in it.

Each call is a submodule of one model, and the metadata of a node says which submodule it comes from.
"""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from typing import Any, Generic, NamedTuple, TypeVar

import torch

from torch_atlas.calls.call import Call
from torch_atlas.calls.extract.python.running import inputs_of, model_of
from torch_atlas.observe.extract.dimensions import export_dynamic
from torch_atlas.worker.isolation import Guard
from torch_atlas.worker.loading import is_operator, overload_name

T = TypeVar("T")

EXPORT_SECONDS = 120
_OWNER = re.compile(r"call_(\d+)")


class ExportJob(NamedTuple):
    call: Call
    make_model: Callable[[], torch.nn.Module]
    make_inputs: Callable[[], list[torch.Tensor]]

    @staticmethod
    def of(call: Call) -> "ExportJob":
        """Make the job of a call that is written as Python."""
        return ExportJob(call, partial(model_of, call), partial(inputs_of, call))


class Traced(NamedTuple):
    """Holds an exported program that contains some of the jobs."""

    program: Any
    #: The places of those jobs.
    batch: Sequence[int]
    #: For each of them, how many of the program's outputs it gives.
    outputs: Mapping[int, int]


class Stages(NamedTuple, Generic[T]):
    """Holds what was read of one call at each stage that succeeded, and the error that ended the next."""

    results: tuple[T, ...] = ()
    error: Exception | None = None


#: It yields a result for each job, once for each stage. A job that it leaves out is exported again by itself.
StageReader = Callable[[Traced], Iterator[Mapping[int, T]]]


def export_all(
    jobs: Sequence[ExportJob], read: StageReader[T], guard: Guard, apart: Sequence[int] = ()
) -> list[Stages[T]]:
    """Export the jobs together. A failure is always that of a job exported alone, as its script would be.

    A failure costs a batch all its work, so ``apart`` should give the places of the jobs that are likely to fail.
    """
    found: dict[int, Stages[T]] = {}
    alone = sorted({*apart, *(place for place, job in enumerate(jobs) if job.call.dynamic)})
    pending = [*([place] for place in alone), [place for place in range(len(jobs)) if place not in alone]]
    while pending:
        if not (batch := pending.pop()):
            continue
        failed: set[int] = set()
        stages: list[Mapping[int, T]] = []
        try:
            with guard.step(f"export {batch}", EXPORT_SECONDS):
                traced = _export({place: jobs[place] for place in batch}, failed)
                # A call that failed half way has left nodes behind.
                stages.extend(() if failed else read(traced))
        except Exception as error:
            if len(batch) == 1:
                found[batch[0]] = Stages(tuple(each[batch[0]] for each in stages), error)
                continue
            failed = failed or {_culprit_of(error)}.intersection(batch)
            if not failed:
                pending += [batch[: len(batch) // 2], batch[len(batch) // 2 :]]
                continue
        if failed:
            pending += [*([place] for place in sorted(failed)), [place for place in batch if place not in failed]]
            continue
        done = [place for place in batch if all(place in each for each in stages)]
        found |= {place: Stages(tuple(each[place] for each in stages)) for place in done}
        pending += ([place] for place in batch if place not in done)
    return [found[place] for place in range(len(jobs))]


class _Batch(torch.nn.Module):
    def __init__(self, jobs: Mapping[int, ExportJob], on_result: Callable[[int, Any], None]) -> None:
        super().__init__()
        self.places, self.on_result = list(jobs), on_result
        for place, job in jobs.items():
            self.add_module(f"call_{place}", job.make_model())

    def forward(self, inputs: list[list[torch.Tensor]]) -> list[Any]:
        results = []
        for place, tensors in zip(self.places, inputs, strict=True):
            try:
                results.append(getattr(self, f"call_{place}")(*tensors))
                self.on_result(place, results[-1])
            except Exception as error:
                # Going on finds all the calls that fail at this stage in one pass.
                self.on_result(place, error)
        return results


def _export(jobs: Mapping[int, ExportJob], failed: set[int]) -> Traced:
    inputs = [job.make_inputs() for job in jobs.values()]
    if len(jobs) == 1:
        [(place, job)] = jobs.items()
        export = export_dynamic if job.call.dynamic else partial(torch.export.export, strict=False)
        program = export(job.make_model(), tuple(inputs[0]))
        return Traced(program, [place], {place: len(program.graph_signature.user_outputs)})
    outputs: dict[int, int] = {}

    def on_result(place: int, result: Any) -> None:
        failed.update([place] if isinstance(result, Exception) else ())
        outputs[place] = len(torch.utils._pytree.tree_leaves(result))

    return Traced(torch.export.export(_Batch(jobs, on_result), (inputs,), strict=False), list(jobs), outputs)


def owner_in(meta: Mapping[str, Any]) -> int | None:
    """Return the place of the job that a node's metadata belongs to."""
    paths = (path for path, _ in (meta.get("nn_module_stack") or {}).values())
    return next((int(found[1]) for path in paths if (found := _OWNER.search(path))), None)


def _culprit_of(error: BaseException) -> int:
    """Return the place of the job whose node FX's interpreter was running, or -1."""
    traceback = error.__traceback__
    while traceback:
        frame, traceback = traceback.tb_frame, traceback.tb_next
        if frame.f_code.co_name == "run_node" and isinstance(node := frame.f_locals.get("n"), torch.fx.Node):
            return -1 if (owner := owner_in(node.meta)) is None else owner
    return -1


def nodes_by_call(program: Any, batch: Sequence[int]) -> dict[int, list[Any]]:
    """Sort the nodes that call an operator, in subgraphs too, by the job that they come from."""
    found: dict[int, list[Any]] = {place: [] for place in batch}
    owners: dict[Any, int | None] = {}
    for graph in (module.graph for module in program.graph_module.modules() if hasattr(module, "graph")):
        for node in graph.nodes:
            # The first argument of with_effects is a token, which the call before it may have made.
            sources = node.all_input_nodes[getattr(node.target, "__name__", "") == "with_effects" :]
            inherited = next((owners[each] for each in sources if owners[each] is not None), None)
            own = owner_in(node.meta) if node.op != "placeholder" else None
            owner = owners[node] = batch[0] if len(batch) == 1 else inherited if inherited is not None else own
            if is_operator(node.target):
                if owner is None:
                    raise LookupError("A node belongs to no call, so the batch has to be split.")
                found[owner].append(node)
    return found


def operators_in(nodes: Sequence[Any]) -> tuple[str, ...]:
    return tuple(sorted({overload_name(node.target) for node in nodes}))
