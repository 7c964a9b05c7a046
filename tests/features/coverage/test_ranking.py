"""The order in which to write overloads, on cases that can be worked out by hand."""

from hypothesis import given, settings
from hypothesis import strategies as st

from torch_atlas.features.coverage.ranking import Step, steps_for


def steps(*needs):
    return list(steps_for(map(frozenset, needs)))


def test_the_step_that_completes_the_most_comes_first():
    assert steps("a", "b", "b", "ab", "") == [Step("b", 3, 2), Step("a", 2, 2)]


def test_two_steps_that_complete_many_come_before_one_that_completes_one():
    assert steps("x", *["ab"] * 3) == [Step("a", 3, 0), Step("b", 3, 3), Step("x", 1, 1)]


def test_where_no_step_completes_any_the_most_needed_come_first():
    assert [each.overload for each in steps("zyb", "zyb", "zya", "zcde")] == list("zybacde")


@settings(derandomize=True, max_examples=50)
@given(st.lists(st.frozensets(st.sampled_from("abcdef")), max_size=12))
def test_each_step_counts_those_that_it_completes(needs):
    written = set()
    for name, needed_by, completes in steps(*needs):
        assert name not in written
        written.add(name)
        assert needed_by == sum(name in each for each in needs)
        assert completes == sum(name in each and each <= written for each in needs)
    assert written == set().union(*needs)
