"""Runs an exported program in eager mode, and writes any of its calls as a small model."""

import keyword
from collections.abc import Callable, Sequence
from typing import Any

import torch
from torch.export.graph_signature import InputKind
from torch.utils import _pytree as pytree

from torch_atlas.calls.call import Call
from torch_atlas.calls.extract.overloads.example import named, parameters, tensors_in
from torch_atlas.calls.extract.python.forms import ExactFloat, PythonText, value_source
from torch_atlas.calls.scripts import python_for
from torch_atlas.features.models.extract.targets import LoadedModel
from torch_atlas.features.runtimes.records import Deployment, TensorKind
from torch_atlas.observe.extract.steps import results_read
from torch_atlas.worker.loading import overload_name

_NEEDS_NO_IMPORT = ("aten", "prims")
_PLACES = ("device", "layout", "pin_memory")


class Replay:
    """Holds the value of each node of a program, for the model's own inputs."""

    def __init__(self, program: Any, model: LoadedModel) -> None:
        self.values: dict[Any, Any] = {}
        #: The nodes that follow from the weights alone.
        self.held: set[Any] = set()
        #: For a node that changes its inputs, those as they were.
        self._before: dict[tuple[Any, Any], Any] = {}
        given, stored = iter(pytree.tree_leaves((model.args, model.kwargs))), program.state_dict | program.constants
        specs = program.graph_signature.input_specs
        inputs = [next(given) if each.kind == InputKind.USER_INPUT else stored[each.target] for each in specs]
        placeholders = zip(program.graph.find_nodes(op="placeholder"), specs, strict=True)
        self.held |= {node for node, spec in placeholders if spec.kind != InputKind.USER_INPUT}
        with torch.no_grad():
            self._run(program.graph_module, *pytree.tree_map_only(torch.Tensor, torch.clone, inputs))

    def _run(self, module: Any, *inputs: Any) -> Any:
        replay = self

        class Noting(torch.fx.Interpreter):
            def run_node(self, node: Any) -> Any:
                sources = node.all_input_nodes
                for each in sources if _changes_input(node) else ():
                    replay._before[node, each] = pytree.tree_map_only(torch.Tensor, torch.clone, self.env[each])
                if sources and replay.held.issuperset(sources):
                    replay.held.add(node)
                value = replay.values[node] = super().run_node(node)
                # The body of a no_grad or an autocast block is just more of the model.
                is_block = node.op == "get_attr" and any("wrap_with" in str(user.target) for user in node.users)
                return (lambda *inner: replay._run(value, *inner)) if is_block else value

        return Noting(module).run(*inputs, enable_io_processing=False)

    def distinct_calls(self) -> list[Any]:
        """List, in the order in which they ran, the first node of each overload with each kind of arguments."""
        found: dict[str, Any] = {}
        for node, value in self.values.items():
            if isinstance(node.target, torch._ops.OpOverload) and tensors_in(value):
                arguments = torch.fx.node.map_arg((node.args, node.kwargs), self._kind)
                found.setdefault(f"{node.target} {arguments} {results_read(node)}", node)
        return list(found.values())

    def _kind(self, node: Any) -> Any:
        kinds = pytree.tree_map_only(torch.Tensor, lambda each: f"{each.dtype}{each.shape}", self.values[node])
        return kinds, node in self.held

    def value_for(self, node: Any, source: Any) -> Any:
        return self._before.get((node, source), self.values[source])


def _changes_input(node: Any) -> bool:
    return isinstance(node.target, torch._ops.OpOverload) and bool(node.target._schema.is_mutable)


