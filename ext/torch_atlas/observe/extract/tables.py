"""Exports samples of overloads with a decomposition table, and makes a runtime's table from PyTorch's entries."""

from collections import defaultdict
from collections.abc import Callable, Collection, Hashable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cache, partial
from typing import Any

import torch
import torch.fx.traceback
from msgspec.structs import replace
from torch._dispatch.python import enable_python_dispatcher
from torch._subclasses.fake_tensor import FakeTensorMode
from torch._subclasses.functional_tensor import FunctionalTensor, FunctionalTensorMode
from torch.fx.experimental.symbolic_shapes import ShapeEnv

from torch_atlas.calls.call import Call
from torch_atlas.calls.extract.overloads.example import Example, StoredTensor, invoke, parameters, tensors_in
from torch_atlas.calls.extract.overloads.kernels import is_composite
from torch_atlas.calls.extract.overloads.parsing import example_from
from torch_atlas.core.project import DEFAULT_TABLE
from torch_atlas.observe.exports import KEPT_COMPOSITES, UNKNOWN_ENTRIES, Export, RuntimeTable
from torch_atlas.observe.extract.exporting import (
    EXPORT_SECONDS,
    ExportJob,
    Stages,
    Traced,
    export_all,
    nodes_by_call,
    operators_in,
    owner_in,
)
from torch_atlas.observe.extract.notebook import failure
from torch_atlas.worker import patches
from torch_atlas.worker.isolation import Guard, LostStepError
from torch_atlas.worker.live_tables import assertions_doing_nothing, by_operator
from torch_atlas.worker.loading import dispatcher_overloads, find_overload, is_operator, overload_name, untouched_tables
from torch_atlas.worker.messages import export_error_text
from torch_atlas.worker.values import leaves

BATCH_SIZE = 64
_RETURNED = (torch.Tensor, torch.SymInt, torch.SymFloat, torch.SymBool)
_NO_EXAMPLE = Export("not-run", "Its example cannot be made again from its text.")


class WatchedTable:
    """Applies a table, and notes which entries each call met. ``owner_in`` finds the call in a node's metadata.

    With ``forgiving``, an entry that raises declines instead, so that one call's failure does not cost the others'.
    So does each of ``suspects``, at once: those may spoil the graph in a way that shows only when export ends.
    """

    def __init__(
        self,
        table: Mapping[Any, Any],
        owner_in: Callable[[Mapping[str, Any]], Hashable],
        *,
        forgiving: bool,
        suspects: Collection[Any] = (),
    ) -> None:
        self._table, self._owner_in, self._forgiving = table, owner_in, forgiving
        self._suspects = suspects if forgiving else ()
        self._depth = 0
        #: By owner: the entries that ran, in order, and every operator for which tracing looked for one.
        self.applied: dict[Hashable, dict[str, None]] = defaultdict(dict)
        self.looked_up: dict[Hashable, set[str]] = defaultdict(set)
        #: The owners whose result is void, since an entry was forgiven.
        self.failed: set[Hashable] = set()

    def apply_to(self, program: Any) -> Any:
        entries = {op: self._watched(op, function) for op, function in self._table.items() if is_operator(op)}
        with patches.table_lookups_reported(lambda op: self.looked_up[self._owner].add(overload_name(op))):
            return program.run_decompositions(entries)

    def noted_in(self, owner: Hashable, export: Export) -> Export:
        """Return the export with the entries that its call applied and looked for."""
        applied = tuple(self.applied[owner])
        return replace(
            export, applied=applied, seen=tuple(sorted(self.looked_up[owner] - {*applied, *export.operators}))
        )

    @property
    def _owner(self) -> Hashable:
        return self._owner_in(torch.fx.traceback.get_current_meta())

    def _watched(self, op: Any, function: Any) -> Any:
        def entry(*args: Any, **kwargs: Any) -> Any:
            owner = self._owner
            self.applied[owner][overload_name(op)] = None
            if op in self._suspects and owner is not None:
                self.failed.add(owner)
                return NotImplemented
            self._depth += 1
            try:
                return function(*args, **kwargs)
            except Exception:
                if not self._forgiving or self._depth > 1 or owner is None:
                    raise
                self.failed.add(owner)
                return NotImplemented
            finally:
                self._depth -= 1

        return entry


