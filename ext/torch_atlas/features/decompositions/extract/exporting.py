"""Real export of many calls at once. One export costs as much as twenty more operators in it."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import torch
from torch._dispatch.python import enable_python_dispatcher
from torch._subclasses.fake_tensor import FakeTensorMode
from torch._subclasses.functional_tensor import FunctionalTensor, FunctionalTensorMode
from torch.fx.experimental.symbolic_shapes import ShapeEnv

from torch_atlas.features.decompositions.traces import OperatorSet
from torch_atlas.features.operators.extract.examples.example import Example, StoredTensor, call, tensors_in
from torch_atlas.worker.isolation import Guard
from torch_atlas.worker.loading import is_operator, overload_name
from torch_atlas.worker.messages import error_text
from torch_atlas.worker.values import leaves

_EXPORT_SECONDS = 60
_RETURNED = (torch.Tensor, torch.SymInt, torch.SymFloat, torch.SymBool)
_OWNER = re.compile(r"call_(\d+)")
# Export numbers its symbols and nodes across the whole batch.
_NUMBERED = re.compile(r"\b(z?uf?|s)\d+\b")

#: The operators that were left, or the error.
OperatorsOrError = OperatorSet | str


@dataclass(frozen=True)
class ExportJob:
    op: Any
    example: Example


class _OneCall(torch.nn.Module):
    def __init__(self, job: ExportJob) -> None:
        super().__init__()
        self.job = job

    def forward(self, *tensors: torch.Tensor) -> list[Any]:
        supply = iter(tensors)

        def filled(value: Any) -> Any:
            if isinstance(value, list):
                return [filled(item) for item in value]
            return next(supply) if isinstance(value, StoredTensor) else value

        arguments = {name: filled(value) for name, value in self.job.example.arguments.items()}
        return [each for each in leaves(call(self.job.op, self.job.op, arguments)) if isinstance(each, _RETURNED)]


class _Batch(torch.nn.Module):
    def __init__(self, jobs: Mapping[int, ExportJob], on_error: Callable[[int, Exception], None]) -> None:
        super().__init__()
        self.jobs, self.on_error = dict(jobs), on_error
        for index, job in jobs.items():
            self.add_module(f"call_{index}", _OneCall(job))

    def forward(self, inputs: list[list[torch.Tensor]]) -> list[Any]:
        results = []
        for index, tensors in zip(self.jobs, inputs, strict=True):
            try:
                results += getattr(self, f"call_{index}")(*tensors)
            except Exception as error:
                # Going on finds all the calls that fail at this stage in one pass.
                self.on_error(index, error)
        return results


def owner_in(meta: Mapping[str, Any]) -> int | None:
    """The job that a node's metadata belongs to."""
    paths = (path for path, _ in (meta.get("nn_module_stack") or {}).values())
    return next((int(found[1]) for path in paths if (found := _OWNER.search(path))), None)


def export_all(
    jobs: Sequence[ExportJob], table: Callable[[], Any], guard: Guard, *, untried: bool = False
) -> list[OperatorsOrError]:
    """What ``export(...).run_decompositions(table())`` leaves of each job."""
    left: dict[int, OperatorsOrError] = {}
    alone = [{index: job} for index, job in enumerate(jobs) if untried and _is_doubtful(job, guard, f"doubt {index}")]
    together = {index: job for index, job in enumerate(jobs) if not any(index in each for each in alone)}
    pending = [*alone, together] if together else alone
    while pending:
        batch = pending.pop()
        errors: dict[int, Exception] = {}
        try:
            with guard.step(f"export {list(batch)}", _EXPORT_SECONDS):
                left |= _export(batch, table, errors)
        except Exception as error:
            culprit = next(iter(batch)) if len(batch) == 1 else _culprit(error)
            if not errors and culprit in batch:
                errors[culprit] = error
        left |= {index: _NUMBERED.sub(r"\1N", error_text(error)) for index, error in errors.items()}
        if rest := [(index, job) for index, job in batch.items() if index not in left]:
            halves = [rest] if errors else [rest[: len(rest) // 2], rest[len(rest) // 2 :]]
            pending += map(dict, halves)
    return [left[index] for index in range(len(jobs))]


def _is_doubtful(job: ExportJob, guard: Guard, step: str) -> bool:
    """A quick guess that export will fail. A failure costs a batch all its work, so such a job goes alone."""
    if torch.Tag.inplace_view in job.op.tags:
        return True
    try:
        with guard.step(step, _EXPORT_SECONDS):
            fake = FakeTensorMode(shape_env=ShapeEnv(), allow_non_fake_inputs=True)
            tensors = [fake.from_tensor(each.tensor(), static_shapes=True) for each in job.example.tensors]
            with enable_python_dispatcher(), fake, FunctionalTensorMode():
                results = _OneCall(job)(*map(FunctionalTensor.to_functional, tensors))
    except Exception:
        return True
    return any(each.layout != torch.strided for each in tensors_in(results))


def _export(
    jobs: Mapping[int, ExportJob], table: Callable[[], Any], errors: dict[int, Exception]
) -> dict[int, OperatorsOrError]:
    inputs = [[tensor.tensor() for tensor in job.example.tensors] for job in jobs.values()]
    program = torch.export.export(_Batch(jobs, errors.__setitem__), (inputs,), strict=False)
    if errors:
        # A call that failed half way has left nodes behind.
        return {}
    graph = program.run_decompositions(table()).graph
    found: dict[int, set[str]] = {index: set() for index in jobs}
    owners: dict[Any, int | None] = {}
    for node in graph.nodes:
        inherited = next((owners[each] for each in node.all_input_nodes if owners[each] is not None), None)
        owner = owners[node] = inherited if inherited is not None else owner_in(node.meta)
        if node.op == "call_function" and is_operator(node.target):
            if owner is None and len(jobs) > 1:
                raise LookupError("A node belongs to no call, so the batch has to be split.")
            found[next(iter(jobs)) if owner is None else owner].add(overload_name(node.target))
    return {index: tuple(sorted(operators)) for index, operators in found.items()}


def _culprit(error: BaseException) -> int | None:
    """The job whose node FX's interpreter was running."""
    traceback = error.__traceback__
    while traceback:
        frame, traceback = traceback.tb_frame, traceback.tb_next
        if frame.f_code.co_name == "run_node" and isinstance(node := frame.f_locals.get("n"), torch.fx.Node):
            return owner_in(node.meta)
    return None
