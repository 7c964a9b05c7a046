"""Runs one call in one dtype, and tells a refusal of the dtype from a refusal of the values."""

import re
from collections.abc import Iterator
from contextlib import contextmanager

import torch

from torch_atlas.features.dtypes.extract.casting import PLAIN, CastableCall, Casting, is_integral, real_of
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


class Attempt(Observation, frozen=True):
    """One call in one dtype. An attempt that is not run says nothing about the dtype."""

    outputs: tuple[torch.dtype, ...] = ()
    form: Casting = PLAIN

    @property
    def is_lost(self) -> bool:
        return self.outcome in ("crashes", "hangs")


def attempt(call: CastableCall, dtype: torch.dtype, guard: Guard, step: str) -> Attempt:
    try:
        with guard.step(step):
            plain = attempt_form(call, dtype, PLAIN)
    except LostStepError as lost:
        return failure(Attempt, lost)
    if plain.outcome != "raises" or _NO_KERNEL.search(plain.message):
        return plain
    try:
        with guard.step(f"{step} again"):
            return _second_look(call, dtype, plain)
    except LostStepError:
        return plain


def attempt_form(call: CastableCall, dtype: torch.dtype, form: Casting) -> Attempt:
    try:
        arguments = call.in_dtype(dtype, form)
    except Exception as error:
        return Attempt("not-run", f"Its inputs cannot be made in this dtype: {error_text(error)}")
    try:
        return Attempt("runs", outputs=tuple(each.dtype for each in call.run(arguments, dtype)), form=form)
    except Exception as error:
        return failure(Attempt, error, form=form)


def _second_look(call: CastableCall, dtype: torch.dtype, plain: Attempt) -> Attempt:
    failed = plain
    for form in call.other_forms(dtype):
        other = attempt_form(call, dtype, form)
        is_asked_for = _asks_for(call, plain.message, form)
        if other.outcome == "runs" and not _may_be_promoted(call, dtype, other, is_asked_for):
            return other
        if other.outcome == "raises" and failed is plain and is_asked_for:
            failed = other
    # A dtype with no zero refuses the operator's own constants, which no caller can change.
    is_ours = _DOES_NOT_FIT.search(failed.message) and not torch.zeros(()).to(dtype).cdouble()
    if is_ours or _values_are_at_fault(call, dtype, failed):
        return Attempt("not-run", f"Our inputs are not valid in this dtype: {failed.message}")
    return failed


def _asks_for(call: CastableCall, message: str, form: Casting) -> bool:
    """Whether the message is about what the form changes, and not about the main tensor."""
    if form.narrow:
        return bool(_DOES_NOT_FIT.search(message))
    words = set(re.findall(r"\w+", message.lower()))
    return {name.lower() for name in form.companions} <= words and call.carriers[0].lower() not in words


def _may_be_promoted(call: CastableCall, dtype: torch.dtype, found: Attempt, is_asked_for: bool) -> bool:
    """Whether a companion may have decided the dtype of the work."""
    if set(found.form.companions) <= set(call.outs):
        return False
    if is_integral(dtype) and not is_integral(found.form.companion_dtype):
        return True
    first = found.outputs[:1]
    if first in ((dtype,), (real_of(dtype),)):
        return False
    return not is_asked_for or first == (found.form.companion_dtype,)


def _values_are_at_fault(call: CastableCall, dtype: torch.dtype, found: Attempt) -> bool:
    """As with a matrix that rounding made singular: the same values fail alike in the dtype that is known to run."""
    try:
        # oneDNN lets some bad arguments pass, and serves only a few dtypes.
        with onednn_off():
            call.run(call.cast_back(dtype, found.form), call.dtype)
    except Exception as error:
        return error_text(error) == found.message
    return False


@contextmanager
def onednn_off() -> Iterator[None]:
    # Importing OpInfo freezes the public flag.
    was_enabled = torch.backends.mkldnn.enabled
    torch._C._set_mkldnn_enabled(False)
    try:
        yield
    finally:
        torch._C._set_mkldnn_enabled(was_enabled)
