"""What happened to one call under one probe."""

from typing import Literal

from torch_atlas.core.record import Record

Outcome = Literal[
    # It ran and gave eager mode's result; ran and was not compared; or was converted and could not be run.
    "matches",
    "runs",
    "converts",
    # It ran, but in other kernels than the ones asked for; or only for some of the inputs.
    "falls-back",
    "some",
    # It ran in quantized kernels, in one for all its parts, or in float kernels.
    "quantized",
    "fused",
    "float",
    # It has no input that can have a gradient, no output that leads back to one, or no derivative formula. It raises
    # once an input requires a gradient. Its gradient is zero whatever comes in, or autograd keeps no graph of it.
    "no-input",
    "not-differentiable",
    "no-derivative",
    "refused",
    "zero",
    "untracked",
    # A decomposition returned NotImplemented.
    "declines",
    "differs",
    "raises",
    # It ended the process, or had to be stopped.
    "crashes",
    "hangs",
    "not-run",
]
#: Within these, relative and absolute, a result ``matches``. The coarsest dtype decides; 16 bits allow ten roundings.
TOLERANCES = {"bfloat16": (0.08, 0.08), "float16": (0.01, 0.01), "float32": (1e-3, 1e-4)}
_PLAIN: dict[Outcome, Outcome] = {"crashes": "raises", "hangs": "not-run"}


class Observation(Record, frozen=True):
    """Says how a probe ended. One that finds out more has a subclass with further fields."""

    outcome: Outcome = "not-run"
    #: The error, the reason why nothing was run, or else a remark.
    message: str = ""
    #: Where it ended, if the probe has several stages and did not get through them.
    stage: str = ""

    @property
    def plain_outcome(self) -> Outcome:
        """Give the outcome for a mark: a crash counts as raising, and a hang shows nothing, as it may be our limit."""
        return _PLAIN.get(self.outcome, self.outcome)

    @property
    def fails(self) -> bool:
        return self.plain_outcome in ("differs", "raises")
