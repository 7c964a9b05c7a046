"""Chooses the examples to export: the ordinary call, and those of which export is likely to leave something else.

A forecast only chooses. What is published is always the result of real export.
"""

from collections.abc import Mapping
from contextlib import suppress
from functools import partial
from itertools import product
from typing import Any

import torch

from torch_atlas.calls.extract.forecasts import Forecast, opener
from torch_atlas.calls.extract.overloads.example import Example, call_form, parameters, stored_in
from torch_atlas.calls.extract.overloads.finding import FoundExamples
from torch_atlas.calls.extract.overloads.oddness import is_exotic, main_tensor, ordinary_first
from torch_atlas.calls.extract.overloads.trials import Trials
from torch_atlas.calls.extract.overloads.variations import differences, nearest
from torch_atlas.worker.isolation import Guard

_MOST_EXPORTS = 8
#: Its functional form shows the rest.
_MOST_EXPORTS_IF_MUTABLE = 4

#: The operators that are likely to be left, or None if the forecast failed.
_Left = frozenset[str] | None


def worth_exporting(
    trials: Trials, found: FoundExamples, tables: Mapping[str, Mapping[Any, Any]], guard: Guard
) -> list[Example]:
    """Return the user's examples, or else the leading ones and those of which export may leave something else."""
    op, first = trials.op, found.examples[0]
    leading = found.leading or [first]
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
    chosen = _distinct(trials, leading, others, _Forecaster(trials, table, guard))
    if op._schema.is_mutable:
        chosen = chosen[: _MOST_EXPORTS_IF_MUTABLE - 1]
    elif not chosen and op not in table and (entry := tables.get("decomp", {}).get(op)):
        # Export keeps it, but a backend that opts in to the entry gets other operators for other options.
        options = [each for each in others if _has_other_options(op, first, each)]
        chosen = _distinct(trials, leading, options, _Forecaster(trials, {op: entry}, guard))
    return [*leading, *chosen]


def second_try(trials: Trials, found: FoundExamples) -> Example | None:
    """Choose a call to export if the typical one raises: the same with its optional tensors, as a module has them."""
    first = found.examples[0]
    fuller = [each for each in found.spare if _dtype(each) == _dtype(first) and _given(each) > _given(first)]
    if not fuller:
        return None
    best = min(fuller, key=lambda each: (-len(_given(each)), ordinary_first(trials.op, each)))
    return nearest(trials, first, best, lambda each: _given(each) == _given(best))


def _given(example: Example) -> set[str]:
    return {name for name, value in example.arguments.items() if stored_in(value)}


def _distinct(trials: Trials, leading: list[Example], others: list[Example], forecast: "_Forecaster") -> list[Example]:
    """Choose those of the others that are likely to leave something that the leading calls do not."""
    if not forecast.opens:
        return []
    known = [forecast(each) for each in leading]
    # The last of them is our own typical call, which may take a change that the real one does not.
    starts = leading[:1] + leading[1:][-1:]
    chosen: dict[_Left, Example] = {}
    for other, start in product(others, starts):
        left = forecast(other)
        if left is not None and len(chosen) < _MOST_EXPORTS - 1 and _is_news(left, [*known, *chosen]):
            near = nearest(trials, start, other, partial(forecast.gives, left))
            # Another dtype is worth an export by itself, and not along with other arguments.
            is_simple = _dtype(near) == _dtype(start) or len(differences(trials.op, start, near)) == 1
            if is_simple and not is_exotic(trials.op, near, start):
                chosen[left] = near
    return list(chosen.values())


def _is_news(left: frozenset[str], known: list[_Left]) -> bool:
    """Say whether a forecast shows more than the known ones do between them."""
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
        self._op = trials.op if opener(trials.op, table) else trials.functional or trials.op
        self.opens = bool(opener(self._op, table))
        self._known: dict[str, _Left] = {}

    def __call__(self, example: Example) -> _Left:
        if example.text not in self._known:
            self._known[example.text] = None
            with suppress(Exception), self._guard.step(f"forecast {len(self._table)} {example.text}"):
                mode = Forecast(self._table).of_operator(self._op, *call_form(self._op, example.fresh()))
                self._known[example.text] = frozenset(mode.left)
        return self._known[example.text]

    def gives(self, left: _Left, example: Example) -> bool:
        return self(example) == left
