"""Runs the float model of a pattern, and measures a quantized model against it."""

from typing import TypeVar

import torch
from msgspec.structs import replace

from torch_atlas.calls.extract.patterns.models import CannotProbeError
from torch_atlas.features.quantization.patterns.surveys import Measured
from torch_atlas.observe.extract.comparing import decibels, rounded
from torch_atlas.observe.extract.trial import Trial
from torch_atlas.worker.messages import error_text

M = TypeVar("M", bound=Measured)


class PatternTrial(Trial):
    def run_float_model(self, *sources: str) -> None:
        """Run the lines that leave ``expected``. A failure here is ours, and says nothing about quantization."""
        try:
            self.execute(*sources)
        except Exception as error:
            raise CannotProbeError(f"Our float model for this pattern does not run: {error_text(error)}") from error

    def measured(self, observation: M, output: str = "actual") -> M:
        """Add how far the variable of this name is from the float model's output, which must be a tensor."""
        actual, expected = self.variables[output], self.variables["expected"]
        ratio = decibels(actual, expected)
        return replace(observation, error_db=rounded(ratio), exact=ratio is not None and torch.equal(expected, actual))
