"""What Python says about the operators that are defined in it: higher-order ones, and a user's custom ones."""

import inspect
from contextlib import suppress
from typing import Any

from torch_atlas.features.operators.extract.sources import layers, read_source
from torch_atlas.features.operators.higher_order_calls import CALLS
from torch_atlas.features.operators.records import Overload
from torch_atlas.worker import compat


def custom_op_doc(op: Any) -> str:
    """That of the function under ``torch.library.custom_op``."""
    with suppress(compat.NotInThisTorchError):
        if definition := compat.private("torch._library.custom_ops", "OPDEFS").get(op.name()):
            return _own_doc(getattr(definition, "_init_fn", None))
    return ""


def higher_order(name: str, op: Any) -> Overload:
    call = layers(type(op).__call__)[-1]
    source = read_source(call)
    # A class that adds nothing to its base has the base's __call__, whose docstring is not about this operator.
    doc = _own_doc(type(op)) or (_own_doc(call) if "__call__" in vars(type(op)) else "")
    doc_of = ""
    if not doc and name in CALLS and (function := CALLS[name][0].function):
        with suppress(compat.NotInThisTorchError):
            if inspect.isfunction(found := compat.private(*function.split(":"))):
                doc, doc_of = _own_doc(found), function.replace(":", ".")
    return Overload(
        name,
        schema="",
        doc=doc,
        doc_of=doc_of,
        signature=f"{op.name()}{_without_annotations(inspect.signature(op.__call__))}",
        location=source.location if source else None,
    )


def _own_doc(value: object) -> str:
    """Not inspect.getdoc, which would inherit one, nor that of the type of a callable object."""
    doc = value.__doc__ if inspect.isfunction(value) or inspect.isclass(value) else None
    return inspect.cleandoc(doc).strip() if isinstance(doc, str) else ""


def _without_annotations(signature: inspect.Signature) -> inspect.Signature:
    return inspect.Signature([each.replace(annotation=each.empty) for each in signature.parameters.values()])
