"""Applies a table again and again to one call, and keeps the tree of what became what."""

from collections.abc import Mapping
from typing import Any

import torch

from torch_atlas.calls.extract.overloads.example import Example, call_form
from torch_atlas.calls.extract.overloads.kernels import has_own_cpu_kernel, is_composite
from torch_atlas.features.export.extract.recorder import UNSEEN
from torch_atlas.features.export.traces import Expansion, ExpansionNode
from torch_atlas.worker.loading import overload_name
from torch_atlas.worker.patches import DispatchMode

_DEEPEST = 24
#: An operator may rightly call itself once or twice with simpler arguments.
_MOST_REPEATS = 2


def expand(op: Any, table: Mapping[Any, Any], example: Example) -> Expansion:
    expander = _Expander(table)
    expander.visit(op, *call_form(op, example.fresh()))
    return Expansion("runs", inputs=example.text, root=next(iter(expander.levels[0])))


class _Expander(DispatchMode):
    def __init__(self, table: Mapping[Any, Any]) -> None:
        super().__init__()
        self._table = table
        self._open: list[Any] = []
        #: The distinct steps so far of each open expansion.
        self.levels: list[dict[ExpansionNode, None]] = [{}]

    def __torch_dispatch__(self, op: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        if overload_name(op).startswith(UNSEEN):
            return op(*args, **(kwargs or {}))
        return self.visit(op, args, kwargs or {})

    def visit(self, op: Any, args: Any, kwargs: Mapping[str, Any]) -> Any:
        step, result = self._expanded(op, args, kwargs)
        self.levels[-1][step] = None
        return result if step.how in ("entry", "composite") else op(*args, **kwargs)

    def _expanded(self, op: Any, args: Any, kwargs: Mapping[str, Any]) -> tuple[ExpansionNode, Any]:
        name = overload_name(op)
        if op not in self._table and (not is_composite(op) or has_own_cpu_kernel(op)):
            return ExpansionNode(name), None
        if self._open.count(op) >= _MOST_REPEATS or len(self._open) >= _DEEPEST:
            return ExpansionNode(name, "cycle"), None
        self._open.append(op)
        self.levels.append({})
        try:
            # Above autograd again, where composite operators open by themselves, as they do in the first call.
            with torch._C._SetExcludeDispatchKeyGuard(torch._C.DispatchKey.AutogradFunctionality, False), self:
                result = self._table.get(op, op.decompose)(*args, **kwargs)
        except Exception:
            return ExpansionNode(name, "raises"), None
        finally:
            self._open.pop()
            steps = tuple(self.levels.pop())
        if result is NotImplemented:
            return ExpansionNode(name, "declines"), None
        return ExpansionNode(name, "entry" if op in self._table else "composite", steps), result
