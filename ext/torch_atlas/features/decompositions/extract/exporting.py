"""Real export of many calls at once. One export costs as much as twenty more operators in it."""

import re
from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import Any, TypeVar

import torch
from torch._dispatch.python import enable_python_dispatcher
from torch._subclasses.fake_tensor import FakeTensorMode
from torch._subclasses.functional_tensor import FunctionalTensor, FunctionalTensorMode
from torch.fx.experimental.symbolic_shapes import ShapeEnv

from torch_atlas.features.decompositions.extract.watched_table import WatchedTable
from torch_atlas.features.decompositions.traces import OperatorSet
from torch_atlas.features.operators.extract.examples.example import Example, StoredTensor, call, parameters, tensors_in
from torch_atlas.features.operators.extract.examples.parsing import example_from
from torch_atlas.worker.isolation import Guard, LostStepError, run_isolated
from torch_atlas.worker.loading import find_overload, is_operator, overload_name
from torch_atlas.worker.messages import error_text
from torch_atlas.worker.values import leaves

T = TypeVar("T")

_BATCH_SIZE = 64
_EXPORT_SECONDS = 60
_RETURNED = (torch.Tensor, torch.SymInt, torch.SymFloat, torch.SymBool)
_OWNER = re.compile(r"call_(\d+)")
# Export numbers its symbols and nodes across the whole batch.
_NUMBERED = re.compile(r"\b(z?uf?|s)\d+\b")


@dataclass(frozen=True)
class ExportJob:
    op: Any
    example: Example
    #: Leave it to export which dimensions stay dynamic.
    dynamic: bool = False


def job_from_text(overload: str, inputs: str, dynamic: bool) -> ExportJob | None:
    with suppress(ValueError):
        op, example = find_overload(overload), example_from(inputs)
        # An example from another release may name an argument that this one lacks.
        if op is not None and example.arguments.keys() <= {each.name for each in parameters(op)}:
            return ExportJob(op, example, dynamic)
    return None


@dataclass(frozen=True)
class Outcome:
    """The fields of an ExportResult that export fills."""

    operators: OperatorSet = ()
    error: str = ""
    #: None if the process was lost, and with it what it had noted.
    applied: tuple[str, ...] | None = None
    seen: tuple[str, ...] = ()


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


def default_table() -> dict[Any, Any]:
    return dict(torch.export.default_decompositions().items())


def export_all(
    jobs: Sequence[ExportJob],
    table: Mapping[Any, Any],
    guard: Guard,
    *,
    untried: bool = False,
    suspects: Collection[Any] = (),
) -> list[Outcome]:
    """What ``export(...).run_decompositions(table)`` leaves of each job. A failure is always that of a job alone."""
    found: dict[int, Outcome] = {}
    apart = {i for i, job in enumerate(jobs) if job.dynamic or (untried and _is_doubtful(job, guard, f"doubt {i}"))}
    pending = [*([index] for index in sorted(apart)), [index for index in range(len(jobs)) if index not in apart]]
    while pending:
        if not (batch := pending.pop()):
            continue
        is_alone = len(batch) == 1
        watched = WatchedTable(
            table, partial(_only, batch[0]) if is_alone else owner_in, forgiving=not is_alone, suspects=suspects
        )
        errors: dict[int, Exception] = {}
        left: dict[int, OperatorSet] = {}
        try:
            with guard.step(f"export {batch}", _EXPORT_SECONDS):
                left = _export({index: jobs[index] for index in batch}, watched, errors)
        except Exception as error:
            if is_alone:
                errors.setdefault(batch[0], error)
            elif not errors and (culprit := culprit_of(error)) in batch:
                watched.failed.add(culprit)
        found |= {index: _outcome(watched, index, each) for index, each in left.items() if index not in watched.failed}
        found |= {index: _outcome(watched, index, error=error) for index, error in errors.items()}
        rest = [index for index in batch if index not in found and index not in watched.failed]
        pending += ([index] for index in batch if index in watched.failed)
        pending += [rest] if len(rest) < len(batch) else [rest[: len(rest) // 2], rest[len(rest) // 2 :]]
    return [found[index] for index in range(len(jobs))]


def _only(index: int, meta: Mapping[str, Any]) -> int:
    return index


def _outcome(watched: WatchedTable, index: int, left: OperatorSet = (), error: Exception | None = None) -> Outcome:
    applied = tuple(watched.applied[index])
    if isinstance(error, LostStepError) and not applied:
        return Outcome(error=error_text(error))
    seen = tuple(sorted(watched.looked_up[index] - {*applied, *left}))
    return Outcome(left, unnumbered(error_text(error)) if error else "", applied, seen)


def unnumbered(message: str) -> str:
    return _NUMBERED.sub(r"\1N", message)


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


def _export(jobs: Mapping[int, ExportJob], table: WatchedTable, errors: dict[int, Exception]) -> dict[int, OperatorSet]:
    inputs = [[tensor.tensor() for tensor in job.example.tensors] for job in jobs.values()]
    shapes = None
    if any(job.dynamic for job in jobs.values()):
        shapes = ([[dict.fromkeys(range(each.dim()), torch.export.Dim.AUTO) for each in call] for call in inputs],)
    program = torch.export.export(_Batch(jobs, errors.__setitem__), (inputs,), dynamic_shapes=shapes, strict=False)
    if errors:
        # A call that failed half way has left nodes behind.
        return {}
    found: dict[int, set[str]] = {index: set() for index in jobs}
    owners: dict[Any, int | None] = {}
    for node in table.apply_to(program).graph.nodes:
        inherited = next((owners[each] for each in node.all_input_nodes if owners[each] is not None), None)
        owner = owners[node] = inherited if inherited is not None else owner_in(node.meta)
        if node.op == "call_function" and is_operator(node.target):
            if owner is None and len(jobs) > 1:
                raise LookupError("A node belongs to no call, so the batch has to be split.")
            found[next(iter(jobs)) if owner is None else owner].add(overload_name(node.target))
    return {index: tuple(sorted(operators)) for index, operators in found.items()}


def culprit_of(error: BaseException) -> int | None:
    """The job whose node FX's interpreter was running."""
    traceback = error.__traceback__
    while traceback:
        frame, traceback = traceback.tb_frame, traceback.tb_next
        if frame.f_code.co_name == "run_node" and isinstance(node := frame.f_locals.get("n"), torch.fx.Node):
            return owner_in(node.meta)
    return None


def in_batches(
    work: Callable[[Sequence[ExportJob], Guard], list[T]], jobs: list[ExportJob], what: str, size: int = _BATCH_SIZE
) -> list[T | LostStepError]:
    batches = [jobs[start : start + size] for start in range(0, len(jobs), size)]
    results: list[T | LostStepError] = []
    for batch, answer in zip(batches, run_isolated(work, batches, what), strict=True):
        results += [answer] * len(batch) if isinstance(answer, LostStepError) else answer
    return results
