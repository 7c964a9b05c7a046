"""This finds the default kernels that only raise. PyTorch declares them as it does those that work, so they are run."""

from collections.abc import Mapping
from typing import Any, NoReturn

import torch

from torch_atlas.worker.isolation import Guard, LostStepError, run_isolated
from torch_atlas.worker.messages import error_text
from torch_atlas.worker.patches import DispatchMode

_DEFAULT = torch._C.DispatchKey.CompositeExplicitAutograd
#: A kernel that works may refuse one of these in the same way, but does not refuse both in the same words.
_DTYPES = (torch.float32, torch.int64)
_PLAIN_VALUES = {"OptionalType": None, "BoolType": False, "StringType": "", "FloatType": 1.0, "DeviceObjType": "cpu"}


class _CallsAnotherError(Exception):
    """The kernel passes its work on, so what that raises is another operator's matter."""


class _StopAtFirstCall(DispatchMode):
    def __torch_dispatch__(self, *_: Any, **__: Any) -> NoReturn:
        raise _CallsAnotherError


def placeholder_errors(ops: Mapping[str, Any]) -> dict[str, str]:
    """Return the error of each overload whose default kernel answers any input with NotImplementedError."""
    # The kernel of a generated form only calls the form that it was made from.
    written = {name: op for name, op in ops.items() if torch.Tag.generated not in op.tags}
    has_default = {
        name: op
        for name, op in written.items()
        if torch._C._dispatch_has_kernel(op.name()) and op.has_kernel_for_dispatch_key(_DEFAULT)
    }
    [found] = run_isolated(_run_all, [has_default], "running default kernels")
    return {} if isinstance(found, LostStepError) else found


def _run_all(ops: Mapping[str, Any], guard: Guard) -> dict[str, str]:
    found = {}
    for name, op in ops.items():
        errors = (_refusal(op, dtype, guard) for dtype in _DTYPES)
        if (first := next(errors)) and all(each == first for each in errors):
            found[name] = first
    return found


def _refusal(op: Any, dtype: Any, guard: Guard) -> str:
    required = (each for each in op._schema.arguments if not each.has_default_value())
    arguments = {each.name: _value(each.type, each.N, dtype) for each in required}
    try:
        with guard.step(f"{op} {dtype}"), _StopAtFirstCall():
            op._op_dk(_DEFAULT, **arguments)
    except Exception as error:
        return error_text(error) if isinstance(error, NotImplementedError) else ""
    return ""


def _value(kind: Any, length: int | None, dtype: Any) -> Any:
    if kind.kind() == "ListType":
        return [_value(kind.getElementType(), None, dtype)] * (length or 1)
    return torch.ones(1, 1, dtype=dtype) if kind.kind() == "TensorType" else _PLAIN_VALUES.get(kind.kind(), 1)
