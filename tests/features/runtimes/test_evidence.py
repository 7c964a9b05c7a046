import pytest

from torch_atlas.features.models.outlooks import Evidence
from torch_atlas.features.runtimes.records import Result

PASSED, RAISED = Result("matches"), Result("raises", "no")
TRIED = [
    (["a.pool(4-D)"], PASSED),
    (["a.pool(3-D)"], RAISED),
    (["a.pool(4-D, ceil=True)"], RAISED),
    (["a.zeros", "a.cell(3-D)"], RAISED),
    (["a.zeros"], PASSED),
    (["a.pad(4-D)"], PASSED),
    (["a.pad(4-D)"], RAISED),
    (["a.left", "a.right"], RAISED),
    (["a.sort(2-D)"], Result("falls-back", "a.sort")),
]


@pytest.mark.parametrize(
    ("steps", "expected"),
    [
        (["a.pool(4-D)", "a.zeros", "a.never"], []),
        (["a.pool(3-D)"], [("a.pool(3-D)", True)]),
        (["a.pool(5-D)"], [("a.pool(5-D)", False)]),
        (["a.pool(5-D, ceil=True)"], [("a.pool(5-D, ceil=True)", True)]),
        (["a.pool(4-D, other=True)"], []),
        (["a.cell(2-D, train=True)"], [("a.cell(2-D, train=True)", True)]),
        (["a.pad(4-D)"], [("a.pad(4-D)", False)]),
        (["a.left"], []),
        (["a.left", "a.right"], [("a.left", True), ("a.right", True)]),
        (["a.sort(2-D)"], []),
    ],
)
def test_the_calls_most_like_a_step_decide(steps, expected):
    assert [(each.step, each.always) for each in Evidence(TRIED).failures(steps)] == expected


def test_what_a_delegate_left_to_others_it_has_not_taken():
    assert Evidence(TRIED).taken == {"a.pool", "a.zeros", "a.pad"}
