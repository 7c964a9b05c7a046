"""Notes what is running, and where in the user's model, each time that export takes a size for granted."""

import linecache
import re
import sys
import traceback
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from types import FrameType
from typing import Any

import torch
import torch.fx.traceback
from msgspec.structs import replace
from torch.utils._pytree import tree_leaves, tree_map, tree_map_only

from torch_atlas.calls.extract.overloads.example import tensors_in
from torch_atlas.observe.dimensions import Cause
from torch_atlas.worker import patches
from torch_atlas.worker.loading import overload_name

_FRAME = re.compile(r'File "(?P<file>[^"<][^"]*)", line (?P<number>\d+), in .*(?:\n {4}(?P<code>.*))?')
_IN_A_TORCH = re.compile(r"(^|-packages/)torch/")
_TORCH = Path(torch.__file__).parent


def submodule_in(meta: Mapping[str, Any]) -> str:
    stack = list((meta.get("nn_module_stack") or {}).values())
    # Export gives the nodes that its own passes add a made-up module.
    return stack[-1][0] if stack and not stack[-1][0].startswith("_empty_nn_module_stack") else ""


def users_line_in(meta: Mapping[str, Any]) -> str:
    for frame in reversed(list(_FRAME.finditer(meta.get("stack_trace") or ""))):
        # A saved program may come from a machine on which torch is somewhere else.
        if not (path := Path(frame["file"])).is_relative_to(_TORCH) and not _IN_A_TORCH.search(path.as_posix()):
            return line_text(frame["file"], int(frame["number"]), frame["code"] or "")
    return ""


def line_text(file: str, number: int, code: str) -> str:
    path = Path(file)
    shown = path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path
    return f"{shown.as_posix().rpartition('-packages/')[2]}:{number}: {code.strip()}".removesuffix(": ")


#: The methods of a symbol through which Python and C++ get a plain number.
_AS_NUMBER = ("SymNode.guard_int", "SymNode.guard_float")
_MORE = 4
_NOT_USERS = {"torch", "torch_atlas", "sympy", *sys.stdlib_module_names}


@dataclass(frozen=True)
class _Tensor:
    dtype: Any
    shape: Sequence[Any]


@dataclass(frozen=True)
class _Moment:
    cause: Cause
    op: Any = None
    #: With a _Tensor for each tensor.
    arguments: tuple[Sequence[Any], Mapping[str, Any]] = ((), {})
    #: The shape of each parameter and buffer among them.
    weights: tuple[tuple[str, tuple[int, ...]], ...] = ()
    #: The expressions of their sizes that are the one which was taken as a number.
    taken: frozenset[Any] = frozenset()
    #: The user's own line asked whether a condition on sizes is true.
    is_branch: bool = False


class Causes:
    """Wrap export in ``watching()``, and then ``run_decompositions`` in ``watching(in_table=True)``."""

    def __init__(self) -> None:
        # By the identity of torch's own note of the place, which is kept so that no other takes that identity.
        self._moments: dict[int, tuple[Any, _Moment]] = {}
        self.watched = False

    @contextmanager
    def watching(self, *, in_table: bool = False) -> Iterator[None]:
        self.watched |= not in_table

        def note(place: Any) -> None:
            # Not this frame: the cycle would keep tensors alive, which export then takes for constants.
            frames = [frame for frame, _ in traceback.walk_stack(sys._getframe(1))][::-1]
            with torch._C.DisableTorchFunction():
                self._moments[id(place)] = place, _moment(frames, in_table)

        with patches.size_guards_reported(note):
            yield

    def is_users_branch(self, place: Any) -> bool:
        return id(place) in self._moments and self._moments[id(place)][1].is_branch

    def at(self, place: Any, size: int | None = None) -> Cause:
        """Return the cause of the guard that a shape environment noted at ``place``, and that demands ``size``."""
        if id(place) not in self._moments:
            return Cause()
        moment = self._moments[id(place)][1]
        if moment.cause.reason == "number":
            return replace(moment.cause, reason="unrolled") if moment.taken and _unrolls(moment) else moment.cause
        weight = next((name for name, shape in moment.weights if size in shape), "")
        return replace(moment.cause, reason="weight", weight=weight) if weight else moment.cause


