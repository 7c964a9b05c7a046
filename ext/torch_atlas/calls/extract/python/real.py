"""Writes the calls that real architectures make of a Python name, and puts ours behind them."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Any

from torch_atlas.calls.architectures import RealForm, WrittenArguments
from torch_atlas.calls.call import UNEVEN_SIZES, Change
from torch_atlas.calls.extract.overloads.defaults import is_usual
from torch_atlas.calls.extract.overloads.example import call_form, parameters, tensors_in
from torch_atlas.calls.extract.python.differences import Changes, departures, finer_departures, held_differences
from torch_atlas.calls.extract.python.forms import ExactFloat, Form, Sample
from torch_atlas.calls.extract.python.names import Public
from torch_atlas.calls.extract.python.running import Ran, Runner
from torch_atlas.calls.extract.python.signatures import Argument, defaults
from torch_atlas.calls.extract.python.variants import CallVariant, in_sizes_of, transposed
from torch_atlas.calls.extract.real_forms import values_of

_MOST_FURTHER_CHANGES = 2


def sample_of(form: RealForm) -> Sample:
    return Sample(*_values(form.arguments), Sample(*_values(form.constructor)) if form.constructor else None)


def sample_for_overload(op: Any, form: RealForm) -> Sample:
    """Arrange a real form of an overload as its Python binding takes it."""
    given = _values(form.arguments)[1]
    wanted = [each for each in parameters(op) if each.name in given and not each.is_default(given[each.name])]
    return Sample(*call_form(op, {each.name: given[each.name] for each in wanted}))


def _values(arguments: WrittenArguments) -> tuple[list[Any], dict[str, Any]]:
    def exact(value: Any) -> Any:
        if type(value) in (list, tuple):
            return type(value)(map(exact, value))
        return ExactFloat(value) if isinstance(value, float) else value

    args, kwargs = values_of(arguments)
    return exact(args), {name: exact(value) for name, value in kwargs.items()}


def run_real(public: Public, sample: Sample, runner: Runner) -> Ran | None:
    """Run a real call without the arguments that it gives at their defaults, which is the same program."""
    form = Form.of(public, sample)
    usual = defaults(public)
    shorter = replace(form, arguments=tuple(each for each in form.arguments if not _is_default(each, usual)))
    return runner.run(shorter) or runner.run(form)


def _is_default(argument: Argument, usual: Sequence[tuple[str, Any]]) -> bool:
    if argument.required or tensors_in(argument.value):
        return False
    value = list(argument.value) if isinstance(argument.value, tuple) else argument.value
    return value is None or any(value == each or is_usual(value, each) for name, each in usual if name == argument.name)


def behind(real: Sequence[Ran], ours: Sequence[CallVariant], runner: Runner) -> list[CallVariant]:
    """List the real calls and then ours, each with how it differs from the first. Our typical call opens ``ours``."""
    found: dict[Changes, CallVariant] = {(): CallVariant(real[0])}

    def add(ran: Ran, descriptions: Iterable[Changes], source: CallVariant | None = None) -> None:
        own = source.differs if source else ()
        ordered = (tuple(sorted(each, key=lambda change: change not in own)) for each in descriptions)
        differs = next((each for each in ordered if all(set(each) != set(known) for known in found)), None)
        if differs and all(ran.call.id != each.ran.call.id for each in found.values()):
            found[differs] = CallVariant(ran, differs, bool(source and source.is_choice))

    for ran in real[1:]:
        add(ran, finer_departures(real[0], ran, held_differences(real[0], ran)))
    for variant in ours:
        if UNEVEN_SIZES in variant.differs:
            add(variant.ran, [(*departures(real[0], variant.ran), UNEVEN_SIZES)], variant)
            continue
        ran = _nearer(real[0], ours[0].ran, variant, runner)
        is_news = all(ran.dispatched != each.ran.dispatched for each in found.values())
        add(ran, finer_departures(real[0], ran) if is_news else [departures(real[0], ran)], variant)
    return list(found.values())


def _nearer(real: Ran, start: Ran, variant: CallVariant, runner: Runner) -> Ran:
    """Return a variant of our own call as it is, unless so much sets it apart that its own change would be lost.

    That change is then made to the real call instead.
    """
    ran, own, _ = variant
    further = [each for each in departures(real, ran) if each not in own and each.kind != "rank"]
    if not own or len(further) <= _MOST_FURTHER_CHANGES or real.idleness > start.idleness:
        return ran
    moved = _moved(real, variant, runner)
    # The change may have no effect on the real call.
    return moved if moved and ran.dispatched - start.dispatched <= moved.dispatched else ran


def _moved(real: Ran, variant: CallVariant, runner: Runner) -> Ran | None:
    forms = [real.form]
    for change in variant.differs:
        forms = [each for form in forms[:1] for each in _changed(form, change, variant.ran.form)]
    found = (ran for form in forms if (ran := runner.run(form)))
    return next((ran for ran in found if ran.warned <= real.warned and ran.degenerate <= real.degenerate), None)


def _changed(form: Form, change: Change, source: Form) -> Iterator[Form]:
    """Yield the ways to make a change to a form. ``source`` has it."""
    if change.kind == "copy":
        yield replace(form, on_copy=True)
    elif change.kind == "strides":
        yield from transposed(form)
    elif change.kind in ("value", "added", "tensor") and (argument := source.get(change.name)):
        yield from map(form.having, in_sizes_of(form, argument))
