"""What Python says about the operators that are defined in it: higher-order ones, and a user's custom ones."""

import inspect
from contextlib import suppress
from typing import Any

from torch_atlas.calls.higher_order import FUNCTIONS
from torch_atlas.features.operators.records import Overload
from torch_atlas.worker import compat
from torch_atlas.worker.sources import layers, own_doc, read_source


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
