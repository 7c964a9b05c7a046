"""Reads the calls of an exported program, at every depth."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple

import torch

from torch_atlas.features.models.records import Use
from torch_atlas.features.operators.extract.examples.example import tensors_in
from torch_atlas.features.operators.extract.examples.kernels import asks_about_shape
from torch_atlas.worker.loading import is_operator, overload_name

_FRAME = re.compile(r'File "(?P<file>[^"<][^"]*)", line (?P<number>\d+), in .*(?:\n {4}(?P<code>.*))?')
_ORIGIN = "torch_atlas_origin"
_TORCH = Path(torch.__file__).parent


class GraphCall(NamedTuple):
    op: Any
    node: Any
    #: The node, and then the calls of higher-order operators that it is inside.
    context: tuple[Any, ...]

    @property
    def name(self) -> str:
        return overload_name(self.op)


def calls_in(module: Any, around: tuple[Any, ...] = ()) -> Iterator[GraphCall]:
    """A higher-order operator counts, and so do the graphs and the overloads that it is given."""
    for node in module.graph.nodes:
        if node.op == "call_function" and is_operator(node.target):
            context = (node, *around)
            yield GraphCall(node.target, node, context)
            yield from (GraphCall(each, node, context) for each in node.args if is_operator(each))
            for given in node.all_input_nodes:
                if given.op == "get_attr" and isinstance(
                    body := getattr(module, given.target, None), torch.fx.GraphModule
                ):
                    yield from calls_in(body, context)


def mark_origins(program: Any) -> None:
    """Export copies this field from a node to all that it becomes."""
    for call in calls_in(program.graph_module):
        call.node.meta["custom"] = {**call.node.meta.get("custom", {}), _ORIGIN: call.name}


def origin_in(meta: Mapping[str, Any]) -> str | None:
    return meta.get("custom", {}).get(_ORIGIN)


def uses_in(program: Any) -> dict[str, Use]:
    calls: dict[str, Counter[str]] = defaultdict(Counter)
    lines: dict[str, dict[str, None]] = defaultdict(dict)
    sources: dict[str, set[str]] = defaultdict(set)
    dtypes: dict[str, dict[str, str]] = defaultdict(dict)
    for call in calls_in(program.graph_module):
        # A body's own record starts at the body, so the outermost call knows its place in the model.
        submodule = next(filter(None, map(_submodule, reversed(call.context))), "")
        calls[call.name][submodule] += 1
        if line := next(filter(None, map(_users_line, call.context)), ""):
            lines[call.name][line] = None
        sources[call.name] |= {origin_in(call.node.meta) or call.name} - {call.name}
        for dtype in _dtypes(call.node):
            dtypes[call.name].setdefault(str(dtype).removeprefix("torch."), line or submodule)
    questions = {call.name for call in calls_in(program.graph_module) if _asks_about_shape(call.op)}
    return {
        name: Use(dict(calls[name]), tuple(lines[name]), tuple(sorted(sources[name])), name in questions, dtypes[name])
        for name in sorted(calls)
    }


def _asks_about_shape(op: Any) -> bool:
    return isinstance(op, torch._ops.OpOverload) and asks_about_shape(op)


def _submodule(node: Any) -> str:
    stack = list((node.meta.get("nn_module_stack") or {}).values())
    return stack[-1][0] if stack else ""


def _users_line(node: Any) -> str:
    for frame in reversed(list(_FRAME.finditer(node.meta.get("stack_trace") or ""))):
        # A saved program may come from a machine on which torch is somewhere else.
        if not (path := Path(frame["file"])).is_relative_to(_TORCH) and "-packages/torch/" not in path.as_posix():
            shown = path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path
            return f"{shown}:{frame['number']}: {(frame['code'] or '').strip()}".removesuffix(": ")
    return ""


def _dtypes(node: Any) -> list[torch.dtype]:
    """Those that it computes in. Beside a float, an integer or a boolean tensor is an index or a mask."""
    given = [tensor.dtype for each in node.all_input_nodes for tensor in tensors_in(each.meta.get("val"))]
    made = [tensor.dtype for tensor in tensors_in(node.meta.get("val"))[:1]]
    floats = [each for each in (*given, *made) if each.is_floating_point or each.is_complex]
    return list(dict.fromkeys(floats)) or sorted(given or made, key=lambda each: each == torch.bool)[:1]
