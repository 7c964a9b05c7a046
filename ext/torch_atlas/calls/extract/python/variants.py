"""Ranks the forms of a Python call by how usual they are, and finds those that differ from the typical one."""

import math
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import islice, product
from typing import Any, NamedTuple

import torch

from torch_atlas.calls.call import UNEVEN_SIZES
from torch_atlas.calls.extract.overloads.example import tensors_in
from torch_atlas.calls.extract.python.differences import Changes, differences
from torch_atlas.calls.extract.python.forms import Form
from torch_atlas.calls.extract.python.names import plain_overloads, quoted_words
from torch_atlas.calls.extract.python.running import Ran, Runner
from torch_atlas.calls.extract.python.signatures import Argument, defaults, options
from torch_atlas.worker.values import leaves

_COMPARED = 12
_TRIED = 60


def accepted(forms: Iterable[Form], runner: Runner) -> Iterator[Ran]:
    """Yield the forms that eager mode accepts, those with the most usual tensors first."""
    return filter(None, map(runner.run, sorted(forms, key=_odd_tensors)[:_TRIED]))


class FormRanking:
    """Ranks the forms of one name, and leaves out the arguments that eager mode can do without."""

    def __init__(self, runner: Runner) -> None:
        self._runner = runner

    def starts(self, accepted: Iterable[Ran]) -> list[Ran]:
        return list(islice(accepted, _COMPARED))

    def improved(self, start: Ran) -> Ran:
        return reduced(start, self._runner)

    def oddness(self, improved: Ran, start: Ran) -> tuple[Any, ...]:
        return _oddness(improved)


def in_usual_shapes(best: Ran, runner: Runner) -> Ran:
    roomier = (ran for form in _with_usual_shapes(best.form) if (ran := runner.run(form)))
    return next((ran for ran in roomier if _oddness(ran) < _oddness(best)), best)


def _with_usual_shapes(form: Form) -> Iterator[Form]:
    """Yield the form with matrices for vectors, or a batch of two for one, since samples test such corners."""
    tensors = [each for each in form.arguments if torch.is_tensor(each.value) and not each.of_constructor]
    if not tensors or not (first := tensors[0].value).is_floating_point():
        return
    alike = [each for each in tensors if (each.value.shape, each.value.dtype) == (first.shape, first.dtype)]
    shape = (4, 6) if first.dim() < 2 else (max(first.shape[0], 2), *first.shape[1:])
    for each in alike:
        form = form.having(each._replace(value=first.new_zeros(shape)))
    yield form


def reduced(ran: Ran, runner: Runner, keep: str = "", is_alike: Callable[[Ran], bool] = bool) -> Ran:
    """Leave out each argument that eager mode can do without, and does not miss with a warning."""
    for argument in reversed(ran.form.arguments):
        if not argument.required and argument.name != keep:
            shorter = runner.run(ran.form.without(argument.name))
            if shorter and shorter.warned <= ran.warned and shorter.degenerate <= ran.degenerate and is_alike(shorter):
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


_MOST_OTHERS = 5
_LONGEST_LABEL = 60
_VALUES_OF_EACH = 6
_OTHER_SAMPLES = 10


class CallVariant(NamedTuple):
    ran: Ran
    #: How it differs from the typical call.
    differs: Changes = ()
    #: It was made by changing nothing but words and flags.
    is_choice: bool = False


def variants(ordinary: Ran, forms: Sequence[Form], written: Sequence[Form], runner: Runner) -> list[CallVariant]:
    """List other calls, each with how it differs. Further numbers and shapes count only if they run other operators."""
    found: dict[Changes, Ran] = {}
    seen, others = {ordinary.dispatched}, 0
    for ran, is_choice in _candidates(ordinary, forms, written, runner):
        if not ran or ran.warned > ordinary.warned or not (differs := differences(ordinary, ran)) or differs in found:
            continue
        if ran.degenerate > ordinary.degenerate or max(len(each.label) for each in differs) > _LONGEST_LABEL:
            continue
        if is_choice or (ran.dispatched not in seen and others < _MOST_OTHERS):
            found[differs] = ran
            seen.add(ran.dispatched)
            others += not is_choice
    return [CallVariant(found[key], key, all(each.is_word_or_flag for each in key)) for key in sorted(found, key=len)]


def uneven_variants(ordinary: Ran, forms: Sequence[Form], runner: Runner) -> list[CallVariant]:
    """Run the forms whose sizes do not divide, and label them so."""
    return [
        CallVariant(ran, (*differences(ordinary, ran), UNEVEN_SIZES)) for ran in filter(None, map(runner.run, forms))
    ]


def _candidates(
    ordinary: Ran, forms: Sequence[Form], written: Sequence[Form], runner: Runner
) -> Iterator[tuple[Ran | None, bool]]:
    base = ordinary.form
    if base.public.kind == "method" and any(torch.Tag.inplace_view in op.tags for op in plain_overloads(base.public)):
        yield runner.run(replace(base, on_copy=True)), True
    yield from ((runner.run(form), True) for form in written)
    flags = {each.name for each in [*options(base.public), *base.arguments] if isinstance(each.value, bool)}
    forms = [form for form in forms if not _tests_a_corner(form, flags)]
    tried = {each.name for each in base.arguments}
    for argument in _changes(base, forms):
        ran = _with(argument, base, [*written, *forms], runner)
        yield ran, _is_choice(base, argument) or argument.name not in tried
        tried |= {argument.name} if ran else set()
    kinds = {_kind_of_call(form): form for form in reversed(forms) if all(each.dim() for each in form.tensors[:1])}
    for ran in islice(accepted(kinds.values(), runner), _OTHER_SAMPLES):
        yield _closer_to(base, reduced(ran, runner), runner), False
    yield from ((runner.run(form), False) for form in transposed(base))


