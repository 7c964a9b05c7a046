import pytest

from torch_atlas.calls.call import Change
from torch_atlas.features.models.precedents import Precedents
from torch_atlas.observe.exports import GraphStep
from torch_atlas.observe.observation import Observation


def step(name, rank=None, *flags):
    return GraphStep(name, rank, options=tuple(Change("value", each, "True") for each in flags))


PASSED, RAISED = Observation("matches"), Observation("raises", "no")
TRIED = [
    ([step("pool", 4)], PASSED),
    ([step("pool", 3)], RAISED),
    ([step("pool", 4, "ceil")], RAISED),
    ([step("zeros"), step("cell", 3)], RAISED),
    ([step("zeros")], PASSED),
    ([step("pad", 4)], PASSED),
    ([step("pad", 4)], RAISED),
    ([step("left"), step("right")], RAISED),
    ([step("sort", 2)], Observation("falls-back", "sort")),
    ([step("fatal")], Observation("crashes")),
    ([step("slow")], Observation("hangs")),
]


@pytest.mark.parametrize(
    ("steps", "expected"),
    [
        ([step("pool", 4), step("zeros"), step("never")], []),
        ([step("pool", 3)], [("pool(3-D)", True)]),
        ([step("pool", 5)], [("pool(5-D)", False)]),
        ([step("pool", 5, "ceil")], [("pool(5-D, ceil=True)", True)]),
        ([step("pool", 4, "other")], []),
        ([step("cell", 2, "train")], [("cell(2-D, train=True)", True)]),
        ([step("pad", 4)], [("pad(4-D)", False)]),
        ([step("left")], []),
        ([step("left"), step("right")], [("left", True), ("right", True)]),
        ([step("sort", 2)], []),
        ([step("fatal"), step("slow")], [("fatal", True)]),
    ],
)
def test_the_calls_most_like_a_step_decide(steps, expected):
    assert [(each.step.text, each.always) for each in Precedents(TRIED).failures(steps)] == expected


def test_what_a_delegate_left_to_others_it_has_not_taken():
    assert Precedents(TRIED).taken == {"pool", "zeros", "pad"}


def test_a_call_that_had_to_be_stopped_counts_as_not_tried():
    assert [Precedents(TRIED).was_tried(step(name)) for name in ("fatal", "slow")] == [True, False]
