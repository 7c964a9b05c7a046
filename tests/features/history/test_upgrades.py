import pytest

from torch_atlas.calls.call import Call
from torch_atlas.features.history.records import OverloadFacts, Release
from torch_atlas.features.history.upgrades import Upgrade, UpgradeSide
from torch_atlas.observe.exports import Export
from torch_atlas.observe.report import Seen


def facts(left, applied="", *, core=False, half=None):
    results = {"x": Export("runs", operators=tuple(left.split()), applied=tuple(applied.split()))}
    results |= {"half": Export("runs", operators=tuple(half.split()))} if half else {}
    exports = (Seen(Call("f", {"self": text}), each) for text, each in results.items())
    return OverloadFacts("s", ("core",) * core, {}, {each.call.id: each for each in exports})


def upgrade(before, after, native="p", **options):
    old, new = (UpgradeSide(Release("1.0.0", overloads={"f": each} if each else {})) for each in (before, after))
    return Upgrade(old, new, native.split(), **options)


@pytest.mark.parametrize(
    ("before", "after", "native", "to_add", "unjudged"),
    [
        (facts("p", "f"), facts("f"), "p", ["f"], []),
        (facts("p", "f"), facts("p q", "f"), "p", ["q"], []),
        # It could not run before either.
        (facts("r", "f"), facts("q", "f"), "p", [], []),
        # The op set keeps it whole, whatever the default table does.
        (facts("p", "f"), facts("q", "f"), "p f", [], []),
        # q may come from g, which the op set would keep whole.
        (facts("p", "f g"), facts("q", "f g"), "p g", [], ["f"]),
        (facts("f"), facts("f", core=True), "p", ["f"], []),
        (None, facts("f", core=True), "p", ["f"], []),
        (None, facts("f"), "p", [], []),
        # It joins Core ATen, but export still takes it apart.
        (facts("p", "f"), facts("p", "f", core=True), "p", [], []),
    ],
)
def test_what_a_backend_must_add(before, after, native, to_add, unjudged):
    found = upgrade(before, after, native)
    assert (list(found.to_add), found.unjudged) == (to_add, unjudged)


def test_what_only_other_arguments_need_is_kept_apart():
    found = upgrade(facts("p", half="p"), facts("p", half="p cast"))
    assert (found.to_add, found.to_add_for_some_inputs) == ({}, {"cast": ["f"]})


def test_models_narrow_it():
    change = facts("p", "f"), facts("f")
    assert [each.subject for each in upgrade(*change, used={"f"}).changes] == ["export"]
    assert upgrade(*change, used={"g"}).changes == []
    assert upgrade(*change, used={"g"}).to_add == {}
