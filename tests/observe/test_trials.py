import os
import time

import pytest
import torch

from torch_atlas.observe.extract.comparing import decibels, first_mismatch
from torch_atlas.observe.extract.trial import Trial
from torch_atlas.observe.observation import Observation
from torch_atlas.worker.isolation import run_isolated

NAN, INFINITY = float("nan"), float("inf")


@pytest.mark.parametrize(
    ("actual", "expected", "aspect"),
    [
        ([torch.tensor([1.0, NAN])], [torch.tensor([1.0 + 1e-7, NAN])], None),
        ([torch.ones(1), torch.zeros(1)], [torch.ones(1), None], None),
        ([torch.ones(1)] * 2, [torch.ones(1)], "count"),
        ([1.0], [torch.tensor(1.0)], "type"),
        ([2], [3], "number"),
        ([torch.ones(1, 2)], [torch.ones(2)], "shape"),
        ([torch.ones(2).double()], [torch.ones(2)], "dtype"),
        ([torch.tensor([NAN])], [torch.ones(1)], "lost"),
        ([torch.tensor([1.0, 5.0])], [torch.tensor([1.0, INFINITY])], "infinite"),
        ([torch.tensor([100.0, 1.25]).half()], [torch.tensor([100.0, 1.0]).half()], "rounding"),
        ([torch.tensor([100.0, 1.25])], [torch.tensor([100.0, 1.0])], "values"),
    ],
)
def test_the_comparison_says_how_results_differ(actual, expected, aspect):
    found = first_mismatch(actual, expected)
    assert (found and found.aspect) == aspect


def test_an_error_of_a_tenth_is_20_decibels():
    assert decibels(torch.full((4,), 1.1), torch.ones(4)) == pytest.approx(20, abs=0.001)


@pytest.mark.slow
def test_a_failure_of_any_kind_is_laid_on_its_stage():
    def tried(second, guard):
        stages = {"first": "x = 1", "second": second, "third": "y = x"}
        return Trial(os=os, time=time).failure_in(stages, Observation, guard, 0.5)

    found = run_isolated(tried, ["pass", "1 / 0", "os.abort()", "time.sleep(60)", "del x"], "trying")
    assert [each and (each.outcome, each.stage) for each in found] == [
        None,
        ("raises", "second"),
        ("crashes", "second"),
        ("hangs", "second"),
        ("raises", "third"),
    ]
