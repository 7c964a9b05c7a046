"""Judges how far an output is from float's, and tells a limit of the method from a fault."""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import torch
from msgspec.structs import replace

from torch_atlas.features.quantization.fx.probes import LOSSY_DB, NOISE_DB, Observation

#: A kernel rounds in other ways than the simulation, which moves a large error by less than this.
_SAME_DB = 3
_FIXED_RANGE = "The input is given the fixed range of the output, which clips it."
_SATURATION = "The kernel saturates on activations of eight bits, as x86 kernels do on a CPU without VNNI."
_CALIBRATION = "The range from calibration is too wide or too narrow for this output."


class Simulation(NamedTuple):
    """The reference model, which has the same scales and zero points and computes in float."""

    output: Any
    #: The model's input has a fixed range, and some of its values lie outside it.
    clips_input: bool


def decibels(expected: Any, actual: Any) -> float:
    return float(20 * torch.log10(expected.double().norm() / (expected.double() - actual.double()).norm()))


def with_error(
    observation: Observation, expected: Any, actual: Any, simulate: Callable[[], Simulation | None]
) -> Observation:
    if not isinstance(expected, torch.Tensor):
        return replace(observation, exact=expected == actual)
    if not _has_form_of(expected, actual):
        return replace(observation, wrong=True, detail="Its output does not have the form of the float model's.")
    if torch.equal(expected, actual):
        return replace(observation, exact=True)
    error = decibels(expected, actual)
    measured = replace(observation, error_db=round(error, 1) + 0.0 if math.isfinite(error) else None)
    if error >= LOSSY_DB:
        return measured
    measured = replace(measured, wrong=not error > NOISE_DB)
    simulation = simulate()
    if simulation is None or not _has_form_of(expected, simulation.output):
        return measured
    simulated = decibels(expected, simulation.output)
    if simulated < error + _SAME_DB:
        return replace(measured, limit=_FIXED_RANGE if simulation.clips_input else _CALIBRATION)
    figure = "equal to float" if math.isinf(simulated) else f"{simulated:.0f} dB from float"
    return replace(measured, wrong=True, fault=f"A fault of the lowering or the kernel: simulated, it is {figure}.")


def as_saturated(observation: Observation) -> Observation:
    """For a fault that activations of seven bits cure."""
    return replace(observation, fault="", limit=_SATURATION, wrong=(observation.error_db or 0) <= NOISE_DB)


def _has_form_of(expected: Any, actual: Any) -> bool:
    return isinstance(actual, torch.Tensor) and not actual.is_quantized and actual.shape == expected.shape
