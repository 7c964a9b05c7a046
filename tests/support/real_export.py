"""Plain torch.export of one call, rebuilt from the inputs that a page prints. It shares no code with the product."""

import functools
import logging
import re
from unittest import mock

import torch

DTYPES = {
    "f16": torch.float16,
    "bf16": torch.bfloat16,
    "f32": torch.float32,
    "f64": torch.float64,
    "c32": torch.complex32,
    "c64": torch.complex64,
    "c128": torch.complex128,
    "i8": torch.int8,
    "i16": torch.int16,
    "i32": torch.int32,
    "i64": torch.int64,
    "u8": torch.uint8,
    "u64": torch.uint64,
    "bool": torch.bool,
}
TENSOR = re.compile(rf"\b({'|'.join(DTYPES)})(\[[\d, ]*\])(?: strides (\[[\d, ]*\]))?")


def find(overload):
    return functools.reduce(getattr, overload.split("."), torch.ops)


def one_call(overload, inputs):
    """A module that makes the call, and its example inputs."""
    tensors = []

    def placeholder(match):
        shape, dtype = eval(match[2]), DTYPES[match[1]]
        tensor = (
            torch.empty_strided(shape, eval(match[3]), dtype=dtype) if match[3] else torch.empty(shape, dtype=dtype)
        )
        tensors.append(tensor.fill_(1))
        return f"t[{len(tensors) - 1}]"

    source = "{" + re.sub(r"\b(\w+)=", r"'\1': ", TENSOR.sub(placeholder, inputs)) + "}"
    op = find(overload)

    class Call(torch.nn.Module):
        def forward(self, *t):
            given = eval(source, {"t": t, "torch": torch, "inf": float("inf"), "nan": float("nan")})
            positional = [each for each in op._schema.arguments if not each.kwarg_only]
            while positional and positional[-1].name not in given:
                positional.pop()
            result = op(*[given.pop(each.name, each.default_value) for each in positional], **given)
            kinds = torch.Tensor | torch.SymInt | torch.SymFloat | torch.SymBool
            return [each for each in torch.utils._pytree.tree_leaves(result) if isinstance(each, kinds)]

    return Call(), tuple(tensors)


def name_of(op):
    return str(op) if isinstance(op, torch._ops.OpOverload) else f"higher_order.{op.name()}"


def operator_nodes(program):
    return [node for node in program.graph.nodes if isinstance(node.target, torch._ops.OperatorBase)]


def operators_in(program):
    return tuple(sorted({name_of(node.target) for node in operator_nodes(program)}))


def table_without(kept, table=None):
    return {
        op: function for op, function in (table or torch.export.default_decompositions()).items() if str(op) not in kept
    }


def left_by_exports(calls, table):
    """For pairs of overload and inputs, in one export. Each call is a submodule, which its nodes name."""
    modules, inputs = zip(*(one_call(*each) for each in calls), strict=True)

    class Together(torch.nn.ModuleList):
        def forward(self, inputs):
            return [each for module, tensors in zip(self, inputs, strict=True) for each in module(*tensors)]

    # With pytest listening to this log, export prints each graph, which is slow and fails on a sparse tensor.
    with mock.patch.object(logging.getLogger("torch.__trace"), "handlers", []):
        program = torch.export.export(Together(modules), (inputs,), strict=False).run_decompositions(table)
    left = [set() for _ in calls]
    for node in operator_nodes(program):
        left[owner_of(node)].add(name_of(node.target))
    return [tuple(sorted(each)) for each in left]


def owner_of(node):
    """Export's own additions, such as a copy back into an input, name no submodule, and go with their inputs."""
    paths = [path for path, _ in node.meta.get("nn_module_stack", {}).values() if path]
    if paths:
        return int(paths[0])
    return next((found for each in node.all_input_nodes if (found := owner_of(each)) is not None), None)


def left_by_export(overload, inputs):
    return operators_in(torch.export.export(*one_call(overload, inputs), strict=False).run_decompositions())
