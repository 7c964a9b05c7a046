"""This reads every overload of the dispatcher, every higher-order operator, and TorchScript's own overloads."""

import inspect
import re
from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import Any, TypeVar

import torch
from msgspec.structs import replace

from torch_atlas.calls.higher_order import FUNCTIONS
from torch_atlas.core.events import Request
from torch_atlas.core.names import overload_from_schema
from torch_atlas.features.operators.extract.default_kernels import placeholder_errors
from torch_atlas.features.operators.records import Lowering, Operators, Overload, ScriptOverload, ScriptOverloads
from torch_atlas.worker import compat, declarations
from torch_atlas.worker.declarations import find_siblings, variant_of
from torch_atlas.worker.live_tables import live_tables
from torch_atlas.worker.loading import dispatcher_overloads, higher_order_operators, load_operators, overload_name
from torch_atlas.worker.sources import custom_op_doc, is_fallback, layers, own_doc, read_source, real_name

K = TypeVar("K")
V = TypeVar("V")

_KERNEL_LINE = re.compile(r"\n([A-Z]\w*)(?:\[alias\])?: ")


def extract(request: Request) -> Operators:
    listed = {overload_name(op): op for table in live_tables(request.project).values() for op in table}
    ops = listed | dispatcher_overloads() | higher_order_operators()
    from_project = load_operators(request.project)
    absent: dict[str, str] = {}

    def optional(field: str, read: Callable[[], Mapping[K, V]]) -> Mapping[K, V]:
        try:
            return read()
        except compat.NotInThisTorchError as error:
            absent[field] = str(error)
            return {}

    declared = optional("declared_keys", declarations.native_functions)
    requirements = optional("needs_kernel", declarations.kernel_requirements)
    lowerings: Mapping[Any, Any] = optional("lowering", lambda: compat.private(compat.LOWERINGS, "lowerings"))
    schemas = {name: ops[name]._schema for name in sorted(ops) if isinstance(ops[name], torch._ops.OpOverload)}
    siblings = find_siblings(schemas)
    placeholders = placeholder_errors({name: ops[name] for name in schemas if requirements.get(name) is False})

    # A tag searches all tags for its name.
    tag_names = {tag: name for name, tag in torch.Tag.__members__.items()}

    def describe(name: str) -> Overload:
        op = ops[name]
        lowering = _lowering(lowerings[op]) if op in lowerings else None
        if name not in schemas:
            return replace(higher_order(name, op), lowering=lowering, from_project=name in from_project)
        declaration = declared.get(name)
        return Overload(
            name,
            schema=str(op._schema),
            variant=variant_of(op._schema),
            tags=tuple(sorted({tag_names[tag] for tag in op.tags})),
            dispatch_keys=tuple(sorted(set(_KERNEL_LINE.findall(torch._C._dispatch_dump(op.name()))))),
            declared_keys=declaration.keys if declaration else None,
            delegate=declaration.delegate if declaration else "",
            needs_kernel=requirements.get(name),
            lowering=lowering,
            siblings=siblings[name],
            from_project=name in from_project,
            doc=custom_op_doc(op) if name in from_project else "",
            default_kernel_error=placeholders.get(name, ""),
        )

    return Operators(tuple(map(describe, sorted(ops))), absent)


def _lowering(function: Any) -> Lowering:
    if is_fallback(function):
        return Lowering(fallback=True)
    chain = layers(function)
    source = read_source(chain[-1])
    return Lowering(function=real_name(chain), location=source.location if source else None)


def higher_order(name: str, op: Any) -> Overload:
    call = layers(type(op).__call__)[-1]
    source = read_source(call)
    # A class that adds nothing to its base has the base's __call__, whose docstring is not about this operator.
    doc = own_doc(type(op)) or (own_doc(call) if "__call__" in vars(type(op)) else "")
    doc_of = ""
    if not doc and (function := FUNCTIONS.get(name)):
        with suppress(compat.NotInThisTorchError):
            if inspect.isfunction(found := compat.private(*function.split(":"))):
                doc, doc_of = own_doc(found), function.replace(":", ".")
    return Overload(
        name,
        schema="",
        doc=doc,
        doc_of=doc_of,
        signature=f"{op.name()}{_without_annotations(inspect.signature(op.__call__))}",
        location=source.location if source else None,
    )


def _without_annotations(signature: inspect.Signature) -> inspect.Signature:
    return inspect.Signature([each.replace(annotation=each.empty) for each in signature.parameters.values()])


def extract_torchscript(request: Request) -> ScriptOverloads:
    load_operators(request.project)
    try:
        schemas = compat.private("torch._C", "_jit_get_all_schemas")()
    except compat.NotInThisTorchError:
        return ScriptOverloads()
    known = dispatcher_overloads()
    by_shape = {_shape(op._schema): name for name, op in known.items()}
    named = ((overload_from_schema(str(each)), each) for each in sorted(schemas, key=str))
    own = {name: each for name, each in named if name not in known}
    return ScriptOverloads(
        tuple(ScriptOverload(name, str(own[name]), by_shape.get(_shape(own[name]), "")) for name in sorted(own))
    )


def _shape(schema: Any) -> tuple[object, ...]:
    def types(arguments: Any) -> tuple[str, ...]:
        return tuple(str(each.type).replace("List[Optional[Tensor]]", "List[Tensor]") for each in arguments)

    return schema.name, tuple(each.name for each in schema.arguments), types(schema.arguments), types(schema.returns)
