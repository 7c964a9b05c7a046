import pytest
from hypothesis import given
from hypothesis import strategies as st

from torch_atlas.store.line_edits import edited, edits_between

TEXTS = st.lists(st.sampled_from([b"", b"a", b"b", b"+a", b"=0 1", b"# c", b"},"]), max_size=12)


@given(TEXTS, TEXTS)
def test_the_edits_make_the_later_text(earlier, later):
    assert edited(earlier, edits_between(earlier, later)) == later


def test_only_new_lines_are_stored_even_where_others_have_moved():
    earlier, later = b"a b c d e".split(), b"d e new a b".split()
    assert edits_between(earlier, later)[1:] == [b"=3 2", b"+new", b"=-5 2"]


@pytest.mark.parametrize("damage", [lambda edits: edits[:-1], lambda edits: edits[1:], lambda edits: [*edits, b"?"]])
def test_damaged_edits_are_refused(damage):
    with pytest.raises(ValueError):
        edited([b"a"], damage(edits_between([b"a"], [b"a", b"b"])))


def test_edits_to_another_text_are_refused():
    with pytest.raises(ValueError, match="do not give the text"):
        edited([b"z"], edits_between([b"a"], [b"a", b"b"]))
