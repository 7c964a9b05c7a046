"""Chooses the examples to export: the ordinary call, and those of which export is likely to leave something else.

A forecast only chooses. What is published is always the result of real export.
"""

from collections.abc import Mapping
from contextlib import suppress
from functools import partial
from typing import Any

import torch
from torch._dispatch.python import enable_python_dispatcher

from torch_atlas.calls.extract.overloads.example import Example, call_form, parameters, stored_in
from torch_atlas.calls.extract.overloads.finding import FoundExamples
from torch_atlas.calls.extract.overloads.kernels import has_core_tag
from torch_atlas.calls.extract.overloads.oddness import is_exotic, main_tensor, ordinary_first
from torch_atlas.calls.extract.overloads.trials import Trials
from torch_atlas.calls.extract.overloads.variations import differences, nearest
from torch_atlas.features.export.extract.recorder import UNSEEN
from torch_atlas.worker.isolation import Guard
from torch_atlas.worker.loading import overload_name
from torch_atlas.worker.patches import DispatchMode

_MOST_EXPORTS = 8
#: Its functional form shows the rest.
_MOST_EXPORTS_IF_MUTABLE = 4
_DEEPEST = 24

#: The operators that are likely to be left, or None if the forecast failed.
Forecast = frozenset[str] | None


def worth_exporting(
    trials: Trials, found: FoundExamples, tables: Mapping[str, Mapping[Any, Any]], guard: Guard
) -> list[Example]:
    op, first = trials.op, found.examples[0]
    own = [each for each in found.examples if each.origin == "user"]
    if own:
        return list({each.text: each for each in own}.values())[:_MOST_EXPORTS]
    others = sorted(
        found.spare,
        key=lambda each: (
            is_exotic(op, each, first),
            _dtype(each) not in (_dtype(first), torch.float16),
            len(differences(op, first, each)),
            ordinary_first(op, each),
        ),
    )
    table = tables.get("export", {})
    chosen = _distinct(trials, first, others, _Forecaster(trials, table, guard))
    if op._schema.is_mutable:
        return chosen[:_MOST_EXPORTS_IF_MUTABLE]
    if len(chosen) == 1 and op not in table and (entry := tables.get("decomp", {}).get(op)):
        # Export keeps it, but a backend that opts in to the entry gets other operators for other options.
        options = [each for each in others if _has_other_options(op, first, each)]
        chosen = _distinct(trials, first, options, _Forecaster(trials, {op: entry}, guard))
    return chosen[:_MOST_EXPORTS]


def second_try(trials: Trials, found: FoundExamples) -> Example | None:
    """A call to export if the ordinary one raises: the same with its optional tensors, as a module passes them."""
    first = found.examples[0]
    fuller = [each for each in found.spare if _dtype(each) == _dtype(first) and _given(each) > _given(first)]
    if not fuller:
        return None
    best = min(fuller, key=lambda each: (-len(_given(each)), ordinary_first(trials.op, each)))
    return nearest(trials, first, best, lambda each: _given(each) == _given(best))


def _given(example: Example) -> set[str]:
    return {name for name, value in example.arguments.items() if stored_in(value)}


def _distinct(trials: Trials, first: Example, others: list[Example], forecast: "_Forecaster") -> list[Example]:
    if not forecast.opens:
        return [first]
    chosen = {forecast(first): first}
    for other in others:
        left = forecast(other)
        if left is not None and len(chosen) < _MOST_EXPORTS and _is_news(left, list(chosen)):
            near = nearest(trials, first, other, partial(forecast.gives, left))
            # Another dtype is worth an export by itself, and not along with other arguments.
            is_simple = _dtype(near) == _dtype(first) or len(differences(trials.op, first, near)) == 1
            if is_simple and not is_exotic(trials.op, near, first):
                chosen[left] = near
    return list(chosen.values())


def _is_news(left: frozenset[str], known: list[Forecast]) -> bool:
    """Two variations at once are no news if they leave what the two leave between them."""
    parts = [each for each in known if each is not None and each <= left]
    return not parts or frozenset().union(*parts) != left


def _dtype(example: Example) -> torch.dtype | None:
    return main.dtype if (main := main_tensor(example)) else None


def _has_other_options(op: Any, first: Example, other: Example) -> bool:
    names = [each.name for each in parameters(op) if each.plain_type == "str" or each.name == "reduction"]
    return any(first.arguments.get(name) != other.arguments.get(name) for name in names)


class _Forecaster:
    """Applies a table, and opens composites, on real tensors. Export first makes a call functional, and so do we."""

    def __init__(self, trials: Trials, table: Mapping[Any, Any], guard: Guard) -> None:
        self._table, self._guard = table, guard
        self._op = trials.op if _opener(trials.op, table) else trials.functional or trials.op
        self.opens = bool(_opener(self._op, table))
        self._known: dict[str, Forecast] = {}

    def __call__(self, example: Example) -> Forecast:
        if example.text not in self._known:
            self._known[example.text] = None
            with suppress(Exception), self._guard.step(f"forecast {len(self._table)} {example.text}"):
                mode = _Opening(self._table)
                with torch.inference_mode(), enable_python_dispatcher():
                    mode.visit(self._op, *call_form(self._op, example.fresh()))
                self._known[example.text] = frozenset(mode.left)
        return self._known[example.text]

    def gives(self, left: Forecast, example: Example) -> bool:
        return self(example) == left


def _opener(op: Any, table: Mapping[Any, Any]) -> Any:
    if op in table:
        return table[op]
    return op.decompose if op._can_decompose() and not has_core_tag(op) else None


class _Opening(DispatchMode):
    def __init__(self, table: Mapping[Any, Any]) -> None:
        super().__init__()
        self._table, self._depth = table, 0
        self.left: set[str] = set()

    def __torch_dispatch__(self, op: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        return self.visit(op, args, kwargs or {})

    def visit(self, op: Any, args: Any, kwargs: Mapping[str, Any]) -> Any:
        if self._depth < _DEEPEST and (function := _opener(op, self._table)):
            self._depth += 1
            with self:
                result = function(*args, **kwargs)
            self._depth -= 1
            if result is not NotImplemented:
                return result
        if not overload_name(op).startswith(UNSEEN):
            self.left.add(overload_name(op))
        return op(*args, **kwargs)
