"""Errors as the installed torch raises them."""

import traceback
import warnings

import pytest
import torch


def raised_by(call):
    """With its traceback."""
    with pytest.raises(Exception) as caught, warnings.catch_warnings(action="ignore"):
        call()
    return "".join(traceback.format_exception(caught.value))


def floats():
    return torch.ones(1, 2, 4, 4)


def quantized():
    return torch.quantize_per_tensor(floats(), 0.1, 0, torch.quint8)


def adding_quantized():
    return raised_by(lambda: quantized() + quantized())


def float_into_quantized_conv():
    return raised_by(lambda: torch.ao.nn.quantized.Conv2d(2, 2, 1)(floats()))
