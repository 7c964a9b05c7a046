"""Writes the calls of an overload as Python: the forms that real models use, or else its ordinary example."""

import keyword
from collections.abc import Hashable, Iterable, Iterator, Mapping
from contextlib import suppress
from itertools import islice
from typing import Any

import torch
from msgspec.structs import replace

from torch_atlas.calls.architectures import RealForm, real_architectures
from torch_atlas.calls.call import Call, Change, Choice
from torch_atlas.calls.extract.overloads.defaults import collapsed
from torch_atlas.calls.extract.overloads.example import NEUTRAL, parameters, tensors_in, traits
from torch_atlas.calls.extract.overloads.finding import ExampleSupply
from torch_atlas.calls.extract.python.differences import Changes, finer_departures, held_differences
from torch_atlas.calls.extract.python.forms import Form
from torch_atlas.calls.extract.python.names import Public
from torch_atlas.calls.extract.python.real import sample_of
from torch_atlas.calls.extract.python.running import Ran, Runner, inputs_of, model_of
from torch_atlas.calls.extract.python.signatures import Argument
from torch_atlas.calls.scripts import python_for
from torch_atlas.features.runtimes.records import HALVES
from torch_atlas.worker.isolation import Guard

#: The commonest real forms are always tried. Each further one must have a trait that none before it has.
_COMMONEST, _MOST_REAL_FORMS = 3, 12
#: Masks, positions and spectra are the other tensors that a float32 model has. Each makes one from a float32 tensor.
_OTHER_DTYPES = {
    "bool": "{} > 0",
    "int64": "torch.randint_like({}, 1, 9, dtype=torch.int64)",
    "complex64": "torch.randn_like({}, dtype=torch.complex64)",
}
_SMALLER_INTEGERS = "torch.randint_like({}, 1, 3, dtype=torch.int64)"


def calls_of(op: Any, name: str, supply: ExampleSupply, guard: Guard) -> Choice:
    """Return an overload's calls, and then the first that has float32 tensors in other dtypes."""
    runner = Runner(guard)
    calls = _real_calls(op, name, supply, runner, guard)
    if not calls:
        if not (found := supply.finder(name, guard).find([])).examples:
            return Choice(reason=found.reason)
        if not (ran := runner.run(_form(op, name, found.examples[0].fresh()))):
            return Choice(reason="We cannot write its example as Python.")
        calls = [replace(ran.call.plain, target=name)]
    is_core = torch.Tag.core in op.tags
    computes = is_core and not {torch.Tag.pointwise, torch.Tag.reduction}.isdisjoint(op.tags)
    halves = {each: f"({{}}).to(torch.{each})" for each in HALVES} if is_core or calls[0].used_by else {}
    retyped = (list(_retyped(call, halves | (_OTHER_DTYPES if computes else {}))) for call in calls)
    return Choice((*calls, *next(filter(None, retyped), ())))


def _form(op: Any, name: str, values: Mapping[str, Any]) -> Form:
    arguments = []
    for place, each in enumerate(parameters(op)):
        value = values.get(each.name, each.default)
        is_idle = each.is_default(value) or (each.has_default and NEUTRAL.get(each.name, ...) == value)
        if each.name in values and not is_idle:
            position, takes_keyword = None if each.keyword_only else place, not keyword.iskeyword(each.name)
            arguments.append(Argument(each.name, value, position, not each.has_default, takes_keyword))
    return Form(Public(python_for(name), "function", op), tuple(arguments))


def _real_calls(op: Any, name: str, supply: ExampleSupply, runner: Runner, guard: Guard) -> list[Call]:
    """Write the commonest real forms. If models use it only on positions and masks, our float32 call follows."""
    forms = islice(_distinct(real_architectures().of(name).forms), _MOST_REAL_FORMS)
    tried = [(each, ran) for each in forms if (ran := runner.run(_form(op, name, sample_of(each).kwargs)))]
    found: dict[Changes, Call] = {}

    def add(ran: Ran, also: Iterable[Change], read: tuple[int, ...], **more: Any) -> None:
        descriptions = finer_departures(tried[0][1], ran, also) if found else iter([()])
        labels = (tuple(change for change in each if _tells(change, tried[0][1], ran)) for each in descriptions)
        if (differs := next((each for each in labels if each not in found), None)) is not None:
            expression = ran.call.expression + _subscript(read)
            found[differs] = replace(ran.call.plain, target=name, expression=expression, differs=differs, **more)

    for form, ran in tried:
        reading = Change("words", value=f"results{_subscript(form.read)} read" if form.read else "all results read")
        also = [*held_differences(tried[0][1], ran), *[reading] * (form.read != tried[0][0].read)]
        add(ran, also, form.read, origin="model", used_by=len(form.users))
    if tried and tried[0][1].form.tensors and not any(_float_inputs(each) for each in found.values()):
        for example in supply.finder(name, guard).find_ours([]).examples[:1]:
            if (ours := runner.run(_form(op, name, example.fresh()))) and _float_inputs(ours.call):
                add(ours, (), tried[0][0].read)
    return list(found.values())


def _tells(change: Change, typical: Ran, other: Ran) -> bool:
    """Leave out the whole call, which is too long for a label, and a list that differs only in its length."""
    before, after = typical.form.get(change.name), other.form.get(change.name)
    if change.kind == "value" and before and after and isinstance(after.value, list):
        return bool(collapsed(before.value) != collapsed(after.value))
    return change.kind != "code"


def _distinct(forms: Iterable[RealForm]) -> Iterator[RealForm]:
    seen: set[Hashable] = set()
    for place, form in enumerate(forms):
        values = sample_of(form).kwargs
        held = ((name, "held") for name, value in values.items() if isinstance(value, torch.nn.Parameter))
        own = {*traits(values.items()), *held, form.read}
        if place < _COMMONEST or not own <= seen:
            seen |= own
            yield form


def _subscript(read: tuple[int, ...]) -> str:
    """Pick the results that a model reads, and any between them."""
    return "" if not read else f"[{read[0]}]" if len(read) == 1 else f"[{min(read)}:{max(read) + 1}]"


def _float_inputs(call: Call) -> list[str]:
    return [name for name, each in zip(call.inputs, inputs_of(call), strict=True) if each.dtype == torch.float32]


def _retyped(call: Call, makings: Mapping[str, str]) -> Iterator[Call]:
    floats = _float_inputs(call)

    def remade(making: str) -> Call:
        return replace(call.plain, inputs=call.inputs | {name: making.format(call.inputs[name]) for name in floats})

    for dtype, making in makings.items() if floats else ():
        if dtype == "int64" and _grows_too_large(remade(making)):
            making = _SMALLER_INTEGERS
        yield replace(remade(making), differs=(*call.differs, Change("dtype", value=dtype)))


def _grows_too_large(call: Call) -> bool:
    """A power or a product may overflow, and a runtime that then differs is not at fault."""
    with suppress(Exception):
        results = tensors_in(model_of(call)(*inputs_of(call)))
        return any(each.dtype == torch.int64 and bool((each != each.int()).any()) for each in results)
    return False
