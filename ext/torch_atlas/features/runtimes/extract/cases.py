"""Prepares the calls that every runtime is given: the Python calls, and the ordinary calls of overloads."""

import keyword
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import chain
from typing import Any

import msgspec
import torch
from msgspec.structs import replace
from torch.utils._pytree import tree_leaves

from torch_atlas.calls.call import Call, Change, Choice
from torch_atlas.calls.extract.overloads.example import parameters, reseed
from torch_atlas.calls.extract.overloads.finding import ExampleSupply
from torch_atlas.calls.extract.python.forms import Form
from torch_atlas.calls.extract.python.names import Public
from torch_atlas.calls.extract.python.running import Runner, inputs_of, model_of
from torch_atlas.calls.extract.python.signatures import Argument
from torch_atlas.calls.scripts import python_for
from torch_atlas.core.events import Request
from torch_atlas.features.runtimes.records import DEPLOYMENT, CaseRequest, Cases, Deployment, held_inputs, program_of
from torch_atlas.observe.exports import GraphStep
from torch_atlas.observe.extract.exporting import EXPORT_SECONDS, ExportJob, Traced, export_all, nodes_by_call, steps_of
from torch_atlas.observe.extract.notebook import Notebook, failure
from torch_atlas.worker import patches
from torch_atlas.worker.isolation import Guard, LostStepError
from torch_atlas.worker.loading import dispatcher_overloads, load_operators
from torch_atlas.worker.messages import error_text

_BATCH_SIZE = 32
_NO_TENSOR = "It gives no dense tensor, so there is nothing to compare."
#: The results of these overloads are whatever was in memory, and with this option they come in any order.
_UNINITIALISED, _UNSORTED = ("aten.empty", "aten.new_empty", "aten.resize"), Change("value", "sorted", "False")
#: Masks, positions and spectra are the other tensors that a float32 model has. Each makes one from a float32 tensor.
_OTHER_DTYPES = {
    "bool": "{} > 0",
    "int64": "torch.randint_like({}, 1, 9, dtype=torch.int64)",
    "complex64": "torch.randn_like({}, dtype=torch.complex64)",
}


def extract(request: Request) -> Cases:
    order, notebook = msgspec.json.decode(request.options, type=CaseRequest), Notebook(request, Cases)
    patches.apply(patches.FOR_EXPORT)
    load_operators(request.project)
    ops = dispatcher_overloads()
    write = partial(_written, ops, ExampleSupply(ops, order.overloads))
    targets = notebook.choose(write, order.overloads, Choice, "writing calls")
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
    found = [replace(_deployment(call, guard), program=programs[call.id]) for call in calls]
    places = [place for place, each in enumerate(found) if each.outcome == "runs"]
    exported = export_all([ExportJob.of(calls[place]) for place in places], _read_steps, guard)
    for place, result in zip(places, exported, strict=True):
        steps = result.results[0] if result.results else ()
        is_unspecified = any(each.overload.startswith(_UNINITIALISED) or _UNSORTED in each.options for each in steps)
        found[place] = replace(found[place], steps=steps, random=found[place].random or is_unspecified)
    return found


def _computes_in_its_dtype(op: Any) -> bool:
    return torch.Tag.core in op.tags and not {torch.Tag.pointwise, torch.Tag.reduction}.isdisjoint(op.tags)


def _in_other_dtypes(call: Call) -> Iterator[Call]:
    floats = [name for name, each in zip(call.inputs, inputs_of(call), strict=True) if each.dtype == torch.float32]
    for dtype, making in _OTHER_DTYPES.items() if floats else ():
        inputs = call.inputs | {name: making.format(call.inputs[name]) for name in floats}
        yield replace(call, inputs=inputs, differs=(Change("dtype", value=dtype),))


def _written(ops: dict[str, Any], supply: ExampleSupply, name: str, guard: Guard) -> Choice:
    """Write the overload's typical call as Python."""
    found = supply.finder(name, guard).find([])
    if not found.examples:
        return Choice(reason=found.reason)
    values = found.examples[0].fresh()
    arguments = []
    for place, each in enumerate(parameters(ops[name])):
        if each.name in values and each.name != "device":
            position, takes_keyword = None if each.keyword_only else place, not keyword.iskeyword(each.name)
            arguments.append(Argument(each.name, values[each.name], position, not each.has_default, takes_keyword))
    ran = Runner(guard).run(Form(Public(python_for(name), "function", ops[name]), tuple(arguments)))
    if not ran:
        return Choice(reason="We cannot write its example as Python.")
    call = replace(ran.call.plain, target=name)
    return Choice((call, *(_in_other_dtypes(call) if _computes_in_its_dtype(ops[name]) else ())))


def _deployment(call: Call, guard: Guard) -> Deployment:
    """Run a call in eager mode under three seeds, to learn what it returns and changes, and whether it is random."""

    def outcome(seed: int) -> tuple[Any, list[torch.Tensor], tuple[int, ...]]:
        model, inputs = model_of(call), inputs_of(call)
        before = [each._version for each in inputs]
        reseed(seed)
        result = model(*inputs)
        changed = tuple(place for place, each in enumerate(inputs) if each._version != before[place])
        tensors = [each for each in tree_leaves(result) if torch.is_tensor(each)]
        return result, tensors or [inputs[place] for place in changed[:1]], changed

    try:
        with guard.step(f"eager {call.id}", EXPORT_SECONDS):
            (result, tensors, changed), *others = map(outcome, range(1, 4))
    except LostStepError as lost:
        return failure(Deployment, lost)
    except Exception as error:
        return Deployment("not-run", f"Eager mode raises {error_text(error)}")
    if not tensors or any(each.layout != torch.strided or each.is_quantized for each in tensors):
        return Deployment("not-run", _NO_TENSOR)
    random = any(_values(again) != _values(tensors) for _, again, _ in others)
    returns: Any = "tensor" if torch.is_tensor(result) else "several" if result else "nothing"
    return Deployment("runs", held=held_inputs(call), changed=changed, returns=returns, random=random)


def _values(tensors: Sequence[torch.Tensor]) -> str:
    return repr([each.tolist() for each in tensors])


def _read_steps(traced: Traced) -> Iterator[dict[int, tuple[GraphStep, ...]]]:
    yield {place: steps_of(nodes) for place, nodes in nodes_by_call(traced.program, traced.batch).items()}
