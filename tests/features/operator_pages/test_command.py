import pytest
import torch

from support.commands import atlas, atlas_json
from support.lookup_cases import CASES, NEED_NO_GUESS
from torch_atlas.core.catalog import Catalog
from torch_atlas.core.errors import UnknownNameError
from torch_atlas.features.history.timeline import only_in_other_releases
from torch_atlas.features.operator_pages.command import operator_for_query
from torch_atlas.features.operators.index import all_operators
from torch_atlas.features.operators.speller import speller_of


@pytest.fixture(scope="module")
def catalog(facts):
    return Catalog(facts)


@pytest.mark.parametrize(("query", "expected"), [(query, operator) for query, _, operator in CASES])
def test_the_command_takes_every_spelling(catalog, query, expected):
    if expected:
        assert operator_for_query(catalog, query) == expected
    else:
        with pytest.raises(UnknownNameError, match="no operator called"):
            operator_for_query(catalog, query)


def test_an_operator_of_another_release_is_not_taken_for_a_typo(catalog):
    name = next(name for name in only_in_other_releases(catalog) if name not in all_operators(catalog))
    with pytest.raises(UnknownNameError, match=r"is not in torch .* It is in 2\."):
        operator_for_query(catalog, name)


def test_op_prints_the_promised_keys(small_file):
    default = atlas_json("op", "F.silu", "--snapshot", small_file)["overloads"][0]
    assert (default["name"], default["schema"]) == ("aten.silu.default", str(torch.ops.aten.silu.default._schema))
    assert (default["core"], default["tables"]) == (False, ["decomp", "export", "inductor"])
    assert "CPU" in default["dispatch_keys"]
    assert default["exports_to"][0] == ["aten.mul.Tensor", "aten.sigmoid.default"]
    assert "After export: aten.mul.Tensor, aten.sigmoid.default" in atlas("op", "silu", "--snapshot", small_file).stdout


@pytest.mark.parametrize(("query", "expected"), [(query, operator) for query, _, operator in CASES])
def test_an_op_set_reads_a_spelling_as_the_command_does_or_not_at_all(catalog, query, expected):
    assert speller_of(catalog).canonical(query) == (expected if query in NEED_NO_GUESS else None)
