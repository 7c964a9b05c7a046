"""Prepares the calls that every runtime is given, and finds out how each goes into a model."""

import re
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import chain
from typing import Any, NamedTuple

import msgspec
import torch
from msgspec.structs import replace
from torch.utils._pytree import tree_leaves

from torch_atlas.calls.call import Call, Change, Choice
from torch_atlas.calls.extract.overloads.example import reseed
from torch_atlas.calls.extract.overloads.finding import ExampleSupply
from torch_atlas.calls.extract.python.running import inputs_of, model_of
from torch_atlas.core.events import Request
from torch_atlas.features.runtimes.extract.overload_calls import calls_of
from torch_atlas.features.runtimes.records import (
    CAPTURE,
    DEPLOYMENT,
    CaseRequest,
    Cases,
    Deployment,
    TensorKind,
    held_inputs,
    program_of,
)
from torch_atlas.features.runtimes.written import BLOCKS, QUANTIZING, SEQUENCE
from torch_atlas.observe.exports import GraphStep
from torch_atlas.observe.extract.exporting import EXPORT_SECONDS, ExportJob, Traced, export_all, nodes_by_call
from torch_atlas.observe.extract.notebook import Notebook, failure
from torch_atlas.observe.extract.steps import steps_of
from torch_atlas.worker import patches
from torch_atlas.worker.isolation import Guard, LostStepError
from torch_atlas.worker.loading import dispatcher_overloads, load_operators
from torch_atlas.worker.messages import error_text, export_error_text

_BATCH_SIZE = 32
_NO_TENSOR = "It gives no dense tensor, so there is nothing to compare."
#: The results of these overloads are whatever was in memory, or follow a range that a runtime may choose more finely.
_UNSPECIFIED = ("aten.empty", "aten.new_empty", "aten.resize", "quantized_decomposed.choose_qparams")
#: With this option, results come in any order.
_UNSORTED = Change("value", "sorted", "False")
#: All results of these overloads but the first are there for a backward pass, and no deployed model reads them.
_SAVING_FOR_BACKWARD = re.compile(
    r"aten\.(?!\w*(backward|stats\.))\w*(_norm|_forward|embedding_bag|dropout|_attention|_loss|cachemask|_helper)"
)
_MOST_DIMENSIONS = 5


def extract(request: Request) -> Cases:
    order, notebook = msgspec.json.decode(request.options, type=CaseRequest), Notebook(request, Cases)
    patches.apply(patches.FOR_EXPORT)
    load_operators(request.project)
    ops, written = dispatcher_overloads(), QUANTIZING | BLOCKS
    overloads = [name for name in order.targets if name not in written]
    supply = ExampleSupply(ops, overloads)
    targets = notebook.choose(
        lambda name, guard: calls_of(ops[name], name, supply, guard), overloads, Choice, "writing calls"
    )
    targets |= {name: Choice(written[name]) for name in order.targets if name in written}
    groups = order.groups | {program_of(call): [call] for each in targets.values() for call in each.calls}
    deploy = partial(_deployments, {group[0].id: program for program, group in groups.items()})
    notebook.observe(DEPLOYMENT, list(groups.values()), Deployment, deploy, "preparing them for runtimes", _BATCH_SIZE)
    cases = notebook.survey()
    for name, choice in targets.items():
        runnable = (call for call in choice.calls if not call.differs or cases.deployment(call).outcome == "runs")
        targets[name] = replace(choice, calls=tuple(runnable))
    kept = chain(*order.groups.values(), *(each.calls for each in targets.values()))
    return replace(cases.about({call.id for call in kept}), targets=dict(sorted(targets.items())))


def _deployments(programs: dict[str, str], calls: list[Call], guard: Guard) -> list[Deployment]:
    found = [_deployment(call, guard) for call in calls]
    places = [place for place, each in enumerate(found) if each.outcome == "runs"]
    # A block is only ever deployed, and so it is exported in eval mode.
    jobs = [
        ExportJob(calls[place], partial(_model, calls[place]), partial(inputs_of, calls[place])) for place in places
    ]
    for place, result in zip(places, export_all(jobs, _read_steps, guard), strict=True):
        if result.error:
            found[place] = failure(Deployment, result.error, export_error_text, stage=CAPTURE)
        else:
            found[place] = _with_steps(calls[place], found[place], result.results[0], guard)
    return [replace(each, program=programs[call.id]) for call, each in zip(calls, found, strict=True)]


