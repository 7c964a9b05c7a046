"""Shrinks a real call to one of the same form that runs in eager mode, and writes its arguments as Python."""

import functools
import math
from collections.abc import Iterator
from typing import Any, NamedTuple

import torch

from architectures.arguments import arguments_of, changed, word_of
from architectures.grouping import form_of
from architectures.real_calls import Described, Opaque, RealCall, leaves_of, mapped, results_of, tensors_of
from architectures.sizes import smaller_calls
from torch_atlas.calls.architectures import RealForm, WrittenArguments
from torch_atlas.calls.extract.python.forms import PythonText, value_source
from torch_atlas.calls.extract.python.names import public_names
from torch_atlas.calls.extract.real_forms import values_of
from torch_atlas.worker.loading import find_overload

#: The gap between sizes, whether the results' sizes are related too, and the most elements in a tensor.
_ATTEMPTS = ((2, False, 600), (1, False, 1500), (1, True, 1500), (1, False, 25_000), (1, True, 25_000))
_MOST_LITERALS = 12
_COMPARISONS = ("eq", "ne", "lt", "le", "gt", "ge")


class _Values(NamedTuple):
    """Says what the tensors of a call hold."""

    #: Whole numbers are at least ``low`` and less than ``high``.
    low: int
    high: int
    positive: bool


def shrunk(call: RealCall) -> RealForm | None:
    """Return the call at small sizes, with no users yet, or None if we find none that keep its form."""
    if any(isinstance(each, Opaque) for each in leaves_of((call.args, call.kwargs, call.constructor))):
        return None
    form, tried = form_of(call), set()
    # With few indices, none is repeated, so the result does not depend on the order of writing.
    writes_by_index = any(each in word_of(call.target) for each in ("scatter", "indexput", "indexcopy", "setitem"))
    for gap, by_results, most in _ATTEMPTS[writes_by_index:]:
        for small in smaller_calls(call, gap, by_results=by_results):
            if _largest(small.args, small.kwargs) > most or (key := (repr(small), most)) in tried:
                continue
            tried.add(key)
            if _gates(small) != _gates(call):
                continue
            for written, results in _runs(small):
                is_alike = _keeps_shapes(call, small._replace(results=results))
                if is_alike and _largest(results) <= 2 * most and form_of(small._replace(results=results)) == form:
                    return written
                break
    return None


def result_of(target: str, form: RealForm) -> Any:
    """Run a form in eager mode."""
    args, kwargs = values_of(form.arguments)
    public = public_names().get(target)
    function: Any = public.value if public else find_overload(target)
    if form.constructor:
        made_with = values_of(form.constructor)
        function = function(*made_with[0], **made_with[1]).eval()
    with torch.no_grad():
        return function.__get__(*args) if public and public.kind == "property" else function(*args, **kwargs)


def _gates(call: RealCall) -> float | None:
    """Count a recurrent layer's gates. Its kernels do not check that, and read beyond weights that are too small."""
    if word_of(call.target) not in ("lstm", "gru", "rnntanh", "rnnrelu") or call.constructor:
        return None
    tensors = tensors_of((call.args, call.kwargs))
    rows, hidden = [each.shape for each in tensors if len(each.shape) == 2][-1]
    return rows / hidden


def _largest(*values: Any) -> int:
    return max((math.prod(each.shape) for each in tensors_of(values)), default=0)


def _runs(call: RealCall) -> Iterator[tuple[RealForm, tuple[Described, ...]]]:
    """Yield each way to fill the tensors with which the call runs and gives finite numbers."""
    leaves = list(leaves_of(arguments_of(call)))
    tensors = tensors_of(leaves)
    is_unbounded = "empty" in call.target or any(type(each) is float and abs(each) > 1e30 for each in leaves)
    ranges = [(0, 0)]
    if any(map(_is_whole, tensors)):
        sizes = {size for each in tensors for size in each.shape} | {each for each in leaves if type(each) is int}
        highs = sorted((each for each in sizes if 1 < each < 1000), reverse=True)
        ranges = [*((0, high) for high in highs), (0, 2), (1, 5), (0, 1)]
        if word_of(call.target) in _COMPARISONS:
            ranges = [*((each - 1, each + 3) for each in leaves if type(each) is int), *ranges]
    for low, high in ranges:
        for positive in (False, True):
            form = _written(call, _Values(low, high, positive))
            try:
                result = result_of(call.target, form)
            except Exception:
                break
            numbers = [
                each
                for each in leaves_of(tuple(result) if isinstance(result, tuple) else result)
                if torch.is_tensor(each)
            ]
            if is_unbounded or all(each.isfinite().all() for each in numbers):
                yield form, results_of(result)


