import pytest
from hypothesis import given
from hypothesis import strategies as st

from support.lookup_cases import CASES
from torch_atlas.core.catalog import Catalog
from torch_atlas.core.errors import UnknownNameError
from torch_atlas.core.lookup import Lookup, is_typo
from torch_atlas.features.operator_pages.command import resolve


@pytest.fixture(scope="module")
def catalog(facts):
    return Catalog(facts)


@pytest.mark.parametrize(("query", "expected"), [(query, operator) for query, _, operator in CASES])
def test_the_command_takes_every_spelling(catalog, query, expected):
    if expected:
        assert resolve(catalog, query) == expected
    else:
        with pytest.raises(UnknownNameError, match="no operator called"):
            resolve(catalog, query)


def test_an_operator_of_another_release_is_not_taken_for_a_typo(catalog):
    name = next(name for name in catalog.elsewhere if name not in catalog.operators)
    with pytest.raises(UnknownNameError, match=r"is not in torch .* It is in 2\."):
        resolve(catalog, name)


@given(st.text(max_size=30), st.text(max_size=30))
def test_a_qualified_name_is_found_in_any_text(before, after):
    lookup = Lookup([("op", "aten.add"), ("op", "aten.add_"), ("engine", "x86")])
    assert "aten.add_" in [hit.name for hit in lookup.search(f"Error {before} 'aten::add_' {after}")]


@pytest.mark.parametrize(
    ("typed", "meant", "expected"),
    [("sliu", "silu", True), ("siluu", "silu", True), ("slui", "silu", False), ("adx", "add", False)],
)
def test_a_typo_is_one_edit_in_a_short_name(typed, meant, expected):
    assert is_typo(typed, meant) is expected
