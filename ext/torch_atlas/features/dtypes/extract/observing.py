"""Runs calls in each dtype, forward, backward and under autocast, and tells a refused dtype from refused values."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import cached_property

import torch
from msgspec.structs import replace

from torch_atlas.calls.extract.overloads.example import reseed
from torch_atlas.core.grouping import by_key
from torch_atlas.features.dtypes.extract.casting import (
    PLAIN,
    CastableCall,
    Casting,
    cpp_name,
    is_integral,
    name_of,
    real_of,
    torch_dtypes,
)
from torch_atlas.features.dtypes.extract.gradients import (
    GradientsRefusedError,
    differentiable,
    gradients_of,
    has_gradient,
)
from torch_atlas.features.dtypes.records import OWN, OWN_IN_CPP, DtypeResult, DtypeRun, kernel_in
from torch_atlas.observe.extract.notebook import failure
from torch_atlas.observe.observation import Observation
from torch_atlas.worker.isolation import Guard, LostStepError
from torch_atlas.worker.messages import error_text

#: A kernel's own word that it has no code for a dtype.
_NO_KERNEL = re.compile(r"not implemented for '?\w+'")
#: A number is too large for the dtype, or a size does not suit its width.
_DOES_NOT_FIT = re.compile(
    r"without overflow|out of bounds for|must be divisible by \d+ to view|an integer is required"
)
#: oneDNN takes these only where the CPU has instructions for them.
_HALVES = (torch.float16, torch.bfloat16)
_ONEDNN = re.compile(r"mkldnn|onednn", re.IGNORECASE)
_CPU_LACKS = re.compile(r"cpu support|could not create a primitive|avx", re.IGNORECASE)


class DtypeAttempt(Observation, frozen=True):
    """This is what came of one call in one dtype. An attempt that is not run says nothing about the dtype."""

    outputs: tuple[torch.dtype, ...] = ()
    form: Casting = PLAIN

    @property
    def is_lost(self) -> bool:
        return self.outcome in ("crashes", "hangs")


def attempt(call: CastableCall, dtype: torch.dtype, guard: Guard, step: str) -> DtypeAttempt:
    try:
        with guard.step(step):
            plain = _attempt_form(call, dtype, PLAIN)
    except LostStepError as lost:
        return failure(DtypeAttempt, lost)
    if plain.outcome != "raises" or _NO_KERNEL.search(plain.message):
        return plain
    try:
        with guard.step(f"{step} again"):
            return _second_look(call, dtype, plain)
    except LostStepError:
        return plain


# Autograd refuses some dtypes that a kernel takes, and that belongs to the backward's mark.
@torch.no_grad()
def _attempt_form(call: CastableCall, dtype: torch.dtype, form: Casting) -> DtypeAttempt:
    try:
        arguments = call.in_dtype(dtype, form)
    except Exception as error:
        return DtypeAttempt("not-run", f"Its inputs cannot be made in this dtype: {error_text(error)}")
    try:
        return DtypeAttempt("runs", outputs=tuple(each.dtype for each in call.run(arguments, dtype)), form=form)
    except Exception as error:
        return failure(DtypeAttempt, error, form=form)


def _second_look(call: CastableCall, dtype: torch.dtype, plain: DtypeAttempt) -> DtypeAttempt:
    """Try a call that raised with its arguments cast in other ways, and find out whether our values are to blame."""
    failed = plain
    for form in call.other_forms(dtype):
        other = _attempt_form(call, dtype, form)
        is_asked_for = _asks_for(call, plain.message, form)
        if other.outcome == "runs" and not _may_be_promoted(call, dtype, other, is_asked_for):
            return other
        if other.outcome == "raises" and failed is plain and is_asked_for:
            failed = other
    # A dtype with no zero refuses the operator's own constants, which no caller can change.
    is_ours = _DOES_NOT_FIT.search(failed.message) and not torch.zeros(()).to(dtype).cdouble()
    if is_ours or _values_are_at_fault(call, dtype, failed):
        return DtypeAttempt("not-run", f"Our inputs are not valid in this dtype: {failed.message}")
    return failed


def _asks_for(call: CastableCall, message: str, form: Casting) -> bool:
    """Say whether the message is about what the form changes, and not about the main tensor."""
    if form.narrow:
        return bool(_DOES_NOT_FIT.search(message))
    words = set(re.findall(r"\w+", message.lower()))
    return {name.lower() for name in form.companions} <= words and call.cast_arguments[0].lower() not in words


def _may_be_promoted(call: CastableCall, dtype: torch.dtype, found: DtypeAttempt, is_asked_for: bool) -> bool:
    """Say whether a companion may have decided the dtype of the work."""
    if set(found.form.companions) <= set(call.outs):
        return False
    if is_integral(dtype) and not is_integral(found.form.companion_dtype):
        return True
    first = found.outputs[:1]
    if first in ((dtype,), (real_of(dtype),)):
        return False
    return not is_asked_for or first == (found.form.companion_dtype,)


def _values_are_at_fault(call: CastableCall, dtype: torch.dtype, found: DtypeAttempt) -> bool:
    """Say whether the same values fail alike in the dtype that is known to run, as a singular matrix does."""
    try:
        # oneDNN lets some bad arguments pass, and serves only a few dtypes.
        with _onednn_off(), torch.no_grad():
            call.run(call.cast_back(dtype, found.form), call.dtype)
    except Exception as error:
        return error_text(error) == found.message
    return False


@contextmanager
def _onednn_off() -> Iterator[None]:
    # Importing OpInfo freezes the public flag.
    was_enabled = torch.backends.mkldnn.enabled
    torch._C._set_mkldnn_enabled(False)
    try:
        yield
    finally:
        torch._C._set_mkldnn_enabled(was_enabled)


def cpp_names() -> dict[str, str]:
    return {name: cpp_name(dtype) for name, dtype in torch_dtypes().items()}


def observe(name: str, calls: Sequence[CastableCall], guard: Guard) -> DtypeRun:
    """Run a typical call, which comes first, and its variants in every dtype."""
    observer = _Observer(name, calls, guard)
    results = in_each_dtype(observer.result)
    return DtypeRun(
        "runs", results=results, cast_arguments=calls[0].cast_arguments, calls=len(calls), autocast=observer.autocast()
    )


def in_each_dtype(result_in: Callable[[torch.dtype], DtypeResult]) -> tuple[DtypeResult, ...]:
    """Observe each dtype, and let those that fare alike share one result."""
    shared = by_key((_without_dtype(result_in(dtype), dtype), label) for label, dtype in torch_dtypes().items())
    return tuple(replace(result, dtypes=tuple(labels)) for result, labels in shared.items())


def _without_dtype(result: DtypeResult, dtype: torch.dtype) -> DtypeResult:
    def general(text: str) -> str:
        text = text and re.sub(rf"(?<=torch\.){name_of(dtype)}\b", OWN, text)
        return text and re.sub(rf"\b{cpp_name(dtype)}\b", OWN_IN_CPP, text)

    return replace(
        result,
        message=general(result.message),
        backward=result.backward and replace(result.backward, message=general(result.backward.message)),
        outputs=tuple(OWN if each == name_of(dtype) else each for each in result.outputs),
    )


def names_of(dtypes: Iterable[torch.dtype]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(map(name_of, dtypes)))


class _Observer:
    def __init__(self, name: str, calls: Sequence[CastableCall], guard: Guard) -> None:
        self._name, self._calls, self._guard = name, calls, guard
        self._ordinary: dict[torch.dtype, DtypeAttempt] = {}

    def result(self, dtype: torch.dtype) -> DtypeResult:
        reseed()
        attempts = self._attempts(dtype)
        ran = next(((call, each) for call, each in attempts if each.outcome == "runs"), None)
        failed = next(((call, each) for call, each in attempts if each.fails), None)
        if failed and _CPU_LACKS.search(failed[1].message):
            reason = f"oneDNN has no kernel for it on this CPU: {failed[1].message}"
            return DtypeResult("not-run", reason, depends_on_cpu=True)
        deciding = (failed or attempts[0])[1]
        kernels = {kernel_in(each.message) for _, each in attempts} - {"", kernel_in(deciding.message)}
        result = DtypeResult(deciding.outcome, deciding.message, other_kernels=tuple(sorted(kernels)))
        if not ran:
            return result
        call, found = ran
        on_cpu = dtype != call.dtype and self._needs_onednn(call, dtype, found.form)
        result = replace(result, outputs=names_of(found.outputs), note=note_on(found.form), depends_on_cpu=on_cpu)
        if failed:
            ordinary_raises = failed[0] is self._calls[0]
            other = (call if ordinary_raises else failed[0]).changes()
            result = replace(result, outcome="some", other_call=tuple(other), ordinary_raises=ordinary_raises)
        else:
            result = replace(result, outcome="runs", message="")
        return result if is_integral(dtype) or call.outs else self._with_backward(result, call, dtype, found.form)

    def _attempts(self, dtype: torch.dtype) -> list[tuple[CastableCall, DtypeAttempt]]:
        found = []
        for number, call in enumerate(self._calls):
            found.append((call, attempt(call, dtype, self._guard, f"{dtype} {number}")))
            # Each loss costs a new process, and a second outcome settles the cell.
            if found[-1][1].is_lost or {"runs", "raises"} <= {each.outcome for _, each in found}:
                break
        self._ordinary[dtype] = found[0][1]
        return found

    def _needs_onednn(self, call: CastableCall, dtype: torch.dtype, form: Casting) -> bool:
        if _ONEDNN.search(self._name):
            return True
        if dtype not in _HALVES:
            return False
        with suppress(LostStepError), self._guard.step(f"{dtype} without oneDNN"), _onednn_off():
            return _attempt_form(call, dtype, form).outcome != "runs"
        return True

    def _with_backward(self, result: DtypeResult, call: CastableCall, dtype: torch.dtype, form: Casting) -> DtypeResult:
        try:
            wanted = self._differentiable
            with self._guard.step(f"{dtype} backward"):
                has_run = bool(wanted and gradients_of(call, call.in_dtype(dtype, form), dtype, wanted))
        except LostStepError as lost:
            return replace(result, backward=failure(Observation, lost))
        except GradientsRefusedError as refusal:
            # A call that is never differentiated has no gradient. One that is, but not in this dtype, raises.
            is_about_dtype = has_gradient(call, wanted, self._guard)
            return replace(result, backward=Observation("raises", str(refusal))) if is_about_dtype else result
        except Exception as error:
            if _CPU_LACKS.search(message := error_text(error)):
                return replace(result, backward=Observation("not-run", message), depends_on_cpu=True)
            return replace(result, backward=Observation("raises", message))
        return replace(result, backward=Observation("runs")) if has_run else result

    @cached_property
    def _differentiable(self) -> tuple[str, ...]:
        return differentiable(self._calls[0], self._guard)

    def autocast(self) -> dict[str, DtypeResult] | None:
        """Find what autocast changes for float32, and for the dtype that it hands on from one operator to the next."""
        changes = {}
        for dtype in (torch.float32, torch.bfloat16):
            eager = self._ordinary[dtype]
            if eager.is_lost or eager.outcome == "not-run":
                continue
            try:
                with self._guard.step(f"{dtype} autocast"), torch.autocast("cpu", torch.bfloat16):
                    found = _attempt_form(self._calls[0], dtype, eager.form)
            except LostStepError:
                return None
            if (found.outcome, found.outputs) != (eager.outcome, eager.outputs):
                changes[name_of(dtype)] = DtypeResult(found.outcome, found.message, outputs=names_of(found.outputs))
        return changes


def note_on(form: Casting) -> str:
    if form.companions:
        return f"with {', '.join(form.companions)} in {name_of(form.companion_dtype)}"
    return "with numbers that the dtype can hold" if form.narrow else ""