class _OneCall(torch.nn.Module):
    def __init__(self, op: Any, example: Example) -> None:
        super().__init__()
        self.sample = op, example

    def forward(self, *tensors: torch.Tensor) -> list[Any]:
        (op, example), supply = self.sample, iter(tensors)

        def filled(value: Any) -> Any:
            if isinstance(value, list):
                return [filled(item) for item in value]
            return next(supply) if isinstance(value, StoredTensor) else value

        arguments = {name: filled(value) for name, value in example.arguments.items()}
        return [each for each in leaves(invoke(op, op, arguments)) if isinstance(each, _RETURNED)]


def export_with(
    table: Mapping[Any, Any],
    calls: Sequence[Call],
    guard: Guard,
    examples: Mapping[str, Example] | None = None,
    suspects: Collection[Any] = (),
) -> list[Export]:
    """Export each call. One that has no entry in ``examples``, which go by call id, is made again from its text."""

    def read(traced: Traced) -> Iterator[dict[int, Export]]:
        first, *others = traced.batch
        watched = WatchedTable(
            table, owner_in if others else lambda meta: first, forgiving=bool(others), suspects=suspects
        )
        try:
            nodes = nodes_by_call(watched.apply_to(traced.program), traced.batch)
            found = {place: Export("runs", operators=operators_in(each)) for place, each in nodes.items()}
        except Exception as error:
            if others:
                raise
            found = {first: failure(Export, error, export_error_text)}
        yield {place: watched.noted_in(place, each) for place, each in found.items() if place not in watched.failed}

    def result(stages: Stages[Export]) -> Export:
        if stages.error is None:
            return stages.results[0]
        met = UNKNOWN_ENTRIES if isinstance(stages.error, LostStepError) else {}
        return failure(Export, stages.error, export_error_text, met=met)

    made = [_job(call, (examples or {}).get(call.id)) for call in calls]
    jobs = [job for job in made if job]
    apart = [place for place, job in enumerate(jobs) if _is_doubtful(job, guard, f"doubt {place}")]
    results = map(result, export_all(jobs, read, guard, apart))
    return [next(results) if job else _NO_EXAMPLE for job in made]


def _job(call: Call, example: Example | None) -> ExportJob | None:
    with suppress(ValueError):
        op, sample = find_overload(call.target), example or example_from(call.text)
        # A call from another release may name an argument that this one lacks.
        if op is not None and sample.arguments.keys() <= {each.name for each in parameters(op)}:
            return ExportJob(call, partial(_OneCall, op, sample), lambda: [each.tensor() for each in sample.tensors])
    return None


def _is_doubtful(job: ExportJob, guard: Guard, step: str) -> bool:
    """Guess quickly whether export will fail."""
    if torch.Tag.inplace_view in getattr(find_overload(job.call.target), "tags", ()):
        return True
    try:
        with guard.step(step, EXPORT_SECONDS):
            fake = FakeTensorMode(shape_env=ShapeEnv(), allow_non_fake_inputs=True)
            tensors = [fake.from_tensor(each, static_shapes=True) for each in job.make_inputs()]
            with enable_python_dispatcher(), fake, FunctionalTensorMode():
                results = job.make_model()(*map(FunctionalTensor.to_functional, tensors))
    except Exception:
        return True
    return any(each.layout != torch.strided for each in tensors_in(results))


@cache
def kept_composites() -> dict[Any, Any]:
    """Return the kernels of the composites that export keeps whole, such as ``upsample_nearest2d.vec``."""
    opened = by_operator(untouched_tables()[DEFAULT_TABLE])
    return {
        op: partial(op._op_dk, torch.DispatchKey.CompositeImplicitAutograd)
        for op in dispatcher_overloads().values()
        if torch.Tag.core in op.tags and is_composite(op) and op not in opened
        # A question about a size has no kernel to open.
        if not op.__name__.startswith("sym_")
    }


def table_of(lowering: RuntimeTable) -> dict[Any, Any] | None:
    if not lowering.decomposes:
        return None
    found = assertions_doing_nothing() if lowering.drops_assertions else {}
    tables = untouched_tables() | {KEPT_COMPOSITES: kept_composites()}
    for source, names in lowering.entries.items():
        wanted = set(names)
        for op, function in by_operator(tables.get(source, {})).items():
            # The default table also opens the composites that a user registers.
            is_users = source == DEFAULT_TABLE and op.namespace != "aten"
            if overload_name(op) in wanted or (is_users and overload_name(op) not in lowering.preserved):
                found[op] = function
    return found
