"""Prepares the calls that every runtime is given: the Python calls, and the ordinary calls of overloads."""

import keyword
import logging
import re
from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

import msgspec
import torch
from msgspec.structs import replace
from torch.utils._pytree import tree_leaves

from torch_atlas.core.request import Request
from torch_atlas.features.api.extract.exporting import in_batches, nodes_by_call
from torch_atlas.features.api.extract.forms import Form
from torch_atlas.features.api.extract.names import Public
from torch_atlas.features.api.extract.running import Runner, inputs_of, model_of
from torch_atlas.features.api.extract.signatures import Argument
from torch_atlas.features.api.records import Call
from torch_atlas.features.operators.extract.examples.example import parameters, reseed
from torch_atlas.features.operators.extract.examples.supply import ExampleSupply
from torch_atlas.features.operators.phrases import python_for
from torch_atlas.features.runtimes.extract.steps import steps_of
from torch_atlas.features.support.parts import text_of
from torch_atlas.features.support.records import Case, CaseOrder, Cases, key_of
from torch_atlas.worker import patches
from torch_atlas.worker.isolation import Guard, run_isolated
from torch_atlas.worker.loading import dispatcher_overloads, load_operators
from torch_atlas.worker.messages import error_text

_NO_TENSOR = "It gives no dense tensor, so there is nothing to compare."
_HELD = re.compile(r"(\w+_)?(weight|bias)|bias_[kv]|running_\w+|window|[wb]_[ih]h|params\d+")
#: Steps whose results are whatever was in memory, or in any order.
_UNSPECIFIED = re.compile(r"aten\.(empty|new_empty|resize)|.*sorted=False")
#: Masks, positions and spectra are the other tensors that a float32 model has. Each makes one from a float32 tensor.
_OTHER_DTYPES = {
    "bool": "{} > 0",
    "int64": "torch.randint_like({}, 1, 9, dtype=torch.int64)",
    "complex64": "torch.randn_like({}, dtype=torch.complex64)",
}


def extract(request: Request) -> Cases:
    order = msgspec.json.decode(request.options, type=CaseOrder)
    # Export logs each failure at length before it raises.
    logging.disable(logging.CRITICAL)
    patches.apply(patches.FOR_EXPORT)
    load_operators(request.project)
    ops = dispatcher_overloads()
    write = partial(_ordinary_call, ops, ExampleSupply(ops, order.overloads))
    written = dict(zip(order.overloads, run_isolated(write, order.overloads, "writing calls"), strict=True))
    own = {name: each for name, each in written.items() if isinstance(each, Call)}
    retyped = {name: _in_other_dtypes(each) for name, each in own.items() if _computes_in_its_dtype(ops[name])}
    more = [*own.values(), *(call for each in retyped.values() for call in each.values())]
    calls = order.calls | {key_of(each): each for each in more}
    described = dict(zip(calls, run_isolated(_described, list(calls.values()), "running them"), strict=True))
    cases = {key: each for key, each in described.items() if isinstance(each, Case)}
    exported = in_batches([each.call for each in cases.values()], [False] * len(cases), _read_steps, "exporting them")
    for (key, case), result in zip(cases.items(), exported, strict=True):
        steps = result.stages[0] if result.stages else ()
        cases[key] = replace(case, steps=steps, random=case.random or any(map(_UNSPECIFIED.match, steps)))
    reasons = {key: str(each) for key, each in (written | described).items() if not isinstance(each, Call | Case)}
    other_dtypes = {
        name: {dtype: key_of(call) for dtype, call in each.items() if key_of(call) in cases}
        for name, each in retyped.items()
    }
    own_keys = {name: key_of(each) for name, each in own.items()}
    return Cases(dict(sorted(cases.items())), own_keys, other_dtypes, dict(sorted(reasons.items())))


def _computes_in_its_dtype(op: Any) -> bool:
    return torch.Tag.core in op.tags and not {torch.Tag.pointwise, torch.Tag.reduction}.isdisjoint(op.tags)


def _in_other_dtypes(call: Call) -> dict[str, Call]:
    floats = [name for name, each in zip(call.inputs, inputs_of(call), strict=True) if each.dtype == torch.float32]
    return {
        dtype: replace(call, inputs=call.inputs | {name: making.format(call.inputs[name]) for name in floats})
        for dtype, making in _OTHER_DTYPES.items()
        if floats
    }


def _ordinary_call(ops: dict[str, Any], supply: ExampleSupply, name: str, guard: Guard) -> Call | str:
    """Or why there is none."""
    found = supply.finder(name, guard).find([])
    if not found.examples:
        return found.reason
    values = found.examples[0].fresh()
    arguments = (
        Argument(
            each.name,
            values[each.name],
            None if each.keyword_only else place,
            not each.has_default,
            not keyword.iskeyword(each.name),
        )
        for place, each in enumerate(parameters(ops[name]))
        if each.name in values and each.name != "device"
    )
    ran = Runner(guard).run(Form(Public(python_for(name), "function", ops[name]), tuple(arguments)))
    return text_of(ran.call) if ran else "We cannot write its example as Python."


def _described(call: Call, guard: Guard) -> Case | str:
    def outcome(seed: int) -> tuple[Any, list[torch.Tensor], tuple[int, ...]]:
        model, inputs = model_of(call), inputs_of(call)
        before = [each._version for each in inputs]
        reseed(seed)
        result = model(*inputs)
        changed = tuple(place for place, each in enumerate(inputs) if each._version != before[place])
        tensors = [each for each in tree_leaves(result) if torch.is_tensor(each)]
        return result, tensors or [inputs[place] for place in changed[:1]], changed

    try:
        (result, tensors, changed), *others = map(outcome, range(1, 4))
    except Exception as error:
        return f"Eager mode raises {error_text(error)}"
    if not tensors or any(each.layout != torch.strided or each.is_quantized for each in tensors):
        return _NO_TENSOR
    random = any(_values(again) != _values(tensors) for _, again, _ in others)
    held = tuple(place for place, name in enumerate(call.inputs) if _HELD.fullmatch(name))
    held = held if len(held) < len(call.inputs) else ()
    return Case(
        call, (), held, changed, "tensor" if torch.is_tensor(result) else "several" if result else "nothing", random
    )


def _values(tensors: Sequence[torch.Tensor]) -> str:
    return repr([each.tolist() for each in tensors])


def _read_steps(program: Any, batch: Sequence[int]) -> Iterator[dict[int, tuple[str, ...]]]:
    yield {place: steps_of(nodes) for place, nodes in nodes_by_call(program, batch).items()}