def transposed(form: Form) -> Iterator[Form]:
    """Yield the form with a first tensor that is not contiguous, if it can have one."""
    first = next((each for each in form.arguments if torch.is_tensor(each.value) and not each.of_constructor), None)
    if first and first.value.dim() > 1 and first.value.layout == torch.strided:
        yield form.having(first._replace(value=first.value.mT.contiguous().mT))


def _tests_a_corner(form: Form, flags: set[str]) -> bool:
    """Say whether a form has something empty, or a bool for a number."""
    plain = [each for each in form.arguments if not tensors_in(each.value)]
    return any(not each.numel() for each in form.tensors) or any(
        each.value in ((), [])
        or (isinstance(each.value, bool) and each.position is not None and each.name not in flags)
        for each in plain
    )


def _changes(base: Form, forms: Sequence[Form]) -> list[Argument]:
    """List the values that the signature, the docstring and the samples give to arguments."""
    idle = [("dtype", torch.float32), *defaults(base.public)]
    found = [each._replace(value=not each.value) for each in base.arguments if isinstance(each.value, bool)]
    for option in options(base.public):
        is_flag = isinstance(option.value, bool)
        values = [not option.value] if is_flag else quoted_words(base.public, option.name)
        found += [option._replace(value=value) for value in values]
    found += [
        each
        for form in forms
        for each in form.arguments
        if each.takes_keyword and each.value is not None and not (each.required and _has_sizes(each.value))
    ]
    by_name: dict[str, dict[str, Argument]] = {}
    for each in found:
        values_of_it = by_name.setdefault(each.name, {})
        is_default = not (base.get(each.name) or tensors_in(each.value)) and (each.name, each.value) in idle
        if not is_default and (isinstance(each.value, str) or len(values_of_it) < _VALUES_OF_EACH):
            values_of_it.setdefault(_key(each), each)
    return [each for values_of_it in by_name.values() for each in values_of_it.values()]


def _has_sizes(value: Any) -> bool:
    """Say whether a value holds tensors or sizes, which seldom fit the other arguments of another sample."""
    return bool(tensors_in(value)) or isinstance(value, list | tuple)


def _key(argument: Argument) -> str:
    return "a tensor" if tensors_in(argument.value) else repr(argument.value)


def _is_choice(base: Form, argument: Argument) -> bool:
    """Say whether an argument is a word, a flag, or a tensor where there was none or the reverse."""
    before = base.get(argument.name)
    had_tensor = bool(before and tensors_in(before.value))
    return isinstance(argument.value, str | bool) or bool(tensors_in(argument.value)) != had_tensor


def _with(argument: Argument, base: Form, forms: Sequence[Form], runner: Runner) -> Ran | None:
    """Find a call with this argument. It may need others to change too, as ``mode="linear"`` needs three dimensions."""
    if ran := next(filter(None, (runner.run(base.having(each)) for each in in_sizes_of(base, argument))), None):
        return ran
    if not _is_choice(base, argument) and base.get(argument.name):
        return None
    holding = [form for form in forms if (own := form.get(argument.name)) and _key(own) == _key(argument)]
    if not holding and isinstance(argument.value, str | bool):
        holding = [form.having(argument) for form in {_kind_of_call(form): form for form in forms}.values()]
    ran = next(accepted(holding[: 2 * _OTHER_SAMPLES], runner), None)
    return ran and reduced(ran, runner, keep=argument.name)


def in_sizes_of(base: Form, argument: Argument) -> Iterator[Argument]:
    """Yield another sample's bias or mask in each shape that the sizes of ``base`` can make, and then as it is."""
    value = argument.value
    if torch.is_tensor(value) and value.dim() and (value.is_floating_point() or value.dtype == torch.bool):
        sizes = dict.fromkeys(size for each in base.tensors for size in each.shape)
        shapes = (shape for rank in dict.fromkeys((min(value.dim(), 2), 2)) for shape in product(sizes, repeat=rank))
        yield from (argument._replace(value=value.new_zeros(shape)) for shape in shapes)
    yield argument


def _closer_to(base: Form, ran: Ran, runner: Runner) -> Ran:
    """Put the typical call's numbers back, where eager mode runs the same operators on them."""
    for argument in (each for each in base.arguments if each.required and not tensors_in(each.value)):
        closer = runner.run(ran.form.having(argument)) if ran.form.get(argument.name) else None
        ran = closer if closer and closer.dispatched == ran.dispatched else ran
    return ran


def _kind_of_call(form: Form) -> tuple[Any, ...]:
    return tuple((each.name, _shape_of(each.value)) for each in form.arguments)


def _shape_of(value: Any) -> Any:
    if isinstance(value, list | tuple):
        return frozenset(map(_shape_of, value))
    return (value.dim(), value.dtype) if torch.is_tensor(value) else type(value)
