import pytest
from hypothesis import given
from hypothesis import strategies as st

from torch_atlas.core.lookup import Lookup, is_typo
from torch_atlas.feature_list import OBJECT_TYPES

KINDS = {kind: each.matching for kind, each in OBJECT_TYPES.items()}


@given(st.text(max_size=30), st.text(max_size=30))
def test_a_qualified_name_is_found_in_any_text(before, after):
    lookup = Lookup([("op", "aten.add"), ("op", "aten.add_"), ("engine", "x86")], KINDS)
    assert "aten.add_" in [hit.name for hit in lookup.search(f"Error {before} 'aten::add_' {after}")]


@pytest.mark.parametrize(
    ("typed", "meant", "expected"),
    [("sliu", "silu", True), ("siluu", "silu", True), ("slui", "silu", False), ("adx", "add", False)],
)
def test_a_typo_is_one_edit_in_a_short_name(typed, meant, expected):
    assert is_typo(typed, meant) is expected
