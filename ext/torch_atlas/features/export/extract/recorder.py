"""Records the operators that an entry calls: as lines of code, or as a tree if a table is applied again and again."""

from collections import Counter
from collections.abc import Mapping
from typing import Any

import torch

from torch_atlas.calls.extract.forecasts import UNSEEN
from torch_atlas.calls.extract.overloads.example import Example, call_form, tensor_text, tensors_in, value_text
from torch_atlas.calls.extract.overloads.kernels import has_own_cpu_kernel, is_composite
from torch_atlas.features.export.traces import Expansion, ExpansionNode, GraphLine
from torch_atlas.worker.loading import overload_name
from torch_atlas.worker.patches import DispatchMode

_MOST_CALLS_KEPT = 60
_DEEPEST = 24
#: An operator may rightly call itself once or twice with simpler arguments.
_MOST_REPEATS = 2


class Recorder(DispatchMode):
    def __init__(self, arguments: Mapping[str, Any]) -> None:
        super().__init__()
        self.calls: list[GraphLine] = []
        self.omitted = 0
        self.operators: set[str] = set()
        # Holding the tensors keeps their ids from being reused.
        self._names: dict[int, tuple[str, torch.Tensor]] = {}
        self._used = Counter(list(arguments))
        for name, value in arguments.items():
            for index, item in enumerate(value) if isinstance(value, list) else [(None, value)]:
                if isinstance(item, torch.Tensor):
                    self._names[id(item)] = name if index is None else f"{name}[{index}]", item

    def __torch_dispatch__(self, op: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        kwargs = kwargs or {}
        result = op(*args, **kwargs)
        name = overload_name(op)
        if name.startswith(UNSEEN):
            if args and id(args[0]) in self._names and isinstance(result, torch.Tensor):
                self._names[id(result)] = self._names[id(args[0])][0], result
            return result
        self.operators.add(name)
        if len(self.calls) < _MOST_CALLS_KEPT:
            self.calls.append(self._line(name, args, kwargs, result))
        else:
            self.omitted += 1
        return result

    def _line(self, operator: str, args: Any, kwargs: Mapping[str, Any], result: Any) -> GraphLine:
        shown = {key: value for key, value in kwargs.items() if key not in ("device", "pin_memory", "layout")}
        arguments = [*map(self.text, args), *(f"{key}={self.text(value)}" for key, value in shown.items())]
        reads = self.names_in([args, list(kwargs.values())])
        results = tensors_in(result)
        for tensor in results:
            self._names[id(tensor)] = self._unused(operator.split(".")[1].strip("_")), tensor
        names = tuple(self._names[id(tensor)][0] for tensor in results)
        return GraphLine(operator, ", ".join(arguments), names, reads)

    def _unused(self, stem: str) -> str:
        self._used[stem] += 1
        return stem if self._used[stem] == 1 else f"{stem}_{self._used[stem] - 1}"

    def names_in(self, value: Any) -> tuple[str, ...]:
        return tuple(dict.fromkeys(self._names[id(each)][0] for each in tensors_in(value) if id(each) in self._names))

    def text(self, value: Any) -> str:
        return value_text(value, self._item_text)

    def _item_text(self, value: Any) -> str | None:
        if isinstance(value, float):
            # A number read out of a tensor may differ in its last digits between CPUs.
            return repr(float(f"{value:.6g}"))
        if not isinstance(value, torch.Tensor):
            return None
        return self._names[id(value)][0] if id(value) in self._names else f"constant({tensor_text(value)})"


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