class Excerpt:
    """Is a model that makes just these calls. With a ``depth``, it also makes the calls that feed each."""

    def __init__(self, replay: Replay, nodes: Sequence[Any], depth: int = 0) -> None:
        self._replay, self._depth = replay, depth
        self.tensors: dict[str, Any] = {}
        self._held: set[str] = set()
        self._changed: set[str] = set()
        self._operators: set[Any] = set()
        calls = [self._results_read(node) for node in nodes]
        self._expression = calls[0] if len(calls) == 1 else f"[{', '.join(calls)}]"
        self._results = [each for node in nodes for each in tensors_in(replay.values[node])]
        self._is_one_tensor = len(nodes) == 1 and (
            torch.is_tensor(replay.values[nodes[0]]) or len(results_read(nodes[0])) == 1
        )

    def _results_read(self, node: Any) -> str:
        known = set(self.tensors)
        call, read = self._call(node, self._depth), results_read(node)
        # A runtime would work out a call of weights alone beforehand.
        if (own := [name for name in self.tensors if name not in known]) and self._held.issuperset(own):
            self._held.remove(own[0])
        return f"{call}[{read[0]}]" if len(read) == 1 else call

    def _call(self, node: Any, depth: int) -> str:
        self._operators.add(node.target)
        given, written = named(node.target, node.args, node.kwargs), []
        for each in parameters(node.target):
            if each.name in given and not (each.keyword_only and each.name in _PLACES):
                value = torch.fx.node.map_aggregate(
                    given[each.name], lambda leaf, each=each: self._argument(node, leaf, each, depth)
                )
                written.append(f"{each.name}=" * (each.name in node.kwargs) + value_source(value, str))
        return f"{python_for(overload_name(node.target))}({', '.join(written)})"

    def _argument(self, node: Any, source: Any, parameter: Any, depth: int) -> Any:
        if isinstance(source, torch.layout):
            return PythonText(repr(source))
        if not isinstance(source, torch.fx.Node):
            return ExactFloat(source) if type(source) is float else source
        if not torch.is_tensor(value := self._replay.value_for(node, source)):
            return value
        if depth and isinstance(source.target, torch._ops.OpOverload) and source not in self._replay.held:
            return PythonText(self._call(source, depth - 1))
        name = "x" if parameter.name in ("self", "input", "inputs", "model", "run") else parameter.name
        name += f"_{len(self.tensors)}" * (name in self.tensors or keyword.iskeyword(name))
        self.tensors[name] = value.detach().contiguous()
        self._held |= {name} if source in self._replay.held else set()
        self._changed |= {name} if parameter.mutated else set()
        return PythonText(name)

    def call(self, written: Callable[[str, Any], str], own_module: str = "") -> Call:
        """Write it with these expressions for its tensors. ``own_module`` may have registered an operator."""
        inputs = {name: written(name, each) for name, each in self.tensors.items()}
        # Some runtimes refuse a model with no input.
        inputs = inputs or {"unused": "torch.zeros(1)"}
        others = (op for op in self._operators if op.namespace not in _NEEDS_NO_IMPORT)
        modules = sorted({module for op in others if (module := _registering_module(op) or own_module)})
        return Call("", {}, self._expression, inputs, preamble="\n".join(f"import {each}" for each in modules))

    @property
    def deployment(self) -> Deployment:
        def places(names: Any) -> tuple[int, ...]:
            return tuple(place for place, name in enumerate(self.tensors) if name in names)

        dtypes = {str(each.dtype).removeprefix("torch.") for each in (*self.tensors.values(), *self._results)}
        return Deployment(
            held=places(self._held),
            changed=places(self._changed),
            returns="tensor" if self._is_one_tensor else "several",
            boundary=tuple(map(TensorKind, sorted(dtypes))),
            complex_inputs=places({name for name, each in self.tensors.items() if each.is_complex()} - self._held),
            complex_results="conjugate" if any(each.is_complex() for each in self._results) else "",
        )


def _registering_module(op: Any) -> str:
    if op.namespace == "quantized_decomposed":
        return "torch.ao.quantization.fx._decomposed"
    definition = getattr(torch._library.custom_ops, "OPDEFS", {}).get(op._schema.name)
    return getattr(getattr(definition, "_init_fn", None), "__module__", "")


def made_up(tensor: Any, most_literals: int) -> str:
    """Write a tensor out if it is that small, and else as random numbers in the same range."""
    shape, dtype = tuple(tensor.shape), f", dtype={tensor.dtype}" * (tensor.dtype != torch.float32)
    if not tensor.numel():
        return f"torch.zeros({shape}{dtype})"
    if tensor.numel() <= most_literals:
        numbers = pytree.tree_map_only(float, lambda each: ExactFloat(f"{each:.6g}"), tensor.tolist())
        return f"torch.tensor({value_source(numbers, str)}{dtype})"
    if tensor.dtype == torch.bool:
        return f"torch.rand({shape}) < {max(round(float(tensor.float().mean()), 1), 0.1)}"
    if not (tensor.is_floating_point() or tensor.is_complex()):
        return f"torch.randint({int(tensor.min())}, {int(tensor.max()) + 1}, {shape}{dtype})"
    return f"torch.{'randn' if tensor.is_complex() or tensor.min() < 0 else 'rand'}({shape}{dtype})"
