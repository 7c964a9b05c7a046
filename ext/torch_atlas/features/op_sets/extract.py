"""An op set that is a Python object: any mapping or collection of things that stand for operators."""

import inspect
from collections.abc import Iterable
from itertools import islice
from typing import Any

from torch_atlas.core import limits
from torch_atlas.core.errors import AtlasError
from torch_atlas.core.request import Request
from torch_atlas.features.op_sets.records import OpSet, OpSetEntry
from torch_atlas.worker import user_code
from torch_atlas.worker.public_names import operator_name, public_name

#: Where wrappers keep their operator: ExecuTorch's edge operators, FX nodes and the like.
_WRAPPED = ("_op", "op", "overload", "target", "__wrapped__")


def extract(request: Request) -> OpSet:
    target = request.project.op_sets[request.name]
    setting = f"op set {target}" if target == request.name else f"atlas_op_sets[{request.name!r}]"
    for module in request.project.imports:
        user_code.import_module(module, "atlas_imports")
    found = user_code.resolve(target, setting)
    with user_code.running(f"{setting}: reading {target}"):
        # The ONNX exporter's registry keeps its mapping in an attribute. To it, aten::abs is one overload.
        members = found if isinstance(found, Iterable) else getattr(found, "functions", None)
        if isinstance(members, str | bytes) or not isinstance(members, Iterable):
            raise AtlasError(
                f"{setting}: {target} is of type {type(found).__name__}. Give a mapping or collection of operators "
                "or of their names, or a function that returns one."
            )
        items = list(islice(members.keys() if hasattr(members, "keys") else members, limits.REGISTRY_ENTRIES + 1))
        if len(items) > limits.REGISTRY_ENTRIES:
            raise AtlasError(f"{setting}: {target} is over the limit of {limits.REGISTRY_ENTRIES:,} entries. Split it.")
        texts = sorted(set(map(_text, items)))
    return OpSet(request.name, tuple(OpSetEntry(text, exact=members is not found) for text in texts))


def _text(item: Any) -> str:
    if isinstance(item, str):
        return item
    if name := operator_name(item):
        return name
    held = [] if inspect.ismodule(item) else [getattr(item, attribute, None) for attribute in _WRAPPED]
    names = filter(None, map(operator_name, [*held, *getattr(item, "__dict__", {}).values()]))
    # The brackets keep operator.add from being read as aten.add.
    return next(names, "") or f"<{public_name(item)}>"
