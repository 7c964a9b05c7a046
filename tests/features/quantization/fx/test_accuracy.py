import pytest
import torch

from torch_atlas.observe.extract.comparing import decibels


@pytest.mark.parametrize(("noise", "expected"), [(5.0, 0), (0.5, 20), (0.05, 40)])
def test_noise_of_a_tenth_of_the_signal_is_twenty_decibels_below_it(noise, expected):
    # Its norm is 5.
    signal = torch.tensor([3.0, 4.0], dtype=torch.float64)
    assert decibels(signal + torch.tensor([noise, 0]), signal) == pytest.approx(expected, abs=1e-4)
