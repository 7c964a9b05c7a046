"""Chooses the call that people write. Only eager mode has a say, so no call is chosen because it exports."""

import math
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import Any

import torch

from torch_atlas.calls.extract.overloads.example import tensors_in
from torch_atlas.calls.extract.python.forms import Form
from torch_atlas.calls.extract.python.running import Ran, Runner
from torch_atlas.worker.values import leaves

_COMPARED = 12
_TRIED = 60


def accepted(forms: Iterable[Form], runner: Runner) -> Iterator[Ran]:
    """The least odd first."""
    return filter(None, map(runner.run, sorted(forms, key=_odd_tensors)[:_TRIED]))


def ordinary_call(forms: Sequence[Form], runner: Runner) -> Ran | None:
    plain = [reduced(ran, runner) for ran in islice(accepted(forms, runner), _COMPARED)]
    if not plain:
        return None
    best = min(plain, key=_oddness)
    roomier = (ran for form in _with_usual_shapes(best.form) if (ran := runner.run(form)))
    return next((ran for ran in roomier if _oddness(ran) < _oddness(best)), best)


def _with_usual_shapes(form: Form) -> Iterator[Form]:
    """Samples test corners, so some have only vectors, or only a batch of one."""
    tensors = [each for each in form.arguments if torch.is_tensor(each.value) and not each.of_constructor]
    if not tensors or not (first := tensors[0].value).is_floating_point():
        return
    alike = [each for each in tensors if (each.value.shape, each.value.dtype) == (first.shape, first.dtype)]
    shape = (4, 6) if first.dim() < 2 else (max(first.shape[0], 2), *first.shape[1:])
    for each in alike:
        form = form.having(each._replace(value=first.new_zeros(shape)))
    yield form


def reduced(ran: Ran, runner: Runner, keep: str = "") -> Ran:
    """Without each argument that eager mode can do without, and does not miss with a warning."""
    for argument in reversed(ran.form.arguments):
        if not argument.required and argument.name != keep:
            shorter = runner.run(ran.form.without(argument.name))
            if shorter and shorter.warned <= ran.warned and shorter.degenerate <= ran.degenerate:
                ran = shorter
    return ran


def _odd_tensors(form: Form) -> tuple[int, ...]:
    tensors = form.tensors
    floats = [each for each in tensors if each.is_floating_point()]
    return (
        any(not each.numel() for each in tensors),
        any(each.dtype != torch.float32 for each in floats) or any(each.is_complex() for each in tensors),
        _odd_rank(form),
        sum(not each.dim() for each in tensors),
        sum(each.shape.count(1) for each in tensors[:2]),
        # Operands that differ in rank are broadcast.
        len({each.dim() for each in floats[:2]}) if form.get("other") else 0,
    )


def _odd_rank(form: Form) -> int:
    if not form.tensors:
        return 0
    rank = form.tensors[0].dim()
    if spatial := re.search(r"([123])d", form.public.last) if ".nn." in form.public.name else None:
        # With a batch and channels.
        return abs(rank - int(spatial[1]) - 2)
    return 2 * max(2 - rank, 0) + max(rank - 4, 0)


def _oddness(ran: Ran) -> tuple[Any, ...]:
    form = ran.form
    numbers = list(leaves([each.value for each in form.arguments if not tensors_in(each.value)]))
    return (
        ran.warned,
        ran.degenerate,
        _odd_tensors(form),
        len(form.arguments),
        ran.changes_nothing,
        # Where a tensor or a number will do, a tensor is the usual operand.
        -sum(torch.is_tensor(each.value) for each in form.arguments),
        sum(each.value in (None, (), []) for each in form.arguments if not tensors_in(each.value)),
        sum(isinstance(each, int | float) and not 0 <= each < math.inf for each in numbers),
        sum(not each.is_contiguous() for each in form.tensors),
        sum(each.dim() for each in form.tensors[:1]),
        len(ran.call.text) + sum(map(len, ran.call.inputs.values())),
    )
