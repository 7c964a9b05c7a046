"""Runs one call in each mode. A probe raises what the call raises, unless the fault lies with our inputs."""

import warnings
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cache, partial
from typing import Any

import torch
import torch._dynamo
from torch.autograd import forward_ad

from torch_atlas.calls.call import Call
from torch_atlas.calls.extract.overloads.example import tensors_in
from torch_atlas.calls.extract.python.running import inputs_of, model_of
from torch_atlas.features.modes import records
from torch_atlas.features.runtimes.records import held_inputs
from torch_atlas.observe.observation import Observation
from torch_atlas.worker.messages import error_text, unnumbered

_RUNS = Observation("runs")
_NO_INPUT = Observation("not-run", "It takes no tensor of that kind.")
_NO_TANGENT = Observation("not-run", "It passes no tangent on.")


def _given(call: Call) -> list[int]:
    """List the places of the inputs that a real model would not hold."""
    return [place for place in range(len(call.inputs)) if place not in held_inputs(call)]


def _floats(call: Call) -> list[int]:
    inputs = inputs_of(call)
    return [place for place in _given(call) if inputs[place].is_floating_point() or inputs[place].is_complex()]


def _changed(call: Call, places: Sequence[int], change: Callable[[Any], Any]) -> list[Any]:
    return [change(each) if place in places else each for place, each in enumerate(inputs_of(call))]


def _first_that_runs(attempts: Iterable[Callable[[], Observation]]) -> Observation:
    """Try several ways to give a call its inputs. If none runs, raise what the first raised."""
    errors = []
    for attempt in attempts:
        try:
            return attempt()
        except Exception as error:
            errors.append(error)
    if errors:
        raise errors[0]
    return _NO_INPUT


def under_vmap(call: Call) -> Observation:
    if not (places := _given(call)):
        return _NO_INPUT
    model, dims = model_of(call), tuple(0 if place in places else None for place in range(len(call.inputs)))
    batched = torch.vmap(lambda *inputs: (*tensors_in(model(*inputs)), inputs[places[0]]), dims, randomness="different")

    def run(*, may_loop: bool) -> None:
        torch._C._functorch._set_vmap_fallback_enabled(may_loop)
        batched(*_changed(call, places, lambda each: torch.stack([each, each])))

    torch._C._functorch._set_vmap_fallback_warning_enabled(True)
    with warnings.catch_warnings(record=True, action="always") as warned:
        run(may_loop=True)
    # Through torch.ops the warning never reaches Python, so only forbidding the loop shows it for sure.
    try:
        run(may_loop=False)
    except RuntimeError as error:
        said = (str(each.message).partition(". Please")[0] for each in warned if "batching rule" in str(each.message))
        return Observation("falls-back", next(said, error_text(error)))
    return _RUNS


def with_forward_ad(call: Call) -> Observation:
    def attempt(places: Sequence[int]) -> Observation:
        with forward_ad.dual_level():
            inputs = _changed(call, places, lambda each: forward_ad.make_dual(each, torch.ones_like(each)))
            results = tensors_in(model_of(call)(*inputs)) or inputs
            if not any(forward_ad.unpack_dual(each).tangent is not None for each in results):
                return _NO_TANGENT
        return _RUNS if places == floats else Observation("runs", "Only its first input may have a tangent.")

    floats, results = _floats(call), tensors_in(model_of(call)(*inputs_of(call)))
    if results and not any(each.is_floating_point() or each.is_complex() for each in results):
        return _NO_TANGENT
    return _first_that_runs(partial(attempt, places) for places in (floats, floats[:1]) if places)


def on_meta(call: Call) -> Observation:
    def attempt(moves_integers: bool) -> Observation:
        def moved(tensor: Any) -> Any:
            return tensor.to("meta") if moves_integers or tensor.is_floating_point() else tensor

        model, inputs = model_of(call).to("meta"), list(map(moved, inputs_of(call)))
        with torch.device("cpu" if inputs else "meta"):
            model(*inputs)
        return _RUNS

    has_float_first = any(each.is_floating_point() for each in inputs_of(call)[:1])
    return _first_that_runs(partial(attempt, each) for each in (True, False)[: 1 + has_float_first])


