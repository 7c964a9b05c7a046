"""Finds the calls of each public name: the typical one, and its variants."""

import gc
import inspect
from collections.abc import Container, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cache, partial
from itertools import islice
from typing import Any, NamedTuple

import torch
from msgspec.structs import replace

from torch_atlas.calls.architectures import real_architectures
from torch_atlas.calls.call import TRAINING_MODE, Call
from torch_atlas.calls.extract.choosing import SampleSource, typical_call
from torch_atlas.calls.extract.forecasts import Forecast
from torch_atlas.calls.extract.overloads.example import Example, call_form, parameters
from torch_atlas.calls.extract.overloads.finding import ExampleSupply
from torch_atlas.calls.extract.python.forms import Form, Sample
from torch_atlas.calls.extract.python.modes import in_both_modes
from torch_atlas.calls.extract.python.names import Public, plain_overloads, public_names
from torch_atlas.calls.extract.python.real import behind, run_real, sample_for_overload, sample_of
from torch_atlas.calls.extract.python.running import Ran, Runner, inputs_of, model_of
from torch_atlas.calls.extract.python.samples import (
    covered,
    namesakes,
    samples_of,
)
from torch_atlas.calls.extract.python.variants import (
    CallVariant,
    FormRanking,
    accepted,
    in_usual_shapes,
    reduced,
    uneven_variants,
    variants,
)
from torch_atlas.calls.extract.python.written import f32, given, uneven_for, written_for
from torch_atlas.core.grouping import by_key
from torch_atlas.worker.isolation import Guard, LostStepError, run_isolated, unprepared
from torch_atlas.worker.live_tables import default_table
from torch_atlas.worker.loading import dispatcher_overloads, overload_name
from torch_atlas.worker.messages import error_text

_NOT_CALLED = "PyTorch has no sample for it, and it may act on files or on the process, so we do not guess a call."
_NO_SAMPLE = "Neither OpInfo nor ModuleInfo has a sample for it, and we wrote none."
_FINDING_SECONDS = 60
_MOST_OTHER_FORMS = 4


class Chosen(NamedTuple):
    calls: Sequence[Call] = ()
    reason: str = ""
    #: Export is likely to refuse what it returns.
    gives_tensors: bool = True
    #: The first warning of eager mode for each call.
    warnings: Sequence[str] = ()
    #: The id of the call that stands for the name in its backward, unless the typical one does.
    working: str = ""
    #: The id of the call that would be typical if no model made one.
    ours: str = ""
    #: The ids of the variants that were made by changing nothing but words and flags.
    choices: Sequence[str] = ()


def choose_all(names: list[str]) -> dict[str, Chosen]:
    # These are read once, for all the workers.
    covered()
    real_architectures()
    operators = [overload_name(op) for name in names for op in plain_overloads(public_names()[name])]
    choose = partial(_choose, ExampleSupply(dispatcher_overloads(), operators), default_table())
    found = run_isolated(choose, names, "choosing Python calls")
    return {
        name: Chosen(reason=unprepared(each)) if isinstance(each, LostStepError) else each
        for name, each in zip(names, found, strict=True)
    }


def _choose(supply: ExampleSupply, table: Mapping[Any, Any], name: str, guard: Guard) -> Chosen:
    # Each model is a class of its own, and so part of a cycle. Left to pile up, they would fill a worker's memory.
    gc.collect()
    return _Finder(public_names()[name], supply, table, guard).chosen()


