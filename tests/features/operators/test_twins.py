import pytest
import torch

from torch_atlas.core.catalog import Catalog
from torch_atlas.core.errors import UnknownNameError
from torch_atlas.feature_list import FEATURES
from torch_atlas.site.operator_pages.command import read_query


@pytest.fixture(scope="module")
def catalog(facts):
    return Catalog(facts)


def test_every_hacked_twin_leads_to_the_overload_without_that_ending(catalog):
    twins = [each for each in torch._C._jit_get_all_schemas() if each.overload_name.endswith("hacked_twin")]
    assert twins
    for schema in twins:
        [hit] = read_query(catalog, FEATURES, f"{schema.name}.{schema.overload_name}").hits
        overload = schema.overload_name.removesuffix("hacked_twin").rstrip("_") or "default"
        assert hit.name == f"{schema.name.replace('::', '.')}.{overload}"
        assert "TorchScript" in hit.line and hit.match == "exact"


@pytest.mark.parametrize("name", ["aten::add.int", "aten::len.t", "prim::TupleIndex"])
def test_an_overload_on_python_values_is_explained_and_gets_no_other_verdict(catalog, name):
    assert not torch._C._dispatch_has_kernel(name)
    with pytest.raises(UnknownNameError, match="Only TorchScript's interpreter has it"):
        read_query(catalog, FEATURES, name)
