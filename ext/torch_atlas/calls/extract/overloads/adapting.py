"""Makes an example of one overload out of an example of a related one."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import Any

import torch

from torch_atlas.calls.extract.overloads.example import NEUTRAL, Example, Parameter, invoke, parameters, tensors_in


class _NoFitError(Exception):
    pass


def adapted_arguments(op: Any, source: Any, example: Example) -> dict[str, Any] | None:
    """Arguments for ``op`` without its out= tensors, matched by name and else by position."""
    theirs = [parameter for parameter in parameters(source) if not parameter.is_out]
    ours = [parameter for parameter in parameters(op) if not parameter.is_out]
    values = example.fresh()
    our_names = {parameter.name for parameter in ours}
    by_name = {parameter.name: parameter for parameter in theirs}
    arguments = {}
    for index, parameter in enumerate(ours):
        twin = by_name.get(parameter.name)
        if twin is None and index < len(theirs) and theirs[index].name not in our_names and not parameter.has_default:
            twin = theirs[index]
        if twin is None or twin.name not in values:
            if parameter.has_default:
                continue
            if twin is None and not parameter.optional:
                return None
        try:
            arguments[parameter.name] = _fitted(parameter, values.get(twin.name, twin.default) if twin else None)
        except _NoFitError:
            return None
    return arguments


def _fitted(parameter: Parameter, value: Any) -> Any:
    if value is None and not parameter.optional:
        raise _NoFitError
    return None if value is None else _as_type(parameter.plain_type, value)


def _as_type(kind: str, value: Any) -> Any:
    if kind.startswith("List["):
        items = value if isinstance(value, list) else [value]
        return items if "Optional" in kind else [_as_type(kind[len("List[") : -1], item) for item in items]
    if isinstance(value, list):
        if len(value) != 1:
            raise _NoFitError
        return _as_type(kind, value[0])
    if kind == "ScalarType" and not isinstance(value, torch.dtype):
        raise _NoFitError
    if kind == "Tensor" and isinstance(value, int | float | complex):
        return torch.tensor(value)
    if isinstance(value, torch.Tensor) and kind != "Tensor":
        if kind not in ("number", "float", "int") or not value.numel() or value.layout != torch.strided:
            raise _NoFitError
        # A round number, since it goes into the example's text.
        return 0.5 if kind == "float" else 2
    return value


def with_outs(op: Any, functional: Any | None, arguments: Mapping[str, Any]) -> Iterator[dict[str, Any]]:
    """The arguments with each guess at the out= tensors. A guess that is empty gets its shape from the first run."""
    outs = [parameter for parameter in parameters(op) if parameter.is_out]
    if all(parameter.name in arguments for parameter in outs):
        yield dict(arguments)
        return
    if functional is not None:
        with suppress(Exception):
            inputs = Example.of(functional, dict.fromkeys(("dtype", *NEUTRAL)) | dict(arguments), "sibling")
            results = invoke(functional, functional, inputs.fresh())
            results = results if isinstance(results, tuple) else (results,)
            guess = {each.name: blank(result) for each, result in zip(outs, results, strict=True)}
            yield {**arguments, **guess}
    given = tensors_in(list(arguments.values()))
    for dtype in dict.fromkeys([*(tensor.dtype for tensor in given[:1]), torch.float32, torch.int64, torch.bool]):
        yield {**arguments, **{each.name: _empty(each, dtype) for each in outs}}


def _empty(parameter: Parameter, dtype: torch.dtype) -> Any:
    tensor = torch.zeros(0, dtype=torch.int64 if "indices" in parameter.name else dtype)
    return [tensor] if parameter.type.startswith("List[") else tensor


def blank(value: Any) -> Any:
    """A fresh tensor like this result, which gives away none of its values."""
    if isinstance(value, list | tuple):
        return [blank(item) for item in value]
    if value is None:
        return torch.zeros(0)
    dense = value.layout == torch.strided and not value.is_quantized
    return torch.zeros(value.shape, dtype=value.dtype) if dense else value.clone()