def _model(call: Call) -> torch.nn.Module:
    return model_of(call).eval() if call.target in BLOCKS else model_of(call)


def _with_steps(call: Call, found: Deployment, steps: tuple[GraphStep, ...], guard: Guard) -> Deployment:
    is_picked = call.expression.endswith("]") or call.origin == "model" or call.members
    if (
        found.returns == "several"
        and not is_picked
        and len(steps) == 1
        and _SAVING_FOR_BACKWARD.match(steps[0].overload)
    ):
        found = replace(_deployment(replace(call, expression=f"{call.expression}[0]"), guard), returns="first")
    is_unspecified = any(each.overload.startswith(_UNSPECIFIED) or _UNSORTED in each.options for each in steps)
    return replace(found, steps=steps, random=found.random or is_unspecified)


class _EagerRun(NamedTuple):
    result: Any
    #: Those in the result, or else the first input that it changed.
    tensors: list[torch.Tensor]
    changed: tuple[int, ...]

    @property
    def values(self) -> str:
        return repr([each.tolist() for each in self.tensors])


def _deployment(call: Call, guard: Guard) -> Deployment:
    """Run a call in eager mode under three seeds, to learn what it returns and changes, and whether it is random."""

    def run(seed: int, evaluating: bool = False) -> _EagerRun:
        model, inputs = _model(call).eval() if evaluating else _model(call), inputs_of(call)
        before = [each._version for each in inputs]
        reseed(seed)
        result = model(*inputs)
        changed = tuple(place for place, each in enumerate(inputs) if each._version != before[place])
        tensors = [each for each in tree_leaves(result) if torch.is_tensor(each)]
        return _EagerRun(result, tensors or [inputs[place] for place in changed[:1]], changed)

    try:
        with guard.step(f"eager {call.id}", EXPORT_SECONDS):
            first, *others = map(run, range(1, 4))
            evaluated = run(1, evaluating=True) if call.members else first
    except LostStepError as lost:
        return failure(Deployment, lost)
    except Exception as error:
        return Deployment("not-run", f"Eager mode raises {error_text(error)}")
    if not first.tensors or any(each.layout != torch.strided or each.is_quantized for each in first.tensors):
        return Deployment("not-run", _NO_TENSOR)
    held = held_inputs(call)
    given = {place: each for place, each in enumerate(inputs_of(call)) if place not in held}
    complex_results = [each for each in first.tensors if each.is_complex()]
    return Deployment(
        "runs",
        held=held,
        changed=first.changed,
        returns="tensor" if torch.is_tensor(first.result) else "several" if first.result else "nothing",
        random=any(each.values != first.values for each in others),
        depends_on_mode=evaluated is not first and evaluated.values != first.values,
        boundary=_unusual_kinds(list(given.values()), first.tensors),
        complex_inputs=tuple(place for place, each in given.items() if each.is_complex()),
        complex_results="conjugate" if any(map(torch.is_conj, complex_results)) else "plain" if complex_results else "",
        is_sequence=call.target in BLOCKS and SEQUENCE in call.members,
    )


def _unusual_kinds(inputs: Sequence[torch.Tensor], results: Sequence[torch.Tensor]) -> tuple[TensorKind, ...]:
    def kind(tensor: torch.Tensor, is_input: bool) -> TensorKind:
        has_odd_rank = tensor.dim() > _MOST_DIMENSIONS or (is_input and not tensor.dim())
        dtype = str(tensor.dtype).removeprefix("torch.")
        return TensorKind(dtype, tensor.dim()) if has_odd_rank else TensorKind(dtype)

    kinds = {*(kind(each, True) for each in inputs), *(kind(each, False) for each in results)}
    return tuple(sorted(kinds - {TensorKind()}))


def _read_steps(traced: Traced) -> Iterator[dict[int, tuple[GraphStep, ...]]]:
    yield {place: steps_of(nodes) for place, nodes in nodes_by_call(traced.program, traced.batch).items()}
