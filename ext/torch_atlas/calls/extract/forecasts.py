"""Forecasts what export will leave of a call, by applying a table in eager mode. That only serves to choose calls."""

from collections.abc import Callable, Mapping
from typing import Any

import torch
from torch._dispatch.python import enable_python_dispatcher

from torch_atlas.calls.extract.overloads.kernels import has_core_tag
from torch_atlas.worker.loading import overload_name
from torch_atlas.worker.patches import DispatchMode

#: Bookkeeping of autograd and of dispatch modes, which no graph shows.
UNSEEN = ("aten.detach.", "aten.lift_fresh.", "profiler.", "prim.")
_DEEPEST = 24


def opener(op: Any, table: Mapping[Any, Any]) -> Any:
    """Return the function with which export would take an operator apart, if there is one."""
    if op in table:
        return table[op]
    return op.decompose if op._can_decompose() and not has_core_tag(op) else None


class Forecast(DispatchMode):
    """Applies a table, and opens composites, on real tensors."""

    def __init__(self, table: Mapping[Any, Any]) -> None:
        super().__init__()
        self._table, self._depth = table, 0
        #: The operators that were called from outside, in order, and all those that nothing took apart.
        self.called: list[Any] = []
        self.left: set[str] = set()

    def of_operator(self, op: Any, args: Any, kwargs: Mapping[str, Any]) -> "Forecast":
        with torch.inference_mode(), enable_python_dispatcher():
            self.__torch_dispatch__(op, (), args, kwargs)
        return self

    def of_function(self, function: Callable[..., Any], make_inputs: Callable[[], list[Any]]) -> "Forecast":
        # Only in inference mode does a mode see a composite before it is opened.
        with torch.inference_mode():
            inputs = make_inputs()
            with enable_python_dispatcher(), self:
                function(*inputs)
        return self

    def __torch_dispatch__(self, op: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        is_seen = not overload_name(op).startswith(UNSEEN)
        self.called += [op] if is_seen and not self._depth else []
        if self._depth < _DEEPEST and (function := opener(op, self._table)):
            self._depth += 1
            with self:
                result = function(*args, **kwargs or {})
            self._depth -= 1
            if result is not NotImplemented:
                return result
        self.left.update([overload_name(op)] if is_seen else ())
        return op(*args, **kwargs or {})
