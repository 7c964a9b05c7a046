"""What autograd did with a call."""

from typing import Literal

from torch_atlas.core.record import Record
from torch_atlas.features.operators.records import Origin

#: ``no-input``: nothing that it was given can have a gradient. ``not-differentiable``: no output leads back to an
#: input. ``refused``: the call itself raises once an input requires a gradient. ``raises``: its backward does, for
#: another reason than a missing derivative.
Outcome = Literal["runs", "no-input", "not-differentiable", "no-derivative", "refused", "raises", "unknown"]
#: ``zero``: the gradient is zero whatever comes in. ``untracked``: it is not, and yet autograd has no graph of it.
Second = Literal["runs", "zero", "untracked", "no-derivative", "raises", "unknown"]


class NoGradient(Record, frozen=True):
    """An input that gets no gradient, of a call whose other inputs do."""

    input: str
    outcome: Outcome
    message: str = ""


class Backward(Record, frozen=True):
    outcome: Outcome = "unknown"
    #: The overloads that the backward called, in order of first use. A backward that runs may need none.
    operators: tuple[str, ...] = ()
    #: PyTorch's error, or its warning about a backward that runs, or why the outcome is unknown.
    message: str = ""
    #: By input, those of ``operators`` that the gradient of the first input does not need.
    only_for: dict[str, tuple[str, ...]] = {}
    without: tuple[NoGradient, ...] = ()
    #: Whether the backward can be differentiated in its turn.
    second: Second = "unknown"
    second_message: str = ""


class BackwardOfCall(Record, frozen=True):
    backward: Backward
    inputs: str = ""
    origin: Origin = "opinfo"
    #: What sets it apart from the ordinary call, as in ``rounding_mode='floor'``.
    differs: str = ""


class Backwards(Record, frozen=True):
    #: The ordinary call comes first. Each of the others needs a further operator, or fails where that one does not.
    overloads: dict[str, tuple[BackwardOfCall, ...]] = {}
