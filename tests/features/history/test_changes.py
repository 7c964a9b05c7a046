import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import replace

from torch_atlas.calls.call import Call
from torch_atlas.features.history import stored
from torch_atlas.features.history.records import (
    OverloadFacts,
    Release,
    ReleaseChange,
    changes_between,
    left_by_export,
    newly_left,
)
from torch_atlas.features.history.release_facts import code_digest, release_of
from torch_atlas.features.history.stored import store_release, stored_names, stored_release
from torch_atlas.observe.exports import Export
from torch_atlas.observe.report import Seen


def exports(name="f", **left):
    """By the text of a call, the operators that export left of it."""
    calls = ((Call(name, {"self": text}), tuple(names.split())) for text, names in left.items())
    return {call.id: Seen(call, Export("runs", operators=names)) for call, names in calls}


def facts_of(name):
    return st.builds(
        OverloadFacts,
        st.sampled_from(["a", "b"]),
        st.sampled_from([(), ("core",), ("core", "pointwise")]),
        st.dictionaries(st.sampled_from(["export", "decomp"]), st.sampled_from(["", "1", "2"])),
        st.dictionaries(st.sampled_from("xy"), st.sampled_from(["", "p", "p q"])).map(lambda it: exports(name, **it)),
    )


OVERLOADS = st.fixed_dictionaries({}, optional={name: facts_of(name) for name in "fgh"})
BACKENDS = st.dictionaries(
    st.just("x86"), st.dictionaries(st.sampled_from("AB"), st.sampled_from([(), ("i8",)]), min_size=1)
)
RELEASES = st.builds(Release, st.just("1.0.0"), st.just(""), OVERLOADS, BACKENDS)
BASE = OverloadFacts("s", (), {"export": "1"}, exports(x="p"))


def release(**overloads):
    return Release("1.0.0", overloads={f"aten.{name}.default": facts for name, facts in overloads.items() if facts})


@pytest.mark.parametrize(
    ("after", "expected"),
    [
        (None, [("exists", True, False)]),
        (replace(BASE, schema="t"), [("schema", "s", "t")]),
        (replace(BASE, tags=("core",)), [("core", False, True)]),
        (replace(BASE, tags=("pointwise",)), [("tags", (), ("pointwise",))]),
        (replace(BASE, tables={}), [("table:export", "1", None)]),
        (replace(BASE, tables={"export": "2"}), [("table:export", "1", "2")]),
        (replace(BASE, exports=exports(x="q")), [("export", ("p",), ("q",))]),
        (replace(BASE, exports=exports(other="q")), []),
    ],
)
def test_one_overload_before_and_after(after, expected):
    assert changes_between(release(f=BASE), release(f=after)) == [
        ReleaseChange("aten.f.default", *each) for each in expected
    ]


def test_only_equal_inputs_show_that_export_newly_leaves_an_operator():
    old = release(f=BASE, g=BASE)
    new = release(f=replace(BASE, exports=exports(x="p q")), g=replace(BASE, exports=exports(y="r")))
    assert newly_left(left_by_export(old), new, changes_between(old, new)) == {"q": ["aten.f.default"]}


@given(RELEASES)
def test_a_release_against_itself_has_no_changes(one):
    assert changes_between(one, one) == []


@given(RELEASES, RELEASES)
def test_swapping_the_sides_mirrors_the_changes(old, new):
    assert changes_between(new, old) == [
        replace(each, old=each.new, new=each.old) for each in changes_between(old, new)
    ]


@given(st.permutations(["2.9.1", "2.10.0", "2.11.0"]), st.tuples(RELEASES, RELEASES, RELEASES))
def test_releases_stored_in_any_order_read_back_whole(tmp_path_factory, versions, contents):
    wanted = [replace(each, version=version) for version, each in zip(versions, contents, strict=True)]
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(stored, "FOLDER", tmp_path_factory.mktemp("releases"))
        for each in wanted:
            store_release(each)
        assert stored_names() == ["2.9", "2.10", "2.11"]
        assert [stored_release(each.name) for each in wanted] == wanted


def test_a_digest_sees_code_and_not_its_dress():
    plain = code_digest("def f(x):\n    y = x + 1\n    return y")
    assert plain == code_digest(
        '@register(g)\ndef f(\n  x: T,\n) -> T:\n  """Doc."""\n  y: T = (x+1)  # why\n  return y'
    )
    assert plain != code_digest("def f(x):\n    y = x + 0\n    return y")


def test_a_pattern_that_comes_goes_or_changes():
    old = Release("1.0.0", backends={"x86": {"A": ("i8",), "B": ("i8",), "C": ()}})
    new = Release("1.1.0", backends={"x86": {"A": ("i8",), "B": ("f16",)}, "npu": {"A": ()}})
    assert changes_between(old, new) == [
        ReleaseChange("A", "backend:npu", None, ()),
        ReleaseChange("B", "backend:x86", ("i8",), ("f16",)),
        ReleaseChange("C", "backend:x86", (), None),
    ]


def test_every_release_from_2_6_is_stored_with_its_export_results():
    assert stored_names()[:11] == [f"2.{minor}" for minor in range(6, 17)]
    for name in stored_names():
        assert stored_release(name).name == name
        assert sum(bool(each.exports) for each in stored_release(name).overloads.values()) > 2000


@pytest.mark.pinned
def test_the_stored_release_agrees_with_the_installed_torch(facts):
    installed, kept = release_of(facts), stored_release(facts.build.release)
    assert changes_between(kept, installed) == []
    assert installed == kept


def test_every_release_was_exported_on_the_same_inputs():
    releases = stored.stored_releases()
    for name in set.intersection(
        *({key for key, facts in each.overloads.items() if facts.exports} for each in releases)
    ):
        if len({each.overloads[name].schema for each in releases}) == 1:
            first, last = (each.overloads[name].exports.keys() for each in (releases[0], releases[-1]))
            assert first & last, name