class _Finder:
    def __init__(self, public: Public, supply: ExampleSupply, table: Mapping[Any, Any], guard: Guard) -> None:
        self._public, self._table, self._guard, self._runner = public, table, guard, Runner(guard)
        self._finder_of = cache(lambda op: supply.finder(overload_name(op), guard))
        self._examples_of = cache(lambda op: self._finder_of(op).find_ours([]))

    def chosen(self) -> Chosen:
        ours, reason = self._ours()
        real = self._real()
        if not (ours or real):
            return Chosen(reason=reason)
        found = behind([ran for ran, _ in real], ours, self._runner) if real else ours
        users = {ran.call.id: count for ran, count in real}
        if self._public.kind == "module":
            # A real call stays one in eval mode, and is ours in training mode.
            counts = {differs: users[ran.call.id] for ran, differs, _ in found if ran.call.id in users}
            found = in_both_modes(found, self._runner)
            users = {ran.call.id: counts[differs] for ran, differs, _ in found if differs in counts}
        found.sort(key=lambda each: each.ran.call.id not in users)
        calls = [replace(ran.call, differs=differs) for ran, differs, _ in found]
        calls = [replace(each, origin="model", used_by=users[each.id]) if each.id in users else each for each in calls]
        own = ours[0].ran.call.id if ours else ""
        warnings, choices = [each.ran.warning for each in found], [each.ran.call.id for each in found if each.is_choice]
        return Chosen(calls, "", found[0].ran.gives_tensors, warnings, _working(found, {*users, own}), own, choices)

    def _ours(self) -> tuple[list[CallVariant], str]:
        """Return our own typical call and then its variants, or else the reason that there is none."""
        public, runner, ranking = self._public, self._runner, FormRanking(self._runner)
        written = _forms(public, written_for(public))
        sources = [public.name] if public.name in covered() else namesakes(public)
        forms = _forms(public, [each for source in sources for each in samples_of(source, self._guard)])
        ours = SampleSource(filter(None, map(runner.run, written[:1])), is_deliberate=True)
        if typical := typical_call(ranking, ours, SampleSource(accepted(forms, runner))):
            typical = typical if written else in_usual_shapes(typical, runner)
        else:
            refusals, written, forms = list(runner.errors), [], _forms(public, self._operator_samples())
            guessed = SampleSource(filter(None, map(runner.run, [*forms, *_guesses(public)])), is_deliberate=True)
            if not (typical := typical_call(ranking, guessed)):
                return [], self._why_none(refusals)
        typical = self._like_its_operator(typical)
        uneven = uneven_variants(typical, _forms(public, uneven_for(public)), runner)
        return [CallVariant(typical), *variants(typical, forms, written, runner), *uneven], ""

    def _real(self) -> list[tuple[Ran, int]]:
        """List the commonest real calls, each with the number of architectures that make it."""
        found: dict[str, tuple[Ran, set[int]]] = {}
        for form in real_architectures().of(self._public.name).forms:
            if len(found) <= _MOST_OTHER_FORMS and (ran := run_real(self._public, sample_of(form), self._runner)):
                found.setdefault(ran.call.id, (ran, set()))[1].update(form.users)
        own = [(ran, len(users)) for ran, users in found.values()]
        # Of two that are as common, the one with fewer arguments leads.
        own.sort(key=lambda pair: (-pair[1], len(pair[0].form.arguments)))
        return own or [(ran, 0) for ran in islice(self._borrowed(), 1)]

    def _borrowed(self) -> Iterator[Ran]:
        """Yield the real calls of the name's twins and then of its overloads, where it only binds an overload."""
        overloads = plain_overloads(self._public)
        twins = [name for name, each in _by_last().get(self._public.last, ()) if plain_overloads(each) == overloads]
        forms = [form for name in twins if overloads for form in real_architectures().of(name).forms[:1]]
        offers = [(op, form) for op in overloads for form in self._finder_of(op).real_forms()[:1]]
        samples = [sample_of(form) for form in sorted(forms, key=lambda form: -len(form.users))]
        samples += [sample_for_overload(*each) for each in sorted(offers, key=lambda each: -len(each[1].users))]
        for ran in filter(None, (run_real(self._public, each, self._runner) for each in samples)):
            if not ran.warned and (own := self._forecast(ran)) and len(own.called) == 1 and own.called[0] in overloads:
                yield ran

    def _operator_samples(self) -> list[Sample]:
        """Return our own typical call of each overload of the same name, but none with indexes that were guessed."""
        return [
            Sample(*call_form(op, example.fresh()))
            for op in plain_overloads(self._public)
            for example in self._examples_of(op).examples[:1]
            if example.origin != "schema" or all(each.dtype.is_floating_point for each in example.tensors)
        ]

    def _why_none(self, refusals: list[Exception]) -> str:
        """Say why there is no call. ``refusals`` are what eager mode said to PyTorch's samples and to ours."""
        reasons = [self._examples_of(op).reason for op in plain_overloads(self._public)]
        if self._public.name not in covered():
            if reasons and all(reasons):
                return reasons[0]
            # A TypeError only says that a guess had the wrong arguments.
            refusals = [each for each in self._runner.errors[len(refusals) :] if not isinstance(each, TypeError)]
        if refusals:
            return f"Eager mode accepted none of the inputs that we tried. The first gave {error_text(refusals[0])}"
        may_be_called = self._public.kind == "module" or reasons or any(_guesses(self._public))
        return _NO_SAMPLE if may_be_called or self._public.name in covered() else _NOT_CALLED

    def _like_its_operator(self, typical: Ran) -> Ran:
        """Where the name only calls the overload of its own name, see that the two pages give one answer.

        If the overload's typical call takes another path, the name gets that call, provided that it can spell it.
        """
        own = self._forecast(typical)
        if not own or len(own.called) != 1 or (op := own.called[0]) not in plain_overloads(self._public):
            return typical
        with suppress(Exception), self._guard.step("the forecast of its operator", _FINDING_SECONDS):
            example = self._examples_of(op).examples[0]
            wanted = Forecast(self._table).of_operator(op, *call_form(op, example.fresh())).left

            def agrees(ran: Ran) -> bool:
                return (found := self._forecast(ran)) is not None and found.left == wanted

            forms = _forms(self._public, list(_spellings(op, example))) if own.left != wanted else []
            for ran in filter(agrees, filter(None, map(self._runner.run, forms))):
                return reduced(ran, self._runner, is_alike=agrees)
        return typical

    def _forecast(self, ran: Ran) -> Forecast | None:
        with suppress(Exception), self._guard.step(f"forecast {ran.call.id}"):
            return Forecast(self._table).of_function(model_of(ran.call), partial(inputs_of, ran.call))
        return None


