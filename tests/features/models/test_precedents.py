import pytest

from torch_atlas.calls.call import Change
from torch_atlas.features.models.precedents import Precedents, Tried
from torch_atlas.observe.exports import GraphStep
from torch_atlas.observe.observation import Observation


def step(name, rank=None, *flags, dtype="", **traits):
    options = tuple(Change("value", each, "True") for each in flags)
    return GraphStep(f"aten.{name}.default", rank, dtype, options, tuple(sorted(traits.items())))


PASSED, RAISED = Observation("matches"), Observation("raises", "no")
TRIED = [
    Tried([step("pool", 4, stride="given")], PASSED),
    Tried([step("pool", 4)], RAISED),
    Tried([step("pool", 3, "ceil", stride="given")], RAISED),
    Tried([step("pool", 4, dtype="bfloat16", stride="given", padding="given")], RAISED),
    Tried([step("zeros"), step("cell", 3)], RAISED),
    Tried([step("zeros")], PASSED),
    Tried([step("pad", 4)], PASSED),
    Tried([step("pad", 4)], RAISED),
    Tried([step("bmm", 3)], PASSED, is_real=True),
    Tried([step("bmm", 3)], RAISED),
    Tried([step("norm", 4, "training"), step("add_", dtype="int64")], RAISED),
    Tried([step("add", dtype="int64")], PASSED),
    Tried([step("angle", dtype="complex64")], RAISED),
    Tried([step("sort", 2)], Observation("falls-back", "sort")),
    Tried([step("fatal")], Observation("crashes")),
    Tried([step("slow")], Observation("hangs")),
    Tried([step("zeros"), step("bmm", 3), step("sort", 2)], RAISED, is_numbered=True),
    Tried([step("zeros"), step("bmm", 3), step("pad", 4)], RAISED, is_numbered=True),
]


@pytest.mark.parametrize(
    ("steps", "expected"),
    [
        ([step("pool", 4, stride="given"), step("zeros"), step("never")], ["passes", "passes", "new-overload"]),
        ([step("pool", 5, stride="given")], ["passes"]),
        ([step("pool", 5)], ["fails"]),
        ([step("pool", 3, "ceil", stride="given", padding="given")], ["fails"]),
        ([step("pool", 3, stride="given")], ["may-fail"]),
        ([step("pool", 4, "other", stride="given")], ["new-option"]),
        ([step("pool", 4, dtype="bfloat16", stride="given")], ["fails"]),
        ([step("pool", 4, dtype="float64", stride="given")], ["new-dtype"]),
        ([step("cell", 2, "train")], ["fails"]),
        ([step("pad", 4)], ["may-fail"]),
        ([step("bmm", 3)], ["passes"]),
        ([step("add_", dtype="int64")], ["passes"]),
        ([step("add_", dtype="int64"), step("norm", 4, "training")], ["fails", "fails"]),
        ([step("angle")], ["new-dtype"]),
        ([step("sort", 2), step("fatal"), step("slow")], ["passes", "fails", "new-overload"]),
    ],
)
def test_the_calls_most_like_a_step_decide(steps, expected):
    assert [each.finding for each in Precedents(TRIED).judged(steps)] == expected


@pytest.mark.parametrize(("numbered", "fails"), [(["zeros", "bmm"], True), (["zeros"], False), ([], False)])
def test_numbered_layers_fail_only_if_they_have_what_the_failed_blocks_share(numbered, fails):
    judged = Precedents(TRIED).judged([step("zeros"), step("bmm", 3)], [step(each).overload for each in numbered])
    assert any(each.finding == "fails" for each in judged) == fails


def test_what_a_delegate_left_to_others_it_has_not_taken():
    assert [Precedents(TRIED).is_taken(step(name).overload) for name in ("pool", "sort", "cell")] == [
        True,
        False,
        False,
    ]