def compiled(call: Call, settings: Sequence[str] = ()) -> Observation:
    # With fullgraph=True it would capture more than it does by default.
    torch._dynamo.reset()
    (counters := torch._dynamo.utils.counters).clear()
    with torch._dynamo.config.patch(dict.fromkeys(settings, True)):
        torch.compile(model_of(call), backend="eager")(*inputs_of(call))
    # Where Dynamo gives up on a whole frame, as for an LSTM, some releases count no break.
    has_given_up = counters["frames"]["ok"] < counters["frames"]["total"]
    if not (breaks := counters["graph_break"] or (+counters["unimplemented"] if has_given_up else {})):
        return _RUNS
    reason = Exception(next(iter(breaks)).partition("  Hint: ")[0])
    return Observation("falls-back", unnumbered(error_text(reason).removeprefix("Exception: ")))


def _with_inputs(call: Call, places: Sequence[int], change: Callable[[Any], Any]) -> Observation:
    model_of(call)(*_changed(call, places, change))
    return _RUNS


def on_sparse(layout: torch.layout, call: Call) -> Observation:
    inputs, least_rank = inputs_of(call), 1 if layout == torch.sparse_coo else 2
    data = [place for place in _floats(call) or _given(call)[:1] if inputs[place].dim() >= least_rank]
    alike = [place for place in data if inputs[place].shape == inputs[data[0]].shape]
    choices = filter(None, dict.fromkeys(map(tuple, (data[:1], alike, data, *([place] for place in data[1:3])))))
    sparse = partial(torch.Tensor.to_sparse, layout=layout)
    return _first_that_runs(partial(_with_inputs, call, places, sparse) for places in choices)


def on_jagged(call: Call) -> Observation:
    try:
        found = _first_that_runs(_jagged_attempts(call))
    except NotImplementedError:
        raise
    except Exception as error:
        # It has a kernel for jagged tensors, which may take other sizes or another ragged dimension than ours.
        return Observation("not-run", error_text(error), records.OUR_ARRANGEMENT)
    return Observation("not-run", "Its call takes no sequences of two lengths.") if found == _NO_INPUT else found


def _jagged_attempts(call: Call) -> Iterator[Callable[[], Observation]]:
    """Yield the ways to make the inputs jagged in which the call takes the shorter sequence as a dense tensor."""

    def shape_of_result(places: Sequence[int], change: Callable[[Any], Any]) -> Any:
        with suppress(Exception):
            return tensors_in(model_of(call)(*_changed(call, places, change)))[0].shape
        return None

    inputs, given = inputs_of(call), _given(call)
    shape = inputs[given[0]].shape if given else ()
    # The last dimension holds a token's features, and so is seldom ragged.
    for dim in (each for each in range(1, min(len(shape) - 1, 3)) if shape[each] > 1):
        places = [place for place in given if inputs[place].shape[: dim + 1] == shape[: dim + 1]]
        if shape_of_result(places, partial(_shorter, dim)) is not None:
            # PyTorch's own recipes make a later dimension ragged by transposing.
            yield partial(_with_inputs, call, places, partial(_jagged, dim))
    if len(shape) == 2 and min(shape) > 1:
        # A matrix stands for one sequence, unless an argument counts its dimensions from the front.
        places = [place for place in given if inputs[place].shape == shape]
        batched = shape_of_result(places, lambda each: _shorter(1, each[None]))
        if batched is not None and batched[1:] == shape_of_result(places, lambda each: each[1:].clone()):
            yield partial(_with_inputs, call, places, lambda each: _jagged(1, each[None]))


def _shorter(dim: int, tensor: Any) -> Any:
    return tensor[:1].narrow(dim, 1, tensor.shape[dim] - 1).clone()


def _jagged(dim: int, tensor: Any) -> Any:
    rows, size = tensor.transpose(1, dim), tensor.shape[dim]
    values = torch.cat([rows[0], rows[-1, 1:]])
    return torch.nested.nested_tensor_from_jagged(values, _offsets(size), None, 1, size - 1, size).transpose(1, dim)


@cache
def _offsets(size: int) -> Any:
    """Jagged tensors fit one another only if they share this very tensor."""
    return torch.tensor([0, size, 2 * size - 1])


PROBES: dict[str, Callable[[Call], Observation]] = {
    records.VMAP.name: under_vmap,
    records.FORWARD_AD.name: with_forward_ad,
    records.META.name: on_meta,
    records.SPARSE_COO.name: partial(on_sparse, torch.sparse_coo),
    records.SPARSE_CSR.name: partial(on_sparse, torch.sparse_csr),
    records.JAGGED.name: on_jagged,
    records.COMPILE.name: compiled,
}
