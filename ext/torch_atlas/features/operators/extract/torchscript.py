"""Reads TorchScript's schemas, and finds the overload of the dispatcher that each may repeat."""

from typing import Any

from torch_atlas.core.names import overload_from_schema
from torch_atlas.core.request import Request
from torch_atlas.features.operators.records import ScriptOverload, ScriptOverloads
from torch_atlas.worker import compat
from torch_atlas.worker.loading import dispatcher_overloads, load_operators


def extract(request: Request) -> ScriptOverloads:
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
