"""The calls of one public name: the ordinary one, and its variants."""

import gc
from collections.abc import Iterator, Sequence
from functools import cache, partial
from typing import Any, NamedTuple

import torch
from msgspec.structs import replace

from torch_atlas.calls.call import Call
from torch_atlas.calls.extract.overloads.finding import ExampleSupply
from torch_atlas.calls.extract.python.forms import Form, Sample
from torch_atlas.calls.extract.python.names import Public, public_names
from torch_atlas.calls.extract.python.running import Ran, Runner
from torch_atlas.calls.extract.python.samples import (
    covered,
    namesakes,
    operator_samples,
    operators_named_for,
    samples_of,
)
from torch_atlas.calls.extract.python.variants import ordinary_call, variants
from torch_atlas.calls.extract.python.written import f32, given, written_for
from torch_atlas.worker.isolation import Guard, LostStepError, run_isolated, unprepared
from torch_atlas.worker.loading import dispatcher_overloads
from torch_atlas.worker.messages import error_text

_NOT_CALLED = "PyTorch has no sample for it, and it may act on files or on the process, so we do not guess a call."
_NO_SAMPLE = "Neither OpInfo nor ModuleInfo has a sample for it, and we wrote none."


class Chosen(NamedTuple):
    calls: Sequence[Call] = ()
    reason: str = ""
    #: Export is likely to refuse what it returns.
    gives_tensors: bool = True
    #: The first warning of eager mode for each call.
    warnings: Sequence[str] = ()


def choose_all(names: list[str]) -> dict[str, Chosen]:
    # Read once, for all the workers.
    covered()
    found = dict(zip(names, map(_or_lost, run_isolated(_choose, names, "choosing Python calls")), strict=True))
    if rest := [name for name in names if not found[name].calls]:
        wanted = [op for name in rest for op in operators_named_for(public_names()[name])]
        again = run_isolated(
            partial(_without_samples, ExampleSupply(dispatcher_overloads(), wanted)), rest, "guessing calls"
        )
        for name, each in zip(rest, map(_or_lost, again), strict=True):
            found[name] = each if each.calls or name not in covered() else found[name]
    return found


def _or_lost(result: Chosen | LostStepError) -> Chosen:
    if isinstance(result, LostStepError):
        return Chosen(reason=unprepared(result))
    return result


def _choose(name: str, guard: Guard) -> Chosen:
    # Each model is a class of its own, and so part of a cycle. Left to pile up, they would fill a worker's memory.
    gc.collect()
    public, runner = public_names()[name], Runner(guard)
    written = _forms(public, written_for(public))
    sources = [name] if name in covered() else namesakes(public)
    forms = _forms(public, [each for source in sources for each in samples_of(source, guard)])
    ordinary = runner.run(written[0]) if written else ordinary_call(forms, runner)
    return _chosen(ordinary, forms, written, runner)


def _without_samples(supply: ExampleSupply, name: str, guard: Guard) -> Chosen:
    """From the first overload of its operator, or else with one tensor or two."""
    public, runner = public_names()[name], Runner(guard)
    samples, reason = operator_samples(public, supply, guard)
    forms = _forms(public, samples)
    ordinary = next(filter(None, map(runner.run, [*forms, *_guesses(public)])), None)
    # A TypeError only says that a guess had the wrong arguments.
    runner.errors = [each for each in runner.errors if not isinstance(each, TypeError)]
    if not ordinary and (reason or not runner.errors):
        may_be_called = public.kind == "module" or operators_named_for(public) or any(_guesses(public))
        return Chosen(reason=reason or (_NO_SAMPLE if may_be_called else _NOT_CALLED))
    return _chosen(ordinary, forms, [], runner)


def _chosen(ordinary: Ran | None, forms: Sequence[Form], written: Sequence[Form], runner: Runner) -> Chosen:
    if ordinary:
        found = [(ordinary, ()), *variants(ordinary, forms, written, runner)]
        calls = [replace(ran.call, differs=differs) for ran, differs in found]
        return Chosen(calls, "", ordinary.gives_tensors, [ran.warning for ran, _ in found])
    if not runner.errors:
        return Chosen(reason=_NO_SAMPLE)
    return Chosen(
        reason=f"Eager mode accepted none of the inputs that we tried. The first gave {error_text(runner.errors[0])}"
    )


def _forms(public: Public, samples: Sequence[Sample]) -> list[Form]:
    return [Form.of(public, sample) for sample in samples]


@cache
def _tensor_functions() -> set[Any]:
    return {each for listed in torch.overrides.get_overridable_functions().values() for each in listed}


def _guesses(public: Public) -> Iterator[Form]:
    """Other functions save files or change the state of the process."""
    if public.kind in ("method", "property") or (public.kind == "function" and public.value in _tensor_functions()):
        yield from _forms(public, [given(f32(4, 6)), given(f32(4, 6), f32(4, 6))])