def _working(calls: Sequence[CallVariant], fit: Container[str]) -> str:
    """Return the id of the call that does most on float32 data and in training, or nothing if the typical one does.

    Only a call that trains, or whose id is in ``fit``, may take the typical one's place.
    """

    def trains(variant: CallVariant) -> bool:
        # The mode of a module counts only if it changes the typical call.
        is_beside_the_point = TRAINING_MODE in variant.differs and not calls[0].ran.form.evaluating
        return any(each.starts_training for each in variant.differs) and not is_beside_the_point

    candidates = [calls[0], *(each for each in calls[1:] if trains(each) or each.ran.call.id in fit)]
    best = min(candidates, key=lambda each: (each.ran.idleness, not trains(each), trains(each) and len(each.differs)))
    return "" if best is calls[0] else best.ran.call.id


@cache
def _by_last() -> dict[str, list[tuple[str, Public]]]:
    return by_key((each.last, (name, each)) for name, each in public_names().items())


def _spellings(op: Any, example: Example) -> Iterator[Sample]:
    """Yield the ways in which a Python function may take an overload's arguments."""
    args, kwargs = call_form(op, example.fresh())
    yield Sample(args, kwargs)
    if len(args) == 1 and isinstance(args[0], list):
        yield Sample(args[0], kwargs)
    # A binding's default is not always the schema's.
    for each in parameters(op):
        if each.has_default and each.name not in example.arguments:
            yield Sample(*call_form(op, example.fresh() | {each.name: each.default}))


def _forms(public: Public, samples: Sequence[Sample]) -> list[Form]:
    return [Form.of(public, sample) for sample in samples]


@cache
def _tensor_functions() -> set[Any]:
    return {each for listed in torch.overrides.get_overridable_functions().values() for each in listed}


def _only_raises(function: Any) -> bool:
    """Say whether it names nothing but an error. PyTorch leaves such a function where it has removed one."""
    return inspect.isfunction(function) and function.__code__.co_names == ("RuntimeError",)


def _guesses(public: Public) -> Iterator[Form]:
    """Yield calls on one or two matrices, but only for what takes tensors. Other functions may write files."""
    is_safe = public.kind == "function" and (public.value in _tensor_functions() or _only_raises(public.value))
    if is_safe or public.kind in ("method", "property"):
        yield from _forms(public, [given(f32(4, 6)), given(f32(4, 6), f32(4, 6))])