def _keeps_shapes(real: RealCall, small: RealCall) -> bool:
    """No dimension of a result collapses, and one that the operator changed, or left alone, still is so."""
    if (len(real.results) > 1) != (len(small.results) > 1):
        return False
    first = [next((each.shape for each in tensors_of(arguments_of(one))), ()) for one in (real, small)]
    for before, after in zip(real.results, small.results, strict=False):
        if [min(size, 2) for size in before.shape] != [min(size, 2) for size in after.shape]:
            return False
        if before.shape != first[0] and after.shape == first[1] and "conv" not in word_of(real.target):
            return False
    return True


def _is_whole(tensor: Described) -> bool:
    return not (tensor.dtype.is_floating_point or tensor.dtype.is_complex or tensor.dtype == torch.bool)


def _written(call: RealCall, values: _Values) -> RealForm:
    earlier: list[Described] = []

    def leaf(name: str, value: Any) -> Any:
        if isinstance(value, Described):
            earlier.append(value)
            return PythonText(_tensor_source(name, value, values, len(earlier) - 1))
        if isinstance(value, torch.device):
            return PythonText("torch.device('cpu')")
        is_exact = isinstance(value, torch.layout) or (type(value) is float and math.isfinite(value))
        return PythonText(repr(value)) if is_exact else value

    texts = changed(call, lambda name, value: value_source(mapped(value, functools.partial(leaf, name)), str))
    return RealForm(
        WrittenArguments(texts.args, texts.kwargs),
        texts.constructor and WrittenArguments(*texts.constructor),
        call.read,
    )


def _tensor_source(name: str, tensor: Described, values: _Values, place: int) -> str:
    shape = (*tensor.shape[:-2], *tensor.shape[:-3:-1]) if tensor.strides else tensor.shape
    count, sizes = math.prod(shape), ", ".join(map(str, shape)) or "()"
    dtype = "" if tensor.dtype in (torch.float32, torch.int64) and count else f", dtype={tensor.dtype}"
    if not count:
        source = f"torch.zeros({sizes}{dtype})"
    elif tensor.dtype == torch.bool:
        source = _mask_source(shape, place)
    elif not _is_whole(tensor):
        source = f"torch.{'rand' if values.positive or name == 'running_var' else 'randn'}({sizes}{dtype})"
    elif count > _MOST_LITERALS:
        source = f"torch.randint({values.low}, {values.high}, {shape}{dtype})"
    else:
        numbers = values.high - 1 - torch.arange(count).roll(place) % (values.high - values.low)
        numbers = torch.arange(count) * values.high // count if name == "offsets" else numbers
        source = f"torch.tensor({numbers.view(shape).tolist()}{dtype})"
    source += ".mT" * bool(tensor.strides)
    frozen = "" if tensor.dtype.is_floating_point else ", requires_grad=False"
    return f"torch.nn.Parameter({source}{frozen})" if tensor.held else source


def _mask_source(shape: tuple[int, ...], place: int) -> str:
    """Write a mask of which no row is all false, since attention over nothing has no agreed result."""
    if len(shape) > 1 and min(shape[-2:]) > 1:
        return f"torch.ones({', '.join(map(str, shape))}, dtype=torch.bool).tril({place % 2})"
    if (count := math.prod(shape)) > _MOST_LITERALS:
        return f"(torch.arange({count}) % 3 != 1).view{shape}"
    return f"torch.tensor({(torch.arange(count) % 3 != 1 + place % 2).view(shape).tolist()})"