def _moment(frames: Sequence[FrameType], in_table: bool) -> _Moment:
    """Describe what is running in these frames, of which the outermost comes first."""
    dispatching = (each for each in frames if each.f_code.co_name == "__torch_dispatch__")
    call = next((each for each in dispatching if isinstance(each.f_locals.get("func"), torch._ops.OpOverload)), None)
    outside = frames[: frames.index(call)] if call else frames
    methods = [
        each for each in outside if "self" in each.f_code.co_varnames[:1] and _is_models(each.f_locals.get("self"))
    ]
    # Not ``expr``, which simplifies, and so would come back here.
    numbers = [each.f_locals["self"]._expr for each in frames if each.f_code.co_qualname in _AS_NUMBER]
    cause = Cause("number" if numbers else "check", in_table=in_table)
    root = methods[0].f_locals["self"] if methods else torch.nn.Module()
    if in_table:
        meta = torch.fx.traceback.get_current_meta()
        cause = replace(cause, submodule=submodule_in(meta), line=users_line_in(meta))
    elif methods:
        paths = {id(module): path for path, module in root.named_modules()}
        inner = methods[-1].f_locals["self"]
        inside = outside[outside.index(methods[0]) :]
        cause = replace(cause, submodule=paths.get(id(inner), ""), line=_users_line(inside))
        cause = cause if call else replace(cause, function=_torchs_function(inside))
    if call is None:
        asking = next((outer for outer, inner in pairwise(frames) if inner.f_code.co_name == "__bool__"), None)
        return _Moment(cause, is_branch=asking is not None and _is_users(asking))
    op, arguments = call.f_locals["func"], (call.f_locals.get("args", ()), call.f_locals.get("kwargs") or {})
    given = {id(each) for each in tree_leaves(arguments)}
    held = (*root.named_parameters(), *root.named_buffers())
    weights = tuple((name, tuple(each.shape)) for name, each in held if id(each) in given)
    sizes = (size for each in tensors_in(tree_leaves(arguments)) if not each.is_nested for size in each.shape)
    taken = frozenset(
        size.node._expr for size in sizes if isinstance(size, torch.SymInt) and size.node._expr in numbers
    )
    kept: Any = (
        tree_map_only(torch.Tensor, lambda each: _Tensor(each.dtype, each.shape), arguments) if taken else ((), {})
    )
    return _Moment(replace(cause, operator=overload_name(op)), op, kept, weights, taken)


def _is_models(value: object) -> bool:
    """Export wraps the model in modules of its own."""
    wrappers = ("torch.export.", "torch._export.", "torch.fx.")
    return isinstance(value, torch.nn.Module) and not type(value).__module__.startswith(wrappers)


def _is_users(frame: FrameType) -> bool:
    package = frame.f_globals.get("__name__", "").partition(".")[0]
    return package not in _NOT_USERS and not frame.f_code.co_filename.startswith("<")


def _users_line(frames: Sequence[FrameType]) -> str:
    for frame in filter(_is_users, reversed(frames)):
        file = frame.f_code.co_filename
        return line_text(file, frame.f_lineno, linecache.getline(file, frame.f_lineno))
    return ""


def _torchs_function(frames: Sequence[FrameType]) -> str:
    """Name the innermost function of torch.nn, unless the user's code lies deeper."""
    for frame in reversed(frames):
        module = frame.f_globals.get("__name__", "")
        if _is_users(frame):
            break
        if module.startswith("torch.nn.") and module != "torch.nn.modules.module":
            return frame.f_code.co_qualname
    return ""


def _unrolls(moment: _Moment) -> bool:
    """Say whether the operator makes more calls when the size that it took is larger."""
    return 0 < _calls(moment, 0) < _calls(moment, _MORE)


def _calls(moment: _Moment, more: int) -> int:
    """Count the calls that the operator makes on meta tensors, or return zero if it refuses them."""

    def plain(value: Any) -> Any:
        if isinstance(value, torch.SymInt):
            return value.node.hint + (more if value.node._expr in moment.taken else 0)
        if isinstance(value, _Tensor):
            return torch.empty([plain(size) for size in value.shape], dtype=value.dtype, device="meta")
        return value

    try:
        args, kwargs = tree_map(plain, moment.arguments)
        with patches.OperatorLog() as log:
            moment.op(*args, **kwargs)
    except Exception:
        return 0
    return len(log.called)
